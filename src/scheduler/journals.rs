//! The run log and the flows' health, as the tables `_mirrorpond.runs` and `_mirrorpond.health`.

use std::sync::{Arc, Weak};

use serde_json::{Map, Value, json};

use super::service::Scheduler;
use super::status::{FlowStatus, Overview};
use crate::config::Settings;
use crate::model::{Differences, Error, Mode, Result};
use crate::state::{NewRun, Run, RunFilter, State};
use crate::warehouse::Warehouse;
use crate::warehouse::journal::{Journal, Page};

const PAGE_RUNS: u32 = 5_000;

/// For `serve`, whose ledgers may be ahead of the store.
pub(super) fn show_live(scheduler: &Arc<Scheduler>) {
    let (state, weak) = (scheduler.runner.state.clone(), Arc::downgrade(scheduler));
    let flows = move || Ok(alive(&weak)?.flows_overview(Vec::new())?.flows);
    scheduler.runner.warehouse.show_journals(journals(move |page| each_run(&state, page), flows));
}

/// For any other process. `state` is the store, if that has it open already.
pub fn show_stored(warehouse: &Arc<Warehouse>, settings: &Arc<Settings>, state: Option<Arc<State>>) {
    let (weak, settings, of_state) = (Arc::downgrade(warehouse), settings.clone(), settings.clone());
    // A query that needs no journal works without the store.
    let open = move || state.clone().map_or_else(|| State::open_if_present(&of_state).map(Arc::new), Ok);
    let state = open.clone();
    let flows = move || Ok(Overview::of_stores(&settings, &*state()?, |ask| ask(&*alive(&weak)?))?.flows);
    warehouse.show_journals(journals(move |page| each_run(&*open()?, page), flows));
}

/// With their columns and no rows.
pub(super) fn empty() -> Vec<Journal> {
    journals(|_| Ok(()), || Ok(Vec::new()))
}

fn alive<T>(owner: &Weak<T>) -> Result<Arc<T>> {
    owner.upgrade().ok_or_else(Error::cancelled)
}

fn journals(
    runs: impl Fn(Page<'_>) -> Result<()> + Send + Sync + 'static,
    flows: impl Fn() -> Result<Vec<FlowStatus>> + Send + Sync + 'static,
) -> Vec<Journal> {
    let run = Run { differences: Some(Differences::default()), ..Run::unnumbered(sample_run(), String::new()) };
    let mut health = columns(json!(FlowStatus::default()));
    health["last_run"] = columns(json!(run)).into();
    health["problems"] = json!([{"mode": "VARCHAR", "status": "VARCHAR", "run": "BIGINT", "message": "VARCHAR"}]);
    vec![
        Journal { name: "runs", columns: columns(json!(run)), fill: Box::new(runs) },
        Journal { name: "health", columns: health, fill: Box::new(move |page| page(json!(flows()?))) },
    ]
}

fn sample_run() -> NewRun<'static> {
    NewRun {
        flow: "",
        mode: Mode::Verify,
        dry_run: false,
        reason: "",
        schedule: None,
        started_by: None,
        job: json!({}),
    }
}

/// A column for each field of `sample`, so that SQL has whatever the JSON has.
fn columns(sample: Value) -> Map<String, Value> {
    let column = |(name, value): (&String, &Value)| {
        let ty = match value {
            _ if name.ends_with("_at") => json!("TIMESTAMPTZ"),
            Value::Null if ["age_seconds", "live", "deleted", "rejected", "miscounted"].contains(&name.as_str()) => {
                json!("BIGINT")
            }
            Value::Null | Value::String(_) => json!("VARCHAR"),
            Value::Bool(_) => json!("BOOLEAN"),
            Value::Number(number) => json!(if number.is_f64() { "DOUBLE" } else { "BIGINT" }),
            Value::Array(_) => json!(["VARCHAR"]),
            Value::Object(_) => json!("JSON"),
        };
        (name.clone(), ty)
    };
    sample.as_object().into_iter().flatten().map(column).collect()
}

fn each_run(state: &State, page: Page<'_>) -> Result<()> {
    let mut filter = RunFilter { limit: Some(PAGE_RUNS), ..RunFilter::default() };
    loop {
        let runs = state.runs(&filter)?;
        let Some(oldest) = runs.last() else { return Ok(()) };
        filter.before = Some(oldest.run);
        page(json!(runs))?;
    }
}
