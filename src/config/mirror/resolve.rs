//! From a mirror as written to one that makes sense, whatever its tables turn out to be.

use serde_json::json;

use super::Mirror;
use super::keys::Setting;
use crate::config::names::Glob;
use crate::config::node::{At, Content, Node};
use crate::config::resolve::{destination, flow, values};
use crate::config::{SeenTable, Settings, SourceKind, written};
use crate::model::{Error, Result, TableName, quote_name};

pub fn resolve(name: &str, written: written::Mirror, at: &At<'_>, settings: &mut Settings) -> Result<Mirror> {
    values::name(name, at)?;
    if settings.flows.keys().any(|flow| flow.eq_ignore_ascii_case(name)) {
        return Err(at.error("a flow has this name too", "rename one of the two"));
    }
    let sources = values::names(Some(written.sources), &at.key("sources"))?;
    if sources.is_empty() {
        return Err(at.key("sources").error("the list is empty", "name the sources to mirror"));
    }
    for (place, source) in sources.iter().enumerate() {
        let at = at.key("sources").item(place);
        let kind = match values::named("source", source, &settings.sources, &at)?.kind {
            SourceKind::Http(_) => "an HTTP source",
            SourceKind::Files(_) => "a folder of files",
            _ => continue,
        };
        return Err(at.error(format!("{source} is {kind}, which has no tables"), "give it `flows`"));
    }
    if written.tables.as_ref().is_some_and(|tables| tables.0.is_empty()) {
        return Err(at.key("tables").error("the list is empty", "name tables, or remove the key to take them all"));
    }
    let globs =
        |list, key| Ok::<_, Error>(values::names(list, &at.key(key))?.iter().map(|text| Glob::new(text)).collect());
    let schema = values::optional(written.into, &at.key("into"))?.unwrap_or(TableName::DEFAULT_SCHEMA.to_owned());
    if schema.contains(['.', '"']) {
        return Err(at.key("into").is_not("a schema's name", "write one such as raw; an override can name a table"));
    }
    let mut overrides: Vec<Glob> = written.overrides.keys().map(|text| Glob::new(text)).collect();
    overrides.sort_by_key(|glob| (!Glob::has_wildcards(&glob.text), glob.text.contains('@')));
    let mut mirror = Mirror {
        name: name.to_owned(),
        sources,
        tables: globs(written.tables, "tables")?,
        except: globs(written.except, "except")?,
        schema: destination(name, Some(format!("{}.t", quote_name(&schema))), at)?.schema,
        settings: Vec::new(),
        overrides: overrides.clone(),
        file: at.file().map(str::to_owned),
        line: at.node.line,
    };

    let each = at.key("each");
    if written.each.is_some() {
        try_keys(&mut mirror, &[&each], &each, settings)?;
    }
    let mut all = Setting::all_of(None, &each);
    for glob in &overrides {
        let at = at.key("override").key(&glob.text);
        try_keys(&mut mirror, &[&each, &at], &at, settings)?;
        all.extend(Setting::all_of(Some(glob), &at));
    }
    // A key or a condition may name a constant, which no table has.
    let of_sources = mirror.sources.iter().flat_map(|source| &settings.sources[source].constants);
    let mut constants: Vec<String> = of_sources.map(|constant| constant.name.clone()).collect();
    for setting in all.iter().filter(|setting| setting.key == "constants") {
        if let Content::Map(entries) = &setting.node.content {
            constants.extend(entries.keys().cloned());
        }
    }
    for setting in all.iter_mut().filter(|setting| setting.key == "key" || setting.key == "deleted_when") {
        setting.columns.retain(|column| !constants.iter().any(|name| name.eq_ignore_ascii_case(column)));
    }
    Ok(Mirror { settings: all, ..mirror })
}

/// Refuses keys that could suit no table, so that a slip is one error and not one for each flow.
fn try_keys(mirror: &mut Mirror, layers: &[&At<'_>], at: &At<'_>, settings: &mut Settings) -> Result<()> {
    let (cause, fix) = ("a mirror's flows read its own tables", "remove it, or give that table an entry of `flows`");
    values::refuse(at, &["source", "table", "query", "query_file", "request"], cause, fix)?;
    mirror.settings = layers.iter().flat_map(|at| Setting::all_of(None, at)).collect();
    // These may leave out a column that another key names for other tables.
    mirror.settings.retain(|setting| setting.key != "exclude" && setting.key != "columns");
    // A masked key, cursor or flag fails only the tables that have it.
    for (place, mask) in mirror.settings.iter_mut().filter(|setting| setting.key == "mask").enumerate() {
        mask.columns = vec![format!("column {}", place + 1)];
    }
    let columns: Vec<String> = mirror.settings.iter().flat_map(|setting| setting.columns.clone()).collect();
    let table = SeenTable {
        source: mirror.sources[0].clone(),
        name: "t".to_owned(),
        bare_name: "t".to_owned(),
        columns,
        choice: json!({"key": "k", "load": "incremental", "cursor": "c", "window_column": "w"}).as_object().cloned(),
        ..SeenTable::default()
    };
    let mut keys = mirror.draft(&table, &vec![false; mirror.settings.len()]).keys;
    keys.entry("cursor".to_owned()).or_insert(at.node.with("c"));
    let node = Node { line: at.node.line, content: Content::Map(keys) };
    let at = at.with(&node);
    flow("t", at.read()?, &at, settings).map(drop)
}
