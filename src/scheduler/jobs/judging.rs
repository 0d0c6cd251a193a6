//! The runner's upkeep of the ledgers, and the notices that follow from them.

use std::sync::{Arc, MutexGuard};

use super::notice::Notice;
use super::runner::Runner;
use crate::config::{Lake, Settings};
use crate::model::{Mode, Result};
use crate::scheduler::health::{Cause, Effect, Kind, Ledgers};
use crate::scheduler::panics::lock;
use crate::scheduler::schedules::catalog;
use crate::state::Run;

impl Runner {
    /// Under the flows' present names.
    pub fn ledgers(&self, settings: &Settings) -> MutexGuard<'_, Ledgers> {
        let mut ledgers = lock(&self.ledgers);
        ledgers.follow_renames(settings);
        for (old, new) in ledgers.renamed.drain(..) {
            let renamed =
                Kind::ALL.iter().try_for_each(|kind| self.state.rename_alert(&kind.subject(&old), &kind.subject(&new)));
            renamed.unwrap_or_else(|error| tracing::warn!("notify may tell of {new} again: {error}"));
        }
        ledgers
    }

    /// What fails to be saved goes with the next run's end.
    pub fn save_ledgers(&self) {
        if let Err(error) = lock(&self.ledgers).save(|changes| self.state.save_ledgers(changes)) {
            tracing::warn!("the flows' health was not saved: {error}");
        }
    }

    /// Finds out whether the warehouse has lost work of any flow, or of `only`. No such flow may be running.
    pub(super) fn audit(&self, settings: &Settings, only: Option<&str>) -> Result<()> {
        let held = self.warehouse.last_writes()?;
        let behind = self.ledgers(settings).reconcile(&held, only, settings);
        behind.iter().try_for_each(|flow| self.forget_readings(flow, settings))?;
        self.save_ledgers();
        Ok(())
    }

    /// Makes the probes whose schedules run `flow` fire again, though their sources stand still.
    fn forget_readings(&self, flow: &str, settings: &Settings) -> Result<()> {
        for schedule in catalog::entries(settings, &self.state)?.into_iter().filter_map(|entry| entry.schedule.ok()) {
            if schedule.probe.is_some() && schedule.steps.iter().any(|step| step.flows.contains(flow)) {
                self.state.set_probe_value(&schedule.name, None)?;
                lock(&self.forgotten_readings).push(schedule.name);
            }
        }
        Ok(())
    }

    /// Tells of the problems that no run could tell of itself.
    pub(super) fn tell_findings(&self, settings: &Arc<Settings>) {
        let ledgers = self.ledgers(settings);
        let lakes: Vec<String> = settings.lakes.values().map(Lake::logged_name).collect();
        for (flow, kind) in settings.flows.keys().chain(&lakes).flat_map(|flow| Kind::ALL.map(|kind| (flow, kind))) {
            let open = ledgers.of(flow).worst(kind);
            if let Some(open) = open.filter(|open| matches!(open.cause, Cause::CutOff | Cause::Lost(_))) {
                self.notifier.send(settings, Notice::of_problem(flow, kind, open));
            }
        }
    }

    /// Tells of the flows that have gone stale, or are current again.
    pub fn tell_freshness(&self, settings: &Arc<Settings>) {
        let (ledgers, mut told) = (self.ledgers(settings), lock(&self.told_stale));
        for flow in settings.flows.values().filter(|_| settings.notify.is_some()) {
            let ledger = ledgers.of(&flow.name);
            let is_stale = ledger.is_stale(flow);
            if told.insert(flow.name.clone(), is_stale) != Some(is_stale) {
                let staleness = is_stale.then(|| match ledger.verdict(flow, None, 0).current_at {
                    Some(at) => {
                        format!("it was last current at {}", settings.timezone.to_datetime(at).strftime("%F %T"))
                    }
                    None => "no load has made it current yet".to_owned(),
                });
                self.notifier.send(settings, Notice::of_freshness(&flow.name, staleness));
            }
        }
    }

    /// Takes a run into account and logs its end. Gives the notices of what that changed.
    pub(super) fn conclude(&self, run: &mut Run, effect: Effect, settings: &Settings) -> Vec<Notice> {
        let (flow, is_purge) = (settings.present_name(&run.flow).to_owned(), run.mode == Mode::Purge);
        let mut ledgers = self.ledgers(settings);
        let before = ledgers.of(&flow).clone();
        let own = ledgers.record(run, effect, settings);
        let after = ledgers.of(&flow).clone();
        if let Some((_, lost)) = before.loss().filter(|_| !is_purge) {
            run.warnings.push(match after.loss() {
                Some(_) => lost.message.clone(),
                None => format!("{}; this run has made up for it", lost.message.lines().next().unwrap_or_default()),
            });
        }
        // The rows are committed by now, so a log that cannot be written must not fail the run.
        if let Err(error) = ledgers.save(|changes| self.state.end_run(run, changes)) {
            run.warnings.push(format!("the run log was not written: {error}"));
            lock(&self.unlogged).push(run.clone());
        }
        drop(ledgers);
        if is_purge && after.last_written() < before.last_written() {
            let followed = self.audit(settings, Some(&flow)).and_then(|()| {
                let is_empty = self.ledgers(settings).of(&flow).last_written() == 0;
                if is_empty { self.forget_readings(&flow, settings) } else { Ok(()) }
            });
            followed.unwrap_or_else(|error| tracing::warn!("a probe may not load {flow} again: {error}"));
        }
        let changed =
            Kind::ALL.into_iter().filter(|kind| own == Some(*kind) || before.worst(*kind) != after.worst(*kind));
        let notice = |kind| match after.worst(kind) {
            // The source's notice stands for it.
            Some(open) if open.cause == Cause::Outage => None,
            Some(open) => Some(Notice::of_problem(&flow, kind, open)),
            None => Some(Notice::of_recovery(&flow, kind, run)),
        };
        changed.filter_map(notice).collect()
    }

    /// Logs the ends that could not be logged when they came.
    pub(super) fn log_late(&self) {
        let mut ledgers = lock(&self.ledgers);
        lock(&self.unlogged).retain(|run| ledgers.save(|changes| self.state.end_run(run, changes)).is_err());
    }
}
