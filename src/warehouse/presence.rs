//! Which tables and views there are. DuckDB's lists of them take as long as there are tables, so a run avoids those.

use std::collections::HashSet;

use super::transaction::Transaction;
use crate::model::{Column, Result, TableName};

/// How DuckDB refuses an appender for what is missing, and for a view.
const NO_TABLE: [&str; 2] = ["could not be found", " is not an table"];

impl Transaction {
    pub(super) fn tables(&self) -> Result<HashSet<TableName>> {
        let sql = "SELECT schema_name, table_name FROM duckdb_tables() WHERE database_name = current_database()";
        let tables = self.select(sql, |row| Ok(TableName::new(row.get::<_, String>(0)?, row.get::<_, String>(1)?)))?;
        Ok(tables.into_iter().collect())
    }

    /// At least those of `names` that are tables. An appender only looks its table up, but its refusal would
    /// abort a transaction.
    pub(super) fn tables_among(&self, names: &[TableName]) -> Result<HashSet<TableName>> {
        if self.has_begun() {
            return self.tables();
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
        if !self.has_begun()
            && let Ok(columns) = self.columns_given_by(&format!("SELECT t.* FROM {table} t, {} v", view.sql()))
        {
            return Ok((columns, true));
        }
        Ok((self.columns_of(&table)?, false))
    }

    /// The rows of the table behind `view`, soft-deleted ones and every flow's.
    pub fn size_of(&self, view: &TableName) -> Result<u64> {
        self.count(&view.all().sql())
    }
}
