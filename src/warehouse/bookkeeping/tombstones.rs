//! Keys that have no row in their table and must not come back by accident.

use crate::model::Result;
use crate::warehouse::sql::{from_json, to_json};
use crate::warehouse::table::FlowTable;

/// The `why` of a key that `purge --where` erased, or its start.
pub(in crate::warehouse) const ERASED: &str = "erased";
pub(super) const IS_ERASED: &str = "starts_with(why, 'erased')";

/// The flow's tombstones as a relation: the typed key, `__mp_why` and `__mp_position`.
pub(in crate::warehouse) fn of(table: &FlowTable<'_>) -> String {
    format!(
        "(SELECT {}, g.why AS __mp_why, g.position AS __mp_position, g.key AS __mp_key
        FROM _mirrorpond.tombstones g WHERE g.flow = {})",
        from_json("g.key", &table.key_columns()),
        table.flow
    )
}

pub(in crate::warehouse) fn exist(table: &FlowTable<'_>) -> Result<bool> {
    table.tx.any(&format!("_mirrorpond.tombstones WHERE flow = {}", table.flow))
}

/// Leaves a tombstone for each row of `from`, which has the key, `_deleted_why` and `_position`.
pub(in crate::warehouse) fn write_tombstones(table: &FlowTable<'_>, from: &str) -> Result<()> {
    lift(table, from)?;
    let key = to_json(&table.key);
    let select = format!("SELECT {}, {key}, _deleted_why, _position FROM {from}", table.flow);
    table.tx.write(&format!("INSERT INTO _mirrorpond.tombstones {select}")).map(drop)
}

pub(in crate::warehouse) fn lift(table: &FlowTable<'_>, keys: &str) -> Result<()> {
    if exist(table)? {
        let found = format!("SELECT __mp_key FROM {} g SEMI JOIN {keys} k ON {}", of(table), table.same_key("g", "k"));
        table.forget("tombstones", &format!("key IN ({found})"))?;
    }
    Ok(())
}

/// Tombstones mean nothing under another key.
pub fn clear(table: &FlowTable<'_>) -> Result<()> {
    table.forget("tombstones", &format!("NOT {IS_ERASED}")).map(drop)
}
