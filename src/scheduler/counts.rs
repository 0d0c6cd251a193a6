//! The row counts that `serve` last took. Only a run changes rows, so only tables that ran are counted again.

use std::collections::HashSet;

use crate::model::{Result, RunId};
use crate::state::State;
use crate::warehouse::{FlowSummary, Warehouse};

#[derive(Default)]
pub struct RowCounts {
    summaries: Vec<FlowSummary>,
    /// The newest run that had begun when they were taken, and those that had not ended.
    newest: RunId,
    unfinished: Vec<RunId>,
}

impl RowCounts {
    pub fn refresh(&mut self, state: &State, warehouse: &Warehouse) -> Result<Vec<FlowSummary>> {
        // The log is read first, so a run that commits during the count is news at the next one.
        let news = state.runs_since(self.newest, &self.unfinished)?;
        let ran: HashSet<&String> = news.iter().map(|news| &news.flow).collect();
        let touched: HashSet<_> =
            self.summaries.iter().filter(|old| ran.contains(&old.flow)).map(|old| old.table.clone()).collect();
        self.summaries.retain(|old| !touched.contains(&old.table));
        self.summaries = warehouse.flow_summaries_given(&self.summaries)?;
        self.newest = news.iter().map(|news| news.newest).fold(self.newest, RunId::max);
        self.unfinished = news.into_iter().flat_map(|news| news.unfinished).collect();
        Ok(self.summaries.clone())
    }
}
