//! Mirrors, added flows, and the names that stand for several flows.

mod added;
mod chain;
mod keys;
mod mistakes;
mod moving_in;
mod names;
mod tables;
#[cfg(target_os = "linux")]
mod terminal;

use serde_json::Value;

use crate::support::{Project, changes};

const SHOP: &str = "
    CREATE TABLE sales(id INTEGER PRIMARY KEY, total INTEGER, updated_at TIMESTAMP);
    INSERT INTO sales VALUES (1, 10, '2024-05-01 08:00:00'), (2, 20, '2024-05-02 08:00:00');
    CREATE TABLE notes(text TEXT);
    INSERT INTO notes VALUES ('hello');";

/// A project whose sources `north` and `south` are SQLite files made by `sql`.
fn branches(sql: &str, rest: &str) -> Project {
    let project = Project::empty();
    for branch in ["north", "south"] {
        at(&project, branch, sql);
    }
    configure(&project, rest);
    project
}

/// `rest` is all of the config but its sources.
fn configure(project: &Project, rest: &str) {
    project.configure(&format!("sources: {{north: {{sqlite: north.db}}, south: {{sqlite: south.db}}}}\n{rest}\n"));
}

/// A config of the one mirror `erp`. `keys` is the inside of its mapping.
fn mirror(keys: &str) -> String {
    format!("mirrors: {{erp: {{{keys}}}}}\n")
}

fn at(project: &Project, branch: &str, sql: &str) {
    rusqlite::Connection::open(project.path(&format!("{branch}.db"))).unwrap().execute_batch(sql).unwrap();
}

/// Each run of a command as `sales@north incremental: read 2, inserted 1`, or as `sales@north failed`.
#[track_caller]
fn runs(project: &Project, line: &str, code: i32) -> Vec<String> {
    let words = |run: &Value| match run["status"].as_str() {
        Some("failed") => format!("{} failed", run["flow"]),
        _ => format!("{} {}: read {}, {}", run["flow"], run["mode"], run["read"], changes(run)),
    };
    let reports = project.cli(&format!("{line} --json")).exits(code).json_lines();
    reports.iter().map(|run| words(run).replace('"', "")).collect()
}

/// The flows that a command runs.
#[track_caller]
fn ran(project: &Project, line: &str, code: i32) -> String {
    let runs = runs(project, line, code);
    runs.iter().filter_map(|run| run.split(' ').next()).collect::<Vec<_>>().join(" ")
}

/// These fields of each flow that `status` shows with these arguments.
#[track_caller]
fn status(project: &Project, arguments: &str, fields: &[&str]) -> Vec<String> {
    let status = project.cli(&format!("status {arguments} --json")).json_lines().remove(0);
    let line = |flow: &Value| fields.iter().map(|field| flow[field].to_string()).collect::<Vec<_>>().join(" ");
    status["flows"].as_array().unwrap().iter().map(|flow| line(flow).replace('"', "")).collect()
}

#[track_caller]
fn unwell(project: &Project) -> Vec<String> {
    status(project, "--problems", &["flow", "health"])
}

fn lose_state(project: &Project) {
    for file in ["state.sqlite", "state.sqlite-wal", "state.sqlite-shm"] {
        drop(std::fs::remove_file(project.path("data").join(file)));
    }
}
