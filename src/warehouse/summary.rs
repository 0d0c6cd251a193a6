//! What the warehouse holds, for `status` and the console.

use std::collections::{HashMap, HashSet};

use jiff::Timestamp;

use super::states::FlowState;
use super::store::Warehouse;
use super::transaction::Transaction;
use crate::model::{Cancel, Result, RunId, TableName, Value, quote_text};

/// Planning a statement costs more than counting a small table.
const COUNTED_AT_ONCE: usize = 50;

/// One flow's part of a table. The flow may no longer be configured.
#[derive(Clone, Debug)]
pub struct FlowSummary {
    pub flow: String,
    pub table: TableName,
    pub live: u64,
    pub deleted: u64,
    pub rejected: u64,
    pub watermark: Option<Value>,
    /// When the last load that committed began, whether or not it changed a row.
    pub loaded_at: Timestamp,
}

/// The last run that stored a flow's state in a table.
#[derive(Clone, Debug)]
pub struct LastWrite {
    pub flow: String,
    pub run: RunId,
    pub loaded_at: Timestamp,
}

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Reject {
    pub run: RunId,
    pub key: Option<String>,
    pub column: Option<String>,
    pub value: Option<String>,
    pub reason: String,
}

impl Warehouse {
    pub fn flow_summaries(&self) -> Result<Vec<FlowSummary>> {
        self.flow_summaries_given(&[])
    }

    /// Takes the counts of `unchanged` on trust.
    pub fn flow_summaries_given(&self, unchanged: &[FlowSummary]) -> Result<Vec<FlowSummary>> {
        let known: HashMap<_, _> = unchanged.iter().map(|old| ((&old.flow, &old.table), old)).collect();
        // One snapshot, so that a table cannot go between the listing and its count.
        let tx = Transaction::snapshot(self)?;
        let rejects =
            tx.select("SELECT flow, count(*) FROM _mirrorpond.rejects GROUP BY flow", |row| row.try_into())?;
        let rejects: HashMap<String, u64> = rejects.into_iter().collect();
        let states = states_with_a_table(&tx)?;
        let due = states.iter().filter(|state| !known.contains_key(&(&state.flow, &state.table)));
        let counts = count_rows(&tx, due.map(|state| &state.table).collect())?;
        let mut summaries = Vec::new();
        for state in states {
            let (live, deleted) = match known.get(&(&state.flow, &state.table)) {
                Some(old) => (old.live, old.deleted),
                None => counts.get(&(state.table.clone(), state.flow.clone())).copied().unwrap_or_default(),
            };
            let rejected = rejects.get(&state.flow).copied().unwrap_or(0);
            let FlowState { flow, table, watermark, loaded_at, .. } = state;
            summaries.push(FlowSummary { flow, table, live, deleted, rejected, watermark, loaded_at });
        }
        Ok(summaries)
    }

    pub fn flow_states(&self) -> Result<Vec<FlowState>> {
        states_with_a_table(&Transaction::snapshot(self)?)
    }

    pub fn last_writes(&self) -> Result<Vec<LastWrite>> {
        let write = |FlowState { flow, last_run, loaded_at, .. }| LastWrite { flow, run: last_run, loaded_at };
        Ok(self.flow_states()?.into_iter().map(write).collect())
    }

    pub fn rejects(&self, flow: &str, most: usize) -> Result<Vec<Reject>> {
        let sql = format!(
            "SELECT run, key::VARCHAR, column_name, value, reason FROM _mirrorpond.rejects
            WHERE flow = {} ORDER BY run DESC, 2 LIMIT {most}",
            quote_text(flow)
        );
        Transaction::snapshot(self)?.select(&sql, |row| {
            let (run, key, column, value, reason) = row.try_into()?;
            Ok(Reject { run, key, column, value, reason })
        })
    }

    /// The highest run number that rows may carry. New runs must go above it, even when the run
    /// log was lost, or `undo` would restore the rows of another run.
    pub fn highest_run(&self) -> Result<RunId> {
        let highest = |states: &[FlowState]| states.iter().map(|state| state.last_run).max().unwrap_or(0);
        if let Some(run) = self.state_cache().peek(highest) {
            return Ok(run);
        }
        let tx = Transaction::connect(self, &Cancel::default(), true)?;
        tx.states.committed(|| FlowState::all(&tx), highest)
    }
}

/// The live and the soft-deleted rows that each flow has in these tables.
fn count_rows(tx: &Transaction, tables: HashSet<&TableName>) -> Result<HashMap<(TableName, String), (u64, u64)>> {
    let mut counts = HashMap::new();
    for tables in Vec::from_iter(tables).chunks(COUNTED_AT_ONCE) {
        let rows = |(at, table): (usize, &&TableName)| {
            format!("SELECT {at} AS place, _flow, _deleted_at FROM {}", table.all().sql())
        };
        let rows = tables.iter().enumerate().map(rows).collect::<Vec<_>>().join(" UNION ALL ");
        let sql = format!("SELECT place, _flow, count(*), count(_deleted_at) FROM ({rows}) GROUP BY place, _flow");
        let counted: Vec<(usize, String, u64, u64)> = tx.select(&sql, |row| row.try_into())?;
        for (at, flow, all, deleted) in counted {
            counts.insert((tables[at].clone(), flow), (all - deleted, deleted));
        }
    }
    Ok(counts)
}

/// A table may have been dropped by hand.
fn states_with_a_table(tx: &Transaction) -> Result<Vec<FlowState>> {
    let tables = tx.tables()?;
    Ok(FlowState::all(tx)?.into_iter().filter(|state| tables.contains(&state.table.all())).collect())
}
