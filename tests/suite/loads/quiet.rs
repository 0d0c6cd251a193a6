//! Incremental runs that have nothing to do, and those that only look so.

use crate::support::served::Served;
use crate::support::{Project, changes, fill};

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

/// What a run changed, and whether it got by without a comparison in DuckDB.
fn traced_run(project: &Project) -> (String, bool) {
    let run = project.cli("--json run").exits(0);
    (changes(&run.json_lines()[0]), !run.stderr.contains(" JOIN "))
}

#[test]
fn a_value_of_any_type_is_told_from_its_nearest_neighbour() {
    let columns = [
        ("BOOLEAN", "0", "1"),
        ("TINYINT", "0", "NULL"),
        ("UBIGINT", "1", "2"),
        ("FLOAT", "1.5", "1.25"),
        ("DOUBLE", "0.1", "0.10000000000000002"),
        ("DECIMAL(4,2)", "'1.10'", "'1.11'"),
        ("DECIMAL(30,2)", "'-1.10'", "'1.10'"),
        ("VARCHAR", "''", "NULL"),
        ("VARCHAR", "'longer than twelve'", "'longer than twelve '"),
        ("BLOB", "x'00'", "x'0000'"),
        ("DATE", "'2026-01-01'", "'2026-01-02'"),
        ("TIME", "'10:00:00'", "'10:00:00.000001'"),
        ("TIMESTAMP_NS", "'2026-01-01 10:00:00'", "'2026-01-01 10:00:00.000000001'"),
        ("TIMESTAMPTZ", "'2026-01-01 10:00:00+01:00'", "'2026-01-01 10:00:00+02:00'"),
        ("UUID", "'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'", "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a12'"),
        ("JSON", "'{\"a\": 1}'", "'{\"a\": 2}'"),
    ];
    let (mut table, mut types) = (format!("{TABLE}; UPDATE t SET at = '2026-02-01 00:00:00'"), String::new());
    for (at, (ty, old, _)) in columns.iter().enumerate() {
        table += &format!("; ALTER TABLE t ADD c{at}; UPDATE t SET c{at} = {old}");
        types += &format!("c{at}: '{ty}', ");
    }
    let project = Project::on_sqlite(&table, "").with_env("MIRRORPOND_LOG", "trace");
    let flow = format!("t: {{{FLOW}, types: {{{types}}}}}");
    project.configure(&format!("timezone: Asia/Tokyo\nsources: {{shop: {{sqlite: shop.db}}}}\nflows: {{{flow}}}"));
    project.ok("run");
    assert_eq!(traced_run(&project), ("nothing".to_owned(), true));
    for (at, (ty, _, new)) in columns.iter().enumerate() {
        project.sqlite(&format!("UPDATE t SET c{at} = {new} WHERE id = 1"));
        assert_eq!(traced_run(&project), ("updated 1".to_owned(), false), "{ty}");
    }
    // The two rows are now stored in another order than they come in.
    assert_eq!(traced_run(&project), ("nothing".to_owned(), true));
}

#[test]
fn masked_values_and_those_that_decide_their_type_are_compared_as_stored() {
    let table = format!("{TABLE}; ALTER TABLE t ADD open; UPDATE t SET open = 7");
    for more in ["", "mask: {s: hash}"] {
        let project = Project::on_sqlite(&table, &format!("t: {{{FLOW}, {more}}}")).with_env("MIRRORPOND_LOG", "trace");
        project.add_mask_key();
        project.ok("run");
        for change in ["s = 'c'", "open = 8"] {
            assert_eq!(traced_run(&project), ("nothing".to_owned(), true), "{more}");
            project.sqlite(&format!("UPDATE t SET {change}"));
            assert_eq!(traced_run(&project).0, "updated 1", "{more}: {change}");
        }
    }
}

#[test]
fn a_source_that_stands_still_is_held_against_the_table_as_it_is_now() {
    let flows = format!("t: {{{FLOW}, deleted_when: 'id IN (FROM barred)'}}");
    let project = Project::on_sqlite(TABLE, &format!("t: {{{FLOW}}}"));
    let by_hand = |sql| duckdb::Connection::open(project.path("data/warehouse.duckdb")).unwrap().execute_batch(sql);
    project.ok("run");
    by_hand("CREATE TABLE barred (barred INTEGER)").unwrap();
    project.set_flows(&flows);
    project.ok("run");
    for (sql, expected) in [
        ("SELECT 1", "nothing"),
        ("UPDATE t__all SET s = 'edited' WHERE id = 2", "updated 1"),
        ("DELETE FROM t__all WHERE id = 2", "inserted 1"),
        ("UPDATE t__all SET _deleted_at = now(), _deleted_why = 'absent' WHERE id = 2", "restored 1"),
        ("INSERT INTO barred VALUES (2)", "deleted 1"),
        ("DELETE FROM barred", "restored 1"),
        ("DROP VIEW t", "nothing"),
    ] {
        by_hand(sql).unwrap();
        assert_eq!(changes(&project.ok("run")), expected, "{sql}");
    }
    assert_eq!(project.row("SELECT s FROM t WHERE id = 2"), "b");
}

