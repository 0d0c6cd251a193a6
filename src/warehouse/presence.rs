//! Which tables and views there are. DuckDB's lists of them take as long as there are tables, so a run
//! avoids those, and many runs share a copy.

use std::collections::{HashMap, HashSet};

use duckdb::Row;

use super::catalog::Catalog;
use super::transaction::Transaction;
use crate::model::{Column, ColumnType, Result, TableName};

/// How DuckDB refuses an appender for what is missing, and for a view.
const NO_TABLE: [&str; 2] = ["could not be found", " is not an table"];

fn table_name(row: &Row<'_>) -> duckdb::Result<TableName> {
    Ok(TableName::new(row.get::<_, String>(0)?, row.get::<_, String>(1)?))
}

impl Transaction {
    pub(super) fn tables(&self) -> Result<HashSet<TableName>> {
        let sql = "SELECT schema_name, table_name FROM duckdb_tables() WHERE database_name = current_database()";
        Ok(self.select(sql, table_name)?.into_iter().collect())
    }

    fn read_catalog(&self) -> Result<Catalog> {
        let mut tables: HashMap<_, _> = self.tables()?.into_iter().map(|table| (table, Vec::new())).collect();
        let sql = "SELECT schema_name, table_name, column_name, data_type FROM duckdb_columns()
            WHERE database_name = current_database() ORDER BY column_index";
        self.select(sql, |row| {
            // Views are listed too, with the columns that they once had.
            if let Some(columns) = tables.get_mut(&table_name(row)?) {
                columns.push(Column { name: row.get(2)?, ty: ColumnType::parse(&row.get::<_, String>(3)?) });
            }
            Ok(())
        })?;
        let sql = "SELECT schema_name, view_name, sql FROM duckdb_views() WHERE database_name = current_database()";
        Ok(Catalog::new(tables, self.select(sql, |row| Ok((table_name(row)?, row.get(2)?)))?))
    }

    /// At least those of `names` that are tables. An appender only looks its table up, but its refusal would
    /// abort a transaction.
    pub(super) fn tables_among(&self, names: &[TableName]) -> Result<HashSet<TableName>> {
        if self.has_begun() {
            return self.tables();
        }
        if let Some(catalog) = self.states.catalog() {
            return Ok(names.iter().filter(|name| catalog.has_table(name)).cloned().collect());
        }
        let mut tables = HashSet::new();
        for name in names {
            match self.connection.appender_to_db(&name.name, &name.schema) {
                Ok(_) => tables.extend([name.clone()]),
                Err(error) if NO_TABLE.iter().any(|words| error.to_string().contains(words)) => {}
                Err(_) => return self.tables(),
            }
        }
        Ok(tables)
    }

    /// The columns of the table behind `view`, and whether the view surely works. The same statement tries that,
    /// unless an error would abort a transaction.
    pub(super) fn columns_behind(&self, view: &TableName) -> Result<(Vec<Column>, bool)> {
        let table = view.all().sql();
        if !self.has_begun() {
            if let Some(columns) = self.states.catalog().and_then(|catalog| catalog.columns_behind(view)) {
                return Ok((columns, true));
            }
            // Without the copy, runs are only slower.
            self.states.note_described(|| self.read_catalog().ok());
            if let Ok(columns) = self.columns_given_by(&format!("SELECT t.* FROM {table} t, {} v", view.sql())) {
                return Ok((columns, true));
            }
        }
        Ok((self.columns_of(&table)?, false))
    }

    /// The rows of the table behind `view`, soft-deleted ones and every flow's.
    pub fn size_of(&self, view: &TableName) -> Result<u64> {
        self.count(&view.all().sql())
    }
}
