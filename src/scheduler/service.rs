//! The clockwork of `serve`: it follows the config, watches timers and probes, and starts schedules.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use jiff::Timestamp;

use super::counts::RowCounts;
use super::jobs::{Job, Notice, Runner};
use super::journals;
use super::monitor::Monitor;
use super::panics::{catch_panic, lock};
use super::probes::polling;
use super::reload::LiveConfig;
use super::schedules::catalog::{self, Edit, Entry, ScheduleStatus};
use super::schedules::watch::{ProbeWatch, Trigger, Watch};
use crate::config::Settings;
use crate::model::{Cancel, Result};

/// A sleep does not count the time that a laptop's lid is shut, so the wall clock is read this often.
const TICK: Duration = Duration::from_secs(1);
const JOBS_PATIENCE: Duration = Duration::from_secs(4);
const NOTICES_PATIENCE: Duration = Duration::from_secs(1);
/// One dropped connection is not worth waking anyone for.
const PROBE_FAILURES_TO_NOTIFY: u32 = 3;

pub struct Scheduler {
    pub runner: Arc<Runner>,
    pub config: LiveConfig,
    pub(super) counts: Mutex<RowCounts>,
    watches: Mutex<Watches>,
    stop: Cancel,
}

#[derive(Default)]
struct Watches {
    by_name: HashMap<String, Watch>,
    /// Apart from the watches, since a run outlives a pause or an edit of its schedule.
    running: HashSet<String>,
}

impl Scheduler {
    /// Opens the stores. No schedule runs before [`Scheduler::start`].
    pub fn open(settings: Settings) -> Result<Arc<Self>> {
        let config = LiveConfig::new(settings);
        let runner = Runner::open(&config.settings())?;
        config.follow(&runner.state)?;
        let scheduler = Arc::new(Self {
            runner,
            config,
            counts: Mutex::default(),
            watches: Mutex::default(),
            stop: Cancel::default(),
        });
        journals::show_live(&scheduler);
        Ok(scheduler)
    }

    pub fn start(self: &Arc<Self>) -> Result<()> {
        self.reconcile()?;
        let scheduler = self.clone();
        std::thread::spawn(move || {
            let mut monitor = Monitor::new();
            loop {
                let tick = catch_panic(|| {
                    scheduler.refresh();
                    monitor.tick(&scheduler.runner, &scheduler.config.settings(), scheduler.probes_have_answered());
                    Ok(scheduler.fire_due(&mut lock(&scheduler.watches)))
                });
                let pause = tick.inspect_err(|error| tracing::error!("{error}")).unwrap_or(TICK);
                if scheduler.stop.sleep(pause).is_err() {
                    return;
                }
            }
        });
        Ok(())
    }

    /// Cancels all that runs, and waits a few seconds for it to roll back.
    pub fn stop(&self) {
        self.stop.cancel();
        lock(&self.watches).by_name.clear();
        if !self.runner.jobs.close(JOBS_PATIENCE) {
            tracing::warn!("a run did not stop in time; its table has all of its changes or none");
        }
        self.runner.save_ledgers();
        self.runner.notifier.close(NOTICES_PATIENCE);
    }

    /// Takes on the config file and the stored flows, if they have changed.
    pub fn refresh(self: &Arc<Self>) {
        self.config.refresh(&self.runner.state, || {
            if let Err(error) = self.reconcile() {
                tracing::error!("the schedules were not reloaded: {error}");
            }
        });
    }

    pub fn schedules(&self) -> Result<Vec<ScheduleStatus>> {
        let mut statuses = catalog::stored_statuses(&self.config.settings(), &self.runner.state)?;
        statuses.iter_mut().for_each(|status| self.fill_in(status));
        Ok(statuses)
    }

    pub fn edit_schedule(self: &Arc<Self>, name: &str, edit: &Edit) -> Result<ScheduleStatus> {
        let mut status = {
            // The lock keeps a reload from coming between the reading of the settings and their copy.
            let _watches = lock(&self.watches);
            catalog::edit(&self.config.settings(), &self.runner.state, name, edit)?
        };
        self.reconcile()?;
        self.fill_in(&mut status);
        Ok(status)
    }

    fn probes_have_answered(&self) -> bool {
        lock(&self.watches).by_name.values().filter_map(|watch| watch.probing.as_ref()).all(ProbeWatch::has_answered)
    }

    fn fill_in(&self, status: &mut ScheduleStatus) {
        let watches = lock(&self.watches);
        status.running = watches.running.contains(&status.name) || self.runner.jobs.has_schedule(&status.name);
        if let Some(watch) = watches.by_name.get(&status.name) {
            watch.fill_in(status);
        }
    }

