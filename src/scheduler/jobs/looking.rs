//! What a job does about mirrors before its first run: it looks for new tables, and plans again.

use std::collections::HashSet;
use std::sync::Arc;

use indexmap::IndexSet;

use super::event::{Event, JobResult};
use super::head_start::must_wait;
use super::job::Job;
use super::notice::Notice;
use super::parallel::source_of;
use super::plan::{JobPlan, Part};
use super::runner::AcceptedJob;
use crate::config::{Flow, Glob, Mirror, Named, Settings};
use crate::model::words::{count, sample};
use crate::model::{Error, ErrorKind, Result, Scope, Status, Task};
use crate::scheduler::health::Kind;
use crate::scheduler::mirrors::{self, Listings};
use crate::scheduler::panics::lock;

impl AcceptedJob {
    /// Tells the plan, and loads the new flows that it would not load. Gives how those loads ended.
    pub(super) fn look(&mut self, tell: &mut dyn FnMut(Event)) -> Result<JobResult> {
        let mut result = JobResult::from(Status::Success);
        if self.settings.mirrors.is_empty() {
            self.announce(self.plan.flows(), tell);
            self.settle_masks(tell);
            return Ok(result);
        }
        let (before, runner, cancel) = (self.settings.clone(), self.runner.clone(), self.cancel.clone());
        let (named, sources) = self.sources_to_list(&before);
        let (mut has_failed, mut has_waited) = (false, false);
        mirrors::list(&before, &sources, &runner.sources, false, &cancel, &mut |listings, silent| {
            cancel.check()?;
            has_failed |= listings.iter().any(|(_, listing)| listing.is_err());
            if has_waited {
                self.note_outages(&listings);
            }
            let (news, mut newcomers) = self.take_in(listings, &named)?;
            let planned = JobPlan::of(&self.request, &self.settings, &runner.state, &runner.warehouse);
            let refusal = planned.as_ref().err().cloned().filter(|_| silent.is_empty());
            self.plan = planned.unwrap_or(JobPlan::NOTHING);

            let loads = |part: &Part| matches!(part.task, Task::Load { scope: Scope::Configured | Scope::Full, .. });
            let loaded: HashSet<String> =
                self.plan.parts().into_iter().filter(loads).flat_map(|part| part.flows).collect();
            newcomers.retain(|flow| !loaded.contains(flow) && refusal.is_none());
            let mut flows = [newcomers.clone(), self.plan.flows()].concat();
            // Results print in this order.
            flows.sort_by_key(|name| self.settings.flows.get(name).is_some_and(|flow| must_wait(flow, silent)));
            self.announce(flows, tell);
            news.into_iter().for_each(&mut *tell);
            if let Some(error) = refusal {
                // The name may be right, and its source down.
                return Err(if has_failed { Error { kind: ErrorKind::Failed, ..error } } else { error });
            }
            if !silent.is_empty() && !std::mem::replace(&mut has_waited, true) {
                tell(Event::Warning { message: format!("still waiting for the tables of {}", sample(silent, 10)) });
            }
            self.settle_masks(tell);
            let task = Task::Load { scope: Scope::Configured, force: false, dry_run: self.dry_run };
            result = result.worst(self.run_in_parallel(&Part { flows: newcomers, task, together: false }, tell));
            if !silent.is_empty() {
                self.start_ahead(silent, tell);
            }
            Ok(())
        })?;
        Ok(result)
    }

    /// A source that has kept the look waiting to the end of its timeout would do the same to its first flow.
    fn note_outages(&self, listings: &Listings) {
        for (source, error) in listings.iter().filter_map(|(source, listing)| Some((source, listing.as_ref().err()?))) {
            if error.unreachable && error.kind != ErrorKind::Transient {
                let error = error.to_string();
                self.notify(Some(Notice::of_source(source, &self.settings, self.schedule.as_deref(), Some(&error))));
                lock(&self.outages).insert(source.clone(), error);
            }
        }
    }

