//! The one way to run a flow, or a group of them: take the tables, number the runs, do them, and log them.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use super::event::{Event, JobResult};
use super::job::Job;
use super::notice::Notice;
use super::parallel::source_of;
use super::runner::{AcceptedJob, Runner};
use crate::model::{Cancel, Error, Mode, Outcome, Result, RunId, Scope, Status, TableName, Task};
use crate::scheduler::health::{Effect, Kind};
use crate::scheduler::panics::{catch_panic, lock};
use crate::state::{NewRun, Run};
use crate::sync::{self, Context, Member, Mending, Progress};

/// The least time between two reports of one phase.
const PROGRESS_PACE: Duration = Duration::from_millis(100);
/// What shorter runs have freed is released once, at the end of their job. That walks the whole heap.
const LONG_RUN: Duration = Duration::from_secs(1);

impl AcceptedJob {
    /// Several `flows` are a group, and have one source. Tells `Finished` or `Skipped` of each last.
    pub(super) fn run_flows(&self, flows: &[&String], task: &Task, tell: &mut dyn FnMut(Event)) -> JobResult {
        // To cancel one flow of a group is to cancel all of them.
        let cancel = &Cancel::default();
        let causes = flows.iter().map(|flow| self.listing.cancel_of(flow)).chain([self.cancel.clone()]);
        let _hooks: Vec<_> = causes.map(|cause| cause.pass_on_to(cancel)).collect();
        let ended = catch_panic(|| self.hold_and_run(flows, task, cancel, tell)).map_err(|error| {
            flows.iter().for_each(|flow| self.skip(flow, task, &error, cancel, tell));
        });
        let Ok(ended) = ended else { return Status::Failed.into() };
        ended.into_iter().fold(Status::Success.into(), |worst: JobResult, (run, outcome)| {
            log(&run, outcome.status);
            let unrepaired = matches!(task, Task::Verify { repair: false, .. })
                && outcome.differences.as_ref().is_some_and(|found| found.total() > 0);
            let least = if unrepaired { Status::Partial } else { Status::Success };
            tell(Event::Finished(Box::new(run)));
            worst.worst(JobResult { status: outcome.status, wrong_usage: outcome.wrong_usage }).worst(least.into())
        })
    }

    /// For a run that could not even be numbered.
    fn skip(&self, flow: &str, task: &Task, error: &Error, cancel: &Cancel, tell: &mut dyn FnMut(Event)) {
        let (job, message) = (Job::of(flow, task), self.settings.redactor.redact(&error.to_string()));
        tracing::warn!(target: "runs", "{flow} did not run: {message}");
        if !self.dry_run && !cancel.is_cancelled() {
            self.notify(Kind::of(&job).map(|kind| Notice::of_flow(flow, kind, Some(message.clone()))));
            let run = Run::unnumbered(self.new_run(flow, task, &job), message.clone());
            self.runner.ledgers(&self.settings).record(&run, Effect::default(), &self.settings);
            self.runner.save_ledgers();
        }
        tell(Event::Skipped { flow: flow.to_owned(), message });
    }

    /// Notes what a run has shown of its source, and gives the notice of that.
    fn observe_source(&self, source: &str, outcome: &Outcome) -> Option<Notice> {
        let (mut outages, error) = (lock(&self.outages), outcome.message.as_deref().filter(|_| outcome.unreachable));
        // A sweep before the first load asks no source.
        let has_connected =
            outcome.status != Status::Failed && (outcome.mode != Mode::Sweep || outcome.counts.read > 0);
        if outages.contains_key(source) || !(outcome.unreachable || has_connected) {
            return None;
        }
        outages.extend(error.map(|error| (source.to_owned(), error.to_owned())));
        Some(Notice::of_source(source, &self.settings, self.schedule.as_deref(), error))
    }

    /// `task`, or the full load that it must be to mend what the warehouse has lost.
    fn mending(&self, flow: &str, task: &Task, highest_run: RunId) -> Result<Task> {
        let (runner, settings) = (&self.runner, &self.settings);
        if highest_run < runner.ledgers(settings).of(flow).last_written() {
            runner.audit(settings, Some(flow))?;
            runner.tell_findings(settings);
        }
        let loss = runner.ledgers(settings).of(flow).loss().map(|(loss, _)| loss);
        Ok(match (task, loss.zip(settings.flows.get(flow)).map(|(loss, flow)| loss.mending(flow))) {
            (&Task::Load { scope: Scope::Configured, force, dry_run }, Some(Mending::FullLoad)) => {
                Task::Load { scope: Scope::Full, force, dry_run }
            }
            _ => task.clone(),
        })
    }

    fn new_run<'a>(&'a self, flow: &'a str, task: &Task, job: &Job) -> NewRun<'a> {
        let (mode, schedule) = (sync::mode_of(&self.settings, flow, task), self.schedule.as_deref());
        let (reason, started_by) = (&self.reason, self.started_by.as_deref());
        NewRun { flow, mode, dry_run: job.is_dry_run(), reason, schedule, started_by, job: serde_json::json!(job) }
    }