    /// Makes the watches match the schedules that should run.
    fn reconcile(self: &Arc<Self>) -> Result<()> {
        let mut watches = lock(&self.watches);
        let (settings, state) = (self.config.settings(), &self.runner.state);
        self.stop.check()?;
        state.copy_schedules(&settings)?;
        let entries = catalog::entries(&settings, state)?;
        let mut old = std::mem::take(&mut watches.by_name);
        for Entry { stored, schedule } in entries.into_iter().filter(|entry| !entry.stored.paused) {
            let unusable = schedule.as_ref().err().map(ToString::to_string);
            let notice = Notice::of_schedule(&stored.name, format!("schedule {}", stored.name), unusable);
            self.runner.notifier.send(&settings, notice);
            match schedule {
                Ok(schedule) => {
                    let mut watch = old.remove(&stored.name).unwrap_or_default();
                    let needs_thread = watch.update(&schedule, &stored, &settings, state);
                    if let Some(probing) = watch.probing.as_ref().filter(|_| needs_thread) {
                        self.spawn_probe(stored.name.clone(), probing);
                    }
                    watches.by_name.insert(stored.name, watch);
                }
                Err(error) => tracing::warn!("the schedule {} cannot run: {error}", stored.name),
            }
        }
        self.fire_due(&mut watches);
        Ok(())
    }

    /// Starts the schedules that are due, and says how long until it should look again.
    fn fire_due(self: &Arc<Self>, watches: &mut Watches) -> Duration {
        let now = Timestamp::now();
        for name in lock(&self.runner.forgotten_readings).drain(..) {
            if let Some(probing) = watches.by_name.get_mut(&name).and_then(|watch| watch.probing.as_mut()) {
                probing.forget_reading();
            }
        }
        for (name, watch) in &mut watches.by_name {
            self.fire_if_due(name, watch, &mut watches.running, now);
        }
        let dues = watches.by_name.values().filter_map(|watch| watch.countdown.as_ref()?.due());
        dues.filter_map(|due| Duration::try_from(due.duration_since(now)).ok()).fold(TICK, Duration::min)
    }

    /// A schedule that is running keeps its reason for later, and so runs once more afterwards.
    fn fire_if_due(self: &Arc<Self>, name: &str, watch: &mut Watch, running: &mut HashSet<String>, now: Timestamp) {
        if running.contains(name) || self.runner.jobs.has_schedule(name) {
            return;
        }
        if let Some(trigger) = watch.trigger(now) {
            let (scheduler, owned) = (self.clone(), name.to_owned());
            std::thread::spawn(move || scheduler.run(&owned, trigger));
            running.insert(name.to_owned());
        }
    }

    fn run(self: &Arc<Self>, name: &str, trigger: Trigger) {
        let loaded = catch_panic(|| {
            let job = Job::Schedule { name: name.to_owned(), force: false, dry_run: false };
            let mut loaded = true;
            let accepted = self.runner.accept(&trigger.reason, self.config.settings(), &job, Cancel::default())?;
            accepted.run(&mut |event| loaded &= !event.is_setback());
            Ok(loaded)
        });
        let loaded = loaded.inspect_err(|error| tracing::warn!("the schedule {name} did not run: {error}"));
        let mut watches = lock(&self.watches);
        watches.running.remove(name);
        // After a stop there is no watch, so a run that it cut short is still due at the next start.
        if let Some(watch) = watches.by_name.get_mut(name) {
            watch.conclude(name, trigger, loaded.unwrap_or(false), &self.runner.state);
        }
        self.fire_due(&mut watches);
    }

    fn spawn_probe(self: &Arc<Self>, name: String, probing: &ProbeWatch) {
        let (probe, source, stop) = (probing.probe.clone(), probing.source.clone(), probing.stop.cancel());
        // Weak, so that a probe that is slow to stop does not keep the warehouse open.
        let scheduler = Arc::downgrade(self);
        std::thread::spawn(move || {
            // True at first, since an alert may be left over from before a restart.
            let mut was_failing = true;
            polling::keep_reading(&probe, &source, &stop, |answer, failures| {
                let Some(scheduler) = scheduler.upgrade() else { return };
                let settings = scheduler.config.settings();
                let unreachable = answer.as_ref().is_err_and(|error| error.unreachable);
                let answer = answer.map_err(|error| settings.redactor.redact(&error.to_string()));
                let error = answer.as_ref().err();
                if let Some(error) = error.filter(|_| failures == 1) {
                    tracing::warn!("the probe of {name} failed, and will try again: {error}");
                }
                if failures >= PROBE_FAILURES_TO_NOTIFY || (failures == 0 && was_failing) {
                    let tell = |notice| scheduler.runner.notifier.send(&settings, notice);
                    if unreachable || error.is_none() {
                        tell(Notice::of_source(&source.name, &settings, Some(&name), error.map(String::as_str)));
                    }
                    if !unreachable {
                        tell(Notice::of_schedule(&name, format!("probe of {name}"), error.cloned()));
                    }
                }
                was_failing = failures > 0;

                let Watches { by_name, running } = &mut *lock(&scheduler.watches);
                if let Some(watch) = by_name.get_mut(&name).filter(|_| !stop.is_cancelled())
                    && let Some(probing) = &mut watch.probing
                {
                    probing.observe(answer);
                    if probing.is_still() {
                        scheduler.runner.ledgers(&settings).note_still_source(
                            &probing.schedule,
                            &source.name,
                            &settings,
                        );
                    }
                    scheduler.fire_if_due(&name, watch, running, Timestamp::now());
                }
            });
        });
    }
}
