//! What a probe's stored reading stands for. A new step or a changed flow has rows to load even though
//! the source stands still. The hash is stored, so a change to this text makes every probe fire once.

use std::path::Path;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::config::{
    Action, Feed, Flow, Lake, Load, Lookback, Origin, Probe, ProbeRule, Schedule, Selection, Settings,
};
use crate::model::{Mode, Scope, Task};
use crate::sync::relation_facts;

pub fn basis(schedule: &Schedule, probe: &Probe, settings: &Settings) -> String {
    let rule = match &probe.rule {
        ProbeRule::CountMax { table, column } => json!(["count_max", table, column]),
        ProbeRule::Count { table } => json!(["count", table]),
        ProbeRule::Max { table, column } => json!(["max", table, column]),
        ProbeRule::PgCounters { tables } => json!(["pg_counters", tables]),
        ProbeRule::ChangeTracking => json!(["change_tracking"]),
        ProbeRule::Query(query) => json!(["query", query]),
        ProbeRule::Files { .. } => json!(["files"]),
    };
    let steps = schedule.steps.iter().map(|step| match &step.action {
        Action::Export { dir, format } => json!([relative(dir, settings), format]),
        Action::Check { checks } => {
            json!(["check", checks.iter().map(|name| settings.checks.get(name)).collect::<Vec<_>>()])
        }
        Action::Publish { lakes } => {
            let facts = |lake: &Lake| {
                json!([
                    lake.address.to_string(),
                    lake.site,
                    lake.tables.iter().map(|glob| &glob.text).collect::<Vec<_>>()
                ])
            };
            json!(["publish", lakes.iter().filter_map(|name| settings.lakes.get(name)).map(facts).collect::<Value>()])
        }
        Action::Backup { dir, .. } => json!(["backup", relative(dir, settings)]),
        Action::Purge { age, .. } => json!(["purge", age]),
        Action::Flow { task, .. } | Action::Together { task, .. } => {
            let flows = step.flows.iter().filter_map(|flow| settings.flows.get(flow));
            std::iter::once(task_facts(task)).chain(flows.map(|flow| flow_facts(flow, settings))).collect()
        }
    });
    let facts = json!([identity(&probe.source, settings), rule, steps.collect::<Value>()]);
    hex::encode(Sha256::digest(facts.to_string()))
}

fn task_facts(task: &Task) -> Value {
    match task {
        Task::Load { scope: Scope::Full, .. } => json!([Mode::Full]),
        Task::Load { scope: Scope::Window(period), .. } => json!([Mode::Window, period]),
        Task::Sweep { .. } => json!([Mode::Sweep]),
        Task::Verify { period, repair, .. } => json!([Mode::Verify, period, repair]),
        _ => Value::Null,
    }
}

/// Guards and time limits are left out: a run that they stopped stored no reading, and fires again anyway.
fn flow_facts(flow: &Flow, settings: &Settings) -> Value {
    let origin = match &flow.origin {
        Origin::Source { source, relation } => json!([identity(source, settings), relation_facts(relation)]),
        Origin::Warehouse { query, .. } => json!(query),
        Origin::FeedOnly { source } => json!([source.as_ref().map(|source| identity(source, settings))]),
    };
    let feed = match &flow.load {
        Load::Changes(changes) => match &changes.feed {
            Feed::Table { relation, op, position, .. } => json!([relation_facts(relation), op, position]),
            Feed::Files { pattern, only, .. } => json!([relative(pattern, settings), only]),
        },
        _ => Value::Null,
    };
    let (Selection::Only(columns) | Selection::AllBut(columns)) = &flow.selection;
    let types: Value = flow.types.iter().map(|(column, ty)| json!([column, ty.name()])).collect();
    let lookback = flow.lookback.map(|lookback| match lookback {
        Lookback::Time(time) => json!(time.as_secs_f64()),
        Lookback::Amount(amount) => json!(amount),
    });
    let facts = json!([
        [flow.name, flow.into.to_string(), flow.load.word(), flow.write.word(), flow.states_write, flow.key],
        [origin, feed, flow.configure.as_ref().map(|configure| &configure.command)],
        [matches!(flow.selection, Selection::Only(_)), columns, types],
        [flow.cursor_text(), lookback, flow.window_column, flow.window],
        [flow.deleted_when, flow.delete_where, flow.sweep.query, flow.sweep.heal],
    ]);
    if flow.constants.is_empty() { facts } else { json!([facts, flow.constants]) }
}

fn identity<'a>(source: &str, settings: &'a Settings) -> Option<&'a str> {
    settings.sources.get(source).map(|source| source.identity.as_str())
}

/// So that moving the project's folder changes nothing.
fn relative(path: &Path, settings: &Settings) -> String {
    path.strip_prefix(&settings.dir).unwrap_or(path).to_string_lossy().into_owned()
}
