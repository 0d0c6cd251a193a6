//! The ledgers of all flows: keeping them, and what passes from one flow to another.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use jiff::Timestamp;
use serde::Deserialize;

use super::ended::{Effect, Ended};
use super::ledger::Ledger;
use super::work::{Kind, Work};
use crate::config::{Flow, Origin, Schedule, Settings};
use crate::model::{Mode, Result, RunId, Scope, Status, Task};
use crate::scheduler::jobs::{Job, source_of};
use crate::state::{LedgerChanges, Run, RunStatus, State};
use crate::sync::mode_of;
use crate::warehouse::LastWrite;

static BLANK: LazyLock<Ledger> = LazyLock::new(Ledger::default);

#[derive(Default)]
pub struct Ledgers {
    by_flow: HashMap<String, Ledger>,
    /// The flows whose ledgers are yet to be saved, and the runs that those take into account.
    unsaved: BTreeSet<String>,
    judged: Vec<RunId>,
    /// Earlier and present names, for those who keep something else under a flow's name.
    pub renamed: Vec<(String, String)>,
}

impl Ledgers {
    pub fn read(state: &State, settings: &Settings) -> Result<Self> {
        // In this order, a run that another process judges meanwhile is in one or both.
        let unjudged = state.unjudged_runs()?;
        let mut ledgers = Self { by_flow: state.ledgers()?.into_iter().collect(), ..Self::default() };
        ledgers.follow_renames(settings);
        for run in unjudged {
            let name = settings.present_name(&run.flow);
            if run.run > ledgers.of(name).through {
                ledgers.record(&run, Effect::guess(&run, settings.flows.get(name)), settings);
            }
            ledgers.judged.push(run.run);
        }
        Ok(ledgers)
    }

    pub fn of(&self, flow: &str) -> &Ledger {
        self.by_flow.get(flow).unwrap_or(&BLANK)
    }

    fn edit(&mut self, flow: &str) -> &mut Ledger {
        self.unsaved.insert(flow.to_owned());
        self.by_flow.entry(flow.to_owned()).or_default()
    }

    /// Gives `write` all that is yet to be saved.
    pub fn save(&mut self, write: impl FnOnce(&LedgerChanges) -> Result<()>) -> Result<()> {
        let stored = |flow: &String| (flow.clone(), self.by_flow.get(flow).map(|ledger| serde_json::json!(ledger)));
        write(&LedgerChanges { ledgers: self.unsaved.iter().map(stored).collect(), judged: self.judged.clone() })?;
        self.unsaved.clear();
        self.judged.clear();
        Ok(())
    }

    /// Whether the flow's earlier runs may have had one of its masked columns in the clear.
    pub fn has_new_mask(&self, flow: &Flow) -> bool {
        flow.masks.iter().any(|(name, _)| !self.of(&flow.name).masked.contains(name))
    }

    /// Says whether that changed its ledger.
    pub fn note_masks(&mut self, flow: &Flow) -> bool {
        let masked: Vec<String> = flow.masks.iter().map(|(name, _)| name.clone()).collect();
        let has_changed = self.of(&flow.name).masked != masked;
        if has_changed {
            self.edit(&flow.name).masked = masked;
        }
        has_changed
    }

    pub fn remove_messages(&mut self, flows: &[String]) {
        for (flow, ledger) in self.by_flow.iter_mut().filter(|(flow, _)| flows.contains(flow)) {
            ledger.remove_messages();
            self.unsaved.insert(flow.clone());
        }
    }

    pub fn follow_renames(&mut self, settings: &Settings) {
        // The next job would not know a dry run's new names, and take the rows under them for lost.
        for flow in settings.flows.values().filter(|flow| !(settings.stored.is_trial && flow.mirror.is_some())) {
            for old in flow.renamed_from.iter().filter(|old| !settings.flows.contains_key(*old)) {
                if let Some(earlier) = self.by_flow.remove(old) {
                    self.unsaved.insert(old.clone());
                    self.renamed.push((old.clone(), flow.name.clone()));
                    self.edit(&flow.name).inherit(earlier);
                }
            }
        }
    }

