//! Commands, the run log, `serve`, schedules and notifications.

mod access;
mod api;
mod commands;
#[cfg(unix)]
mod concurrency;
mod freshness;
mod health;
mod lost_work;
pub mod notify;
mod probes;
mod reload;
mod schedules;
#[cfg(target_os = "linux")]
mod service;

use serde_json::Value;

use crate::support::served::{FREE_PORTS, Served};
use crate::support::{Output, Project, wait_until};

const TABLES: &str = "CREATE TABLE a(id INTEGER PRIMARY KEY, u TEXT, day DATE);
    INSERT INTO a VALUES (1, '2024-05-01', '2024-05-01'), (2, '2024-05-06', '2024-05-06');
    CREATE TABLE b(n INTEGER); INSERT INTO b VALUES (7);";
const A: &str = "a: {source: shop, table: a, key: id, load: incremental, cursor: u, window_column: day}";
const B: &str = "b: {source: shop, table: b}";
/// Fails until its table is made.
const LATE: &str = "late: {source: shop, table: late}";

/// A project over the tables `a` and `b`. `rest` is more of the config's top level.
fn shop(flows: &[&str], rest: &str) -> Project {
    let project = Project::empty();
    project.sqlite(TABLES);
    reconfigure(&project, flows, rest);
    project
}

fn reconfigure(project: &Project, flows: &[&str], rest: &str) {
    let flows = flows.join(", ");
    project.configure(&format!(
        "timezone: UTC\nsources: {{shop: {{sqlite: shop.db}}}}\nflows: {{{flows}}}\n{FREE_PORTS}{rest}\n"
    ));
}

/// These fields of each object, with spaces between.
fn fields<'a>(objects: impl IntoIterator<Item = &'a Value>, names: &str) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let line = |object: &Value| names.split(' ').map(|name| text(&object[name])).collect::<Vec<_>>().join(" ");
    objects.into_iter().map(line).collect()
}

#[track_caller]
fn lines(project: &Project, command: &str, code: i32, names: &str) -> Vec<String> {
    fields(&project.cli(&format!("{command} --json")).exits(code).json_lines(), names)
}

/// The first flow's health and problems, such as `failing: full failed, sweep held`.
#[track_caller]
fn health(project: &Project) -> String {
    let flow = project.ok("status")["flows"][0].take();
    let problems = fields(flow["problems"].as_array().unwrap(), "mode status").join(", ");
    format!("{}: {problems}", flow["health"].as_str().unwrap()).trim_end_matches(": ").to_owned()
}

fn stderr_says(output: &Output, words: &str) {
    assert!(output.stderr.contains(words), "expected {words:?} in:\n{}", output.stderr);
}

/// Waits until at least `count` runs of `flow` have ended, and gives them oldest first.
#[track_caller]
fn ended_runs(served: &Served, flow: &str, count: usize) -> Vec<Value> {
    let mut runs = Vec::new();
    wait_until(&format!("{flow} has run {count} times"), || {
        runs = served.get(&format!("/runs?flow={flow}&limit=1000")).as_array().unwrap().clone();
        runs.retain(|run| run["status"] != "running");
        runs.len() >= count
    });
    runs.reverse();
    runs
}

/// Waits until the first schedule is as `ready` wants it, and gives it.
#[track_caller]
fn schedule_when(served: &Served, what: &str, ready: impl Fn(&Value) -> bool) -> Value {
    let mut schedule = Value::Null;
    wait_until(what, || {
        schedule = served.get("/schedules")[0].take();
        ready(&schedule)
    });
    schedule
}

/// Waits until the first schedule's probe has been asked again and nothing runs.
#[track_caller]
fn after_a_quiet_reading(served: &Served) -> Value {
    let before = schedule_when(served, "the probe has an answer", |now| now["probe"]["checked_at"].is_string());
    schedule_when(served, "the probe is asked again", |now| {
        now["probe"]["checked_at"] != before["probe"]["checked_at"] && now["running"] == false
    })
}
