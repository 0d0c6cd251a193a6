//! The key and the load that a table's catalog suggests.

mod flag;
mod names;

use serde_json::{Map, Value as Json, json};

pub use flag::{DeleteFlag, delete_flag};

use super::catalog::{Catalog, Keys};
use crate::config::Relation;
use crate::model::digest::Digest;
use crate::model::{ColumnType, Error, Result, TypeSpec, Value, Variables};
use crate::source::reader::{Filter, Read, SourceColumn, Wanted};
use names::names_a_modification;

/// A smaller table is read whole in about the time that its summaries would take.
const LARGE_TABLE: u64 = 20_000;

pub struct Suggestion {
    pub readable: Vec<SourceColumn>,
    /// The table has other columns too, which the login may not read.
    has_forbidden: bool,
    /// Other tables inherit from it, so no key is sure to be unique.
    pub has_children: bool,
    pub key: Vec<String>,
    pub cursor: Option<String>,
    /// It is large and keyed, has no cursor, and its source can hash it.
    pub diffs: bool,
}

impl Suggestion {
    /// What the flow must list under `columns`: none where the login may read all.
    pub fn columns(&self) -> Vec<String> {
        self.readable.iter().filter(|_| self.has_forbidden).map(|column| column.name.clone()).collect()
    }

    /// In the config's own shape.
    pub fn flow_keys(&self) -> Map<String, Json> {
        let lists =
            [("columns", self.columns()), ("key", self.key.clone())].into_iter().filter(|(_, names)| !names.is_empty());
        let load = self.cursor.iter().flat_map(|cursor| [("load", json!("incremental")), ("cursor", json!(cursor))]);
        let load = load.chain(self.diffs.then(|| ("load", json!("diff"))));
        lists.map(|(key, names)| (key, json!(names))).chain(load).map(|(key, value)| (key.to_owned(), value)).collect()
    }
}

pub fn suggest(catalog: &mut Catalog, table: &str) -> Result<Suggestion> {
    let relation = Relation::Table { name: table.to_owned(), filter: None };
    let (mut columns, forbidden) = (catalog.columns(table)?, catalog.forbidden_columns(table)?);
    columns.retain(|column| !forbidden.contains(&column.name));
    if columns.is_empty() {
        return Err(Error::failed(if forbidden.is_empty() {
            "it has no columns"
        } else {
            "the login may not read it"
        }));
    }
    let keys = catalog.keys(table)?;
    let has_children = keys.has_children;
    let key = if has_children { Vec::new() } else { key(catalog, keys, &relation, &columns) };
    // Without a key, an incremental load would keep an edited row twice.
    let mut candidates: Vec<_> =
        columns.iter().filter(|column| !key.is_empty() && names_a_modification(&column.name)).collect();
    candidates.sort_by_key(|column| column.shape == TypeSpec::Fixed(ColumnType::Date));
    let cursor = candidates.into_iter().find(|column| holds_times(catalog, &relation, column));
    let cursor = cursor.map(|column| column.name.clone());
    // Counting may scan the table, so it comes last.
    let diffs = cursor.is_none()
        && !key.is_empty()
        && can_hash(catalog, &relation, &columns, &key)?
        && catalog.has_rows(table, LARGE_TABLE)?;
    Ok(Suggestion { readable: columns, has_forbidden: !forbidden.is_empty(), has_children, key, cursor, diffs })
}

fn can_hash(catalog: &mut Catalog, relation: &Relation, columns: &[SourceColumn], key: &[String]) -> Result<bool> {
    let wanted = |column: &SourceColumn| Wanted { column: column.clone(), shape: column.shape.clone() };
    let is_in_key = |column: &&SourceColumn| key.iter().any(|name| name.eq_ignore_ascii_case(&column.name));
    let (key, columns) =
        (&Vec::from_iter(columns.iter().filter(is_in_key).map(wanted)), &Vec::from_iter(columns.iter().map(wanted)));
    let read =
        Read { relation, variables: &Variables::new(), columns, filter: &Filter::All, key, discover_except: None };
    Ok(catalog.reader().cannot_hash(&read, &Digest::Rows)?.is_none())
}

/// The primary key, or else the shortest unique one without NULLs, which would all be one key here.
fn key(catalog: &mut Catalog, mut keys: Keys, relation: &Relation, readable: &[SourceColumn]) -> Vec<String> {
    let is_readable =
        |key: &Vec<String>| key.iter().all(|name| readable.iter().any(|column| column.name.eq_ignore_ascii_case(name)));
    if !keys.primary.is_empty() && is_readable(&keys.primary) {
        return keys.primary;
    }
    keys.unique.retain(is_readable);
    keys.unique.sort_by_key(Vec::len);
    let mut is_filled = |column: &String| catalog.has_nulls(relation, &Variables::new(), column) == Ok(false);
    keys.unique.into_iter().find(|key| key.iter().all(&mut is_filled)).unwrap_or_default()
}

/// SQLite keeps its times as text, so there a value has to tell.
fn holds_times(catalog: &mut Catalog, relation: &Relation, column: &SourceColumn) -> bool {
    match &column.shape {
        TypeSpec::Fixed(ColumnType::Text) | TypeSpec::Any => {
            let wanted = Wanted { column: column.clone(), shape: TypeSpec::Fixed(ColumnType::Text) };
            let highest = catalog.reader().highest(relation, &Variables::new(), &wanted);
            let is_day = |day: &str| jiff::civil::Date::strptime("%Y-%m-%d", day).is_ok();
            matches!(highest, Ok(Some(Value::Text(text))) if text.get(..10).is_some_and(is_day))
        }
        shape => shape.has_days(),
    }
}
