//! Rows that could not be carried, kept in `_mirrorpond.rejects` until they load or are gone.

use std::collections::HashSet;

use crate::config::Mask;
use crate::model::{Result, Value, quote_text};
use crate::warehouse::rows::{PROBLEM, Rows, is_spoiled};
use crate::warehouse::sql::{Condition, from_json, member, to_json};
use crate::warehouse::table::FlowTable;

/// The object of a reject's values. Those of an event lie one level down.
const VALUES: &str = "if(json_type(cells, '/values') = 'OBJECT', cells -> '/values', cells)";

pub(in crate::warehouse) fn listed(table: &FlowTable<'_>) -> String {
    format!("_mirrorpond.rejects WHERE flow = {}", table.flow)
}

pub fn count(table: &FlowTable<'_>) -> Result<u64> {
    table.tx.count(&listed(table))
}

/// Quicker than [`count`], since runs share one answer for all flows until something is written.
pub(in crate::warehouse) fn are_none(table: &FlowTable<'_>) -> Result<bool> {
    let tx = table.tx;
    if tx.has_begun() {
        return Ok(count(table)? == 0);
    }
    let as_sql = |row: &duckdb::Row<'_>| row.get(0).map(|flow: String| quote_text(&flow));
    let read = || tx.select("SELECT DISTINCT flow FROM _mirrorpond.rejects", as_sql).map(HashSet::from_iter);
    Ok(!tx.states.has_rejects(&table.flow, read)?)
}

/// Whether a rejected row has no readable key to ask for it by.
pub fn has_nameless(table: &FlowTable<'_>) -> Result<bool> {
    table.tx.any(&format!("{} AND key IS NULL", listed(table)))
}

/// Records the bad rows of a stage. `source_key` is the key as the source spells it.
pub fn add(table: &FlowTable<'_>, bad: &Rows<'_>, source_key: &[&str]) -> Result<()> {
    let cells = to_json(&bad.names());
    // A row with no key is known by its cells alone, and one that comes again is not a second reject.
    table.forget("rejects", &format!("key IS NULL AND cells IN (SELECT {cells} FROM {})", bad.table))?;
    let key = if source_key.is_empty() {
        "NULL".to_owned()
    } else {
        format!("if({}, NULL, {})", is_spoiled(source_key), to_json(&table.key))
    };
    let problem = format!("{PROBLEM} ->> 'column', {PROBLEM} ->> 'value', {PROBLEM} ->> 'reason'");
    let rows = format!("SELECT {}, {}, now(), {key}, {problem}, {cells} FROM {}", table.flow, table.run, bad.table);
    table.tx.write(&format!("INSERT INTO _mirrorpond.rejects {rows}")).map(drop)
}

/// The keys of the rows that earlier runs rejected, if there are any.
pub fn keys_to_retry<'t>(table: &FlowTable<'t>) -> Result<Option<Rows<'t>>> {
    let earlier = format!("(FROM {} AND key IS NOT NULL AND run <> {}) r", listed(table), table.run);
    if !table.tx.any(&earlier)? {
        return Ok(None);
    }
    table.keys(&format!("SELECT DISTINCT {} FROM {earlier}", from_json("r.key", &table.key_columns()))).map(Some)
}

/// Forgets the rejects with the keys of `rows`.
pub fn clear_keys(table: &FlowTable<'_>, rows: &Rows<'_>) -> Result<()> {
    if count(table)? > 0 {
        let (key, on) = (from_json("r.key", &table.key_columns()), table.same_key("r", "s"));
        let keys = format!("(SELECT {key}, r.key AS __mp_key FROM (FROM {}) r)", listed(table));
        table
            .forget("rejects", &format!("key IN (SELECT __mp_key FROM {keys} r SEMI JOIN {} s ON {on})", rows.table))?;
    }
    Ok(())
}

/// Forgets the rejects without a key that a read of `scope` meets again if they are still bad.
pub fn clear_nameless(table: &FlowTable<'_>, scope: &Condition) -> Result<()> {
    let mut test = "key IS NULL".to_owned();
    if let Condition::Between { column, .. } | Condition::Since { column, .. } = scope
        && let Some(column) = table.column(column)
    {
        let cell = from_json("r.cells", std::slice::from_ref(column));
        let dated = format!(
            "(SELECT {cell}, r.cells AS __mp_cells, if(lower(r.column_name) = lower({}), r.value, NULL) AS __mp_text
            FROM (FROM {}) r)",
            quote_text(&column.name),
            listed(table)
        );
        let mut met = scope.test()?;
        if let Condition::Between { from, before, .. } = scope {
            // A date that could not be read still has a place in the period as text.
            let day =
                |end: &Option<Value>| end.as_ref().map(|end| Value::Text(end.to_string().chars().take(10).collect()));
            let as_text = Condition::Between { column: "__mp_text".to_owned(), from: day(from), before: day(before) };
            met += &format!(" OR {}", as_text.test()?);
        }
        test += &format!(" AND cells IN (SELECT __mp_cells FROM {dated} WHERE {met})");
    }
    table.forget("rejects", &test).map(drop)
}

pub fn clear(table: &FlowTable<'_>) -> Result<()> {
    table.forget("rejects", "true").map(drop)
}

/// The rejects as a relation with the table's columns, `__mp_cells`, and `__mp_nameless` for those with no readable key.
pub(in crate::warehouse) fn as_rows(table: &FlowTable<'_>) -> String {
    format!(
        "(SELECT {}, __mp_cells, __mp_nameless
        FROM (SELECT {VALUES} AS __mp_values, cells AS __mp_cells, key IS NULL AS __mp_nameless FROM {}))",
        from_json("__mp_values", &table.columns),
        listed(table)
    )
}

/// Replaces each value of `column` by what `new` makes of its text, and hides the values that could not be carried.
pub fn rewrite_column(table: &FlowTable<'_>, column: &str, new: impl Fn(&str) -> String) -> Result<()> {
    let (name, old) = (quote_text(&column.to_ascii_lowercase()), member(VALUES, column));
    // Cells are compared as text, so their members must stay in order.
    let spelled = |value: &str| format!("to_json({name}) || ':' || coalesce(to_json({value})::VARCHAR, 'null')");
    let sql = format!(
        "UPDATE _mirrorpond.rejects SET cells = replace(cells::VARCHAR, {}, {}),
            value = if(lower(column_name) = lower({name}), '{}', value) WHERE flow = {}",
        spelled(&old),
        spelled(&new(&old)),
        Mask::HIDDEN,
        table.flow
    );
    table.tx.write(&sql).map(drop)
}

/// The files that have rejected lines with no readable key.
pub fn files_with_bad_lines(table: &FlowTable<'_>) -> Result<Vec<String>> {
    let files = format!("(SELECT DISTINCT cells ->> 'file' AS file FROM {} AND key IS NULL)", listed(table));
    table.tx.select(&format!("FROM {files} WHERE file IS NOT NULL ORDER BY 1"), |row| row.get(0))
}

/// Forgets the rejected lines of `file` that have no readable key, and gives their number.
pub fn forget_bad_lines(table: &FlowTable<'_>, file: &str) -> Result<u64> {
    table.forget("rejects", &format!("key IS NULL AND (cells ->> 'file') = {}", quote_text(file)))
}
