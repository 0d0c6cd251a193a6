//! Flows that are read in one snapshot, and commit in one transaction.

mod all_or_none;
mod branches;
mod snapshots;

use std::process::Stdio;

use crate::support::{Output, Project, wait_until};

/// A flow with this key stops before it reads, for as long as the file `gate` is there.
const GATE: &str = "configure: [sh, -c, 'touch reached; while [ -e gate ]; do sleep 0.02; done; echo {}']";

/// Runs a command line, and does `meanwhile` when it has come to the gate.
#[track_caller]
fn interrupted(project: &Project, line: &str, meanwhile: impl FnOnce()) -> Output {
    drop(std::fs::remove_file(project.path("reached")));
    project.write("gate", "");
    let mut command = project.command(&line.split(' ').collect::<Vec<_>>());
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    wait_until("the gate is reached", || project.path("reached").exists() || child.try_wait().unwrap().is_some());
    meanwhile();
    std::fs::remove_file(project.path("gate")).unwrap();
    child.wait_with_output().unwrap().into()
}

/// Each run of a command as `orders held: the first line of its message`.
#[track_caller]
fn endings(project: &Project, line: &str, code: i32) -> Vec<String> {
    let runs = project.cli(&format!("{line} --json")).exits(code).json_lines();
    let ending = |run: &serde_json::Value| {
        let message = run["message"].as_str().and_then(|message| message.lines().next());
        let ending = format!("{} {}", run["flow"], run["status"]).replace('"', "");
        message.map_or(ending.clone(), |message| format!("{ending}: {message}"))
    };
    runs.iter().map(ending).collect()
}