#[test]
fn a_group_keeps_its_writes_when_a_comparison_stops_at_its_first_rows() {
    let table = format!("{TABLE}; DELETE FROM t; {}", fill(9_000, "'a', 1, '2026-01-01 00:00:00'"));
    let project = Project::on_sqlite(&table, &format!("a: {{{FLOW}}}, b: {{{FLOW}}}"));
    project.ok("run");
    project.sqlite("UPDATE t SET n = 2 WHERE id = 1");
    project.cli("run --together").exits(0);
    assert_eq!(project.row("SELECT (SELECT sum(n) FROM a), (SELECT sum(n) FROM b)"), "9001,9001");
}

#[test]
fn a_quiet_run_asks_the_warehouse_little_and_nothing_about_other_flows() {
    let project = Project::on_sqlite(TABLE, &format!("a: {{{FLOW}}}, b: {{{FLOW}}}, c: {{{FLOW}}}"));
    project.ok("run");
    let project = project.with_env("MIRRORPOND_LOG", "trace");
    let statements = |command: &str| {
        let log = project.cli(command).exits(0).stderr;
        let count = |words| log.matches(words).count();
        [count(" s: "), count("duckdb_tables()"), count("ORDER BY flow"), count("CREATE TEMP")]
    };
    let ([all, lists, states, _], three) = (statements("run a"), statements("run"));
    assert_eq!(three, [all + 2 * 3, lists, states, 0]);
}

#[test]
fn many_runs_share_one_look_at_the_catalog_and_still_meet_each_change() {
    let flows: Vec<String> = (10..30).map(|n| format!("t{n}: {{{FLOW}}}")).collect();
    let project = Project::on_sqlite(TABLE, &flows.join(", "));
    project.ok("run");
    let project = project.with_env("MIRRORPOND_LOG", "trace");
    let log = project.cli("run").exits(0).stderr;
    let counts = ["duckdb_columns()", "DESCRIBE"].map(|words| log.matches(words).count());
    // A ninth run may be under way while the eighth reads the catalog.
    assert!(matches!(counts, [1, 8 | 9]), "{counts:?}");

    // What mends a view outdates the copy, so each of these needs a command of its own.
    for sql in [
        "DROP VIEW t29",
        "ALTER TABLE t29__all ADD gone INTEGER;
         CREATE OR REPLACE VIEW t29 AS SELECT id, gone FROM main.t29__all WHERE _deleted_at IS NULL;
         ALTER TABLE t29__all DROP gone",
        "DROP TABLE t29__all",
    ] {
        duckdb::Connection::open(project.path("data/warehouse.duckdb")).unwrap().execute_batch(sql).unwrap();
        project.cli("run").exits(0).says("duckdb_columns()");
        assert_eq!(project.row("SELECT s FROM t29 WHERE id = 2"), "b", "{sql}");
    }

    let project = project.with_env("MIRRORPOND_LOG", "info");
    let _served = Served::start(&project);
    project.cli("run").exits(0);
    project.sqlite("ALTER TABLE t ADD more TEXT; UPDATE t SET more = 'new'");
    assert_eq!(changes(&project.ok("run t29")), "updated 2");
    assert_eq!(changes(&project.ok("run t29")), "nothing");
    assert_eq!(project.row("SELECT more FROM t29 WHERE id = 1"), "new");
}

#[test]
fn serve_goes_on_from_what_was_committed() {
    let project = Project::on_sqlite(TABLE, &format!("t: {{{FLOW}, on_bad_row: reject}}"));
    let _served = Served::start(&project);
    project.ok("run");
    // This quiet run learns that no flow has rejects, which the next one makes untrue.
    project.ok("run");
    project.sqlite("UPDATE t SET n = 'bad' WHERE id = 2");
    assert_eq!(project.report("run", 3)["rejected"], 1);
    project.sqlite("UPDATE t SET n = 2 WHERE id = 2");
    project.ok("run");
    assert_eq!(project.row("SELECT count(*) FROM _mirrorpond.rejects"), "0");
    project.sqlite("INSERT INTO t VALUES (3, 'c', 3, '2026-03-01 00:00:00'), (4, 'd', 4, '2026-04-01 00:00:00')");
    assert_eq!(project.ok("run --dry-run")["inserted"], 2);
    assert_eq!(project.ok("run")["inserted"], 2);
    assert_eq!(project.ok("run")["read"], 1);
    project.ok("purge t --all");
    assert_eq!(project.ok("run")["inserted"], 4);
}
