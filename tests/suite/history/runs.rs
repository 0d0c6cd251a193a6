//! What each kind of run adds.

use super::*;
use crate::support::databases::{Database, Engine};

#[test]
fn a_change_begins_a_version_a_delete_ends_one_and_an_unchanged_row_adds_none() {
    let p = Project::on_sqlite(TABLE, &flow(""));
    p.ok("run");
    p.sqlite("UPDATE t SET v = 'c' WHERE id = 1; DELETE FROM t WHERE id = 2");
    p.ok("run --dry-run");
    assert_eq!(versions(&p), "1a 2b");
    if cfg!(feature = "failpoints") {
        assert!(!p.command(&["run"]).env("MIRRORPOND_FAILPOINT", "before-commit").status().unwrap().success());
        assert_eq!(versions(&p), "1a 2b");
    }
    let run = p.ok("run")["run"].take();
    p.ok("run");
    assert_eq!(versions(&p), "(1a) 1c (2b)");
    let header = p.exec(&["query", "--format", "csv", "FROM t__history LIMIT 0"]).stdout;
    assert_eq!(header, "id,v,_valid_from,_valid_to,_run,_flow\n");

    // One time for all that a run did, and it belongs to the new versions.
    let time = format!("(SELECT _valid_from FROM t__history WHERE _run = {run} AND _flow = 't')");
    assert_eq!(p.row(&format!("SELECT count(*) FROM t__history WHERE _valid_to = {time}")), "2");
    assert_eq!(p.rows(&format!("FROM t__as_of({time})")), ["1,c"]);
    assert_eq!(p.rows(&format!("FROM t__as_of({time} - INTERVAL 1 MICROSECOND) ORDER BY id")), ["1,a", "2,b"]);

    p.ok(&format!("undo {run}"));
    assert_eq!(versions(&p), "(1a) 1c (2b) 2b");
}

#[test]
fn a_feed_adds_what_the_view_came_to_show() {
    let log = "CREATE TABLE log(seq INTEGER, op TEXT, id INTEGER, v TEXT);";
    let changes = "load: changes, changes: {table: log, op: op, position: seq, missing_update: fetch}";
    let p = Project::on_sqlite(&format!("{TABLE} {log}"), &flow(changes));
    p.ok("run --full");
    p.sqlite(
        "UPDATE t SET v = 'c' WHERE id = 1; INSERT INTO t VALUES (3, 'd');
        INSERT INTO log VALUES (1, 'U', 1, 'x'), (2, 'U', 1, 'c'), (3, 'U', 2, 'b'), (4, 'U', 3, 'd')",
    );
    p.ok("run");
    p.sqlite("INSERT INTO log VALUES (5, 'D', 2, NULL), (6, 'I', 4, 'e'), (7, 'D', 4, NULL)");
    p.ok("run");
    assert_eq!(versions(&p), "(1a) 1c (2b) 3d");
}

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn a_diff_load_adds_what_differed() {
    let database = Database::new(Engine::Postgres, TABLE);
    let p = database.project(&flow("load: diff"));
    p.ok("run");
    database.run("UPDATE t SET v = 'c' WHERE id = 1; DELETE FROM t WHERE id = 2; INSERT INTO t VALUES (3, 'd')");
    assert_eq!(p.ok("run")["mode"], "diff");
    assert_eq!(versions(&p), "(1a) 1c (2b) 3d");
}

#[test]
fn flows_that_commit_together_have_one_time() {
    let keys = "source: shop, table: t, key: id, history: true";
    let flows = format!("a: {{{keys}, into: t, where: id = 1}}, b: {{{keys}, into: t, where: id > 1}}, u: {{{keys}}}");
    let p = Project::on_sqlite(TABLE, &flows);
    p.ok("run --together a b u");
    p.sqlite("UPDATE t SET v = v || v; ALTER TABLE t ADD n INTEGER");
    p.ok("run --together a b u");
    assert_eq!(versions(&p), "(1a) 1aa (2b) 2bb");
    let times = "SELECT count(DISTINCT _valid_from), count(*) FROM (FROM t__history UNION ALL FROM u__history)";
    assert_eq!(p.row(times), "2,8");
}

#[test]
fn times_rise_though_the_clock_is_behind_the_last_one() {
    let p = Project::on_sqlite(TABLE, &flow(""));
    p.ok("run");
    // As if the clock had been a day ahead at the last run.
    let ahead = "UPDATE _mirrorpond.history SET last_time = to_timestamp(epoch(last_time) + 86400)";
    duckdb::Connection::open(p.path("data/warehouse.duckdb")).unwrap().execute_batch(ahead).unwrap();
    for value in ["c", "d"] {
        p.sqlite(&format!("UPDATE t SET v = '{value}' WHERE id = 1"));
        p.ok("run");
    }
    assert_eq!(versions(&p), "(1a) (1c) 1d 2b");
    let later = "SELECT v, _valid_to - _valid_from FROM t__history WHERE _valid_from > now() ORDER BY v";
    assert_eq!(p.rows(later), ["c,00:00:00.000001", "d,"]);
}

#[test]
fn backups_and_compaction_keep_it_and_exports_leave_it_out() {
    let mut d = Diary::new(Project::on_sqlite(TABLE, &format!("{}, u: {{source: shop, table: t}}", flow(""))));
    d.step("run", "id, v");
    d.sqlite("UPDATE t SET v = 'c' WHERE id = 1");
    d.step("run", "id, v");
    d.ok("purge u --all");
    d.check("t");
    assert_eq!(d.ok("export out")["files"], serde_json::json!(["t.parquet"]));
    d.ok("backup b.tar");
    std::fs::remove_dir_all(d.path("data")).unwrap();
    d.ok("restore b.tar");
    d.sqlite("DELETE FROM t WHERE id = 1");
    d.step("run t", "id, v");
    d.check("t");
}

#[test]
#[ignore = "run scripts/interop"]
fn duckdb_1_4_reads_it() {
    let p = Project::on_sqlite(TABLE, &flow("into: raw.t"));
    p.ok("run");
    let first = now();
    p.sqlite("UPDATE t SET v = 'c' WHERE id = 1; ALTER TABLE t ADD n INTEGER");
    p.ok("run");
    let ask = |sql: &str| -> crate::support::Output {
        let script = "import duckdb, sys; print(duckdb.__version__[:4], duckdb.connect(sys.argv[1]).execute(sys.argv[2]).fetchall())";
        let mut python = std::process::Command::new("python3");
        python.env("PYTHONPATH", std::env::var_os("MIRRORPOND_TEST_DUCKDB_1_4").expect("the folder of DuckDB 1.4"));
        python.args(["-c", script]).arg(p.path("data/warehouse.duckdb")).arg(sql).output().unwrap().into()
    };
    ask(&format!("FROM raw.t__as_of({first}) ORDER BY id")).exits(0).says("1.4. [(1, 'a', None), (2, 'b', None)]");
    ask("SELECT count(*), count(_valid_to) FROM raw.t__history").exits(0).says("[(3, 1)]");
    for sql in ["SELECT count(*) FROM raw.t__as_of('2020-01-01')", "FROM raw.t__as_of('2020-01-01') WHERE id = 9"] {
        ask(sql).exits(1).says("the history of raw.t does not cover 2020-01-01");
    }
}
