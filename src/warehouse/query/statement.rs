//! One checked statement inside its read-only transaction.

use std::path::Path;

use arrow::array::AsArray;
use duckdb::Connection;

use super::connection::Query;
use super::mistakes::{in_clients_terms, on_its_lines};
use super::rows::{Batch, Sink};
use super::{export, guard};
use crate::model::sql::lexer;
use crate::model::{Column, ColumnType, Error, Result, words};
use crate::warehouse::Warehouse;

/// Each takes some 30 kB, however few the rows.
const MOST_COLUMNS: usize = 10_000;

pub struct Statement<'a> {
    connection: &'a Connection,
    /// `EXPLAIN` and its options, which cannot stand in a subquery.
    explain: Option<String>,
    sql: String,
    pub columns: Vec<Column>,
}

impl Warehouse {
    pub fn stream(&self, query: Query<'_>, sink: &mut dyn Sink) -> Result<()> {
        self.with_statement(query, |statement| statement.stream(sink))
    }

    /// The columns that the statement would give.
    pub fn describe(&self, query: Query<'_>) -> Result<Vec<Column>> {
        self.with_statement(query, |statement| Ok(statement.columns.clone()))
    }

    /// Does `work` with the statement once it has been found harmless.
    pub(super) fn with_statement<T: Send>(
        &self,
        query: Query<'_>,
        work: impl FnOnce(&Statement<'_>) -> Result<T> + Send,
    ) -> Result<T> {
        self.with_connection(query, |connection, query| work(&Statement::new(self, connection, query)?))
    }
}

impl<'a> Statement<'a> {
    fn new(warehouse: &Warehouse, connection: &'a Connection, query: Query<'_>) -> Result<Self> {
        let Query { sql, role, .. } = query;
        if sql.contains('\0') {
            return Err(Error::failed("the SQL holds a NUL character").hint("if it is a file, save it as UTF-8"));
        }
        let (explain, statement) = match lexer::statements(sql)[..] {
            [only] => split_explain(only),
            [] => return Err(Error::usage("there is no SQL to run")),
            _ => return Err(guard::refusal("more than one statement at a time")),
        };
        let sql = on_its_lines(sql, statement);
        guard::check(warehouse, connection, &sql, role)?;
        connection.execute_batch("BEGIN TRANSACTION READ ONLY")?;
        let columns = match explain {
            Some(_) => PLAN_COLUMNS.map(|name| Column { name: name.to_owned(), ty: ColumnType::Text }).into(),
            None => describe(connection, &sql)?,
        };
        if columns.len() > MOST_COLUMNS {
            let limit = words::number(MOST_COLUMNS as u64);
            return Err(
                Error::failed(format!("the result has too many columns: the limit is {limit}")).hint("select fewer")
            );
        }
        Ok(Self { connection, explain, sql, columns })
    }

    pub fn is_plan(&self) -> bool {
        self.explain.is_some()
    }

    pub fn stream(&self, sink: &mut dyn Sink) -> Result<()> {
        let sql = match &self.explain {
            Some(explain) => format!("{explain}\n{}\n", self.sql),
            None => {
                let cells: Vec<String> = (self.columns.iter().enumerate())
                    .map(|(at, column)| {
                        format!("({})::VARCHAR", sink.spelling(at, &column.ty, &format!("#{}", at + 1)))
                    })
                    .collect();
                format!("SELECT {} FROM (\n{}\n)", cells.join(", "), self.sql)
            }
        };
        let mut prepared = self.connection.prepare(&sql).map_err(in_clients_terms)?;
        if prepared.parameter_count() > 0 {
            return Err(Error::failed("the SQL has a parameter with no value"));
        }
        let batches = prepared.stream_arrow([]).map_err(in_clients_terms)?;
        sink.start(&self.columns)?;
        for batch in batches {
            let batch = batch.map_err(in_clients_terms)?;
            let columns: Option<_> = batch.columns().iter().map(|column| column.as_string_opt().cloned()).collect();
            let columns = columns.ok_or_else(|| Error::failed("DuckDB gave a column that is not text"))?;
            if !sink.rows(&Batch { columns, length: batch.num_rows() })? {
                break;
            }
        }
        Ok(())
    }

    pub fn write_parquet(&self, file: &Path, group_bytes: u64) -> Result<()> {
        if self.is_plan() {
            return Err(Error::usage("a plan cannot be written as Parquet").hint("leave out --format"));
        }
        let copy = export::parquet_copy(&self.sql, &self.columns, file, group_bytes, true);
        self.connection.execute_batch(&copy).map_err(in_clients_terms)
    }
}

const PLAN_COLUMNS: [&str; 2] = ["explain_key", "explain_value"];

fn describe(connection: &Connection, sql: &str) -> Result<Vec<Column>> {
    let mut prepared = connection.prepare(&format!("DESCRIBE (\n{sql}\n)")).map_err(in_clients_terms)?;
    let columns = prepared
        .query_map([], |row| Ok(Column { name: row.get(0)?, ty: ColumnType::parse(&row.get::<_, String>(1)?) }));
    columns.and_then(Iterator::collect).map_err(in_clients_terms)
}

/// Takes `EXPLAIN`, `EXPLAIN ANALYZE` or `EXPLAIN (FORMAT json)` off the front.
fn split_explain(sql: &str) -> (Option<String>, &str) {
    let tokens = lexer::tokens(sql);
    let length = match &tokens[..] {
        [first, ..] if !first.is("explain") => 0,
        [_, second, _, ..] if second.is_any(&["analyze", "analyse"]) => 2,
        [_, open, option, rest @ ..] if open.is("(") && option.is_any(&["analyze", "analyse", "format"]) => {
            let words = rest.iter().take_while(|token| token.kind == lexer::Kind::Word || token.is(",")).count();
            if rest.get(words).is_some_and(|close| close.is(")")) { words + 4 } else { 0 }
        }
        _ => 1,
    };
    match tokens.get(length) {
        Some(inner) if length > 0 => {
            let words: Vec<&str> = tokens[..length].iter().map(|token| token.text).collect();
            (Some(words.join(" ")), &sql[inner.start..])
        }
        _ => (None, sql),
    }
}
