//! DuckDB's postgres extension hands its filters to the server, joins' too, and does not apply them again.
//! They speak of the values that it is sent. Where those differ from the stored ones, as a `TIMESTAMP_NS`
//! does, a filter on the stored ones would lose rows.

use crate::endpoint::postgres::{PgType, Scalar, edit};
use crate::model::sql::lexer::{self, Kind};
use crate::model::{Column, ColumnType};

/// `SELECT … FROM "schema"."table" WHERE …`
pub struct Scan<'a> {
    sql: &'a str,
    /// From `FROM` to the name, which is a query by itself.
    pub table: &'a str,
    filter_start: usize,
}

impl<'a> Scan<'a> {
    pub fn find(sql: &'a str) -> Option<Self> {
        let tokens = lexer::tokens(sql);
        match tokens[tokens.iter().position(|token| token.is("from"))?..] {
            [from, _, dot, name, filter, ..] if dot.is(".") && filter.is("where") => {
                Some(Self { sql, table: &sql[from.start..name.end()], filter_start: filter.end() })
            }
            _ => None,
        }
    }

    pub fn filtering_values_as_sent(&self, columns: &[Column]) -> String {
        let (selection, filter) = self.sql.split_at(self.filter_start);
        let filter = edit(filter, |sql, at| {
            let token = sql.tokens[at];
            let name = token.name().filter(|_| token.kind == Kind::QuotedName && !sql.follows(at, &["collate"]))?;
            let column = columns.iter().find(|column| column.name == name)?;
            Some(vec![sql.replace(at..at + 1, format!("({})", as_sent(&column.ty, token.text)?))])
        });
        selection.to_owned() + &filter
    }
}

/// SQL for the value that the extension holds, unless it is the stored one.
fn as_sent(stored: &ColumnType, value: &str) -> Option<String> {
    let ty = PgType::of(stored);
    match ty.scalar {
        _ if ty.is_array => None,
        Scalar::Timestamp if *stored != ColumnType::Timestamp => Some(format!("{value}::TIMESTAMP")),
        Scalar::Text | Scalar::Json if *stored != ColumnType::Text => Some(ty.spelling(value, false)),
        Scalar::Numeric if PgType::modifier(stored) < 0 => Some(format!("{value}::DOUBLE")),
        _ => None,
    }
}
