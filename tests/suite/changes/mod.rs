//! Change feeds.

mod binlogs;
mod debezium;
mod files;
mod order;
mod privacy;
mod properties;
mod rejects;
mod restarts;
mod source_table;
mod spellings;
mod tables;
mod went_back;

use std::cell::Cell;
use std::ops::Deref;

use serde_json::{Value, json};

use crate::support::Project;

/// A project whose flow `t`, keyed by `id`, reads the files in `trail/`.
struct Trail {
    project: Project,
    files: Cell<u32>,
}

impl Trail {
    /// `flow` and `changes` are more members of those mappings.
    fn new(format: &str, flow: &str, changes: &str) -> Self {
        let trail = Self { project: Project::empty(), files: Cell::new(0) };
        trail.set(format, flow, changes);
        trail
    }

    fn goldengate(changes: &str) -> Self {
        Self::new("goldengate", "", changes)
    }

    fn set(&self, format: &str, flow: &str, changes: &str) {
        self.set_flows(&format!(
            "t: {{key: id, load: changes, changes: {{files: trail/*.jsonl, format: {format}, {changes}}}, {flow}}}"
        ));
    }

    /// Writes the next file.
    fn add(&self, lines: &[String]) {
        self.write(&format!("trail/{:03}.jsonl", self.files.replace(self.files.get() + 1)), lines.join("\n") + "\n");
    }

    /// Writes the next file and runs, with this exit code.
    #[track_caller]
    fn feed(&self, lines: &[String], code: i32) -> Value {
        self.add(lines);
        self.report("run", code)
    }

    #[track_caller]
    fn live(&self) -> Vec<String> {
        self.rows("FROM t ORDER BY id")
    }
}

impl Deref for Trail {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.project
    }
}

fn operation(op: &str, pos: u64, before: Value, after: Value) -> String {
    let pos = format!("{pos:020}");
    let op_ts = "2026-03-01 10:00:00.000000";
    json!({"table": "SHOP.T", "op_type": op, "op_ts": op_ts, "pos": pos, "before": before, "after": after}).to_string()
}

fn insert(pos: u64, row: Value) -> String {
    operation("I", pos, Value::Null, row)
}

fn update(pos: u64, row: Value) -> String {
    operation("U", pos, Value::Null, row)
}

fn delete(pos: u64, id: u64) -> String {
    operation("D", pos, json!({"id": id}), Value::Null)
}

fn truncate(pos: u64) -> String {
    operation("T", pos, Value::Null, Value::Null)
}

fn row(id: u64, a: &str, b: &str) -> Value {
    json!({"id": id, "a": a, "b": b})
}

/// Inserted, updated, deleted and restored.
#[track_caller]
fn counts(report: &Value) -> [u64; 4] {
    ["inserted", "updated", "deleted", "restored"].map(|name| report[name].as_u64().expect(name))
}

#[track_caller]
fn assert_says(report: &Value, words: &str) {
    let said = format!("{} {}", report["message"], report["warnings"]);
    assert!(said.contains(words), "expected {words:?} in {said}");
}

/// A Debezium event of `shop.t`, unless `source` names another table.
fn change(op: &str, mut source: Value, image: Value) -> String {
    for (name, value) in [("db", "shop"), ("table", "t")] {
        source.as_object_mut().unwrap().entry(name).or_insert(json!(value));
    }
    let (before, after) = if op == "d" { (image, Value::Null) } else { (Value::Null, image) };
    json!({"before": before, "after": after, "source": source, "op": op}).to_string()
}

#[track_caller]
fn assert_green(report: &Value) {
    assert_eq!((&report["status"], &report["warnings"]), (&json!("success"), &json!([])), "{report}");
}
