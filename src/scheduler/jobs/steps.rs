//! Runs a schedule's steps in order.

use std::path::Path;
use std::time::Instant;

use jiff::Timestamp;

use super::event::{Event, JobResult};
use super::notice::Notice;
use super::plan::Part;
use super::publish::Publish;
use super::runner::{AcceptedJob, Runner};
use crate::config::{Action, ExportFormat, Glob, Schedule, Step};
use crate::model::{Error, Status};
use crate::scheduler::checks;
use crate::scheduler::panics::{catch_panic, lock};
use crate::scheduler::schedules::catalog::action_words;
use crate::state::ScheduleRun;

impl AcceptedJob {
    pub(super) fn run_steps(&self, schedule: &Schedule, tell: &mut dyn FnMut(Event)) -> JobResult {
        let (started_at, began) = (Timestamp::now(), Instant::now());
        let mut message = lock(&self.head_start).trouble.take();
        let mut tell = |event: Event| {
            message = message.take().or_else(|| event.trouble());
            tell(event);
        };
        let mut result = JobResult::from(Status::Success);
        let mut skipped = Vec::new();
        for step in &schedule.steps {
            if !result.went_through() {
                skipped.push(action_words(&step.action));
                skip(step, &mut tell);
                continue;
            }
            let ended = match &step.action {
                Action::Flow { .. } | Action::Together { .. } => self.run_step(&schedule.name, step, &mut tell),
                Action::Purge { task, .. } => self.run_purge(&Vec::from_iter(step.flows.clone()), task, &mut tell),
                Action::Check { checks } => self.test(&schedule.name, checks, &mut tell),
                Action::Publish { lakes } => {
                    self.publish(&Publish { lakes: lakes.clone(), ..Publish::default() }, &mut tell)
                }
                Action::Backup { dir, keep } => self.backup(&schedule.name, dir, *keep, &mut tell),
                Action::Export { dir, format } => self.export(&schedule.name, dir, *format, &mut tell),
            };
            let excused = !ended.went_through() && step.continue_on_error && !self.cancel.is_cancelled();
            result = result.worst(if excused { Status::Partial.into() } else { ended });
        }
        if !self.dry_run {
            let seconds = began.elapsed().as_millis() as f64 / 1000.0;
            if let Some(message) = message.as_mut().filter(|_| !skipped.is_empty()) {
                *message += &format!("\n  skipped: {}", skipped.join(", "));
            }
            let (status, reason) = (result.status, self.reason.clone());
            let cancelled = status == Status::Failed && self.cancel.is_cancelled();
            let run = ScheduleRun { status, started_at, seconds, reason, message, skipped, cancelled };
            if let Err(error) = self.runner.state.set_last_run(&schedule.name, &run) {
                tracing::warn!("the end of schedule {} was not recorded: {error}", schedule.name);
            }
        }
        result
    }

    fn run_step(&self, schedule: &str, step: &Step, tell: &mut dyn FnMut(Event)) -> JobResult {
        let checked = step.action.names().iter().map(|name| self.check_name(schedule, name, tell));
        let checked = checked.fold(Status::Success.into(), JobResult::worst);
        match Part::of(step) {
            Some(part) if checked.went_through() => self.run_in_parallel(&part, tell),
            _ => {
                for flow in step.flows.iter().cloned() {
                    tell(Event::Skipped { flow, message: "a flow of its group is unknown".into() });
                }
                checked
            }
        }
    }

    /// Beside a mirror, the config can't tell that a step's name is wrong. A glob may match nothing for now.
    fn check_name(&self, schedule: &str, name: &str, tell: &mut dyn FnMut(Event)) -> JobResult {
        let error = self.settings.named(name).err().map(|error| error.to_string());
        if Glob::has_wildcards(name) {
            error.into_iter().for_each(|message| tell(Event::Warning { message }));
            return Status::Success.into();
        }
        if !self.settings.mirrors.is_empty() {
            self.notify(Some(Notice::of_schedule(schedule, format!("step {name} of {schedule}"), error.clone())));
        }
        let Some(message) = error else { return Status::Success.into() };
        tracing::warn!(target: "runs", "{name} did not run: {message}");
        tell(Event::Skipped { flow: name.to_owned(), message });
        JobResult { status: Status::Failed, wrong_usage: true }
    }

    fn export(&self, schedule: &str, dir: &Path, format: ExportFormat, tell: &mut dyn FnMut(Event)) -> JobResult {
        let error = catch_panic(|| self.runner.warehouse.export(dir, format, &self.cancel).map(drop)).err();
        let result = self.conclude_step(schedule, format!("export to {}", dir.display()), error.as_ref());
        tell(Event::Exported { dir: dir.to_owned(), error });
        result
    }

    fn backup(&self, schedule: &str, dir: &Path, keep: Option<u32>, tell: &mut dyn FnMut(Event)) -> JobResult {
        let written = catch_panic(|| self.back_up(schedule, dir, keep));
        let result = self.conclude_step(schedule, format!("backup to {}", dir.display()), written.as_ref().err());
        tell(Event::BackedUp { dir: dir.to_owned(), file: written.clone().ok(), error: written.err() });
        result
    }

    /// Logs a step that has no runs, and gives its notice.
    fn conclude_step(&self, schedule: &str, subject: String, error: Option<&Error>) -> JobResult {
        match error {
            Some(error) => tracing::warn!(target: "runs", "{subject}: failed: {error}"),
            None => tracing::info!(target: "runs", "{subject}: success"),
        }
        self.notify(Some(Notice::of_schedule(schedule, subject, error.map(ToString::to_string))));
        if error.is_some() { Status::Failed } else { Status::Success }.into()
    }

    fn test(&self, schedule: &str, names: &[String], tell: &mut dyn FnMut(Event)) -> JobResult {
        let (Runner { state, warehouse, .. }, mut worst) = (&*self.runner, JobResult::from(Status::Success));
        for name in names {
            let tested = match catch_panic(|| checks::test(name, &self.settings, state, warehouse, &self.cancel)) {
                Ok(tested) => tested,
                Err(error) => {
                    tell(Event::Refused { error });
                    return Status::Failed.into();
                }
            };
            match &tested.result.message {
                Some(message) => tracing::warn!(target: "runs", "check {name}: {}: {message}", tested.result.status),
                None => tracing::info!(target: "runs", "check {name}: success"),
            }
            self.notify(Some(Notice::of_check(schedule, &tested)));
            worst = worst.worst(tested.result.status.into());
            tell(Event::Tested(Box::new(tested)));
        }
        worst
    }
}

fn skip(step: &Step, tell: &mut dyn FnMut(Event)) {
    if step.action.task().is_none() && step.action.lakes().is_empty() {
        tell(Event::Warning { message: format!("the {} was skipped", action_words(&step.action)) });
    }
    for flow in step.logged_names() {
        tell(Event::Skipped { flow, message: "an earlier step stopped the schedule".into() });
    }
}
