use super::{load, refused};
use crate::support::Project;

const SOURCES: &str = "sources: {db: {odbc: DSN=db}, file: {sqlite: a.db}, api: {http: 'http://localhost'}}";

#[test]
fn an_error_gives_the_line_the_key_and_the_fix() {
    let output = refused(&format!("{SOURCES}\nflows:\n  orders:\n    source: db\n    curser: u\n"), &[]);
    assert_eq!(
        output.stderr,
        "error: mirrorpond.yaml:5: flows.orders: unknown key `curser`\n  did you mean `cursor`?\n"
    );
    refused(
        &format!(
            "{SOURCES}\nflows: {{t: {{source: db, table: t}}}}\nschedules:\n  s:\n    steps:\n      - t\n      - tt\n"
        ),
        &["mirrorpond.yaml:7: schedules.s.steps[2]: `tt` is not a configured flow", "did you mean `t`?"],
    );
}

#[test]
fn a_missing_config_points_to_init() {
    load(&Project::empty()).exits(2).says("there is no config file mirrorpond.yaml").says("mirrorpond init");
}

#[test]
fn senseless_options_of_a_table_are_refused() {
    for (keys, words) in [
        ("load: incremental", "needs `cursor`"),
        ("load: window", "needs `window_column`"),
        ("load: incremntal", "did you mean `incremental`?"),
        ("load: incremental, cursor: u, write: replace", "`replace` goes only with `load: full`"),
        ("write: replace_window, window_column: d", "goes only with `load: window`"),
        ("write: upsert", "`upsert` needs a key"),
        ("lookback: 5m", "only an incremental load"),
        ("load: incremental, cursor: u, lookback: -5", "not a duration or a whole number"),
        ("window: {past_days: 3}", "a period needs `window_column`"),
        ("window_column: d, window: {past_days: 3, year: 2024}", "more than one period"),
        ("window_column: d, window: {from: 01/02/2024}", "is not a date"),
        ("columns: a, exclude: b", "`columns` and `exclude` are both given"),
        ("key: id, exclude: ID", "leaves out the column id, which `key` names"),
        ("cursor: u, columns: [a]", "add u to `columns`"),
        ("key: [id, id]", "listed twice"),
        ("write: append, deleted_when: gone", "`append` never deletes"),
        ("sweep: {heal: false}", "a sweep compares keys"),
        ("key: id, sweep: {heal: maybe}", "not true or false"),
        ("types: {a: MONEY}", "`MONEY` is not a type"),
        ("types: {a: DECIMAL(18,2)}", "a comma ends a value"),
        ("max_deleted: 0.25", "not a share or a number of rows"),
        ("max_deleted: 101%", "not a share or a number of rows"),
        ("into: TEMP.t", "reserved"),
        ("into: _mirrorpond.t", "reserved"),
        ("into: t__ALL", "end in __all"),
        ("into: a.b.c", "not a table's name"),
        ("renamed_from: t", "still a configured flow"),
        ("query: SELECT 1", "`table` and `query` are both given"),
        ("where: ''", "is empty"),
        ("where: d > {StartDate}", "{StartDate} needs `window_column`"),
        ("configure: python3 prepare.py", "[python3, script.py]"),
        ("configure_timeout: 1m", "there is no `configure`"),
        ("changes: {table: log}", "add `load: changes`"),
        ("load: changes, changes: {table: log, op: op, position: seq}", "needs `key`"),
        ("load: changes, key: id, changes: {table: log, op: op}", "needs `position`"),
        ("load: changes, key: id, changes: {table: l, op: o, position: s, ops: {A: add}}", "not an operation"),
    ] {
        refused(&format!("{SOURCES}\nflows: {{t: {{source: db, table: t, {keys}}}}}"), &[":2: flows.t", words]);
    }
}

#[test]
fn a_flow_must_read_something_that_its_source_has() {
    for (keys, words) in [
        ("table: t", "`source` is missing"),
        ("source: bd, table: t", "did you mean `db`?"),
        ("source: db", "add `table` or `query`"),
        ("source: db, query: SELECT 1, where: a = 1", "`where` goes only with `table`"),
        ("source: db, query: SELECT a, b FROM t", "a comma ends a value"),
        ("source: db, query: SELECT 1 WHERE u > '{LastDataPoint}'", "needs `cursor`"),
        ("source: db, cursor: u, query: SELECT 1 WHERE u > '{LastDatapoint}'", "did you mean {LastDataPoint}?"),
        ("source: db, query: SELECT {Branch}", "nothing gives {Branch} a value"),
        ("source: db, request: {path: /a}", "not an HTTP source"),
        ("source: api, table: t", "runs no SQL"),
        ("source: api, request: {rows: data.items}", "as in /data/items"),
        ("source: api, request: {next: /n, page: {param: p}}", "`next` and `page` are both given"),
        ("source: api, request: {path: '/{Team}'}", "nothing gives {Team} a value"),
        ("source: warehouse, table: t", "does not apply to a transform"),
        ("source: warehouse", "a transform needs `query`"),
        ("source: warehouse, query: FROM t", "cycle: t reads t"),
        ("load: changes, key: id, changes: {files: a.jsonl}", "`files` needs `format`"),
        ("load: changes, key: id, changes: {files: a, format: debezium, missing_update: fetch}", "has no table"),
    ] {
        refused(&format!("{SOURCES}\nflows: {{t: {{{keys}}}}}"), &[":2: flows.t", words]);
    }
}

