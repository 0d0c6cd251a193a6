//! The owner of the stores, and the jobs that it accepts.

use std::collections::HashMap;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use super::active::{ActiveJobGuard, Jobs};
use super::event::{Event, JobResult};
use super::head_start::HeadStart;
use super::job::Job;
use super::notice::Notice;
use super::notify::Notifier;
use super::plan::{JobPlan, Part};
use super::table_locks::TableLocks;
use crate::config::Settings;
use crate::model::{Cancel, ErrorKind, Result, Status, Task};
use crate::scheduler::health::Ledgers;
use crate::scheduler::panics::catch_panic;
use crate::source::Sources;
use crate::state::{Lock, Run, State};
use crate::warehouse::{Access, Warehouse};

/// Owns both stores for writing. One process has one.
pub struct Runner {
    pub state: Arc<State>,
    pub jobs: Jobs,
    pub(super) sources: Sources,
    /// Held from reading the stored flows to saving them.
    pub storing: Mutex<()>,
    pub(super) backing_up: Mutex<()>,
    pub(super) tables: TableLocks,
    /// Keeps publishes to one site of a lake from overlapping.
    pub(super) lakes: TableLocks,
    /// Runs whose end could not be logged, as on a full disk.
    pub(super) unlogged: Mutex<Vec<Run>>,
    pub(super) ledgers: Mutex<Ledgers>,
    /// Whether each flow was stale when the notifier last heard of it.
    pub(super) told_stale: Mutex<HashMap<String, bool>>,
    /// The schedules whose stored probe readings were dropped, for `serve` to follow suit.
    pub forgotten_readings: Mutex<Vec<String>>,
    // Released before the warehouse, so that whoever waited for the warehouse finds it free.
    _claim: Lock,
    pub warehouse: Arc<Warehouse>,
    // Last, so that a slow webhook keeps nobody from the warehouse.
    pub notifier: Notifier,
}

/// A job that was accepted, with what its runs share.
pub struct AcceptedJob {
    pub(super) request: Job,
    pub(super) plan: JobPlan,
    pub(super) listing: Arc<ActiveJobGuard>,
    is_announced: bool,
    pub(super) runner: Arc<Runner>,
    pub(super) settings: Arc<Settings>,
    pub(super) cancel: Cancel,
    pub(super) reason: String,
    pub(super) schedule: Option<String>,
    pub(super) started_by: Option<String>,
    pub(super) dry_run: bool,
    /// How connecting failed, by source. The job does not try those again.
    pub(super) outages: Mutex<HashMap<String, String>>,
    pub(super) head_start: Mutex<HeadStart>,
    pub(super) has_purged: AtomicBool,
}

impl Runner {
    pub fn open(settings: &Settings) -> Result<Arc<Self>> {
        let state = Arc::new(State::open(settings)?);
        let warehouse = Arc::new(Warehouse::open(settings, Access::Write)?);
        let claim = state.claim_runs()?;
        let settings = &*state.complete(settings)?;
        state.copy_schedules(settings)?;
        let runner = Arc::new(Self {
            notifier: Notifier::start(state.clone()),
            ledgers: Mutex::new(Ledgers::read(&state, settings)?),
            state,
            jobs: Jobs::default(),
            sources: Sources::default(),
            storing: Mutex::default(),
            backing_up: Mutex::default(),
            tables: TableLocks::default(),
            lakes: TableLocks::default(),
            unlogged: Mutex::default(),
            told_stale: Mutex::default(),
            forgotten_readings: Mutex::default(),
            _claim: claim,
            warehouse,
        });
        runner.audit(settings, None)?;
        runner.tell_findings(&Arc::new(settings.clone()));
        Ok(runner)
    }

    /// Checks a job, and lists it.
    pub fn accept(
        self: &Arc<Self>,
        reason: &str,
        settings: Arc<Settings>,
        job: &Job,
        cancel: Cancel,
    ) -> Result<AcceptedJob> {
        let settings = self.state.completed(&settings)?;
        let plan = JobPlan::of(job, &settings, &self.state, &self.warehouse).or_else(|error| match job {
            // It is planned again once the tables are known.
            Job::Run { flows, .. } if !flows.is_empty() && settings.has_placeholders() => Ok(JobPlan::NOTHING),
            _ => Err(error),
        })?;
        let schedule = if let JobPlan::Steps(schedule) = &plan { Some(schedule.name.clone()) } else { None };
        let listing = self.jobs.add(&job.listed(), reason, schedule.as_deref(), &cancel)?;
        Ok(AcceptedJob {
            request: job.clone(),
            plan,
            listing: Arc::new(listing),
            is_announced: false,
            runner: self.clone(),
            settings,
            cancel,
            reason: reason.to_owned(),
            schedule,
            started_by: None,
            dry_run: job.is_dry_run(),
            outages: Mutex::default(),
            head_start: Mutex::default(),
            has_purged: AtomicBool::default(),
        })
    }
}

impl AcceptedJob {
    pub fn id(&self) -> u64 {
        self.listing.id
    }

    pub fn started_by(self, user: &str) -> Self {
        Self { started_by: Some(user.to_owned()), ..self }
    }

    /// Runs the job to its end on this thread.
    pub fn run(mut self, tell: &mut dyn FnMut(Event)) -> JobResult {
        // A job sees its sources as a new login does, and leaves no login behind.
        self.runner.sources.retire_connections();
        let listing = self.listing.clone();
        let mut tell = |event: Event| {
            listing.observe(&event);
            tell(event);
        };
        let result = match catch_panic(|| self.look(&mut tell)) {
            Ok(of_newcomers) => of_newcomers.worst(self.run_plan(&mut tell)),
            Err(error) => {
                self.announce(Vec::new(), &mut tell);
                let wrong_usage = error.kind == ErrorKind::Usage;
                tracing::warn!(target: "runs", "job {} did not run: {error}", self.id());
                tell(Event::Refused { error });
                JobResult { status: Status::Failed, wrong_usage }
            }
        };
        self.runner.sources.retire_connections();
        crate::os::release_free_memory();
        tell(Event::Done(result));
        result
    }

    /// Tells the plan, unless that was done.
    pub(super) fn announce(&mut self, flows: Vec<String>, tell: &mut dyn FnMut(Event)) {
        if !std::mem::replace(&mut self.is_announced, true) {
            tell(Event::Planned { job: self.id(), flows });
        }
    }

    fn run_plan(&self, tell: &mut dyn FnMut(Event)) -> JobResult {
        match &self.plan {
            JobPlan::Flows(Part { flows, task: task @ Task::Purge { .. }, .. }) => self.run_purge(flows, task, tell),
            JobPlan::Flows(part) => self.run_in_parallel(part, tell),
            JobPlan::Publish(publish) => self.publish(publish, tell),
            JobPlan::Steps(schedule) => self.run_steps(schedule, tell),
        }
    }

    pub(super) fn notify(&self, notices: impl IntoIterator<Item = Notice>) {
        if !self.dry_run && !self.cancel.is_cancelled() {
            notices.into_iter().for_each(|notice| self.runner.notifier.send(&self.settings, notice));
        }
    }
}
