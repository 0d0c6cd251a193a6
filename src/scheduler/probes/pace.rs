//! Tells a probe that hangs from one that is always slow. Nothing here reads a clock.

use std::time::Duration;

use jiff::Timestamp;

const GRACE: Duration = Duration::from_secs(5);

pub struct Pace {
    every: Duration,
    /// When it last answered, or else began.
    last: Timestamp,
    /// By how much the last answer missed the interval.
    lateness: Duration,
}

impl Pace {
    pub fn new(every: Duration, now: Timestamp) -> Self {
        Self { every, last: now, lateness: Duration::ZERO }
    }

    pub fn answered(&mut self, now: Timestamp) {
        (self.lateness, self.last) = (self.late_by(now), now);
    }

    /// `None` while its next answer is not overdue.
    pub fn silent_since(&self, now: Timestamp) -> Option<Timestamp> {
        (self.late_by(now) > 2 * self.lateness + GRACE).then_some(self.last)
    }

    fn late_by(&self, now: Timestamp) -> Duration {
        Duration::try_from(now.duration_since(self.last)).unwrap_or_default().saturating_sub(self.every)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_probe_is_silent_only_when_it_is_much_later_than_usual() {
        let at = |second| Timestamp::from_second(second).unwrap();
        let mut pace = Pace::new(Duration::from_secs(10), at(0));
        assert_eq!([15, 16].map(|second| pace.silent_since(at(second))), [None, Some(at(0))]);
        pace.answered(at(30));
        assert_eq!([60, 85, 86].map(|second| pace.silent_since(at(second))), [None, None, Some(at(30))]);
    }
}