#[test]
fn a_cycle_is_found_in_syntax_that_only_duckdb_knows() {
    let flows = "a: {source: warehouse, query: FROM b}, b: {source: warehouse, query: PIVOT a ON x USING sum(y)}";
    refused(&format!("flows: {{{flows}}}"), &["cycle: a reads b reads a"]);
}

#[test]
fn senseless_schedules_are_refused() {
    let flows = "flows: {plain: {source: db, table: t}, recent: {source: db, table: u, key: id, where: d > now()}}";
    for (keys, words) in [
        ("every: 1h", "`steps` is missing"),
        ("steps: []", "no steps"),
        ("steps: plain, cron: '61 * * * *'", "not a cron pattern"),
        ("steps: plain, cron: '0 0 30 2 *'", "never comes due"),
        ("steps: plain, every: 10", "not a duration"),
        ("steps: plain, every: 0s", "not longer than zero"),
        ("steps: plain, every: 1h, cron: '0 * * * *'", "both given"),
        ("steps: {flow: plain, mode: sweep}", "a sweep compares keys"),
        ("steps: {flow: recent, mode: sweep}", "uses now()"),
        ("steps: {flow: plain, past_days: 1}", "add `window_column`"),
        ("steps: {flow: plain, mode: full, year: 2024}", "covers every row"),
        ("steps: {flow: plain, repair: true}", "only with `mode: verify`"),
        ("steps: {flow: plain, mod: full}", "did you mean `mode`?"),
        ("steps: {export: out, mode: full}", "does not apply to an export"),
        ("steps: plain, probe: {source: api, rule: count, table: t}", "is an HTTP source"),
        ("steps: plain, probe: {source: file, rule: pg_counters, table: t}", "only on PostgreSQL"),
        ("steps: plain, probe: {source: db, rule: count_max, table: t}", "needs `column`"),
        ("steps: plain, probe: {source: db, rule: count, table: t, column: u}", "does not use this key"),
        ("steps: plain, probe: {source: db, query: SELECT 1; DELETE FROM t}", "one SELECT"),
    ] {
        refused(&format!("{SOURCES}\n{flows}\nschedules: {{s: {{{keys}}}}}"), &[":3: schedules.s", words]);
    }
}

#[test]
fn a_sweep_over_a_moving_filter_can_be_asked_for() {
    let flows = "flows: {t: {source: db, table: t, key: id, where: d > now(), sweep: {rolling: true}}}";
    load(&Project::new(&format!("{SOURCES}\n{flows}\nschedules: {{s: {{steps: {{flow: t, mode: sweep}}}}}}"))).exits(0);
}

#[test]
fn senseless_settings_are_refused() {
    for (config, words) in [
        ("timezone: Europe/Lisbom", "did you mean `Europe/Lisbon`?"),
        ("memory_limit: 512", "not a size"),
        ("sources: {warehouse: {sqlite: a.db}}", "stands for DuckDB itself"),
        ("sources: {a: {timeout: 1m}}", "add `odbc`, `sqlite`, `http` or `files`"),
        ("sources: {a: {sqlite: a.db, user: me}}", "does not apply"),
        ("sources: {a: {odbc: erp}}", "neither a driver nor a DSN"),
        ("sources: {a: {odbc: DSN=a, connections: 0}}", "1 or more"),
        ("sources: {a: {odbc: DSN=a, encoding: klingon}}", "not a known encoding"),
        ("sources: {a: {http: example.com}}", "not an http or https URL"),
        ("sources: {a: {sqlite: '${NOWHERE_SET}'}}", "the variable NOWHERE_SET is not set"),
        ("serve: {http: 'localhost:99999'}", "not an address"),
        ("serve: {http: 7432}", "same address"),
        ("notify: {}", "nobody to notify"),
        ("flows: [a, b]", "no dash"),
    ] {
        refused(config, &[words]);
    }
}

#[test]
fn no_error_shows_a_secret() {
    for source in [
        "a: DSN=a;PWD=hunter2",
        "a: {odbc: PWD=hunter2}",
        "a: {odbc: DSN=a, password: x,hunter2}",
        "a: {odbc: DSN=a, password: [hunter2]}",
        "a: {odbc: DSN=a, password: !hunter2 }",
        "a: {odbc: DSN=a, password: *hunter2 }",
        "a: {odbc: DSN=a, password: &hunter2 }",
        "a: {odbc: DSN=a, password: 'x${hunter2'}",
        "a: {odbc: DSN=a, password: \"\\hunter2\"}",
        "a: {odbc: DSN=a, timeout: '${SECRET}'}",
        "a: {http: 'ftp://me:hunter2@localhost'}",
        "a: {http: 'http://localhost', headers: {Key: \"hunter2\\r\\nX: y\"}}",
    ] {
        let project = Project::new(&format!("sources:\n  {source}\n"));
        project.write(".env", "SECRET=hunter2");
        let output = load(&project).exits(2).says("mirrorpond.yaml:2");
        assert!(!output.text().contains("hunter2"), "{}", output.text());
    }
}
