//! Incremental runs that have nothing to do, and those that only look so.

use crate::support::served::Served;
use crate::support::{Project, changes};

const TABLE: &str = "CREATE TABLE t (id INTEGER, s TEXT, n INTEGER, at TIMESTAMP);
    INSERT INTO t VALUES (1, 'a', 1, '2026-01-01 00:00:00'), (2, 'b', 2, '2026-02-01 00:00:00')";
const FLOW: &str = "source: shop, table: t, key: id, load: incremental, cursor: at";

#[test]
fn a_change_that_leaves_the_watermark_where_it_is_still_arrives() {
    let project = Project::on_sqlite(TABLE, &format!("t: {{{FLOW}, deleted_when: s = 'x', on_bad_row: reject}}"));
    project.ok("run");
    for (sql, expected) in [
        ("", "nothing"),
        ("UPDATE t SET s = NULL WHERE id = 2", "updated 1"),
        ("INSERT INTO t SELECT NULL, NULL, NULL, at FROM t WHERE id = 2", "inserted 1"),
        ("INSERT INTO t VALUES (4, 'd', 4, NULL)", "inserted 1"),
        ("UPDATE t SET n = 5 WHERE id = 4", "updated 1"),
        ("UPDATE t SET s = 'x' WHERE id = 2", "deleted 1"),
        ("", "nothing"),
        ("UPDATE t SET s = 'b' WHERE id = 2", "restored 1"),
    ] {
        project.sqlite(sql);
        assert_eq!(changes(&project.ok("run")), expected, "{sql}");
    }

    project.sqlite("INSERT INTO t SELECT id, 'twin', n, at FROM t WHERE id = 2");
    project.cli("run").exits(1).says("is not unique");
    project.sqlite("DELETE FROM t WHERE s = 'twin'; UPDATE t SET n = 'bad' WHERE id = 2");
    assert_eq!(project.report("run", 3)["rejected"], 1);
    // The rows are again those that are stored, and only the reject is left to clear.
    project.sqlite("UPDATE t SET n = 2 WHERE id = 2");
    project.ok("run");
    assert_eq!(project.row("SELECT count(*) FROM _mirrorpond.rejects"), "0");
}

#[test]
fn a_quiet_run_asks_the_warehouse_little_and_nothing_about_other_flows() {
    let project = Project::on_sqlite(TABLE, &format!("a: {{{FLOW}}}, b: {{{FLOW}}}, c: {{{FLOW}}}"));
    project.ok("run");
    let project = project.with_env("MIRRORPOND_LOG", "trace");
    let statements = |command: &str| {
        let log = project.cli(command).exits(0).stderr;
        let count = |words| log.matches(words).count();
        [count(" s: "), count("duckdb_tables()"), count("ORDER BY flow")]
    };
    let ([all, lists, states], three) = (statements("run a"), statements("run"));
    assert_eq!(three, [all + 2 * 6, lists, states]);
}

#[test]
fn serve_goes_on_from_what_was_committed() {
    let project = Project::on_sqlite(TABLE, &format!("t: {{{FLOW}}}"));
    let _served = Served::start(&project);
    project.ok("run");
    project.sqlite("INSERT INTO t VALUES (3, 'c', 3, '2026-03-01 00:00:00'), (4, 'd', 4, '2026-04-01 00:00:00')");
    assert_eq!(project.ok("run --dry-run")["inserted"], 2);
    assert_eq!(project.ok("run")["inserted"], 2);
    assert_eq!(project.ok("run")["read"], 1);
    project.ok("purge t --all");
    assert_eq!(project.ok("run")["inserted"], 4);
}
