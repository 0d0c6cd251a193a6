//! Kills, full disks, lost sources, growth and random stories. `scripts/torture` runs these tests at full size.
#![cfg(target_os = "linux")]

mod diffs;
mod disk;
mod growth;
mod kills;
mod large_values;
mod limits;
mod link;
mod lost_file;
mod model;
mod restart;
mod resuming;
mod sharing;
mod snapshot;

use std::process::Command;

use crate::support::{Output, Project};

/// Picks a test's size.
fn sized<T>(short: T, full: T) -> T {
    if std::env::var_os("MIRRORPOND_TORTURE").is_some() { full } else { short }
}

fn number_from_env(name: &str) -> Option<u64> {
    std::env::var(name).ok().map(|text| text.parse().unwrap_or_else(|_| panic!("{name} must be a whole number")))
}

fn seed() -> u64 {
    number_from_env("MIRRORPOND_SEED").unwrap_or(1)
}

/// Numbers that follow from the [`seed`].
struct Dice(u64);

impl Dice {
    fn new(stream: u64) -> Self {
        Self(seed().wrapping_mul(1000).wrapping_add(stream).wrapping_mul(0x9e37_79b9_7f4a_7c15))
    }

    /// From 0 up to 1.
    fn fraction(&mut self) -> f64 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 11) as f64 / (1_u64 << 53) as f64
    }

    fn below(&mut self, end: u16) -> u16 {
        (self.fraction() * f64::from(end)) as u16
    }

    fn one_in(&mut self, times: u16) -> bool {
        self.below(times) == 0
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[(self.fraction() * choices.len() as f64) as usize]
    }
}

/// The live processes that work in the project's folder.
pub fn processes(project: &Project) -> Vec<i32> {
    let folder = project.dir().canonicalize().unwrap();
    let entries = std::fs::read_dir("/proc").unwrap().flatten();
    let inside = entries.filter(|entry| entry.path().join("cwd").read_link().is_ok_and(|cwd| cwd == folder));
    inside.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect()
}

/// Runs the calling test's `body` in a process of its own, which `launcher` starts. That gives it its
/// own servers, limits and mounts.
fn alone(launcher: &[&str], body: impl FnOnce()) {
    const MARKER: &str = "MIRRORPOND_TEST_ALONE";
    if std::env::var_os(MARKER).is_some() {
        return body();
    }
    let test = std::thread::current().name().unwrap().to_owned();
    let mut command = Command::new("env");
    command.args(launcher).arg(std::env::current_exe().unwrap()).args(["--exact", &test, "--nocapture"]);
    let output = Output::from(command.env(MARKER, "1").output().unwrap()).exits(0).says("1 passed");
    print!("{}", output.stderr);
}
