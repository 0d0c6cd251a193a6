//! The views that clients are meant to read.

use duckdb::Connection;
use serde::{Deserialize, Serialize};

use super::grid::Heading;
use crate::model::sql::lexer;
use crate::model::{Column, ColumnType, Result, TableName, quote_name};
use crate::warehouse::Warehouse;

pub struct View {
    pub name: TableName,
    pub columns: Vec<Column>,
}

/// A view as the API shows it.
#[derive(Serialize, Deserialize)]
pub struct Listing {
    schema: String,
    name: String,
    /// How a query names it, quoted only where it must be.
    pub sql: String,
    pub columns: Vec<Heading>,
}

impl Warehouse {
    pub fn views(&self) -> Result<Vec<View>> {
        views(&self.connect()?)
    }

    pub fn listings(&self) -> Result<Vec<Listing>> {
        let connection = self.connect()?;
        let mut keywords =
            connection.prepare("SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category <> 'unreserved'")?;
        let keywords: Vec<String> = keywords.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?;
        let spelled = |name: &str| {
            let is_keyword = keywords.iter().any(|keyword| keyword.eq_ignore_ascii_case(name));
            if lexer::is_bare_name(name) && !is_keyword { name.to_owned() } else { quote_name(name) }
        };
        let listing = |View { name: TableName { schema, name }, columns }| Listing {
            sql: TableName::new(spelled(&schema), spelled(&name)).to_string(),
            columns: columns.iter().map(Heading::from).collect(),
            schema,
            name,
        };
        Ok(views(&connection)?.into_iter().map(listing).collect())
    }
}

/// By schema and name. The tables behind the views, their histories and the bookkeeping are left out.
pub fn views(connection: &Connection) -> Result<Vec<View>> {
    let mut statement = connection.prepare(
        "SELECT v.schema_name, v.view_name, c.column_name, c.data_type
         FROM duckdb_views() v JOIN duckdb_columns() c ON c.table_oid = v.view_oid
         WHERE v.database_name = current_database() AND NOT v.internal AND v.schema_name <> ?
             AND NOT EXISTS (FROM _mirrorpond.history h
                 WHERE lower(h.table_schema) = lower(v.schema_name) AND lower(h.table_name || ?) = lower(v.view_name))
         ORDER BY v.schema_name, v.view_name, c.column_index",
    )?;
    let mut rows = statement.query([TableName::BOOKKEEPING_SCHEMA, TableName::HISTORY_SUFFIX])?;
    let mut views: Vec<View> = Vec::new();
    while let Some(row) = rows.next()? {
        let name = TableName { schema: row.get(0)?, name: row.get(1)? };
        let column = Column { name: row.get(2)?, ty: ColumnType::parse(&row.get::<_, String>(3)?) };
        match views.last_mut() {
            Some(view) if view.name == name => view.columns.push(column),
            _ => views.push(View { name, columns: vec![column] }),
        }
    }
    Ok(views)
}
