//! Where values are large, stand-ins for both sides are compared, which have each long value's SHA-256.

use crate::model::{Column, ColumnType, Result, quote_name};
use crate::warehouse::sql::{Condition, length_of};
use crate::warehouse::store::{UNPACKED_APART, large_segments};
use crate::warehouse::{FlowTable, Rows};

/// Two temporary tables.
pub struct Digests {
    /// The staged rows, with `__mp_logical`, and their place in `__mp_row`.
    pub arriving: String,
    /// The stored rows with their bookkeeping and `__mp_removable`. Without a key, `__mp_rank` counts
    /// them in the order of their places, since a scan that selects `rowid` would unpack within the limit.
    pub stored: String,
}

/// A select list of `columns`, with the digests in place of long values outside the `key`.
pub fn digested(columns: &[Column], key: &[String]) -> String {
    let cell = |column: &Column| {
        let name = quote_name(&column.name);
        let is_key = key.iter().any(|key| key.eq_ignore_ascii_case(&column.name));
        let Some(length) = length_of(column).filter(|_| !is_key) else { return name };
        let ty = if column.ty == ColumnType::Blob { "BLOB" } else { "VARCHAR" };
        // A value that is as long as a digest must not pass for one.
        format!("if({length} > 256 OR {length} = 64, sha256({name}::{ty})::{ty}, {name}::{ty}) AS {name}")
    };
    columns.iter().map(cell).collect::<Vec<_>>().join(", ")
}

impl Digests {
    /// `None` if the rows can be compared as they are. Of the stored rows it takes those that meet
    /// `recent` or `removable`.
    pub fn of(
        table: &FlowTable<'_>,
        rows: &Rows<'_>,
        recent: &Condition,
        removable: &Condition,
    ) -> Result<Option<Self>> {
        if !is_too_large(table, rows, recent)? {
            return Ok(None);
        }
        let (tx, cells, flag) = (table.tx, digested(&rows.columns, &table.key), table.flagging()?);
        let slices = rows.placed_slices()?;
        let arriving = tx.keep_all(
            slices.iter().map(|slice| format!("SELECT {cells}, __mp_logical, __mp_row FROM {}", flag(slice))),
        )?;
        let (recent, removable, alias) = (recent.test()?, removable.test()?, quote_name(&table.view.name));
        let mut rank = "NULL";
        if table.key.is_empty() {
            tx.hold_places()?;
            rank = "row_number() OVER ()";
        }
        let stored = tx.keep(&format!(
            "SELECT {cells}, _flow, _run, _deleted_at, _deleted_why, {removable} AS __mp_removable, __mp_rank
            FROM (SELECT *, {rank} AS __mp_rank FROM {}) {alias} WHERE {recent} OR {removable}",
            own_rows(table)
        ))?;
        Ok(Some(Self { arriving, stored }))
    }
}

/// The flagged staged rows and the stored ones, as relations that are fit to be compared.
pub fn sides(table: &FlowTable<'_>, rows: &Rows<'_>) -> Result<Digests> {
    let plain = Digests { arriving: table.flagging()?(&rows.table), stored: table.stored() };
    Ok(Digests::of(table, rows, &Condition::All, &Condition::Nothing)?.unwrap_or(plain))
}

/// The live rows of any `flow` of the table, fit to be compared with another's. The flow is given as SQL.
pub fn live_rows(table: &FlowTable<'_>, flow: &str) -> Result<String> {
    let live = format!("FROM {} WHERE _flow = {flow} AND _deleted_at IS NULL", table.sql());
    if !table.tx.may_hold_large_values() && !table.tx.any(&large_segments(&table.view.all()))? {
        return Ok(format!("({live})"));
    }
    table.tx.keep(&format!("SELECT {} {live} AND {UNPACKED_APART}", digested(&table.columns, &[])))
}

/// The flow's rows, for reading their values. It can be continued with `AND`.
pub fn own_rows(table: &FlowTable<'_>) -> String {
    format!("{} WHERE _flow = {} AND {UNPACKED_APART}", table.sql(), table.flow)
}

/// Whether either side is too large for a join.
fn is_too_large(table: &FlowTable<'_>, rows: &Rows<'_>, recent: &Condition) -> Result<bool> {
    let tx = table.tx;
    if table.column("rowid").is_some() || !rows.columns.iter().any(|column| length_of(column).is_some()) {
        return Ok(false);
    }
    if rows.is_bulky()? {
        return Ok(true);
    }
    // An ordinary incremental run is spared the look at the stored rows.
    if !(tx.may_hold_large_values() || *recent == Condition::All) || !tx.any(&large_segments(&table.view.all()))? {
        return Ok(false);
    }
    let stored = tx.bulk(&rows.columns, &format!("{} AND {}", own_rows(table), recent.test()?))?;
    // A join with far fewer rows holds those, and only scans the stored ones.
    Ok(stored > tx.slice_bytes * if rows.count()? * 8 < table.size()? { 4 } else { 1 })
}
