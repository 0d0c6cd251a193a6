//! The routes for a flow's rows.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::json;

use super::*;
use crate::support::served::Served;

#[test]
fn a_flows_rows_deleted_rows_and_versions_come_in_pages() {
    let flows = format!(
        "{}, notes: {{source: shop, table: t}}, other: {{source: shop, query: 'SELECT id, part FROM t WHERE id = 1', key: [id, part], into: t, history: true}}",
        flow("deleted_when: v = 'x'").replace("key: id", "key: [id, part]")
    );
    let table = "CREATE TABLE t(id INTEGER, part TEXT, v TEXT);
        INSERT INTO t VALUES (4, 'it''s', 'd'), (1, NULL, 'a'), (2, '', 'b'), (3, '', 'c')";
    let p = Project::on_sqlite(table, &flows);
    for name in ["t", "notes", "other"] {
        p.ok(&format!("run {name}"));
    }
    p.sqlite("UPDATE t SET v = 'e' WHERE id = 1; UPDATE t SET v = 'x' WHERE id = 2; DELETE FROM t WHERE id = 3");
    p.ok("run t");
    let served = Served::start(&p);
    let page = |path: &str, cells: &[usize]| {
        let grid = served.get(&format!("/flows/{path}"));
        let row = |row: &Value| cells.iter().map(|at| row[at].as_str().unwrap_or("-")).collect::<Vec<_>>().join(",");
        let rows: Vec<String> = grid["rows"].as_array().unwrap().iter().map(row).collect();
        rows.join(" ") + if grid["truncated"] == true { " more" } else { "" }
    };
    let history = |key: &str| format!("t/history?key={}", utf8_percent_encode(key, NON_ALPHANUMERIC));

    let about = served.get("/flows/t/columns");
    assert_eq!(
        (&about["table"], &about["key"], &about["history"]),
        (&json!("t"), &json!(["id", "part"]), &json!(true))
    );
    assert_eq!(about["columns"][0], json!({"name": "id", "type": "BIGINT", "numeric": true}));
    assert_eq!(page("t/rows?limit=1", &[0, 2]), "1,e more");
    assert_eq!(page("t/rows?limit=1&offset=1", &[0, 2]), "4,d");
    assert_eq!(page("notes/rows?offset=2", &[0]), "2 3");
    assert_eq!(page("t/deleted", &[0, 4]), "2,logical 3,absent");
    assert_eq!(page("notes/deleted", &[0]), "");
    assert_eq!(page(&history(r#"["1", null]"#), &[2, 5]), "e,4 a,1");
    assert_eq!(page(&(history(r#"["1", null]"#) + "&limit=1"), &[2, 4]), "e,- more");
    assert_eq!(page(&history(r#"["4", "it's"]"#), &[2]), "d");
    for key in [r#"["1.4", null]"#, r#"["1", ""]"#, r#"["one", null]"#] {
        assert_eq!(page(&history(key), &[2]), "", "{key}");
    }
    let names = served.get("/tables")["tables"]
        .as_array()
        .unwrap()
        .iter()
        .map(|table| table["name"].clone())
        .collect::<Value>();
    assert_eq!(names, json!(["notes", "t"]));

    for (path, status, words) in [
        ("none/rows".to_owned(), 404, "holds nothing of none"),
        ("t/rows?limit=1001".to_owned(), 400, "at most 1,000 rows"),
        (history("1"), 400, "not a JSON array"),
        (history(r#"["1"]"#), 400, "is [id, part]"),
        (history(r#"["1"]"#).replacen('t', "notes", 1), 404, "notes has no history"),
    ] {
        let (code, lines) = served.api("GET", &format!("/flows/{path}"), "");
        assert!(code == status && lines[0].to_string().contains(words), "{path}: {code} {lines:?}");
    }
}