    fn hold_and_run(
        &self,
        flows: &[&String],
        task: &Task,
        cancel: &Cancel,
        tell: &mut dyn FnMut(Event),
    ) -> Result<Vec<(Run, Outcome)>> {
        let (Runner { warehouse, tables, .. }, settings) = (&*self.runner, &*self.settings);
        let configured = || flows.iter().filter_map(|flow| settings.flows.get(*flow));
        // The job of a purge holds every table already.
        let is_purge = matches!(task, Task::Purge { .. });
        let wanted: Vec<&TableName> = configured().map(|flow| &flow.into).collect();
        let on_wait = || flows.iter().for_each(|flow| tell(Event::Waiting { flow: flow.to_string() }));
        let _hold = if is_purge {
            cancel.check().map(|()| None)
        } else {
            tables.hold(Some(&wanted), cancel, on_wait).map(Some)
        }?;

        warehouse.drain_queues();
        let began = Instant::now();
        let highest_run = warehouse.ahead_of_clients(cancel, || warehouse.highest_run())?;
        let mut runs = Vec::new();
        let unnumbered =
            flows.iter().try_for_each(|flow| self.begin(flow, flows, task, highest_run).map(|run| runs.push(run)));
        if runs.is_empty() {
            unnumbered.clone()?;
        }
        runs.iter().for_each(|(run, _)| tell(Event::Started { run: run.run, flow: run.flow.clone(), mode: run.mode }));

        let source = configured().find_map(source_of).filter(|_| Kind::of(&Job::of(flows[0], task)).is_some());
        let outage = source.and_then(|source| lock(&self.outages).get(source).cloned());
        let executed = match outage {
            Some(error) => {
                let message = format!("not tried, since an earlier run met this: {error}");
                Err(Error { unreachable: true, ..Error::failed(message) })
            }
            None => unnumbered.clone().and_then(|()| catch_panic(|| Ok(self.execute(&runs, cancel, tell)))),
        };
        let outcomes = executed.unwrap_or_else(|error| {
            let (message, unreachable) = (Some(settings.redactor.redact(&error.to_string())), error.unreachable);
            let failed =
                |mode| Outcome { status: Status::Failed, message: message.clone(), unreachable, ..Outcome::new(mode) };
            runs.iter().map(|(run, _)| failed(run.mode)).collect()
        });
        if let Err(error) = unnumbered {
            flows[runs.len()..].iter().for_each(|flow| self.skip(flow, task, &error, cancel, tell));
        }
        let asked = task;
        let end = |((mut run, _), mut outcome): ((Run, Task), Outcome)| {
            if is_purge {
                self.shrink_after(&run.flow, &mut outcome);
            } else {
                self.doubt_remnants(&run.flow, &mut outcome);
            }
            run.end(&outcome, began.elapsed());
            // Nothing is left to repeat, and a large group's names would swell the log and the status.
            if outcome.status == Status::Success && flows.len() > 1 {
                run.job = serde_json::json!(Job::of(&run.flow, asked));
            }
            run.cancelled = outcome.status == Status::Failed && cancel.is_cancelled();
            self.notify(source.filter(|_| !run.cancelled).and_then(|source| self.observe_source(source, &outcome)));
            self.notify(self.runner.conclude(&mut run, Effect::of(&outcome, self.dry_run), settings));
            (run, outcome)
        };
        let ended = runs.into_iter().zip(outcomes).map(end).collect();
        if began.elapsed() >= LONG_RUN {
            crate::os::release_free_memory();
        }
        Ok(ended)
    }

    /// Numbers a run, and gives it with what it must do.
    fn begin(&self, flow: &str, group: &[&String], task: &Task, highest_run: RunId) -> Result<(Run, Task)> {
        // Tried again alone, it would commit without the others.
        let (job, task) = (Job::of(flow, task).for_group(group), self.mending(flow, task, highest_run)?);
        let new @ NewRun { mode, reason, .. } = self.new_run(flow, &task, &job);
        self.runner.log_late();
        let run = self.runner.state.begin_run(&new, highest_run)?;
        tracing::debug!(target: "runs", "run {}: {mode} of {flow} began ({reason})", run.run);
        Ok((run, task))
    }

    fn execute(&self, runs: &[(Run, Task)], cancel: &Cancel, tell: &mut dyn FnMut(Event)) -> Vec<Outcome> {
        let (Runner { warehouse, sources, .. }, settings) = (&*self.runner, &*self.settings);
        let listener = RefCell::new((tell, (0, String::new()), Instant::now()));
        let report = |run: &Run, progress: Progress| {
            let (tell, told, told_at) = &mut *listener.borrow_mut();
            if (told.0, &told.1) != (run.run, &progress.phase) || told_at.elapsed() >= PROGRESS_PACE {
                (*told, *told_at) = ((run.run, progress.phase.clone()), Instant::now());
                tell(Event::Progress { run: run.run, flow: run.flow.clone(), progress });
            }
        };
        let reporters: Vec<_> = runs.iter().map(|(run, _)| |progress| report(run, progress)).collect();
        let members = runs.iter().zip(&reporters).map(|((run, task), progress)| {
            let context = Context { settings, warehouse, sources, run: run.run, cancel, progress, group: None };
            Member { context, flow: &run.flow, task }
        });
        sync::execute(&members.collect::<Vec<_>>())
    }
}

pub(super) fn log(run: &Run, status: Status) {
    let Run { run: id, flow, mode, counts, seconds, reason, .. } = run;
    let dry = if run.dry_run { " (dry run)" } else { "" };
    if status == Status::Success {
        let (read, changed) = (counts.read, counts.changed());
        tracing::info!(target: "runs", read, changed, seconds, reason, "run {id}: {mode} of {flow}{dry}: {status}");
    } else {
        let message = run.message.as_deref().unwrap_or_default();
        tracing::warn!(target: "runs", reason, "run {id}: {mode} of {flow}{dry}: {status}: {message}");
    }
}
