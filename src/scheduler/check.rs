//! Trials that run nothing: `check`, with the schedules that were added outside the config, and `probe test`.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::panics::catch_panic;
use super::probes::detector::describe;
use super::schedules::catalog;
use super::status::peek;
use super::{journals, mirrors};
use crate::config::{Glob, Settings};
use crate::model::{Cancel, Error, Result};
use crate::source::Prober;
use crate::state::State;
use crate::sync::{self, Finding};
use crate::warehouse::Warehouse;

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ProbeTarget {
    Schedule(String),
    /// In the config's own shape, and not saved anywhere.
    Probe(Value),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct ProbeReport {
    pub sql: String,
    pub value: String,
    pub seconds: f64,
    pub warnings: Vec<String>,
}

pub fn check(settings: &Settings, state: &State, cancel: &Cancel, report: &mut dyn FnMut(Finding)) -> Result<()> {
    let (mut whole, mut of_mirrors) = (state.complete(settings)?.into_owned(), Vec::new());
    if !whole.mirrors.is_empty() {
        let held = peek(settings, state, Warehouse::flow_states).ok();
        (whole, of_mirrors) = mirrors::look_and_report(whole, state, held.as_deref(), cancel)?;
    }
    let (of_file, added): (Vec<_>, Vec<_>) =
        catalog::entries(&whole, state)?.into_iter().partition(|entry| entry.stored.in_file);
    let usable = added.iter().filter_map(|entry| entry.schedule.as_ref().ok());
    whole.schedules.extend(usable.map(|schedule| (schedule.name.clone(), schedule.clone())));
    sync::check(&whole, journals::empty(), cancel, report)?;
    of_mirrors.into_iter().for_each(&mut *report);
    whole.lakes.values().for_each(|lake| report(sync::try_lake(lake, &whole, state, cancel)));
    for entry in of_file.into_iter().chain(added) {
        let names = entry.schedule.iter().flat_map(|schedule| &schedule.steps).flat_map(|step| step.action.names());
        // A name may be that of a table in a source that is down.
        let is_doubt = |name: &str| Glob::has_wildcards(name) || !whole.stored.unlisted.is_empty();
        let unknown = names.filter_map(|name| Some((is_doubt(name), whole.named(name).err()?.to_string())));
        let (doubts, errors): (Vec<_>, Vec<_>) = unknown.partition(|(is_doubt, _)| *is_doubt);
        let warnings: Vec<String> = doubts.into_iter().map(|(_, warning)| warning).collect();
        let status = entry.status();
        let error =
            status.error.or(errors.into_iter().map(|(_, error)| error).reduce(|all, error| all + "\n" + &error));
        // All else of the config's own schedules was checked when it was read.
        if !status.in_file || error.is_some() || !warnings.is_empty() {
            let summary = if error.is_some() { "failed".to_owned() } else { status.steps.join(", ") };
            report(Finding { kind: "schedule", name: status.name, summary, error, warnings, odbc: None });
        }
    }
    Ok(())
}

pub fn try_probe(settings: &Settings, state: &State, target: &ProbeTarget, cancel: &Cancel) -> Result<ProbeReport> {
    let schedule = match target {
        ProbeTarget::Schedule(name) => catalog::entry(settings, state, name)?.schedule?,
        // A probe is validated as part of a schedule. Its step never runs.
        ProbeTarget::Probe(probe) => {
            settings.resolve_schedule("test", &json!({"probe": probe, "steps": [{"export": "test"}]}))?
        }
    };
    let (probe, source) = (schedule.probe.as_ref())
        .and_then(|probe| Some((probe, settings.sources.get(&probe.source)?)))
        .ok_or_else(|| {
            Error::usage(format!("the schedule {} has no probe", schedule.name)).hint("see: mirrorpond schedule list")
        })?;
    let trial =
        catch_panic(|| Prober::new(source, &probe.rule, cancel).trial()).map_err(|error| redacted(settings, &error))?;
    Ok(ProbeReport {
        sql: trial.sql,
        value: describe(&trial.reading),
        seconds: trial.elapsed.as_micros() as f64 / 1e6,
        warnings: trial.warnings.iter().map(|warning| settings.redactor.redact(warning)).collect(),
    })
}

/// Drivers echo the secrets that they were given.
pub fn redacted(settings: &Settings, error: &Error) -> Error {
    let redact = |text: &String| settings.redactor.redact(text);
    Error { message: redact(&error.message), hints: error.hints.iter().map(redact).collect(), ..error.clone() }
}
