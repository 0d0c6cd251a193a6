//! A copy of what DuckDB's catalog says of all tables, which spares each of many runs a statement for its own.

use std::collections::{HashMap, HashSet};

use crate::model::{Column, TableName};

/// How statements begin that change no stored table's or view's definition.
const HARMLESS: [&str; 12] = [
    "BEGIN",
    "COMMIT",
    "CREATE OR REPLACE TEMP ",
    "CREATE TEMP ",
    "DELETE ",
    "DESCRIBE ",
    "FROM ",
    "INSERT ",
    "MERGE ",
    "SELECT ",
    "UPDATE ",
    "WITH ",
];

pub struct Catalog {
    tables: HashMap<TableName, Vec<Column>>,
    /// Those that are defined as a flow's view is, on columns that their table has.
    working_views: HashSet<TableName>,
}

impl Catalog {
    /// Each of the `views` comes with its definition, as DuckDB prints it.
    pub fn new(tables: HashMap<TableName, Vec<Column>>, views: Vec<(TableName, String)>) -> Self {
        let works = |(view, definition): &(TableName, String)| {
            let (table, definition) = (view.all(), definition.replace('"', ""));
            let end = format!(" FROM {}.{} WHERE (_deleted_at IS NULL);", table.schema, table.name);
            let selected = definition.strip_suffix(&end).and_then(|start| start.split_once(" AS SELECT "));
            selected.zip(tables.get(&table)).is_some_and(|((_, names), columns)| {
                names.split(", ").all(|name| columns.iter().any(|column| column.name == name))
            })
        };
        let working_views = views.into_iter().filter(works).map(|(view, _)| view).collect();
        Self { tables, working_views }
    }

    pub fn may_be_outdated_by(statement: &str) -> bool {
        !HARMLESS.iter().any(|start| statement.starts_with(start))
    }

    pub fn has_table(&self, name: &TableName) -> bool {
        self.tables.contains_key(name)
    }

    /// The columns of the table behind `view`, if the view surely works.
    pub fn columns_behind(&self, view: &TableName) -> Option<Vec<Column>> {
        self.tables.get(&view.all()).filter(|_| self.working_views.contains(view)).cloned()
    }
}
