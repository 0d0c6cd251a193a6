//! `check`, with the schedules that were added outside the config.

use super::catalog;
use crate::config::Settings;
use crate::model::{Cancel, Result};
use crate::state::State;
use crate::sync::{self, Finding};

pub fn check(settings: &Settings, state: &State, cancel: &Cancel, report: &mut dyn FnMut(Finding)) -> Result<()> {
    // The config's own schedules were checked when it was read.
    let added: Vec<_> = catalog::entries(settings, state)?.into_iter().filter(|entry| !entry.stored.in_file).collect();
    let mut whole = settings.clone();
    let usable = added.iter().filter_map(|entry| entry.schedule.as_ref().ok());
    whole.schedules.extend(usable.map(|schedule| (schedule.name.clone(), schedule.clone())));
    sync::check(&whole, cancel, report)?;
    for status in added.into_iter().map(catalog::Entry::status) {
        let summary = if status.error.is_some() { "failed".to_owned() } else { status.steps.join(", ") };
        report(Finding { kind: "schedule", name: status.name, summary, error: status.error, warnings: Vec::new() });
    }
    Ok(())
}
