//! The flow keys of one table: what was chosen for it, and what of `each` and `override` applies to it.

use indexmap::IndexMap;

use super::{Mirror, condition};
use crate::config::SeenTable;
use crate::config::names::Glob;
use crate::config::node::{At, Content, Node};
use crate::model::quote_name;

/// These apply column by column, and `override` adds to them.
const BY_COLUMN: [&str; 3] = ["exclude", "types", "mask"];
const NAME_COLUMNS: [&str; 4] = ["key", "cursor", "window_column", "columns"];
const CONDITIONS: [&str; 3] = ["deleted_when", "delete_where", "where"];

/// A key of `each` or of an override, or one column of it.
#[derive(Debug)]
pub struct Setting {
    /// The override's. `None` in `each`.
    pub tables: Option<Glob>,
    pub key: String,
    pub node: Node,
    pub columns: Vec<String>,
}

pub struct Draft {
    pub keys: IndexMap<String, Node>,
    /// Columns of `exclude`, `types` and `mask` that the table need not have.
    pub optional_columns: Vec<String>,
    /// Masks of columns that are not read, for the values that are stored. A flow of the file may have none.
    pub unread_masks: IndexMap<String, Node>,
    /// The places of the settings that apply, though a later one may win.
    pub applied: Vec<usize>,
}

impl Setting {
    pub fn all_of(tables: Option<&Glob>, at: &At<'_>) -> Vec<Self> {
        let Content::Map(entries) = &at.node.content else { return Vec::new() };
        let mut settings = Vec::new();
        for (key, node) in entries.iter().filter(|(key, _)| tables.is_some() || at.key(key).is_given()) {
            let mut add =
                |node, columns| settings.push(Self { tables: tables.cloned(), key: key.clone(), node, columns });
            match &node.content {
                Content::Map(columns) if BY_COLUMN.contains(&key.as_str()) => {
                    columns.iter().for_each(|(column, value)| add(value.clone(), vec![column.clone()]));
                }
                _ if key == "exclude" => node.texts().into_iter().for_each(|name| add(node.with(&name), vec![name])),
                _ if BY_COLUMN.contains(&key.as_str()) => {}
                _ if NAME_COLUMNS.contains(&key.as_str()) => add(node.clone(), node.texts()),
                _ if CONDITIONS.contains(&key.as_str()) => {
                    add(node.clone(), condition::columns(&node.texts().concat()))
                }
                _ => add(node.clone(), Vec::new()),
            }
        }
        settings
    }

    pub fn is_for(&self, table: &SeenTable) -> bool {
        self.tables.as_ref().is_none_or(|glob| table.is(glob))
    }

    pub fn fits(&self, table: &SeenTable) -> bool {
        self.columns.iter().all(|name| has(&table.columns, name))
    }

    /// In an override, it frees the table of the earlier settings of its key.
    pub fn is_null(&self) -> bool {
        matches!(self.node.content, Content::Null)
    }

    pub fn is_by_column(&self) -> bool {
        BY_COLUMN.contains(&self.key.as_str())
    }

    pub fn follows_columns(&self) -> bool {
        !self.columns.is_empty() && (self.must_fit() || !self.is_by_column())
    }

    /// Whether some table must have its columns. A mask that fits none would let the clear values in.
    fn must_fit(&self) -> bool {
        self.tables.is_some() || self.key == "mask"
    }
}

pub(super) fn has(names: &[String], name: &str) -> bool {
    names.iter().any(|other| {
        other.eq_ignore_ascii_case(name) || (!name.is_ascii() && other.to_lowercase() == name.to_lowercase())
    })
}

impl Mirror {
    /// For each setting: whether it is an override's or a mask, whose columns none of its tables has. That is taken
    /// for a misspelling, and applies so that it fails.
    pub(super) fn misspelled(&self, tables: &[&SeenTable]) -> Vec<bool> {
        let fits_any = |setting: &Setting| tables.iter().any(|table| setting.is_for(table) && setting.fits(table));
        self.settings.iter().map(|setting| setting.must_fit() && !fits_any(setting)).collect()
    }

    /// The texts of a key that names no column, with `{table}` and `{source}` still in them.
    pub(super) fn templates(&self, key: &str, table: &SeenTable) -> Vec<String> {
        let setting = self.settings.iter().rfind(|setting| setting.key == key && setting.is_for(table));
        setting.map(|setting| setting.node.texts()).unwrap_or_default()
    }

    /// As `into:` takes it.
    pub(super) fn destination(&self, table: &SeenTable) -> String {
        match self.templates("into", table).first() {
            Some(template) => table.fill(template),
            None => format!("{}.{}", quote_name(&self.schema), quote_name(&table.bare_name)),
        }
    }

