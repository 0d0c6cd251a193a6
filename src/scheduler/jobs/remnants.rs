//! Leaving no trace of what a mask or a purge has taken. That means rewriting both stores, while no run is under way.

use super::event::Event;
use super::runner::AcceptedJob;
use crate::config::Flow;
use crate::model::{Outcome, Result, Status};
use crate::scheduler::panics::{catch_panic, lock};
use crate::state::{REMOVED_MESSAGE, RunFilter};
use crate::sync::{self, Context};
use crate::warehouse::{FlowState, Spool, remnants};

impl AcceptedJob {
    /// Gives the stored rows of the flows that the job writes or publishes any new masks, and ends what an earlier job left undone.
    pub(super) fn settle_masks(&self, tell: &mut dyn FnMut(Event)) {
        if let Err(error) = self.mask_stored_rows(tell) {
            tell(Event::Warning { message: format!("the files could not be rewritten: {error}") });
        }
    }

    fn mask_stored_rows(&self, tell: &mut dyn FnMut(Event)) -> Result<()> {
        let (settings, runner) = (&*self.settings, &*self.runner);
        let writing = self.plan.parts().into_iter().filter(|part| part.task.commits()).flat_map(|part| part.flows);
        let mut flows: Vec<_> = writing.filter_map(|name| settings.flows.get(&name)).collect();
        for lake in self.plan.lakes().into_iter().filter_map(|name| settings.lakes.get(name)) {
            flows.extend(settings.flows.values().filter(|flow| !flow.masks.is_empty() && lake.takes(&flow.into)));
        }
        let is_masked = flows.iter().any(|flow| !flow.masks.is_empty());
        let states = if is_masked { runner.warehouse.flow_states()? } else { Vec::new() };
        self.note_failed_loads(&flows, &states)?;
        flows.retain(|flow| sync::lacks_masks(settings, flow, &states));
        if self.dry_run || (flows.is_empty() && remnants::flows(&settings.data_dir)?.is_empty()) {
            return Ok(());
        }
        let on_wait = || self.plan.flows().into_iter().take(1).for_each(|flow| tell(Event::Waiting { flow }));
        let _hold = runner.tables.hold(None, &self.cancel, on_wait)?;
        let (warehouse, sources) = (&runner.warehouse, &runner.sources);
        let context =
            Context { settings, warehouse, sources, run: 0, cancel: &self.cancel, progress: &|_| {}, group: None };
        // A flow's own run tries again, and tells what stands in the way.
        flows.into_iter().for_each(|flow| drop(catch_panic(|| sync::mask_stored_rows(&context, flow))));
        self.wipe_remnants().map(drop)
    }

    /// A flow that gains a mask and has no rows may yet have left values, by runs that failed or were purged.
    fn note_failed_loads(&self, flows: &[&Flow], states: &[FlowState]) -> Result<()> {
        let (settings, runner) = (&*self.settings, &*self.runner);
        let (mut ledgers, mut has_changed) = (runner.ledgers(settings), false);
        for flow in flows.iter().filter(|flow| flow.fault.is_none()) {
            if ledgers.has_new_mask(flow)
                && states.iter().all(|state| state.flow != flow.name)
                && !runner
                    .state
                    .runs(&RunFilter { flow: Some(flow.name.clone()), limit: Some(1), before: None })?
                    .is_empty()
            {
                remnants::note(&settings.data_dir, &flow.name)?;
                Spool::discard(&settings.data_dir, &flow.name)?;
            }
            has_changed |= ledgers.note_masks(flow);
        }
        if has_changed { ledgers.save(|changes| runner.state.save_ledgers(changes)) } else { Ok(()) }
    }

    /// The caller holds every table. Says whether there were any.
    pub(super) fn wipe_remnants(&self) -> Result<bool> {
        let (settings, runner) = (&*self.settings, &*self.runner);
        let mut flows = remnants::flows(&settings.data_dir)?;
        if flows.is_empty() {
            return Ok(false);
        }
        let present: Vec<_> = flows.iter().filter_map(|name| settings.flows.get(settings.present_name(name))).collect();
        flows.extend(present.into_iter().flat_map(|flow| flow.renamed_from.iter().chain([&flow.name])).cloned());
        flows.extend(runner.state.flows_quoting(&flows)?);
        lock(&runner.unlogged).iter_mut().filter(|run| flows.contains(&run.flow)).for_each(|run| {
            run.warnings.clear();
            run.message.iter_mut().for_each(|message| REMOVED_MESSAGE.clone_into(message));
        });
        let mut ledgers = runner.ledgers(settings);
        ledgers.remove_messages(&flows);
        ledgers.save(|changes| runner.state.save_ledgers(changes))?;
        drop(ledgers);
        runner.state.remove_messages(&flows)?;
        runner.warehouse.compact(&self.cancel)?;
        remnants::clear(&settings.data_dir).map(|()| true)
    }

    /// A masked flow is not green while the files may hold its clear values.
    pub(super) fn doubt_remnants(&self, flow: &str, outcome: &mut Outcome) {
        let is_masked = self.settings.flows.get(flow).is_some_and(|flow| !flow.masks.is_empty());
        if is_masked && remnants::flows(&self.settings.data_dir).is_ok_and(|flows| flows.iter().any(|one| one == flow))
        {
            doubt(outcome, "the files have not been rewritten yet");
        }
    }
}

pub(super) fn doubt(outcome: &mut Outcome, why: &str) {
    outcome.warnings.push(format!("traces of the old values may remain, since {why}; the next run tries again"));
    if outcome.status == Status::Success {
        (outcome.status, outcome.doubted) = (Status::Partial, true);
    }
}
