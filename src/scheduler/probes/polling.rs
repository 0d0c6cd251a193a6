//! Asks a schedule's probe again and again.

use std::time::{Duration, Instant};

use crate::config::{Probe, Source};
use crate::model::{Cancel, Result};
use crate::scheduler::panics::catch_panic;
use crate::source::{Prober, Reading};

/// A quick probe slows down to this while its source is away, since each try makes a connection.
const SLOWEST_RETRY: Duration = Duration::from_secs(15);

/// Reads until `stop`. `report` gets each answer, and how many in a row have now failed.
pub fn keep_reading(probe: &Probe, source: &Source, stop: &Cancel, mut report: impl FnMut(Result<Reading>, u32)) {
    let mut prober = Prober::new(source, &probe.rule, stop);
    let mut failures = 0_u32;
    loop {
        let began = Instant::now();
        let answer = catch_panic(|| prober.read());
        let eased = probe.every.saturating_mul(2_u32.saturating_pow(failures)).min(SLOWEST_RETRY).max(probe.every);
        failures = if answer.is_ok() { 0 } else { failures.saturating_add(1) };
        // A probe slower than its interval still leaves the source some rest.
        let pause =
            if failures == 0 { probe.every.saturating_sub(began.elapsed()).max(probe.every / 4) } else { eased };
        if stop.is_cancelled() {
            return;
        }
        answer.transpose().into_iter().for_each(|answer| report(answer, failures));
        if stop.sleep(pause).is_err() {
            return;
        }
    }
}
