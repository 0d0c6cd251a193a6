//! The source's hash of each row at a flow's last diff load. Nothing else reads or writes `_mirrorpond.row_hashes`.
//!
//! An entry vouches that the table has of its key what a full load makes of the row with that hash.

use crate::model::digest::PLACE_AND_HASH;
use crate::model::summary::Buckets;
use crate::model::{Column, Result, RunId, quote_name};
use crate::warehouse::sql::{Condition, from_json, list, names, to_json};
use crate::warehouse::summaries::{HashedKeys, expected, is_in};
use crate::warehouse::{FlowTable, Masker, Rows};

/// The places and hashes that came with a read, until its rows are written.
pub struct Fresh<'t>(Rows<'t>);

fn entries(table: &FlowTable<'_>) -> String {
    format!("_mirrorpond.row_hashes WHERE flow = {}", table.flow)
}

/// The entries, with their keys in the table's types.
fn typed(table: &FlowTable<'_>) -> String {
    format!("(SELECT {}, e.key AS __mp_key FROM (FROM {}) e)", from_json("e.key", &table.key_columns()), entries(table))
}

/// The keys of `rows` in the table's types.
fn keys_as_stored(table: &FlowTable<'_>, rows: &str, more: &str) -> String {
    let cast = |Column { name, ty }: &Column| format!("TRY_CAST({0} AS {ty}) AS {0}", quote_name(name));
    format!("(SELECT {}{more} FROM {rows})", table.key_columns().iter().map(cast).collect::<Vec<_>>().join(", "))
}

/// Those of a masked flow are decrypted as they are summed, for as long as `masker` lasts.
pub fn stored<'t>(table: &FlowTable<'t>, masker: Option<&Masker>) -> HashedKeys<'t> {
    let hash = masker.map_or("hash".to_owned(), |masker| masker.decrypt("place", "hash"));
    let rows = format!("(SELECT key AS __mp_key, place AS __mp_place, {hash} AS __mp_hash FROM {})", entries(table));
    let key_columns = table.key_columns();
    HashedKeys { tx: table.tx, rows, key: (from_json("__mp_key", &key_columns), String::new()), key_columns }
}

/// Forgets the entries of the rows that runs after `run` wrote or soft-deleted. It gives the keys of the live rows
/// that then have no entry, which no summary would miss. An entry of an `erased` key stays, or its row would be fetched.
pub fn forget_outdated<'t>(table: &FlowTable<'t>, run: RunId, erased: Option<&Rows<'_>>) -> Result<Rows<'t>> {
    let (key, on) = (table.key_list(), table.same_key("e", "t"));
    let entries = table.tx.keep(&format!("FROM {}", typed(table)))?;
    let erased = erased.map(|keys| format!(" UNION ALL FROM {}", keys.table)).unwrap_or_default();
    let untouched = format!("(SELECT {key} FROM {} WHERE _run <= {run}{erased})", expected(table));
    let outdated = table.tx.keep(&format!("SELECT __mp_key FROM {entries} e ANTI JOIN {untouched} t ON {on}"))?;
    if table.tx.any(&outdated)? {
        table.forget("row_hashes", &format!("key IN (FROM {outdated})"))?;
    }
    let kept = format!("(FROM {entries} WHERE __mp_key NOT IN (FROM {outdated}))");
    table.keys(&format!("SELECT {key} FROM {} t ANTI JOIN {kept} e ON {on}", table.live(&Condition::All)?))
}

/// Whether a row outside `buckets` has one of the keys of `rows` too, as when the source spells one key in two ways.
pub fn has_rivals(table: &FlowTable<'_>, rows: &Rows<'_>, buckets: &Buckets) -> Result<bool> {
    let keys = format!("SELECT {}::VARCHAR FROM {}", to_json(&table.key), keys_as_stored(table, &rows.table, ""));
    table.tx.any(&format!("{} AND key IN ({keys}) AND NOT {}", entries(table), is_in("place", buckets)))
}

/// Adds to `rows` the stored rows that `deleted_when` now judges otherwise, as one that asks the clock does. Those
/// with the keys of `asked`, and those that the source no longer has, are left out.
pub fn stage_rejudged(table: &FlowTable<'_>, rows: &Rows<'_>, asked: &Rows<'_>) -> Result<()> {
    if table.deleted_when == Condition::Nothing {
        return Ok(());
    }
    let (tx, columns, on) = (table.tx, list(&rows.names()), table.same_key("t", "k"));
    let flagged = table.flagging()?(&expected(table));
    let rejudged = tx.keep(&format!(
        "SELECT {columns} FROM (FROM {flagged} WHERE __mp_logical = (_deleted_why IS NULL)) t ANTI JOIN {} k ON {on}",
        asked.table
    ))?;
    if tx.any(&rejudged)? {
        tx.execute(&format!(
            "INSERT INTO {} BY NAME FROM {rejudged} t SEMI JOIN {} k ON {on}",
            rows.table,
            typed(table)
        ))?;
    }
    Ok(())
}

/// Leaves those that are encrypted as they are.
pub fn encrypt(table: &FlowTable<'_>, masker: &Masker) -> Result<()> {
    let hash = masker.encrypt("place", "hash");
    table.tx.write(&format!("UPDATE _mirrorpond.row_hashes SET hash = {hash} WHERE flow = {}", table.flow)).map(drop)
}

pub fn clear(table: &FlowTable<'_>) -> Result<()> {
    forget(table, "true")
}

fn forget(table: &FlowTable<'_>, test: &str) -> Result<()> {
    table.forget("row_hashes", test).map(|rows| table.tx.count_replaced(rows))
}

impl<'t> Fresh<'t> {
    /// Copies the places and hashes of the `good` and the `bad` rows of a read.
    pub fn of(key: &[String], good: &Rows<'t>, bad: Option<&Rows<'t>>) -> Result<Self> {
        let columns: Vec<Column> = key.iter().filter_map(|name| good.column(name)).cloned().collect();
        let (key, [place, hash]) = (list(&names(&columns)), PLACE_AND_HASH);
        let good_ones = format!("SELECT {key}, {place}, {hash} FROM {}", good.table);
        let bad_ones = bad.map(|bad| format!("SELECT {key}, {place}, 0 FROM {}", bad.table));
        Ok(Self(Rows { tx: good.tx, table: good.tx.keep_all([good_ones].into_iter().chain(bad_ones))?, columns }))
    }

    pub fn keys(&self) -> &Rows<'t> {
        &self.0
    }

    /// Puts them in the place of the entries in `buckets`, or else of all.
    pub fn store(&self, table: &FlowTable<'_>, buckets: Option<&Buckets>) -> Result<()> {
        forget(table, &buckets.map_or("true".to_owned(), |buckets| is_in("place", buckets)))?;
        let columns = PLACE_AND_HASH.join(", ");
        let rows = keys_as_stored(table, &self.0.table, &format!(", {columns}"));
        let select = format!("SELECT {}, {}, {columns} FROM {rows}", table.flow, to_json(&table.key));
        table.tx.write(&format!("INSERT INTO _mirrorpond.row_hashes {select}")).map(drop)
    }
}
