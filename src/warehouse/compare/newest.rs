//! The stored rows nearest to the watermark, beside the source's.

use super::digests::{digested, own_rows};
use crate::model::{Column, Result, Value, quote_name};
use crate::warehouse::sql::{cursor_of, in_order, joined, list, literal, names, same};
use crate::warehouse::{FlowTable, Rows};

/// How one of the source's rows stands with the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Stored,
    /// Its key is stored with other values.
    Changed,
    Unknown,
}

/// A flow's stored rows in the order of its cursor, as far as the source should still have them.
/// Long values are given, and compared, as their digests.
pub struct ByCursor<'a, 't> {
    pub table: &'a FlowTable<'t>,
    /// One column or more.
    pub cursor: &'a [Column],
    /// The columns that are read.
    pub columns: &'a [Column],
}

impl<'t> ByCursor<'_, 't> {
    fn expected(&self) -> String {
        let (cells, rows) = (self.cells(self.columns), own_rows(self.table));
        format!("(SELECT {cells}, _flow FROM {rows} AND _deleted_why IS DISTINCT FROM 'absent')")
    }

    fn cells(&self, columns: &[Column]) -> String {
        digested(columns, &[&self.table.key[..], &names(self.cursor)].concat())
    }

    fn leading(&self) -> String {
        quote_name(&self.cursor[0].name)
    }

    /// The whole cursor of the rows `s` and `t`, and of a row with no name.
    pub(super) fn cursors(&self) -> [String; 3] {
        ["s.", "t.", ""].map(|prefix| cursor_of(prefix, &names(self.cursor)))
    }

    /// What compares with those.
    pub(super) fn as_cursor(&self, watermark: &Value) -> String {
        let cell = |(value, column): (&Value, &Column)| match self.cursor {
            [_] => literal(value),
            _ => format!("TRY_CAST({} AS {})", literal(value), column.ty),
        };
        in_order(watermark.parts().iter().zip(self.cursor).map(cell))
    }

    fn arriving(&self, came: &Rows<'_>) -> String {
        format!("(SELECT {} FROM {})", self.cells(&came.columns), came.table)
    }

    /// Whether `s` and `t` are one row: by the key, or else by all values.
    fn is_same_row(&self, rows: &Rows<'_>) -> String {
        if self.table.key.is_empty() { same("s", "t", &rows.names()) } else { self.table.same_key("s", "t") }
    }

    /// The first `most` in the `order` `ASC` or `DESC`, of those whose leading column passes each comparison.
    /// `most` must be over 50: below that, DuckDB's late materialisation fails on this query.
    pub fn first(&self, most: u64, order: &str, comparisons: &[(&str, &Value)]) -> Result<Rows<'t>> {
        let cursor = self.leading();
        let order = joined(&names(self.cursor), ", ", |name| format!("{name} {order} NULLS LAST"));
        let tests: String =
            comparisons.iter().map(|(is, value)| format!(" AND {cursor} {is} {}", literal(value))).collect();
        let (columns, stored) = (list(&names(self.columns)), self.expected());
        let select =
            format!("SELECT {columns} FROM {stored} WHERE {cursor} IS NOT NULL{tests} ORDER BY {order} LIMIT {most}");
        Rows::keep(self.table.tx, self.columns, &select)
    }

    pub fn keys_of(&self, rows: &Rows<'_>) -> Result<Rows<'t>> {
        self.table.keys(&format!("SELECT {} FROM {}", self.table.key_list(), rows.table))
    }

    /// Those of the `stored` rows that `came` neither as they are nor with a higher cursor.
    pub fn unaccounted(&self, stored: &Rows<'t>, came: &Rows<'_>) -> Result<Rows<'t>> {
        let ([s, t, _], values) = (self.cursors(), same("s", "t", &came.names()));
        let on = format!("{} AND ({s} > {t} OR {values})", self.is_same_row(came));
        Rows::keep(
            self.table.tx,
            &stored.columns,
            &format!("FROM {} t ANTI JOIN {} s ON {on}", stored.table, self.arriving(came)),
        )
    }

    /// How many of the `stored` rows `came` as they are.
    pub fn unchanged(&self, stored: &Rows<'_>, came: &Rows<'_>) -> Result<u64> {
        let on = same("s", "t", &came.names());
        self.table.tx.count(&format!("{} t SEMI JOIN {} s ON {on}", stored.table, self.arriving(came)))
    }

    /// How many of the `stored` rows `came` with a lower cursor.
    pub fn regressed(&self, stored: &Rows<'_>, came: &Rows<'_>) -> Result<u64> {
        let [s, t, _] = self.cursors();
        let on = format!("{} AND {s} < {t}", self.is_same_row(came));
        self.table.tx.count(&format!("{} t SEMI JOIN {} s ON {on}", stored.table, self.arriving(came)))
    }

    /// How many of the `stored` rows did not come, and lie above all that `came` up to the `watermark`.
    /// Those that meet `deleted_when` don't count, since a source may clear them out.
    pub fn gone(&self, stored: &Rows<'_>, came: &Rows<'_>, watermark: &Value) -> Result<u64> {
        let watermark = self.as_cursor(watermark);
        let ([.., cursor], on, came) = (self.cursors(), self.is_same_row(came), self.arriving(came));
        let top = format!("(SELECT max({cursor}) FROM {came} WHERE {cursor} <= {watermark})");
        let stored = self.table.flagging()?(&stored.table);
        self.table.tx.count(&format!(
            "{stored} t ANTI JOIN {came} s ON {on} WHERE NOT __mp_logical AND coalesce({cursor} > {top}, true)"
        ))
    }

    /// How the newest `most` of the rows that `came` with a cursor below `start` stand, newest first.
    pub fn standings(&self, came: &Rows<'_>, start: &Value, most: u64) -> Result<Vec<Standing>> {
        let ([s, t, cursor], leading, flagged) = (self.cursors(), self.leading(), self.table.flagging()?(&came.table));
        let cells = self.cells(&came.columns);
        // A source may give older versions of a key too.
        let sql = format!(
            "SELECT bool_or(t._flow IS NOT NULL), bool_or({t} > {s} OR {}) FROM (
                SELECT *, row_number() OVER (ORDER BY {cursor} DESC) AS __mp_rank FROM (
                    SELECT {cells} FROM {flagged} WHERE NOT __mp_logical AND {leading} < {} ORDER BY {cursor} DESC LIMIT {most})) s
            LEFT JOIN {} t ON {} GROUP BY __mp_rank ORDER BY __mp_rank",
            same("s", "t", &came.names()),
            literal(start),
            self.expected(),
            self.is_same_row(came),
        );
        self.table.tx.select(&sql, |row| {
            Ok(match row.try_into()? {
                (false, _) => Standing::Unknown,
                (true, Some(true)) => Standing::Stored,
                (true, _) => Standing::Changed,
            })
        })
    }
}
