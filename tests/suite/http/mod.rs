//! HTTP sources, on a server that each test starts.

mod credentials;
mod ends;
mod faults;
mod fields;
#[cfg(target_os = "linux")]
mod limits;
mod loads;
mod paging;
mod privacy;
pub mod server;
mod short_reads;
mod totals;

use serde_json::{Value, json};

use crate::support::Project;
use server::{Request, Server};

/// A project whose flow `t` reads from `server`. `source` and `flow` are more keys of each.
fn project_with(server: &Server, source: &str, flow: &str) -> Project {
    let sources = format!("sources: {{api: {{http: '{}/v1', {source}}}}}", server.url);
    Project::new(&format!("timezone: UTC\n{sources}\nflows: {{t: {{source: api, {flow}}}}}\n"))
}

fn project(server: &Server, flow: &str) -> Project {
    project_with(server, "", flow)
}

#[track_caller]
fn ids(project: &Project) -> String {
    project.rows("SELECT id FROM t ORDER BY id").join(" ")
}

fn rows(ids: impl IntoIterator<Item = u64>) -> Value {
    ids.into_iter().map(|id| json!({"id": id})).collect()
}

fn number(request: &Request, parameter: &str) -> u64 {
    request.parameter(parameter).map_or(0, |value| value.parse().unwrap())
}

/// Ten of `ids`, from this place on.
fn ten(ids: impl IntoIterator<Item = u64>, offset: u64) -> Value {
    rows(ids.into_iter().skip(offset as usize).take(10))
}

/// Runs a command that must end with 0 and no warning, and gives the rows that it read.
#[track_caller]
fn green(project: &Project, command: &str) -> u64 {
    let report = project.ok(command);
    assert_eq!(report["warnings"], json!([]), "{report}");
    report["read"].as_u64().unwrap()
}

#[track_caller]
fn live(project: &Project) -> String {
    project.row("SELECT count(*) FROM t")
}
