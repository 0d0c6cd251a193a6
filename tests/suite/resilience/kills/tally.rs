//! Counting how kills ended.

use std::collections::BTreeMap;

pub const OLD: &str = "old";
pub const NEW: &str = "new";

/// How often each thing happened.
#[derive(Default)]
pub struct Tally(BTreeMap<&'static str, usize>);

impl Tally {
    pub fn add(&mut self, what: &'static str, times: usize) {
        *self.0.entry(what).or_default() += times;
    }

    pub fn take_in(&mut self, other: &Self) {
        other.0.iter().for_each(|(what, times)| self.add(what, *times));
    }

    pub fn of(&self, what: &str) -> usize {
        self.0.get(what).copied().unwrap_or(0)
    }

    pub fn landed(&self) -> usize {
        self.of(OLD) + self.of(NEW)
    }
}

impl std::fmt::Display for Tally {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} kills landed ({} old, {} new)", self.landed(), self.of(OLD), self.of(NEW))?;
        let mut others = self.0.iter().filter(|(what, _)| ![OLD, NEW].contains(what));
        others.try_for_each(|(what, times)| write!(f, ", {times} {what}"))
    }
}
