//! What SQL from a client may and may not do.

use super::{append_config, names_in, shop};

#[test]
fn every_kind_of_query_works() {
    let project = shop();
    let first_row = |sql| project.rows(sql).remove(0);
    assert_eq!(first_row("FROM orders ORDER BY id"), "1,Ana,10.50");
    assert_eq!(first_row("WITH o AS (FROM orders) SELECT count(*) FROM o"), "2");
    assert_eq!(first_row("SELECT 'drop table x; checkpoint()' AS \"delete\""), "drop table x; checkpoint()");
    assert_eq!(first_row("PIVOT (SELECT customer, total FROM orders) ON customer USING sum(total)"), "10.50,20.00");
    assert_eq!(first_row("SELECT Bo FROM (PIVOT orders ON customer USING count(*)) ORDER BY id DESC"), "1");
    assert!(first_row("DESCRIBE orders").starts_with("id,BIGINT"));
    assert!(first_row("SUMMARIZE orders").starts_with("id,BIGINT,1,2"));
    assert_eq!(first_row("SHOW TABLES"), "orders");
    assert_eq!(first_row(&format!("SELECT 0{}", " + 1".repeat(300))), "300");
    for explain in ["EXPLAIN", "EXPLAIN ANALYZE", "EXPLAIN (FORMAT json)"] {
        project.exec(&["query", &format!("{explain} FROM orders")]).exits(0).says("orders__all");
    }
}

#[test]
fn nothing_that_writes_or_has_effects_runs_even_in_a_writable_warehouse() {
    let project = shop();
    project.write("open/kept.csv", "a\n1\n");
    append_config(&project, "serve: {http: '127.0.0.1:0', postgres: '127.0.0.1:0', allow_paths: [open]}\n");
    let _served = crate::support::served::Served::start(&project);
    for sql in [
        "DELETE FROM orders__all",
        "CREATE TABLE x AS SELECT 1",
        "DELETE FROM orders__all; SELECT 1",
        "COMMIT; CREATE TABLE x (a INT)",
        "WITH d AS (DELETE FROM orders__all RETURNING id) FROM d",
        "EXPLAIN ANALYZE DELETE FROM orders__all",
        "EXPLAIN (ANALYZE) COPY orders TO 'open/x.csv'",
        "COPY orders TO 'open/x.csv'",
        "EXPORT DATABASE 'open'",
        "ATTACH 'open/x.duckdb'",
        "INSTALL no_such_extension",
        "LOAD json",
        "SET GLOBAL TimeZone = 'Asia/Tokyo'",
        "PRAGMA enable_profiling",
        "SET memory_limit = '1MB'",
        "PRAGMA memory_limit = '1MB'",
        "RESET memory_limit",
        "EXPLAIN ANALYZE SET memory_limit = '1MB'",
        "CALL checkpoint()",
        "FROM checkpoint()",
        "SELECT (FROM system.main.\"FORCE_CHECKPOINT\"())",
        "DESCRIBE FROM enable_logging()",
        "PIVOT (FROM enable_profiling()) ON 1 + x",
        "FROM query('SELECT 1')",
        "SELECT 's'.nextval()",
        "SELECT write_log('x')",
    ] {
        project.exec(&["query", sql]).exits(1).says("the warehouse is read-only");
    }
    project.exec(&["query", "SELECT 1) TO 'open/x.csv' --", "--format", "parquet"]).exits(1).says("Parser Error");
    assert_eq!(project.row("SELECT count(*), current_setting('TimeZone') FROM orders__all"), "3,UTC");
    assert_eq!(names_in(&project.path("open")), ["kept.csv"]);
}

#[test]
fn only_allowed_files_can_be_read() {
    let project = shop();
    project.write("open/a.csv", "n\n7\n");
    project.write("opened.csv", "n\n8\n");
    project.exec(&["query", "FROM 'open/a.csv'"]).exits(1).says("allow_paths");
    append_config(&project, "serve: {allow_paths: [open]}\n");
    assert_eq!(project.row("FROM 'open/a.csv'"), "7");
    assert_eq!(project.row("FROM read_csv(['open/*.csv'], header = true)"), "7");
    for sql in ["FROM 'opened.csv'", "FROM read_csv('opened.csv')", "FROM read_text('open/../mirrorpond.yaml')"] {
        project.exec(&["query", sql]).exits(1).says("Permission Error");
    }
}

#[test]
fn data_dir_stays_shut_inside_an_allowed_folder() {
    let project = shop();
    append_config(&project, "serve: {allow_paths: [.]}\n");
    assert_eq!(project.row("SELECT count(*) FROM read_text('*.yaml')"), "1");
    for path in ["data/warehouse.duckdb", "./data/../data/state.sqlite", "d*/*", "**"] {
        project.exec(&["query", &format!("FROM read_blob('{path}')")]).exits(1).says("Permission Error");
    }
    project.exec(&["query", "FROM 'data/warehouse.duckdb'"]).exits(1).says("Permission Error");
    project.exec(&["query", "FROM read_blob('data/' || 'warehouse.duckdb')"]).exits(1).says("plain string");
}
