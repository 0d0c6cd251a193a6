//! Writing a change set. Nothing else adds, replaces, soft-deletes or removes a flow's rows.

use super::bookkeeping::tombstones;
use super::change_set::{ChangeSet, Removal, Why};
use super::sql::Condition;
use super::table::FlowTable;
use super::unrecorded::Extent;
use crate::model::{Error, Result, quote_name};

pub fn apply(table: &FlowTable<'_>, changes: &ChangeSet<'_>) -> Result<()> {
    let (tx, name, run, counts) = (table.tx, table.sql(), table.run, changes.counts);
    let by_key = format!("t._flow = {} AND {}", table.flow, table.same_key("t", "k"));
    let update = |set: &str, keys: &str| tx.write(&format!("UPDATE {name} t SET {set} FROM {keys} k WHERE {by_key}"));
    let soft_delete = |why: &str| format!("_deleted_at = now(), _deleted_run = {run}, _deleted_why = '{why}'");

    table.note_changes(extent(changes), changes.upserts.is_some() || changes.restores.is_some());
    if let (Some(history), Some(versions)) = (&table.history, &changes.forgets) {
        history.forget(&table.flow, versions)?;
    }
    if changes.all_new && table.deleted_when != Condition::Nothing {
        let (alias, logical) = (quote_name(&table.view.name), table.deleted_when.test()?);
        tx.write(&if table.key.is_empty() {
            format!("DELETE FROM {name} {alias} WHERE {logical}")
        } else {
            format!("UPDATE {name} {alias} SET {} WHERE {logical}", soft_delete("logical"))
        })?;
    }
    if let Some(keys) = &changes.repositions {
        // The new `_run` keeps an undo of the earlier soft delete from restoring the row.
        let new_run = format!("if(t._deleted_why <> k._deleted_why, {run}, t._run)");
        update(&format!("_position = k._position, _deleted_why = k._deleted_why, _run = {new_run}"), keys)?;
    }
    if let Some(rows) = &changes.upserts {
        tombstones::lift(table, rows)?;
        // On scattered rows, a delete and an insert are many times faster than an update.
        if counts.changed() > counts.inserted {
            tx.write(&format!("DELETE FROM {name} t USING {rows} k WHERE {by_key}"))?;
        }
        tx.write(&format!("INSERT INTO {name} BY NAME SELECT *, {} FROM {rows}", table.signature()))?;
    }
    if let Some((keys, why)) = &changes.soft_deletes {
        let set = soft_delete(if *why == Why::Absent { "absent" } else { "predicate" });
        let (position, expected) = (table.stamped("t._position"), counts.deleted);
        let rows = format!("{keys} k WHERE {by_key} AND t._deleted_at IS NULL");
        let deleted = tx.write(&format!("UPDATE {name} t SET {set}, _position = {position} FROM {rows}"))?;
        if deleted != expected {
            return Err(Error::held(format!("{expected} keys were to be soft-deleted, but they match {deleted} rows"))
                .hint("this is a defect in mirrorpond, or the table was edited by hand; nothing was changed"));
        }
    }
    if let Some(keys) = &changes.restores {
        update(&format!("_deleted_at = NULL, _deleted_run = NULL, _deleted_why = NULL, _run = {run}"), keys)?;
    }
    if let Some(keys) = &changes.tombstones {
        tombstones::write_tombstones(table, keys)?;
    }
    let remove = |using: &str, test: &str| {
        tx.write(&format!("DELETE FROM {name} t {using} WHERE t._flow = {} AND {test}", table.flow)).map(drop)
    };
    match &changes.removals {
        Some(Removal::Where(test)) => remove("", test)?,
        Some(Removal::Joined(rows, on)) => remove(&format!("USING {rows} k"), on)?,
        Some(Removal::Table) => table.drop_whole()?,
        None => {}
    }
    changes.inserts.iter().try_for_each(|rows| tx.write(&format!("INSERT INTO {name} BY NAME FROM {rows}")).map(drop))
}

/// Which rows the table's history must look at.
fn extent(changes: &ChangeSet<'_>) -> Extent {
    if !changes.inserts.is_empty() || (changes.removals.is_some() && changes.forgets.is_none()) {
        Extent::Any
    } else if changes.upserts.is_some() || changes.soft_deletes.is_some() || changes.restores.is_some() {
        Extent::Signed
    } else {
        Extent::Nothing
    }
}
