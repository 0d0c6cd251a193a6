//! A worker never holds a whole result.

use std::process::Stdio;

use super::children;
use crate::support::databases::{Database, Engine};
use crate::support::{Output, Project, wait_until};

/// Each flow reads 160 MB.
const ROWS: u64 = 20_000;
const MOST_KB: u64 = 130_000;

fn peak_kb(process: u32) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.trim_end_matches("kB").trim().parse().ok()
}

/// Each flow has `ROWS` rows, whose `n` is the row's number modulo `ROWS / 2`, so that each comes twice.
fn assert_flat(project: &Project, flows: &[&str]) {
    let mut run = project.command(&["run"]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut peak = 0;
    wait_until("the run ends", || {
        peak = children(run.id()).into_iter().filter_map(peak_kb).fold(peak, u64::max);
        run.try_wait().unwrap().is_some()
    });
    Output::from(run.wait_with_output().unwrap()).exits(0);
    assert!((1..MOST_KB).contains(&peak), "a worker took {peak} kB");
    for flow in flows {
        let totals = project.row(&format!("SELECT count(*), sum(n::INT), min(strlen(s)) FROM {flow}"));
        assert_eq!(totals, format!("{ROWS},{},8000", ROWS / 2 * (ROWS / 2 - 1)), "{flow}");
    }
}

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn postgres_streams_a_query_that_starts_with_a_comment() {
    let query = format!("/* all */ SELECT g % {} n, repeat('x', 8000) s FROM generate_series(1, {ROWS}) g", ROWS / 2);
    assert_flat(
        &Database::new(Engine::Postgres, "").project(&format!("t: {{source: shop, query: {query:?}}}")),
        &["t"],
    );
}

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn mariadb_pages_through_repeated_and_null_values_with_or_without_an_integer() {
    let database = Database::new(
        Engine::Mariadb,
        &format!("CREATE VIEW t AS SELECT NULLIF(seq % {}, 0) n, REPEAT('x', 8000) s FROM seq_1_to_{ROWS}", ROWS / 2),
    );
    let flows = "t: {source: shop, table: t}, q: {source: shop, query: \"SELECT CONCAT(n) n, s FROM t\"}";
    assert_flat(&database.project(flows), &["t", "q"]);
}

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn mariadb_pages_along_a_key_whose_rows_suddenly_grow() {
    let database = Database::new(
        Engine::Mariadb,
        &format!(
            "CREATE TABLE t(id INT PRIMARY KEY, n INT, s TEXT);
             INSERT INTO t SELECT seq, seq % {}, REPEAT('x', 8000) FROM seq_1_to_{ROWS};
             INSERT INTO t SELECT -CAST(seq AS SIGNED), NULL, NULL FROM seq_1_to_2000",
            ROWS / 2
        ),
    );
    assert_flat(&database.project("t: {source: shop, table: t, key: id, deleted_when: 'id < 0'}"), &["t"]);
}

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn sqlite_streams_through_its_driver() {
    let database = Database::new(
        Engine::SqliteOdbc,
        &format!(
            "CREATE VIEW t AS WITH RECURSIVE g(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM g WHERE i < {ROWS})
             SELECT i % {} n, hex(zeroblob(4000)) s FROM g",
            ROWS / 2
        ),
    );
    assert_flat(&database.project("t: {source: shop, table: t}"), &["t"]);
}