    /// Takes a run into account. Gives its kind, if it says anything of the flow's health.
    pub fn record(&mut self, run: &Run, effect: Effect, settings: &Settings) -> Option<Kind> {
        let (RunStatus::Ended(status), Ok(job)) = (run.status, Job::deserialize(&run.job)) else { return None };
        if effect.is_dry || run.cancelled {
            return None;
        }
        let name = settings.present_name(&run.flow);
        let (flow, day) = (settings.flows.get(name), settings.timezone.to_datetime(run.started_at).date());
        let ledger = self.edit(name);
        let written = ledger.last_written();
        ledger.through = ledger.through.max(run.run);
        let (mut kind, mut refreshed) = (None, None);
        match (Work::of(&job, flow, day), &job) {
            (Some(work), _) => {
                let repairs = matches!(job, Job::Verify { repair: true, .. });
                let ended = Ended { run, status, effect, work, repairs, group: job.group(), day, flow };
                kind = ledger.record(&ended, &settings.timezone).then_some(ended.work.kind);
                refreshed = flow
                    .filter(|flow| ended.did_its_work() && (run.mode == Mode::Full || ended.work.refreshes(flow, day)));
            }
            (None, Job::Purge { all: true, table, .. }) if matches!(status, Status::Success | Status::Partial) => {
                let is_elsewhere = |flow: &Flow| table.as_ref().is_some_and(|table| *table != flow.into.to_string());
                match flow.filter(|flow| flow.name != run.flow || is_elsewhere(flow)) {
                    // Only leftovers went, but they may have been all that the flow had.
                    Some(_) => ledger.adopt(None, run.mode),
                    None => ledger.start_afresh(flow.is_some()),
                }
            }
            (None, Job::Undo { .. } | Job::Purge { condition: Some(_), .. }) if run.counts.changed() > 0 => {
                ledger.note_write(run)
            }
            _ => {}
        }
        if ledger.last_written() != written {
            let readers = settings.flows.values().filter(|reader| flow.is_some_and(|flow| reads(reader, flow)));
            readers.for_each(|reader| self.edit(&reader.name).follows_inputs = false);
        }
        if let Some(flow) = refreshed {
            let inputs = || inputs(flow, settings).map(|input| self.of(&input.name));
            let oldest = inputs().map(|input| input.current_at).fold(Some(run.started_at), Option::min);
            let follows_inputs = inputs().map(Ledger::last_written).max().is_some_and(|last| last < run.run);
            let ledger = self.edit(name);
            (ledger.current_at, ledger.follows_inputs) = (oldest, follows_inputs);
        }
        self.update_transforms(settings);
        kind
    }

    /// The schedule's probe has found `source` as it was before the steps last loaded.
    pub fn note_still_source(&mut self, schedule: &Schedule, source: &str, settings: &Settings) {
        let now = Timestamp::now();
        let today = settings.timezone.to_datetime(now).date();
        for (step, flow) in schedule.steps.iter().flat_map(|step| step.flows.iter().map(move |flow| (step, flow))) {
            if let Some(task) = step.action.task()
                && let Some(flow) = settings.flows.get(flow).filter(|flow| source_of(flow) == Some(source))
                && Work::of(&Job::of(&flow.name, task), Some(flow), today)
                    .is_some_and(|work| work.refreshes(flow, today))
                && self.of(&flow.name).last_written() > 0
                && self.of(&flow.name).loss().is_none()
            {
                self.edit(&flow.name).current_at = Some(now);
            }
        }
        self.update_transforms(settings);
    }

    /// A transform is as current as its oldest input, until an input changes.
    fn update_transforms(&mut self, settings: &Settings) {
        for flow in settings.flows.values().filter(|flow| matches!(flow.origin, Origin::Warehouse { .. })) {
            let ledger = self.of(&flow.name);
            if ledger.follows_inputs
                && let Some(oldest) = inputs(flow, settings).map(|input| self.of(&input.name).current_at).min()
                && oldest != ledger.current_at
            {
                self.edit(&flow.name).current_at = oldest;
            }
        }
    }

    /// Compares the ledgers, or that of `only`, with what the warehouse holds. Gives the flows that it has lost work of.
    pub fn reconcile(&mut self, held: &[LastWrite], only: Option<&str>, settings: &Settings) -> Vec<String> {
        let mut newest: HashMap<String, Option<&LastWrite>> =
            self.by_flow.keys().map(|name| (name.clone(), None)).collect();
        for write in held {
            let known = newest.entry(settings.present_name(&write.flow).to_owned()).or_default();
            *known = known.filter(|known| known.run > write.run).or(Some(write));
        }
        let plain = Task::Load { scope: Scope::Configured, force: false, dry_run: false };
        let mut behind = Vec::new();
        for (name, held) in newest.into_iter().filter(|(name, _)| only.is_none_or(|only| only == name)) {
            let mut ledger = self.of(&name).clone();
            let is_behind = ledger.reconcile(&name, settings.flows.get(&name), held, mode_of(settings, &name, &plain));
            if ledger != *self.of(&name) {
                *self.edit(&name) = ledger;
            }
            behind.extend(is_behind.then_some(name));
        }
        behind
    }
}

fn reads(transform: &Flow, input: &Flow) -> bool {
    matches!(&transform.origin, Origin::Warehouse { reads, .. } if reads.contains(&input.into))
        && transform.into != input.into
}

fn inputs<'a>(flow: &'a Flow, settings: &'a Settings) -> impl Iterator<Item = &'a Flow> {
    settings.flows.values().filter(move |input| reads(flow, input))
}
