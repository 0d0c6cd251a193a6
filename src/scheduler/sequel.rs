//! What has become of a run since it ended.

use serde::{Deserialize, Serialize};

use super::health::{Ledger, Work};
use super::jobs::Job;
use crate::config::Settings;
use crate::model::{Period, Result, RunId, Status};
use crate::state::{Run, RunStatus, State};

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Sequel {
    /// The days that its job's period stood for when it ran.
    pub period: Option<Period>,
    /// It did not succeed, and a later run has done its work.
    pub settled: bool,
    /// The latest try at the same work, which did not succeed either.
    pub superseded_by: Option<RunId>,
    pub undone_by: Option<RunId>,
}

impl Sequel {
    pub(super) fn of(run: &Run, ledger: &Ledger, settings: &Settings, state: &State) -> Result<Self> {
        let undone_by = state.undone_by(run.run)?;
        let name = settings.present_name(&run.flow);
        let day = settings.timezone.to_datetime(run.started_at).date();
        let job = Job::deserialize(&run.job).ok();
        let Some(work) = job.as_ref().and_then(|job| Work::of(job, settings.flows.get(name), day)) else {
            return Ok(Self { undone_by, ..Self::default() });
        };
        // The flow's own window may have been another then.
        let is_given = matches!(&job, Some(Job::Run { period: Some(spec), .. } | Job::Verify { period: Some(spec), .. })
            if !spec.is_empty());
        let made_a_problem = !run.dry_run
            && !run.cancelled
            && matches!(run.status, RunStatus::Ended(Status::Failed | Status::Held | Status::Partial));
        let open = ledger.standing_for(run.run, &work).filter(|_| made_a_problem);
        let has_later_run = state.last_run(name)?.is_some_and(|last| last.run > run.run);
        Ok(Self {
            period: work.period.filter(|_| is_given),
            settled: made_a_problem && open.is_none() && has_later_run,
            superseded_by: open.filter(|later| *later > run.run),
            undone_by,
        })
    }
}
