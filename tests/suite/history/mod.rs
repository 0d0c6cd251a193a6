//! `history: true`, `__history` and `__as_of`.

mod api;
mod coverage;
mod drift;
mod names;
mod properties;
mod runs;

use std::ops::Deref;

use jiff::Timestamp;
use serde_json::Value;

use crate::support::Project;

const TABLE: &str = "CREATE TABLE t(id INTEGER, v TEXT); INSERT INTO t VALUES (1, 'a'), (2, 'b');";

/// The flow `t`, with more members.
fn flow(more: &str) -> String {
    format!("t: {{source: shop, table: t, key: id, history: true, {more}}}")
}

/// The present moment, as SQL.
fn now() -> String {
    format!("TIMESTAMPTZ '{:.6}'", Timestamp::now())
}

/// Each version as `1a`, and an ended one as `(1a)`.
#[track_caller]
fn versions(project: &Project) -> String {
    let version = "printf(if(_valid_to IS NULL, '%s', '(%s)'), concat(id, v))";
    project.rows(&format!("SELECT {version} FROM t__history ORDER BY id, _valid_from, _flow")).join(" ")
}

/// Asserts that even a query which needs no row is refused.
#[track_caller]
fn assert_uncovered(project: &Project, moment: &str) {
    for sql in ["SELECT count(*) FROM {}", "FROM {} WHERE id = 999", "FROM {} LIMIT 1"] {
        let sql = sql.replace("{}", &format!("t__as_of({moment})"));
        project.exec(&["query", &sql]).exits(1).says("the history of t does not cover");
    }
}

/// A project, and what its view `t` showed after each step.
struct Diary {
    project: Project,
    /// The moment, the cells that were looked at, and their values.
    notes: Vec<(String, String, String)>,
}

fn shown(cells: &str, from: &str) -> String {
    format!(
        "SELECT 'rows: ' || coalesce(string_agg(r, ' ' ORDER BY r), '') FROM (SELECT row({cells})::VARCHAR AS r FROM {from})"
    )
}

impl Diary {
    fn new(project: Project) -> Self {
        Self { project, notes: Vec::new() }
    }

    #[track_caller]
    fn note(&mut self, cells: &str) {
        self.notes.push((now(), cells.to_owned(), self.row(&shown(cells, "t"))));
    }

    /// Runs a command that must succeed, and notes these cells.
    #[track_caller]
    fn step(&mut self, line: &str, cells: &str) -> Value {
        let report = self.ok(line);
        self.note(cells);
        report
    }

    /// Finds each note again in the history of `view`.
    #[track_caller]
    fn check(&self, view: &str) {
        let find = |(at, (moment, cells, _)): (usize, &(String, String, String))| {
            format!("SELECT {at} AS step, ({}) AS found", shown(cells, &format!("{view}__as_of({moment})")))
        };
        let all = self.notes.iter().enumerate().map(find).collect::<Vec<_>>().join(" UNION ALL ");
        let noted: Vec<&str> = self.notes.iter().map(|(.., rows)| rows.as_str()).collect();
        assert_eq!(self.rows(&format!("SELECT found FROM ({all}) ORDER BY step")), noted);
    }
}

impl Deref for Diary {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.project
    }
}
