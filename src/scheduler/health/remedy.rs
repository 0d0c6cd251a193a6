//! What would settle a problem.

use serde::{Deserialize, Serialize};

use super::ledger::{Cause, OpenProblem};
use super::work::Kind;
use crate::config::{Flow, Lake, Settings};
use crate::model::{PeriodSpec, Scope, Status, Task};
use crate::scheduler::jobs::{Job, source_of};
use crate::sync::Mending;

#[derive(Debug, Serialize, Deserialize)]
pub struct Remedy {
    /// It does the undone work, once the cause is gone.
    pub job: Job,
    /// A guard held the run, and `force` overrides that guard.
    pub forceable: bool,
    /// The source could not be reached, so its other flows have the same cause.
    pub source_down: bool,
}

impl Remedy {
    pub(super) fn of_lake(open: &OpenProblem, lake: &Lake) -> Self {
        let job = Job::Publish { lakes: vec![lake.name.clone()], force: false, rebuild: false };
        Self { job, forceable: open.forceable, source_down: false }
    }

    pub(super) fn of(open: &OpenProblem, flow: &Flow) -> Self {
        let span = open.work.period.map(|period| PeriodSpec { from: period.from, to: period.to, ..Default::default() });
        let load = |scope| Task::Load { scope, force: false, dry_run: false };
        let sweep = Task::Sweep { force: false, dry_run: false };
        let task = match (open.cause, open.work.kind) {
            (Cause::Lost(loss), _) if loss.mending(flow) == Mending::OnRequest => match flow.key.is_empty() {
                true => Task::Verify { period: PeriodSpec::default(), repair: true, force: false },
                false => sweep,
            },
            (_, Kind::Load | Kind::Window) if span.is_some() => load(Scope::Window(span.unwrap_or_default())),
            (_, Kind::Load | Kind::Window | Kind::Publish | Kind::Table) => load(Scope::Configured),
            (_, Kind::Full) => load(Scope::Full),
            (_, Kind::Sweep) => sweep,
            // A repair would write what a faulty driver reads.
            (_, Kind::Verify) => {
                let repair = open.problem.status != Status::Failed && open.misread.is_none();
                Task::Verify { period: span.unwrap_or_default(), repair, force: false }
            }
        };
        let job = Job::of(&flow.name, &task).for_group(&open.group);
        Self { job, forceable: open.forceable, source_down: open.cause == Cause::Outage }
    }

    /// The others of `flow`'s group may since have been renamed, removed or given another source.
    pub fn follow_config(&mut self, flow: &Flow, settings: &Settings) {
        if let Job::Run { flows, together: together @ true, .. } = &mut self.job {
            let present = flows.iter().filter_map(|name| settings.flows.get(settings.present_name(name)));
            let beside = present.filter(|other| source_of(other) == source_of(flow));
            *flows = beside.map(|other| other.name.clone()).collect();
            if flows.len() < 2 {
                (*flows, *together) = (vec![flow.name.clone()], false);
            }
        }
    }
}