    /// All keys but `renamed_from`.
    pub(super) fn draft(&self, table: &SeenTable, misspelled: &[bool]) -> Draft {
        let here = Node { line: self.line, content: Content::Null };
        let chosen =
            table.choice.iter().flatten().map(|(key, value)| (key.clone(), Node::from_json(value).at(self.line)));
        let mut keys = IndexMap::from([("table".to_owned(), here.with(&table.name))]);
        keys.extend(chosen);

        let meant = || self.settings.iter().enumerate().filter(|(_, setting)| setting.is_for(table));
        let mut applied: Vec<usize> = meant()
            .filter(|(place, setting)| misspelled[*place] || setting.fits(table))
            .map(|(place, _)| place)
            .collect();
        let whole = applied.iter().map(|place| &self.settings[*place]).filter(|setting| !setting.is_by_column());
        let mut stated: IndexMap<String, Node> = IndexMap::new();
        for Setting { key, node, .. } in whole {
            match (stated.get_mut(key).map(|earlier| &mut earlier.content), &node.content) {
                (Some(Content::Map(earlier)), Content::Map(more)) if key == "constants" => earlier.extend(more.clone()),
                (_, Content::Null) => drop(stated.shift_remove(key)),
                _ => drop(stated.insert(key.clone(), node.clone())),
            }
        }
        let chosen_load = word(&keys, "load");
        keys.extend(stated.clone());

        let by_column: Vec<_> = meant().filter(|(_, setting)| setting.is_by_column()).collect();
        let excluded = by_column.iter().filter(|(_, setting)| setting.key == "exclude");
        let excluded: Vec<String> = excluded.flat_map(|(_, setting)| setting.columns.clone()).collect();
        let only = keys.get("columns").map(Node::texts);
        let is_read = |name: &str| !has(&excluded, name) && only.as_ref().is_none_or(|only| has(only, name));
        if !stated.contains_key("cursor") && !texts(&keys, "cursor").iter().all(|name| is_read(name)) {
            keys.shift_remove("cursor");
        }
        settle_load(&mut keys, &stated, chosen_load, &here);
        for key in ["lookback", "window", "sweep", "history", "write"] {
            if !has_what_it_needs(&keys, key, &word(&keys, key)) {
                keys.shift_remove(key);
            }
        }
        applied.retain(|place| match &self.settings[*place] {
            setting if setting.is_null() => true,
            setting if setting.key == "load" => has_what_it_needs(&keys, "load", &setting.node.word()),
            setting => setting.is_by_column() || keys.contains_key(&setting.key),
        });

        let (key, names) = match &only {
            Some(only) => ("columns", only.iter().filter(|name| is_read(name)).collect()),
            None => ("exclude", indexmap::IndexSet::<_>::from_iter(&excluded)),
        };
        let list = Content::List(names.into_iter().map(|name| here.with(name)).collect());
        keys.insert(key.to_owned(), Node { content: list, ..here.clone() });
        let mut unread_masks = IndexMap::new();
        for (_, Setting { key, node, columns, .. }) in by_column.iter().filter(|(_, setting)| setting.key != "exclude")
        {
            let map =
                keys.entry(key.clone()).or_insert(Node { content: Content::Map(IndexMap::new()), ..here.clone() });
            let entries = match &mut map.content {
                Content::Map(entries) if is_read(&columns[0]) => entries,
                _ if key == "mask" => &mut unread_masks,
                _ => continue,
            };
            entries.retain(|earlier, _| !has(columns, earlier));
            entries.insert(columns[0].clone(), node.clone());
        }
        let optional = by_column.iter().filter(|(place, _)| !misspelled[*place]);
        let optional_columns = optional.flat_map(|(_, setting)| setting.columns.clone()).collect();

        keys.shift_remove("renamed_from");
        keys.insert("source".to_owned(), here.with(&table.source));
        keys.insert("into".to_owned(), here.with(&self.destination(table)));
        Draft { keys, optional_columns, unread_masks, applied }
    }
}

impl SeenTable {
    pub(super) fn fill(&self, template: &str) -> String {
        let parts = template.split("{table}").map(|part| part.replace("{source}", &self.source));
        parts.collect::<Vec<_>>().join(&self.bare_name)
    }
}

fn texts(keys: &IndexMap<String, Node>, key: &str) -> Vec<String> {
    keys.get(key).map(Node::texts).unwrap_or_default()
}

fn word(keys: &IndexMap<String, Node>, key: &str) -> String {
    keys.get(key).map(Node::word).unwrap_or_default()
}

/// The mirror's load, or else the one that its cursor implies, or else the chosen one: the first that can work.
fn settle_load(keys: &mut IndexMap<String, Node>, stated: &IndexMap<String, Node>, chosen: String, here: &Node) {
    let is_keyed = !texts(keys, "key").is_empty();
    if stated.contains_key("load") && has_what_it_needs(keys, "load", &word(keys, "load")) {
        if word(keys, "load") != chosen && !stated.contains_key("cursor") {
            keys.shift_remove("cursor");
        }
        return;
    }
    let load = match chosen.as_str() {
        "" | "diff" if is_keyed && stated.contains_key("cursor") => "incremental",
        "diff" if word(stated, "write") == "append" => "full",
        // Without its key, it would keep an edited row twice.
        "incremental" if !is_keyed && stated.contains_key("key") => "full",
        chosen if !chosen.is_empty() && has_what_it_needs(keys, "load", chosen) => chosen,
        _ => "full",
    };
    keys.insert("load".to_owned(), here.with(load));
}

fn has_what_it_needs(keys: &IndexMap<String, Node>, key: &str, value: &str) -> bool {
    let (is_given, load) = (|key| !texts(keys, key).is_empty(), word(keys, "load"));
    match (key, value) {
        ("load", "incremental") => is_given("cursor"),
        ("load", "window") | ("window", _) => is_given("window_column"),
        ("load", "diff" | "changes") | ("write", "upsert") | ("sweep" | "history", _) => is_given("key"),
        ("write", "replace") => load == "full" || load == "diff",
        ("write", "replacewindow") => load == "window",
        ("lookback", _) => load == "incremental" || load == "changes",
        _ => true,
    }
}
