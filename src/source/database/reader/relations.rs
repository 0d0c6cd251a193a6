//! A flow's table or query at the source: the SQL for its rows, and its columns.

use std::collections::HashSet;

use jiff::civil;

use super::SqlReader;
use super::traces::may_leave_traces;
use crate::config::Relation;
use crate::model::{Error, Result, Value, Variables};
use crate::source::database::connection::Connection;
use crate::source::dialect::{self, Rows};
use crate::source::reader::SourceColumn;

impl SqlReader {
    fn note_sql(&mut self, relation: &Relation) {
        if may_leave_traces(relation, self.dialect().profile().syntax) {
            self.connection.never_lend_again();
        }
    }

    pub fn rows(&mut self, relation: &Relation, variables: &Variables) -> Result<Rows> {
        self.note_sql(relation);
        match relation {
            Relation::Query(sql) if self.dialect().profile().lists_subquery_columns => {
                let Connection { session, dialect } = self.connection()?;
                let sql = dialect::fill(&**dialect, sql, variables)?;
                let names: Vec<_> = session.describe(&sql)?.iter().map(|column| dialect.quote(&column.name)).collect();
                Ok(Rows::of_query(&sql).listing(&names))
            }
            Relation::Table { name, filter } => {
                let table = match self.tables.get(name) {
                    Some(table) => table.clone(),
                    None => self.connection()?.table(name)?.0,
                };
                let condition = filter.as_ref().map(|filter| dialect::fill(self.dialect(), filter, variables));
                Ok(Rows::of_table(table, condition.transpose()?))
            }
            Relation::Query(sql) => Ok(self.dialect().rows_of(&dialect::fill(self.dialect(), sql, variables)?)),
            Relation::Request(_) => Err(Error::usage("a `request` needs an HTTP source")),
            Relation::Files(_) => Err(Error::usage("a `file` needs a source with `files`")),
        }
    }

    fn columns(&mut self, relation: &Relation, variables: &Variables) -> Result<Vec<SourceColumn>> {
        self.note_sql(relation);
        if let Relation::Query(sql) = relation {
            let Connection { session, dialect } = self.connection()?;
            return dialect.query_columns(&mut **session, &dialect::fill(&**dialect, sql, variables)?);
        }
        let mut columns = Vec::new();
        if let Relation::Table { name, .. } = relation {
            let table;
            (table, columns) = self.connection()?.table(name)?;
            self.tables.insert(name.clone(), table);
        }
        let rows = self.rows(relation, variables)?;
        if rows.condition.is_some() {
            let is_usual = self.dialect().profile().grammar.parentheses;
            let no_rows = if is_usual { rows.select("1", &["1 = 0"]) } else { rows.select("*", &[]) };
            self.connection
                .session
                .describe(&no_rows)
                .map_err(|error| error.context("in `where`").in_field("where"))?;
        }
        Ok(columns)
    }

    /// There is at least one, and no two have the same name.
    pub(super) fn checked_columns(&mut self, relation: &Relation, variables: &Variables) -> Result<Vec<SourceColumn>> {
        let mut columns = self.columns(relation, variables);
        let has_nulls = variables.values().any(|value| *value == Value::Null);
        if columns.is_err() && has_nulls && !self.connection.session.is_broken() {
            // A bare NULL has no type, and leaves a function's overloads in doubt.
            let typed = |value: &Value| match value {
                Value::Null => Value::Timestamp(civil::date(2000, 1, 1).at(0, 0, 0, 0)),
                other => other.clone(),
            };
            let typed = variables.iter().map(|(name, value)| (name.clone(), typed(value))).collect();
            columns = self.columns(relation, &typed).or(columns);
        }
        let columns = columns?;
        if columns.is_empty() {
            return Err(Error::failed("the query gives no columns").hint("sources are only read: write a SELECT"));
        }
        let mut names = HashSet::new();
        if let Some(name) = columns.iter().map(|column| &column.name).find(|name| !names.insert(*name)) {
            return Err(Error::failed(format!("the query gives two columns named {name}")).hint("rename one with AS"));
        }
        Ok(columns)
    }
}
