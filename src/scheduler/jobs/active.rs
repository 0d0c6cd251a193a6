//! The jobs under way, for those who watch or cancel them.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::event::Event;
use super::job::Job;
use crate::model::{Cancel, Error, Mode, Result, RunId};
use crate::scheduler::panics::lock;
use crate::sync::Progress;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ActiveJob {
    pub job: u64,
    pub request: Job,
    pub reason: String,
    pub schedule: Option<String>,
    pub started_at: Timestamp,
    /// The flows that have not begun yet.
    pub waiting: Vec<String>,
    pub runs: Vec<ActiveRun>,
    /// The flows that were cancelled by themselves.
    #[serde(default)]
    pub cancelled: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ActiveRun {
    pub run: RunId,
    pub flow: String,
    pub mode: Mode,
    #[serde(flatten)]
    pub progress: Progress,
}

#[derive(Clone, Default)]
pub struct Jobs(Arc<(Mutex<Registry>, Condvar)>);

#[derive(Default)]
struct Registry {
    last_id: u64,
    closed: bool,
    active: BTreeMap<u64, (ActiveJob, Stops)>,
}

struct Stops {
    job: Cancel,
    flows: HashMap<String, Cancel>,
}

/// Keeps a job listed until it is dropped.
pub struct ActiveJobGuard {
    jobs: Jobs,
    pub id: u64,
}

impl Jobs {
    pub(super) fn add(
        &self,
        request: &Job,
        reason: &str,
        schedule: Option<&str>,
        cancel: &Cancel,
    ) -> Result<ActiveJobGuard> {
        let mut registry = lock(&self.0.0);
        if registry.closed {
            return Err(Error::transient("serve is stopping").hint("try again in a moment"));
        }
        registry.last_id += 1;
        let id = registry.last_id;
        let job = ActiveJob {
            job: id,
            request: request.clone(),
            reason: reason.to_owned(),
            schedule: schedule.map(str::to_owned),
            started_at: Timestamp::now(),
            waiting: Vec::new(),
            runs: Vec::new(),
            cancelled: Vec::new(),
        };
        registry.active.insert(id, (job, Stops { job: cancel.clone(), flows: HashMap::new() }));
        Ok(ActiveJobGuard { jobs: self.clone(), id })
    }

    pub fn list(&self) -> Vec<ActiveJob> {
        lock(&self.0.0).active.values().map(|(job, _)| job.clone()).collect()
    }

    pub fn has_schedule(&self, name: &str) -> bool {
        lock(&self.0.0).active.values().any(|(job, _)| job.schedule.as_deref() == Some(name))
    }

    /// The job that was asked just this, unless some of it was cancelled.
    pub fn doing(&self, request: &Job) -> Option<u64> {
        let registry = lock(&self.0.0);
        let mut whole =
            registry.active.values().filter(|(job, stops)| job.cancelled.is_empty() && !stops.job.is_cancelled());
        whole.find(|(job, _)| job.request == *request).map(|(job, _)| job.job)
    }

    /// Stops what a job does and would do to one flow. Says whether there was any such work.
    pub fn cancel_flow(&self, id: u64, flow: &str) -> bool {
        let cancel = lock(&self.0.0).active.get_mut(&id).and_then(|(job, stops)| {
            job.waiting.iter().chain(job.runs.iter().map(|run| &run.flow)).find(|name| *name == flow)?;
            job.waiting.retain(|name| name != flow);
            job.cancelled.retain(|name| name != flow);
            job.cancelled.push(flow.to_owned());
            Some(stops.flows.entry(flow.to_owned()).or_default().clone())
        });
        cancel.inspect(Cancel::cancel).is_some()
    }

    /// Whether there was such a job.
    pub fn cancel(&self, id: u64) -> bool {
        let cancel = lock(&self.0.0).active.get(&id).map(|(_, stops)| stops.job.clone());
        cancel.inspect(Cancel::cancel).is_some()
    }

    /// Cancels every job and takes no more. Says whether all had ended within `patience`.
    pub fn close(&self, patience: Duration) -> bool {
        let (registry, ended) = &*self.0;
        lock(registry).closed = true;
        for job in self.list() {
            self.cancel(job.job);
        }
        let waited = ended.wait_timeout_while(lock(registry), patience, |registry| !registry.active.is_empty());
        !waited.unwrap_or_else(PoisonError::into_inner).1.timed_out()
    }
}

impl ActiveJobGuard {
    /// What [`Jobs::cancel_flow`] sets off.
    pub fn cancel_of(&self, flow: &str) -> Cancel {
        let mut registry = lock(&self.jobs.0.0);
        let stops = registry.active.get_mut(&self.id).map(|(_, stops)| stops);
        stops.map(|stops| stops.flows.entry(flow.to_owned()).or_default().clone()).unwrap_or_default()
    }

    pub fn observe(&self, event: &Event) {
        let mut registry = lock(&self.jobs.0.0);
        let Some((job, _)) = registry.active.get_mut(&self.id) else { return };
        if let Event::Started { flow, .. } | Event::Skipped { flow, .. } = event
            && let Some(place) = job.waiting.iter().position(|waiting| waiting == flow)
        {
            job.waiting.remove(place);
        }
        match event {
            Event::Planned { flows, .. } => job.waiting.clone_from(flows),
            Event::Started { run, flow, mode } => job.runs.push(ActiveRun {
                run: *run,
                flow: flow.clone(),
                mode: *mode,
                progress: Progress { phase: "starting".into(), rows: 0, expected: None },
            }),
            Event::Progress { run, progress, .. } => {
                job.runs
                    .iter_mut()
                    .filter(|active| active.run == *run)
                    .for_each(|active| active.progress = progress.clone());
            }
            Event::Finished(finished) => job.runs.retain(|active| active.run != finished.run),
            _ => {}
        }
    }
}

impl Drop for ActiveJobGuard {
    fn drop(&mut self) {
        lock(&self.jobs.0.0).active.remove(&self.id);
        self.jobs.0.1.notify_all();
    }
}
