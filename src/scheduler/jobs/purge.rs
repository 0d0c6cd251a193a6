//! A purge of several flows, which waits for its turn once and rewrites the file once.

use std::sync::atomic::Ordering;

use super::event::{Event, JobResult};
use super::plan::Part;
use super::remnants::doubt;
use super::runner::AcceptedJob;
use crate::model::{Outcome, Status, Task};

impl AcceptedJob {
    pub(super) fn run_purge(&self, flows: &[String], task: &Task, tell: &mut dyn FnMut(Event)) -> JobResult {
        let on_wait = || flows.iter().take(1).for_each(|flow| tell(Event::Waiting { flow: flow.clone() }));
        // Only a cancel fails the wait, and that stops each run too.
        let _hold = self.runner.tables.hold(None, &self.cancel, on_wait);
        flows
            .iter()
            .fold(Status::Success.into(), |worst: JobResult, flow| worst.worst(self.run_flows(&[flow], task, tell)))
    }

    fn purges_last(&self, flow: &str) -> bool {
        let purge = self.plan.parts().into_iter().find(Part::is_purge);
        purge.is_some_and(|purge| purge.flows.last().is_some_and(|last| last == flow))
    }

    /// The last run of a purge rewrites the file, if any of them removed something.
    pub(super) fn shrink_after(&self, flow: &str, outcome: &mut Outcome) {
        self.has_purged.fetch_or(outcome.counts.changed() > 0, Ordering::Relaxed);
        if self.dry_run || !self.purges_last(flow) {
            return;
        }
        let was_rewritten = match self.wipe_remnants() {
            Ok(had_any) => had_any,
            Err(error) => return doubt(outcome, &format!("the files could not be rewritten: {}", error.message)),
        };
        if !was_rewritten
            && self.has_purged.load(Ordering::Relaxed)
            && let Err(error) = self.runner.warehouse.compact(&self.cancel)
        {
            outcome.warnings.push(format!("the rows are gone, but the file could not be shrunk: {}", error.message));
        }
    }
}
