//! Where `history` may stand, who reads it, and what its names may clash with.

use super::*;

#[test]
fn a_mirror_gives_it_to_the_tables_that_have_a_key() {
    let p = Project::empty();
    p.sqlite(
        "CREATE TABLE t(id INTEGER PRIMARY KEY, v TEXT); INSERT INTO t VALUES (1, 'a'); CREATE TABLE notes(v TEXT)",
    );
    p.configure("sources: {shop: {sqlite: shop.db}}\nmirrors: {erp: {sources: [shop], each: {history: true}}}");
    p.ok("run");
    assert_eq!(versions(&p), "1a");
    p.exec(&["query", "FROM notes__history"]).exits(1).says("does not exist");
    p.set_flows("notes: {source: shop, table: notes, history: true}");
    p.cli("run").exits(2).says("history follows a row by its key");
}

#[test]
fn a_transform_that_reads_it_runs_after_its_flow() {
    let readers = "a: {source: warehouse, query: 'SELECT count(*) FROM t__history'},
        b: {source: warehouse, query: 'SELECT max(v) FROM t__as_of(now())'}";
    let p = Project::on_sqlite(TABLE, &format!("{readers}, {}", flow("")));
    p.ok("run");
    p.sqlite("UPDATE t SET v = 'c' WHERE id = 1");
    p.ok("run");
    assert_eq!(p.row("FROM a, b"), "3,c");
}

#[test]
fn its_names_are_free_until_a_flow_turns_it_on() {
    let others = "t__history: {source: shop, table: t, key: id, history: true},
        v: {source: shop, query: 'SELECT id, v AS _valid_to FROM t', key: id}";
    let p = Project::on_sqlite(TABLE, &format!("{}, {others}", flow("").replace("true", "false")));
    p.ok("run");
    assert_eq!(p.ok("export out")["files"], serde_json::json!(["t.parquet", "t__history.parquet", "v.parquet"]));

    p.set_flows(&format!("{}, {}", flow(""), others.replace("key: id}", "key: id, history: true}")));
    p.cli("run t").exits(1).says("needs the name t__history");
    p.cli("run v").exits(1).says("has a column _valid_to");
    p.ok("run t__history");
    p.set_flows(&flow(""));
    p.cli("run t").exits(1).says("t__history, which is taken");
    assert_eq!(p.rows("FROM t__history ORDER BY id"), ["1,a", "2,b"]);

    p.ok("purge t__history --all");
    p.ok("run t");
    p.set_flows(&format!("{}, {others}", flow("")));
    p.cli("run t__history").exits(1).says("t__history is the history of t");
    p.sqlite("ALTER TABLE t ADD _valid_from TEXT");
    p.cli("run t").exits(1).says("has a column _valid_from");
    assert_eq!(versions(&p), "1a 2b");
}
