//! The changes that need no comparison: a first load, an undo and a purge.

use std::time::Duration;

use crate::model::{Counts, Result, RunId};
use crate::warehouse::change_set::{ChangeSet, Removal};
use crate::warehouse::history::Forget;
use crate::warehouse::{Condition, FlowTable};

/// The `rows` of a first load, which were staged as the table itself.
pub fn all_new<'t>(table: &FlowTable<'t>, rows: u64) -> Result<ChangeSet<'t>> {
    let logical = if table.deleted_when == Condition::Nothing { 0 } else { table.count_live(&table.deleted_when)? };
    let (inserted, deleted) = if table.key.is_empty() { (rows - logical, 0) } else { (rows, logical) };
    Ok(ChangeSet { counts: Counts { inserted, deleted, ..Counts::default() }, all_new: true, ..ChangeSet::default() })
}

/// Restores the rows that `run` soft-deleted and no later run has written.
pub fn undo<'t>(table: &FlowTable<'t>, run: RunId) -> Result<ChangeSet<'t>> {
    let (keys, stored) = (table.key_list(), table.stored());
    let keys = table.keys(&format!("SELECT {keys} FROM {stored} WHERE _deleted_run = {run} AND _run <= {run}"))?;
    let counts = Counts { restored: keys.count()?, ..Counts::default() };
    Ok(ChangeSet { counts, restores: Some(keys.table), ..ChangeSet::default() })
}

/// Removes the rows that were soft-deleted at least `age` ago, and the versions that had ended by then.
pub fn purge<'t>(table: &FlowTable<'t>, age: Duration) -> Result<ChangeSet<'t>> {
    let now = jiff::Timestamp::now().as_microsecond();
    let was_by_then = |time: &str| format!("epoch_us({time}) <= {now} - {}::HUGEINT", age.as_micros());
    let is_old = was_by_then("_deleted_at");
    let old = format!("{} WHERE {is_old}", table.stored());
    // The source no longer has an absent row, so only a late event could bring it back.
    let tombstones = format!("(FROM {old} AND (_deleted_why <> 'absent' OR _position IS NOT NULL))");
    Ok(ChangeSet {
        counts: Counts { deleted: table.tx.count(&old)?, ..Counts::default() },
        tombstones: (!table.key.is_empty()).then_some(tombstones),
        removals: Some(Removal::Where(is_old)),
        forgets: Some(Forget { test: was_by_then("_valid_to"), uncovers: true }),
        ..ChangeSet::default()
    })
}

/// Removes all of the flow's rows, and the table too unless it is `shared`.
pub fn purge_all<'t>(table: &FlowTable<'t>, shared: bool) -> Result<ChangeSet<'t>> {
    let deleted = if table.exists() { table.tx.count(&table.stored())? } else { 0 };
    let removals = if shared { (deleted > 0).then(|| Removal::Where("true".to_owned())) } else { Some(Removal::Table) };
    let forgets = shared.then(|| Forget { test: "true".to_owned(), uncovers: true });
    Ok(ChangeSet { counts: Counts { deleted, ..Counts::default() }, removals, forgets, ..ChangeSet::default() })
}

/// How many live rows are as `run` wrote them.
pub fn written_by(table: &FlowTable<'_>, run: RunId) -> Result<u64> {
    table.tx.count(&format!("{} WHERE _run = {run} AND _deleted_at IS NULL", table.stored()))
}
