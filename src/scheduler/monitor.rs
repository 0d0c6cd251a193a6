//! What `serve` tells as time passes: that a flow has gone stale, and the heartbeat.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::health::Health;
use super::jobs::{Runner, beat};
use crate::config::{Flow, Lake, Settings};
use crate::model::Secret;

const PULSE: Duration = Duration::from_secs(60);
/// How long after the start the probes get to say that their flows are current.
const FIRST_READINGS: Duration = Duration::from_secs(15);

pub struct Monitor {
    started: Instant,
    saved: Instant,
    last_beat: Option<(Secret, Instant)>,
}

impl Monitor {
    pub fn new() -> Self {
        Self { started: Instant::now(), saved: Instant::now(), last_beat: None }
    }

    pub fn tick(&mut self, runner: &Arc<Runner>, settings: &Arc<Settings>, probes_have_answered: bool) {
        if probes_have_answered || self.started.elapsed() > FIRST_READINGS {
            runner.tell_freshness(settings);
        }
        // Otherwise a still source costs no write.
        if self.saved.elapsed() >= PULSE && settings.flows.values().any(|flow| flow.fresh_within.is_some()) {
            self.saved = Instant::now();
            runner.save_ledgers();
        }
        let Some(url) = settings.notify.as_ref().and_then(|notify| notify.heartbeat.clone()) else { return };
        if self.last_beat.as_ref().is_none_or(|(last, at)| *last != url || at.elapsed() >= PULSE)
            && all_is_well(runner, settings)
        {
            self.last_beat = Some((url.clone(), Instant::now()));
            let warehouse = runner.warehouse.clone();
            std::thread::spawn(move || {
                let answers = warehouse.highest_run();
                drop(warehouse);
                answers.and_then(|_| beat(&url)).unwrap_or_else(|error| tracing::warn!("no heartbeat: {error}"));
            });
        }
    }
}

fn all_is_well(runner: &Runner, settings: &Settings) -> bool {
    let ledgers = runner.ledgers(settings);
    let is_stuck = |health| matches!(health, Health::Failing | Health::Held);
    let is_well = |flow: &Flow| {
        let ledger = ledgers.of(&flow.name);
        !ledger.is_stale(flow) && !is_stuck(ledger.verdict(flow, None, 0).health)
    };
    let is_published = |lake: &Lake| !is_stuck(ledgers.of(&lake.logged_name()).lake_verdict(lake).health);
    settings.flows.values().all(is_well) && settings.lakes.values().all(is_published)
}