    /// Gives what there is to tell, and the new flows of the `named` mirrors.
    fn take_in(&mut self, listings: Listings, named: &HashSet<String>) -> Result<(Vec<Event>, Vec<String>)> {
        let (before, mut news, mut newcomers) = (self.settings.clone(), Vec::new(), Vec::new());
        for error in listings.iter().filter_map(|(_, listing)| listing.as_ref().err()) {
            let message = format!("could not look for new tables: {}", error.message);
            tracing::warn!(target: "runs", "{message}");
            news.push(Event::Warning { message });
        }
        let (new, settings) = (self.remember(listings)?, &self.settings);
        for mirror in settings.mirrors.keys() {
            let is_new = |flow: &&Flow| {
                flow.mirror
                    .as_ref()
                    .is_some_and(|of| of.mirror == *mirror && of.table.is_some_and(|place| new.contains(&place)))
            };
            let flows: Vec<String> = settings.flows.values().filter(is_new).map(|flow| flow.name.clone()).collect();
            if !flows.is_empty() {
                tracing::info!(target: "runs", "{mirror}: found {}: {}", count(flows.len() as u64, "new table"), sample(&flows, 10));
                newcomers.extend(flows.iter().filter(|_| named.contains(mirror)).cloned());
                news.push(Event::Found { mirror: mirror.clone(), flows });
            }
        }
        let settled =
            before.flows.values().filter(|flow| flow.fault.is_some() && !settings.flows.contains_key(&flow.name));
        self.notify(settled.flat_map(|flow| Kind::ALL.map(|kind| Notice::of_flow(&flow.name, kind, None))));
        Ok((news, newcomers))
    }

    /// The mirrors that a run or a step names, and the sources to ask: theirs, and those that the job's
    /// other names may have unknown or faulty tables in.
    fn sources_to_list(&self, settings: &Settings) -> (HashSet<String>, Vec<String>) {
        let (names, loads): (Vec<&str>, bool) = match (&self.request, &self.plan) {
            (Job::Run { flows, .. }, _) => (flows.iter().map(String::as_str).collect(), true),
            (Job::Sweep { flows, .. } | Job::Verify { flows, .. }, _) => {
                (flows.iter().map(String::as_str).collect(), false)
            }
            (_, JobPlan::Steps(schedule)) if schedule.steps.iter().any(|step| !step.action.names().is_empty()) => {
                (schedule.steps.iter().flat_map(|step| step.action.names()).map(String::as_str).collect(), true)
            }
            _ => return Default::default(),
        };
        let (mut mirrors, mut faulty): (Vec<&Mirror>, Vec<&Flow>) = Default::default();
        let mut sources = IndexSet::new();
        let placeholders = || settings.flows.values().filter(|flow| flow.is_placeholder());
        if names.is_empty() {
            mirrors.extend(settings.mirrors.values());
            faulty.extend(settings.flows.values());
        }
        for name in names {
            match settings.named(name) {
                Ok(Named::One(flow)) => faulty.push(flow),
                Ok(Named::Several(flows)) => {
                    mirrors.extend(
                        settings.mirrors.values().filter(|mirror| mirror.name.to_lowercase() == name.to_lowercase()),
                    );
                    faulty.extend(flows.into_iter().chain(placeholders()));
                }
                // A step may name a table before the source has it.
                Err(_) if self.schedule.is_some() && !Glob::has_wildcards(name) => {
                    sources.extend(settings.mirrors.values().flat_map(|mirror| mirror.sources.clone()));
                }
                Err(_) => faulty.extend(placeholders()),
            }
        }
        mirrors.retain(|_| loads);
        faulty.retain(|flow| flow.mirror.is_some() && flow.fault.is_some());
        let of_faulty = faulty.into_iter().filter_map(source_of).map(str::to_owned);
        sources.extend(mirrors.iter().flat_map(|mirror| mirror.sources.clone()).chain(of_faulty));
        (mirrors.iter().map(|mirror| mirror.name.clone()).collect(), sources.into_iter().collect())
    }

    /// Takes the listings into the job's settings, and unless it is a dry run into the state store.
    fn remember(&mut self, listings: Listings) -> Result<HashSet<usize>> {
        let (state, _alone) = (&self.runner.state, lock(&self.runner.storing));
        let (before, held) = (state.completed(&self.settings)?, self.runner.warehouse.flow_states()?);
        let (settings, new) = mirrors::take_in(Settings::clone(&before), listings, Some(&held), state)?;
        let mut settings = mirrors::note_names(settings, &held)?;
        if self.dry_run {
            Arc::make_mut(&mut settings.stored).is_trial = true;
        } else {
            state.save_stored(&before.stored, &settings.stored)?;
        }
        self.settings = state.completed(&Arc::new(settings))?;
        Ok(new)
    }
}
