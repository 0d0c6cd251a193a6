//! Turning what a transaction did to its tables into versions, all at one time.

use jiff::Timestamp;

use crate::model::{Error, Result, RunId, TableName, Value};
use crate::warehouse::history::History;
use crate::warehouse::sql::{Condition, list_of, literal, names, same};
use crate::warehouse::table::FlowTable;
use crate::warehouse::transaction::Transaction;
use crate::warehouse::unrecorded::{Extent, Switch, Unrecorded, Writes};

/// What is to be written to one history.
struct Entry<'t> {
    table: FlowTable<'t>,
    history: History<'t>,
    stays_on: bool,
    steps: Vec<Step>,
    last_time: i64,
    last_version: u64,
}

struct Step {
    /// A relation of versions' numbers.
    ending: String,
    /// A relation of stored rows, and the run that they are put down to.
    beginning: Option<(String, RunId)>,
}

pub fn record(tx: &Transaction) -> Result<()> {
    // All comparing comes first, so that little lies between the time and the commit.
    let mut entries = Vec::new();
    for (view, unrecorded) in tx.take_unrecorded() {
        entries.extend(prepare(tx, &view, unrecorded)?);
    }
    let Some(last) = entries.iter().map(|entry| entry.last_time).max() else { return Ok(()) };
    let time = Timestamp::from_microsecond(last + 1).map_err(|error| Error::failed(error.to_string()))?;
    let time = literal(&Value::Instant(time.max(Timestamp::now())));
    for Entry { table, history, stays_on, steps, mut last_version, .. } in entries {
        for Step { ending, beginning } in steps {
            history.end(&ending, &time)?;
            if let Some((rows, run)) = beginning {
                last_version += history.begin(&rows, &table.columns, run, &time, last_version)?;
            }
        }
        history.coverage().cover(stays_on, &time, last_version)?;
    }
    Ok(())
}

fn prepare<'t>(tx: &'t Transaction, view: &TableName, unrecorded: Unrecorded) -> Result<Option<Entry<'t>>> {
    let Unrecorded { switch, is_reshaped, mut writes } = unrecorded;
    // A flow has no key here only if it has no rows.
    writes.retain(|writes| writes.extent != Extent::Nothing && !writes.key.is_empty());
    if switch.is_none() && !is_reshaped && writes.is_empty() {
        return Ok(None);
    }
    let mut table = FlowTable::open(tx, view, "", 0)?;
    let history = match (table.history.take(), switch) {
        _ if !table.exists() => return Ok(None),
        (Some(history), _) => history,
        (None, Some(Switch::On(_))) => History::create(tx, view, &table.columns)?,
        (None, _) => return Ok(None),
    };
    if is_reshaped || switch.is_some() {
        history.define_views(&table.columns)?;
    }
    let ending = history.current(&history.versions());
    let steps = match switch {
        Some(Switch::On(run)) => {
            vec![Step { ending, beginning: Some((format!("{} WHERE _deleted_at IS NULL", table.sql()), run)) }]
        }
        Some(Switch::Off) => vec![Step { ending, beginning: None }],
        None if writes.is_empty() => return Ok(None),
        None => writes.into_iter().map(|writes| compare(&mut table, &history, writes)).collect::<Result<_>>()?,
    };
    let (last_time, last_version) = history.coverage().last()?;
    Ok(Some(Entry { table, history, stays_on: switch != Some(Switch::Off), steps, last_time, last_version }))
}

fn compare(
    table: &mut FlowTable<'_>,
    history: &History<'_>,
    Writes { flow, run, key, extent }: Writes,
) -> Result<Step> {
    (table.flow, table.key) = (flow, key);
    let (tx, keys, on) = (table.tx, table.key_list(), table.same_key("t", "k"));
    let mut versions = format!("(FROM {} WHERE _flow = {})", history.versions(), table.flow);
    let mut rows = table.live(&Condition::All)?;
    if extent != Extent::Any {
        // DuckDB passes over the blocks whose numbers are all lower.
        let signed = |column: &str| format!("SELECT {keys} FROM {} WHERE {column} = {run}", table.stored());
        let signed = tx.keep_all(["_run", "_deleted_run"].map(signed))?;
        versions = format!("(FROM {versions} t SEMI JOIN {signed} k ON {on})");
        rows = format!("(FROM {rows} WHERE _run = {run})");
    }
    if extent == Extent::Signed {
        let ending = history.current(&tx.keep(&format!("SELECT __mp_version FROM {versions}"))?);
        return Ok(Step { ending, beginning: Some((rows, run)) });
    }
    // A new key may be that of several current versions.
    let (current, is_same) = (history.current(&versions), same("t", "k", &names(&table.columns)));
    let unchanged = tx.keep(&format!(
        "SELECT {0} FROM {current} t JOIN {rows} k ON {on} GROUP BY {0} HAVING count(*) = 1 AND bool_and({is_same})",
        list_of("t", &table.key)
    ))?;
    let changed = |relation: &str| format!("(FROM {relation} t ANTI JOIN {unchanged} k ON {on})");
    let ending = tx.keep(&format!("SELECT __mp_version FROM {}", changed(&current)))?;
    Ok(Step { ending, beginning: Some((changed(&rows), run)) })
}
