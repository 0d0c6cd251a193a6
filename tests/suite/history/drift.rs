//! History through changes of columns, keys and names.

use super::*;

#[test]
fn old_versions_take_todays_columns() {
    let table = "CREATE TABLE t(id INTEGER, v TEXT, day TEXT, n INTEGER);
        INSERT INTO t VALUES (1, 'a', '20240105', 70000), (2, 'b', '20240106', 2)";
    let mut d = Diary::new(Project::on_sqlite(table, &flow("types: {n: INTEGER}")));
    d.step("run", "id, v, n::BIGINT");
    d.sqlite("ALTER TABLE t ADD more TEXT; UPDATE t SET n = 1, more = 'm' WHERE id = 1");
    d.step("run", "id, v, n::BIGINT, more");
    d.set_flows(&flow("types: {n: SMALLINT}"));
    d.cli("run").exits(1).says("70000 would not survive").says("only in t__history");

    d.set_flows(&flow("types: {n: BIGINT, day: 'DATE %Y%m%d'}"));
    d.sqlite("ALTER TABLE t DROP v; UPDATE t SET n = 5000000000 WHERE id = 2");
    d.step("run", "id, v, n, more, day");
    d.check("t");
    assert_eq!(versions(&d), "(1a) 1a (2b) 2b");
    let first = format!("t__as_of({})", d.notes[0].0);
    assert_eq!(d.rows(&format!("DESCRIBE FROM {first}")), d.rows("DESCRIBE FROM t"));
    assert_eq!(d.row(&format!("FROM {first} WHERE id = 1")), "1,a,2024-01-05,70000,");
}

#[test]
fn it_follows_a_new_key_and_new_names() {
    let mut d = Diary::new(Project::on_sqlite(TABLE, &flow("")));
    d.step("run", "id, v");
    d.sqlite("ALTER TABLE t ADD code TEXT; UPDATE t SET code = 'k' || id");
    d.set_flows(&flow("").replace("key: id", "key: code"));
    d.step("run", "id, v, code");
    d.sqlite("UPDATE t SET id = 3 - id");
    d.set_flows("u: {source: shop, table: t, key: code, history: true, into: t, renamed_from: t}");
    d.step("run", "id, v, code");
    d.check("t");

    d.sqlite("ALTER TABLE t ADD n INTEGER; DELETE FROM t WHERE id = 1");
    d.set_flows("w: {source: shop, table: t, key: code, history: true, into: raw.w, renamed_from: u}");
    d.ok("run");
    d.check("raw.w");
    assert_eq!(d.row("SELECT _flow, count(*), count(_valid_to) FROM raw.w__history GROUP BY ALL"), "w,6,5");
    d.exec(&["query", "FROM t__history"]).exits(1).says("does not exist");
}

#[test]
fn a_new_constant_reaches_old_versions_and_a_changed_one_makes_new_versions() {
    let mut d = Diary::new(Project::on_sqlite(TABLE, &flow("")));
    d.step("run", "id, v");
    d.set_flows(&flow("constants: {branch: north}"));
    d.step("run", "id, v, branch");
    assert_eq!(d.rows("SELECT branch FROM t__history"), ["north", "north"]);
    d.set_flows(&flow("constants: {branch: 7}"));
    d.sqlite("UPDATE t SET v = 'c' WHERE id = 1");
    d.step("run", "id, v, branch");
    d.check("t");
    assert_eq!(versions(&d), "(1a) 1c (2b) 2b");
}

#[test]
fn a_transform_keeps_its_past_when_its_query_changes() {
    let flows = |key: &str, cells: &str| {
        format!(
            "t: {{source: warehouse, query: 'SELECT {cells} FROM s', key: {key}, history: true}}, s: {{source: shop, table: t}}"
        )
    };
    let mut d = Diary::new(Project::on_sqlite(TABLE, &flows("id", "id, 0 AS part, 1.5 AS n, v")));
    d.step("run", "part, n");
    // Whole numbers would not hold what `n` was, and two rows become one.
    d.set_flows(&flows("part", "DISTINCT 0 AS part, 2::SMALLINT AS n"));
    d.step("run", "part, n::DECIMAL(9, 1)");
    d.check("t");
    assert_eq!(
        d.rows("SELECT part, n, _valid_to IS NULL FROM t__history ORDER BY n"),
        ["0,1.5,false", "0,1.5,false", "0,2.0,true"]
    );
}

#[test]
fn it_outlasts_a_table_that_was_dropped_by_hand() {
    let mut d = Diary::new(Project::on_sqlite(TABLE, &flow("")));
    d.step("run", "id, v");
    duckdb::Connection::open(d.path("data/warehouse.duckdb")).unwrap().execute_batch("DROP TABLE t__all").unwrap();
    d.sqlite("ALTER TABLE t ADD n INTEGER DEFAULT 4; DELETE FROM t WHERE id = 2");
    d.step("run", "id, v, n");
    d.check("t");
}
