//! What `serve` keeps in mind about one schedule that is not paused.

use std::time::Instant;

use jiff::Timestamp;

use super::catalog::{ProbeState, ProbeStatus, ScheduleStatus, timer_words};
use super::timer::TimerState;
use crate::config::{Probe, Schedule, Settings, Source, Timer};
use crate::model::{Result, StopOnDrop};
use crate::scheduler::probes::basis::basis;
use crate::scheduler::probes::detector::{ChangeDetector, Firing, describe};
use crate::scheduler::probes::pace::Pace;
use crate::source::Reading;
use crate::state::{ProbeValue, State, StoredSchedule};

#[derive(Default)]
pub struct Watch {
    pub countdown: Option<TimerState>,
    pub probing: Option<ProbeWatch>,
}

pub struct ProbeWatch {
    pub probe: Probe,
    pub source: Source,
    /// Ends the thread that reads the probe.
    pub stop: StopOnDrop,
    pub schedule: Schedule,
    basis: String,
    detector: ChangeDetector,
    pace: Pace,
    checked_at: Option<Timestamp>,
    error: Option<String>,
}

/// Why a run begins, and what to store when it has ended.
pub struct Trigger {
    pub reason: String,
    timer_from: Option<Timestamp>,
    firing: Option<(String, Firing)>,
}

impl Watch {
    /// Takes on the schedule's present form, and keeps what still holds. Says whether its probe needs a new thread.
    pub fn update(&mut self, schedule: &Schedule, stored: &StoredSchedule, settings: &Settings, state: &State) -> bool {
        if self.countdown.as_ref().map(|countdown| &countdown.timer) != schedule.timer.as_ref() {
            let now = Timestamp::now();
            self.countdown = schedule
                .timer
                .clone()
                .map(|timer| TimerState::new(timer, settings.timezone.clone(), stored.timer_from, now));
        }
        // Without a stored start, a first cron time that passes while serve is down would be lost.
        if let Some(countdown) = self.countdown.as_ref().filter(|countdown| matches!(countdown.timer, Timer::Cron(_)))
            && stored.timer_from.is_none()
        {
            warn_if_unsaved(&schedule.name, state.set_timer_from(&schedule.name, countdown.counts_from()));
        }

        let Some((probe, source)) =
            schedule.probe.as_ref().and_then(|probe| Some((probe, settings.sources.get(&probe.source)?)))
        else {
            self.probing = None;
            return false;
        };
        let basis = basis(schedule, probe, settings);
        if let Some(old) = &mut self.probing
            && (&old.basis, &old.probe, &old.source) == (&basis, probe, source)
        {
            // The edit may well be the cure.
            old.detector.forget_failures();
            return false;
        }
        let settled = stored.probe_value.clone().filter(|value| value.basis == basis).map(|value| value.reading);
        self.probing = Some(ProbeWatch {
            probe: probe.clone(),
            source: source.clone(),
            stop: StopOnDrop::default(),
            schedule: schedule.clone(),
            basis,
            detector: ChangeDetector::new(probe.every, settled),
            pace: Pace::new(probe.every, Timestamp::now()),
            checked_at: None,
            error: None,
        });
        true
    }

    /// Takes the reason to run now, if there is one.
    pub fn trigger(&mut self, now: Timestamp) -> Option<Trigger> {
        let elapsed =
            self.countdown.as_mut().and_then(|countdown| countdown.is_due(now).then_some(countdown)).map(|countdown| {
                countdown.advance(now);
                (timer_words(&countdown.timer), countdown.counts_from())
            });
        let (timed, timer_from) = elapsed.unzip();
        let healthy = self.probing.as_mut().filter(|probing| probing.error.is_none());
        let reason = healthy.as_ref().and_then(|probing| probing.detector.reason(Instant::now())).or(timed)?;
        let firing = healthy.and_then(|probing| Some((probing.basis.clone(), probing.detector.fire()?)));
        Some(Trigger { reason, timer_from, firing })
    }

    /// `loaded`: every step ended as a success or partial.
    pub fn conclude(&mut self, name: &str, trigger: Trigger, loaded: bool, state: &State) {
        if let Some(from) = trigger.timer_from {
            warn_if_unsaved(name, state.set_timer_from(name, from));
        }
        let Some(((basis, firing), probing)) = trigger.firing.zip(self.probing.as_mut()) else { return };
        if basis != probing.basis {
            return;
        }
        if !loaded {
            probing.detector.fail(&firing, Instant::now());
        } else if probing.detector.settle(&firing) {
            warn_if_unsaved(name, state.set_probe_value(name, Some(&ProbeValue { basis, reading: firing.reading })));
        }
    }

    pub fn fill_in(&self, status: &mut ScheduleStatus) {
        status.next_run_at = self.countdown.as_ref().and_then(TimerState::due);
        status.probe = self.probing.as_ref().map(ProbeWatch::status);
    }
}

impl ProbeWatch {
    fn status(&self) -> ProbeStatus {
        let silent_since = self.pace.silent_since(Timestamp::now()).filter(|_| self.error.is_none());
        let silence = silent_since.map(|since| format!("the source has not answered since {since:.0}"));
        let error = self.error.clone().or(silence);
        ProbeStatus {
            state: if error.is_some() { ProbeState::Error } else { ProbeState::Probing },
            value: self.detector.latest().map(describe),
            checked_at: self.checked_at,
            silent_since,
            error,
        }
    }

    pub fn observe(&mut self, answer: Result<Reading, String>) {
        let now = Timestamp::now();
        self.pace.answered(now);
        self.checked_at = Some(now);
        self.error = answer.map(|reading| self.detector.observe(reading)).err();
    }

    pub fn has_answered(&self) -> bool {
        self.checked_at.is_some()
    }

    /// Whether its latest answer shows nothing new.
    pub fn is_still(&self) -> bool {
        self.error.is_none() && self.detector.is_still()
    }

    /// Its next reading fires, as a first one does.
    pub fn forget_reading(&mut self) {
        self.detector = ChangeDetector::new(self.probe.every, None);
    }
}

/// The cost is one run too many after a restart.
fn warn_if_unsaved(name: &str, saved: Result<()>) {
    if let Err(error) = saved {
        tracing::warn!("the state of schedule {name} was not saved: {error}");
    }
}
