//! While a source keeps a mirror's look waiting, the flows of the other sources go ahead.

use std::collections::{HashMap, HashSet};

use super::event::{Event, JobResult};
use super::parallel::source_of;
use super::plan::JobPlan;
use super::runner::AcceptedJob;
use crate::config::Flow;
use crate::scheduler::panics::lock;

/// What the job's first part has done while the look went on.
#[derive(Default)]
pub struct HeadStart {
    results: HashMap<String, JobResult>,
    /// The first thing that went wrong.
    pub trouble: Option<String>,
}

impl HeadStart {
    /// The result of a flow or a group, for the one part that it was run for.
    pub fn take(&mut self, flows: &[&String]) -> Option<JobResult> {
        flows.iter().filter_map(|flow| self.results.remove(*flow)).reduce(JobResult::worst)
    }
}

impl AcceptedJob {
    /// Runs the flows of the first part that need nothing of the `silent` sources.
    pub(super) fn start_ahead(&self, silent: &[&String], tell: &mut dyn FnMut(Event)) {
        let Some(mut part) = self.plan.first_part().filter(|part| !part.is_purge()) else { return };
        let flows = || part.flows.iter().filter_map(|name| self.settings.flows.get(name));
        let is_bound = |flow: &&Flow| must_wait(flow, silent);
        // A group goes whole or waits whole, also for a flow that is yet to be found.
        let is_whole = self.step_names().iter().all(|name| self.settings.named(name).is_ok());
        let waiting: HashSet<_> = flows().filter(is_bound).filter_map(Flow::snapshot_source).collect();
        let waits =
            |flow: &Flow| part.together && (!is_whole || flow.snapshot_source().is_some_and(|of| waiting.contains(of)));
        let mut head_start = std::mem::take(&mut *lock(&self.head_start));
        let free =
            flows().filter(|flow| !is_bound(flow) && !waits(flow) && !head_start.results.contains_key(&flow.name));
        part.flows = free.map(|flow| flow.name.clone()).collect();
        let ended = self.run_each(&part, &mut |event| {
            head_start.trouble = head_start.trouble.take().or_else(|| event.trouble());
            tell(event);
        });
        for (flows, result) in ended {
            head_start.results.extend(flows.into_iter().map(|flow| (flow, result)));
        }
        *lock(&self.head_start) = head_start;
    }

    /// The names in the first step of a schedule.
    fn step_names(&self) -> &[String] {
        if let JobPlan::Steps(schedule) = &self.plan { schedule.steps[0].action.names() } else { &[] }
    }
}

/// Whether the flow reads one of the `silent` sources, or tables that they may load.
pub fn must_wait(flow: &Flow, silent: &[&String]) -> bool {
    !silent.is_empty() && (!flow.inputs.is_empty() || silent.iter().any(|name| source_of(flow) == Some(name)))
}
