//! Leaves out of staging the rows that a keyed table already holds, so that reading a large table
//! again takes neither a second copy of it nor a join that spills.
//!
//! A source mostly gives its rows in the order that it gave them before. Landmarks, a sample of the
//! stored keys with their places, tell where a run of arriving rows may lie, and the run is compared
//! with those places alone. A landmark only guides: a row is left out if all its values are equal.

use std::cell::Cell;
use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::rc::Rc;

use crate::model::digest::PLACE_AND_HASH;
use crate::model::{Column, Result};
use crate::warehouse::sql::{list, names};
use crate::warehouse::{FlowTable, Rows, Transaction};

/// A smaller table is compared quickly enough as a whole.
const FEWEST_ROWS: u64 = 20_000;
/// About one key in so many is a landmark.
const SPACING: u64 = 256;
/// How far from a landmark its neighbours are sought.
const REACH: i64 = 2048;
/// Fewer landmarks in one place are rows that a later run has moved there.
const FEWEST_LANDMARKS: usize = 4;
/// Beyond these, comparing costs more than it saves.
const MOST_PLACES: usize = 16;
const MOST_STORED_FOR_A_ROW: u64 = 4;

#[derive(Clone)]
pub struct UnchangedRowFilter {
    /// The key, the cursor and any hashes, which are kept of every row.
    pub(super) kept: Vec<Column>,
    /// The hash of a key, as SQL.
    hash: String,
    landmarks: Rc<HashMap<u64, i64>>,
    /// Selects the flow's stored rows, and can be continued with `AND`.
    stored: String,
    flag: Rc<dyn Fn(&str) -> String>,
    is_stored: String,
}

/// The key and the cursor of every row that came to a filter.
pub struct Seen<'t> {
    pub rows: Rows<'t>,
    may_repeat: Cell<Option<bool>>,
}

impl<'t> Seen<'t> {
    pub(super) fn new(rows: Rows<'t>) -> Self {
        Self { rows, may_repeat: Cell::new(None) }
    }

    pub(in crate::warehouse) fn may_repeat(&self, keys: &str) -> Result<bool> {
        let answer = self.may_repeat.get().map_or_else(|| self.rows.may_repeat(keys), Ok)?;
        self.may_repeat.set(Some(answer));
        Ok(answer)
    }

    /// Puts back among `rows` those that a filter left out and whose key came more than once, since
    /// all versions of a key must meet.
    pub fn put_back_rivals(&self, table: &FlowTable<'_>, rows: &Rows<'_>) -> Result<()> {
        let keys = table.key_list();
        if self.may_repeat(&keys)? {
            let copies =
                |events: &str| format!("(SELECT {keys}, count(*) AS __mp_copies FROM {events} GROUP BY {keys})");
            table.tx.execute(&format!(
                "INSERT INTO {} BY NAME SELECT {} FROM {} t SEMI JOIN (
                FROM {} a SEMI JOIN {} b ON {} AND a.__mp_copies > b.__mp_copies) s ON {}",
                rows.table,
                list(&rows.names()),
                table.stored(),
                copies(&self.rows.table),
                copies(&rows.table),
                table.same_key("a", "b"),
                table.same_key("t", "s"),
            ))?;
        }
        Ok(())
    }
}

impl UnchangedRowFilter {
    /// `None` unless the table is large, and stores these columns in these types.
    pub fn new(table: &FlowTable<'_>, columns: &[Column], cursor: &[String]) -> Result<Option<Self>> {
        let (hashes, columns): (Vec<Column>, Vec<Column>) =
            columns.iter().cloned().partition(|column| PLACE_AND_HASH.contains(&column.name.as_str()));
        let is_stored = |column: &Column| table.column(&column.name).is_some_and(|stored| stored.ty == column.ty);
        // A column of this name hides the places of the rows.
        if table.size()? < FEWEST_ROWS || !columns.iter().all(is_stored) || table.column("rowid").is_some() {
            return Ok(None);
        }
        let is_kept = |column: &&Column| {
            table.is_key(&column.name) || cursor.iter().any(|name| name.eq_ignore_ascii_case(&column.name))
        };
        let (hash, stored) =
            (format!("hash({})", table.key_list()), format!("FROM {} WHERE _flow = {}", table.sql(), table.flow));
        let sql = format!("SELECT {hash}, rowid {stored} AND {hash} % {SPACING} = 0");
        Ok(Some(Self {
            kept: columns.iter().filter(is_kept).cloned().chain(hashes).collect(),
            landmarks: Rc::new(table.tx.select(&sql, |row| row.try_into())?.into_iter().collect()),
            hash,
            stored,
            flag: Rc::new(table.flagging()?),
            is_stored: FlowTable::is_stored_as(&names(&columns)),
        }))
    }

    /// `arriving`, a relation of about `count` rows, less those that were found stored as they are.
    pub(super) fn sift(&self, tx: &Transaction, arriving: &str, count: u64) -> Result<String> {
        let Self { hash, stored, flag, is_stored, .. } = self;
        let hashes =
            tx.select(&format!("SELECT {hash} FROM {arriving} WHERE {hash} % {SPACING} = 0"), |row| row.get(0))?;
        let places = places(hashes.iter().filter_map(|hash| self.landmarks.get(hash)).copied().collect());
        let compared: u64 = places.iter().map(|place| place.end().abs_diff(*place.start())).sum();
        if places.is_empty() || compared > count * MOST_STORED_FOR_A_ROW {
            return Ok(arriving.to_owned());
        }
        let scan =
            |place: &RangeInclusive<i64>| format!("{stored} AND rowid BETWEEN {} AND {}", place.start(), place.end());
        Ok(format!(
            "(SELECT s.* EXCLUDE (__mp_logical) FROM {} s ANTI JOIN ({}) t ON {is_stored})",
            flag(arriving),
            places.iter().map(scan).collect::<Vec<_>>().join(" UNION ALL ")
        ))
    }
}

/// The stretches of the table in which most of these landmarks lie.
fn places(mut landmarks: Vec<i64>) -> Vec<RangeInclusive<i64>> {
    landmarks.sort_unstable();
    let mut runs: Vec<&[i64]> = landmarks.chunk_by(|a, b| b - a <= REACH * 2).collect();
    runs.sort_by_key(|run| std::cmp::Reverse(run.len()));
    let runs = runs.into_iter().take(MOST_PLACES).filter(|run| run.len() >= FEWEST_LANDMARKS);
    runs.map(|run| run[0] - REACH..=run[run.len() - 1] + REACH).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neighbouring_landmarks_make_a_place_and_stray_ones_do_not() {
        let landmarks = vec![90_300, 10_000, 500_000, 90_000, 10_200, 10_900, 90_100, 14_000, 90_200, 11_000];
        assert_eq!(places(landmarks), [10_000 - REACH..=14_000 + REACH, 90_000 - REACH..=90_300 + REACH]);
    }
}
