//! A statement that names a journal gets a temporary copy of it. So it is current when asked, and nothing is stored.

use duckdb::Connection;
use serde_json::Value;

use crate::model::sql::lexer::{self, Token};
use crate::model::{Result, TableName, quote_name, quote_text};
use crate::warehouse::Warehouse;
use crate::warehouse::journal::Journal;

impl Warehouse {
    /// Only the first call counts.
    pub fn show_journals(&self, journals: Vec<Journal>) {
        self.journals.get_or_init(|| journals);
    }

    /// Copies the journals that `sql` names, and gives the SQL that reads those copies.
    pub(super) fn with_journals(&self, connection: &Connection, sql: &str) -> Result<String> {
        let is = |token: &Token<'_>, name: &str| token.name().is_some_and(|own| own.eq_ignore_ascii_case(name));
        let mut sql = sql.to_owned();
        if !sql.to_ascii_lowercase().contains(TableName::BOOKKEEPING_SCHEMA) {
            return Ok(sql);
        }
        for journal in self.journals.get().into_iter().flatten() {
            let (tokens, mut places) = (lexer::tokens(&sql), Vec::new());
            for (at, three) in tokens.windows(3).enumerate() {
                if is(&three[0], TableName::BOOKKEEPING_SCHEMA) && three[1].is(".") && is(&three[2], journal.name) {
                    let has_catalog = at >= 2 && tokens[at - 1].is(".");
                    places.push(tokens[if has_catalog { at - 2 } else { at }].start..three[2].end());
                }
            }
            if !places.is_empty() {
                let copy = self.copy_journal(connection, journal)?;
                places.into_iter().rev().for_each(|place| sql.replace_range(place, &copy));
            }
        }
        Ok(sql)
    }

    fn copy_journal(&self, connection: &Connection, Journal { name, columns, fill }: &Journal) -> Result<String> {
        // With the journal's own name, its columns can be qualified by that. But it must not hide a flow's table.
        let taken = "SELECT count(*) > 0 FROM _mirrorpond.flows WHERE lower(table_name) = ?";
        let is_taken: bool = connection.query_row(taken, [name], |row| row.get(0))?;
        let copy = format!("temp.{}{name}", if is_taken { "__mp_" } else { "" });
        let shape = quote_text(&Value::from(vec![columns.clone()]).to_string());
        let list: Vec<String> = columns.keys().map(|column| format!("cells.{0} AS {0}", quote_name(column))).collect();
        let rows =
            |json| format!("SELECT {} FROM (SELECT unnest(from_json({json}, {shape})) AS cells)", list.join(", "));
        connection.execute_batch(&format!("CREATE TEMP TABLE {copy} AS {}", rows("'[]'")))?;
        let insert = format!("INSERT INTO {copy} {}", rows("?::VARCHAR"));
        fill(&mut |page| Ok(connection.execute(&insert, [page.to_string()]).map(drop)?))?;
        Ok(copy)
    }
}
