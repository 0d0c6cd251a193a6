//! Large values and wide rows, in little more memory than their first load takes.

use crate::support::{Project, changes, fill};

/// The values are two thirds of `memory_limit`.
fn loaded(value: &str, keys: &str) -> Project {
    let project = Project::empty();
    project.sqlite(&format!("CREATE TABLE t(id INT, u INT, b {value}, c TEXT); {}", fill(1000, "id, NULL, 'c'")));
    project.sqlite(&format!("UPDATE t SET b = {}", fresh(value)));
    project.configure(&format!(
        "memory_limit: 60MB\nsources: {{shop: {{sqlite: shop.db}}}}\nflows: {{t: {{source: shop, table: t, {keys}}}}}"
    ));
    project.ok("run");
    project
}

fn fresh(value: &str) -> &'static str {
    if value == "BLOB" { "randomblob(40000)" } else { "hex(randomblob(20000))" }
}

#[test]
fn large_values_are_loaded_again_verified_and_swept() {
    let project = loaded("BLOB", "key: id");
    assert_eq!(changes(&project.ok("run")), "nothing");
    project.sqlite(
        "UPDATE t SET b = CAST(substr(b, 1, 39999) || 'z!' AS BLOB) WHERE id > 100; DELETE FROM t WHERE id = 1",
    );
    project.cli("verify").says("900 different: 101 (b)").says("1 extra");
    assert_eq!(changes(&project.ok("run")), "updated 900, deleted 1");
    project.sqlite("INSERT INTO t SELECT -id, u, b, c FROM t WHERE id > 800");
    assert_eq!(changes(&project.ok("sweep")), "inserted 200");
    project.sqlite("UPDATE t SET b = NULL");
    assert_eq!(changes(&project.ok("run")), "updated 1199");
}

#[test]
fn large_texts_are_loaded_by_cursor_and_repaired() {
    let project = loaded("TEXT", "key: id, load: incremental, cursor: u");
    project.sqlite(&format!("UPDATE t SET u = u + 1000, b = {} WHERE id > 200", fresh("TEXT")));
    assert_eq!(changes(&project.ok("run")), "updated 800");
    // The digest of a value is not that value.
    let digest = project.row("SELECT sha256(b) FROM t WHERE id = 5");
    project.sqlite(&format!("UPDATE t SET b = '{digest}' WHERE id = 5; UPDATE t SET c = 'd' WHERE id = 6"));
    assert_eq!(changes(&project.ok("verify --repair")), "updated 2");
    assert_eq!(project.row("SELECT b FROM t WHERE id = 5"), digest);
}

#[test]
fn large_values_without_a_key_are_counted_copy_by_copy() {
    let project = loaded("BLOB", "load: full");
    project.sqlite("INSERT INTO t SELECT * FROM t WHERE id <= 3; INSERT INTO t SELECT * FROM t WHERE id = 1");
    assert_eq!(changes(&project.ok("run")), "inserted 5");
    project.sqlite(&format!("DELETE FROM t WHERE rowid IN (1, 2); UPDATE t SET b = {} WHERE id > 100", fresh("BLOB")));
    project.cli("verify").says("900 missing").says("902 extra");
    assert_eq!(changes(&project.ok("run")), "inserted 900, deleted 902");
    assert_eq!(project.rows("SELECT count(*) FROM t WHERE id <= 3 GROUP BY id ORDER BY id"), ["3", "1", "2"]);
    project.ok("verify");
}

#[test]
fn large_values_are_exported_published_backed_up_and_purged() {
    let project = loaded("BLOB", "key: id");
    project.sqlite("DELETE FROM t WHERE id <= 10");
    project.ok("sweep");
    assert_eq!(project.ok("export out")["rows"], 990);
    assert_eq!(project.ok("export copy --format duckdb")["rows"], 990);
    project.configure(
        &(std::fs::read_to_string(project.path("mirrorpond.yaml")).unwrap() + "\nlakes: {hq: {delta: lake, site: a}}"),
    );
    assert_eq!(project.ok("publish")["rows"], 990);
    assert_eq!(project.ok("purge --older-than 0s")["warnings"], serde_json::json!([]));
    project.ok("backup saved.tar");
    project.ok("restore saved.tar --force");
    project.ok("verify");
    project.configure("flows: {t: {source: warehouse, query: SELECT 1}}\nserve: {allow_paths: [out]}");
    let equal = "SELECT count(*) FROM t JOIN read_parquet('out/t.parquet') p USING (id) WHERE t.b = p.b";
    assert_eq!(project.row(equal), "990");
}

#[test]
fn a_wide_table_is_exported_in_row_groups_that_fit_in_memory() {
    let cells: Vec<String> = (0..120).map(|column| format!("'v' || (i + {column}) AS c{column}")).collect();
    let flows = format!(
        "flows: {{t: {{source: warehouse, query: {:?}}}}}",
        format!("SELECT {} FROM range(12000) r(i)", cells.join(", "))
    );
    let project = Project::new(&flows);
    project.ok("run");
    project.configure(&format!("{flows}\nmemory_limit: 64MB\nserve: {{allow_paths: [out]}}"));
    assert_eq!(project.ok("export out")["rows"], 12_000);
    assert_eq!(project.row("SELECT max(row_group_num_rows) <= 4096 FROM parquet_metadata('out/t.parquet')"), "true");
}
