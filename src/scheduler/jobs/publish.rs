//! A publish as a run: it is numbered, logged and judged under its lake's name, and holds no table.

use std::sync::mpsc;
use std::time::Instant;

use super::event::{Event, JobResult};
use super::job::Job;
use super::runner::AcceptedJob;
use super::runs::log;
use crate::config::Lake;
use crate::model::{Cancel, Mode, Outcome, Result, Status, TableName};
use crate::scheduler::health::Effect;
use crate::scheduler::panics::catch_panic;
use crate::state::{NewRun, Run};
use crate::sync::{Publication, Published};

#[derive(Clone, Default)]
pub struct Publish {
    pub lakes: Vec<String>,
    pub force: bool,
    pub rebuild: bool,
}

impl AcceptedJob {
    pub(super) fn publish(&self, publish: &Publish, tell: &mut dyn FnMut(Event)) -> JobResult {
        let lakes = publish.lakes.iter().filter_map(|name| self.settings.lakes.get(name));
        lakes.fold(Status::Success.into(), |worst: JobResult, lake| {
            let (flow, cancel) = (lake.logged_name(), Cancel::default());
            let _hooks = [&self.listing.cancel_of(&flow), &self.cancel].map(|cause| cause.pass_on_to(&cancel));
            worst.worst(self.publish_to(lake, publish, &cancel, tell).unwrap_or_else(|error| {
                tracing::warn!(target: "runs", "the publish to {} did not run: {error}", lake.name);
                tell(Event::Skipped { flow, message: error.to_string() });
                Status::Failed.into()
            }))
        })
    }

    fn publish_to(
        &self,
        lake: &Lake,
        publish: &Publish,
        cancel: &Cancel,
        tell: &mut dyn FnMut(Event),
    ) -> Result<JobResult> {
        let (runner, flow, &Publish { force, rebuild, .. }) = (&*self.runner, lake.logged_name(), publish);
        let turn = TableName::new(lake.address.to_string(), &lake.site);
        let _turn = runner.lakes.hold(Some(&[&turn]), cancel, || tell(Event::Waiting { flow: flow.clone() }))?;
        let new = NewRun {
            flow: &flow,
            mode: Mode::Publish,
            dry_run: false,
            reason: &self.reason,
            schedule: self.schedule.as_deref(),
            started_by: self.started_by.as_deref(),
            job: serde_json::json!(Job::Publish { lakes: vec![lake.name.clone()], force, rebuild }),
        };
        // A warehouse that can't be read fails the run itself, which is then logged.
        let (began, floor) = (Instant::now(), runner.warehouse.highest_run().unwrap_or(0));
        let mut run = runner.state.begin_run(&new, floor)?;
        tell(Event::Started { run: run.run, flow: flow.clone(), mode: run.mode });

        let (outcome, tables) = self.perform(lake, publish, &run, cancel, tell);
        run.end(&outcome, began.elapsed());
        run.cancelled = outcome.status == Status::Failed && cancel.is_cancelled();
        self.notify(runner.conclude(&mut run, Effect::of(&outcome, false), &self.settings));
        log(&run, outcome.status);
        tell(Event::Published { tables });
        tell(Event::Finished(Box::new(run)));
        Ok(JobResult { status: outcome.status, wrong_usage: outcome.wrong_usage })
    }

    fn perform(
        &self,
        lake: &Lake,
        &Publish { force, rebuild, .. }: &Publish,
        run: &Run,
        cancel: &Cancel,
        tell: &mut dyn FnMut(Event),
    ) -> (Outcome, Vec<Published>) {
        let (settings, warehouse, state) = (&*self.settings, &*self.runner.warehouse, &*self.runner.state);
        let ledgers = self.runner.ledgers(settings);
        let flows = settings.flows.values().filter(|flow| lake.takes(&flow.into));
        let lost: &Vec<_> = &flows.filter(|flow| ledgers.of(&flow.name).loss().is_some()).collect();
        drop(ledgers);
        let (sender, reports) = mpsc::channel();
        let ended = std::thread::scope(|scope| {
            let worker = scope.spawn(move || {
                let progress = &|progress| drop(sender.send(progress));
                Publication { lake, settings, warehouse, state, cancel, force, rebuild, lost, progress }.run()
            });
            reports
                .into_iter()
                .for_each(|progress| tell(Event::Progress { run: run.run, flow: run.flow.clone(), progress }));
            catch_panic(|| Ok(worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))))
        });
        ended.unwrap_or_else(|error| {
            let mut outcome = Outcome::new(Mode::Publish);
            outcome.stop(&error);
            (outcome, Vec::new())
        })
    }
}
