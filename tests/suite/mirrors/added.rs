//! Flows that are added through the API.

use serde_json::{Value, json};

use super::{SHOP, branches, configure, mirror, ran, runs, status, unwell};
use crate::support::databases::{Database, Engine};
use crate::support::served::Served;

#[track_caller]
fn send(served: &Served, method: &str, path: &str, body: &Value, status: u16) -> Value {
    let (answered, mut lines) = served.api(method, path, &body.to_string());
    assert_eq!(answered, status, "{lines:?}");
    lines.remove(0)
}

#[test]
fn a_table_of_the_catalog_becomes_a_flow_that_outlives_serve() {
    let project = branches(SHOP, "");
    let served = Served::start(&project);
    let suggested = served.get("/sources/north/tables/sales");
    let definition =
        json!({"source": "north", "table": "sales", "key": ["id"], "load": "incremental", "cursor": "updated_at"});
    assert_eq!((&suggested["name"], &suggested["definition"]), (&json!("sales"), &definition));
    assert_eq!(suggested["columns"][1]["name"], "total");

    send(&served, "POST", "/flows", &json!({"name": "sales", "definition": definition}), 200);
    let listed = served.get("/sources/north/tables");
    let listed: Vec<String> =
        listed.as_array().unwrap().iter().map(|table| format!("{} {}", table["table"], table["flows"])).collect();
    assert_eq!(listed, [r#""notes" []"#, r#""sales" ["sales"]"#]);
    assert_eq!(runs(&project, "run", 0), ["sales incremental: read 2, inserted 2"]);
    project.ok("schedule add hourly sales:sweep");
    drop(served);
    assert_eq!(runs(&project, "run sales", 0), ["sales incremental: read 1, nothing"]);
    assert_eq!(ran(&project, "run --schedule hourly", 0), "sales");
}

#[test]
fn a_preview_shows_the_first_rows_as_they_would_be_read_and_stores_nothing() {
    let sql = "CREATE TABLE t AS SELECT n AS id, 'x' AS secret, nullif(n, 2) * 1.5 AS price, '7' || repeat('a', n - 1) AS code,
        TIMESTAMPTZ '2026-03-01 12:00+02' AS at FROM generate_series(1, 50) n";
    let database = Database::new(Engine::Postgres, sql);
    let project = database.project("");
    let served = Served::start(&project);
    let definition = json!({"source": "shop", "table": "t", "exclude": "secret", "types": {"code": "INTEGER"}});
    let preview = send(&served, "POST", "/previews", &json!({"definition": definition, "limit": 2}), 200);
    assert_eq!(preview["columns"], json!(["id", "price", "code", "at"]));
    assert_eq!(
        preview["rows"],
        json!([["1", "1.5", "7", "2026-03-01T10:00:00Z"], ["2", null, null, "2026-03-01T10:00:00Z"]])
    );
    assert_eq!(preview["problems"], json!(["the value 7a of code is not a whole number"]));
    assert_eq!(served.get("/status")["flows"], json!([]));

    send(&served, "POST", "/previews", &json!({"definition": definition, "limit": 1001}), 400);
    send(&served, "POST", "/previews", &json!({"definition": {"source": "shop", "table": "tt"}}), 400);
    for path in ["/sources/shop/tables/tt", "/sources/shp/tables", "/flows/t"] {
        assert_eq!(served.api("GET", path, "").0, 404, "{path}");
    }
}

#[test]
fn its_yaml_means_the_same_in_the_file_and_removing_it_keeps_its_rows() {
    let project = branches(SHOP, "");
    let served = Served::start(&project);
    let mut definition =
        json!({"source": "north", "table": "sales", "key": "id", "load": "incremental", "cursor": "id"});
    send(&served, "PUT", "/flows/big", &definition, 200);
    definition["where"] = json!("total > 10\nAND 'a: ${HOME}' LIKE '%HOME%'");
    let yaml = send(&served, "PUT", "/flows/big", &definition, 200)["yaml"].as_str().unwrap().replace('\n', "\n  ");
    assert_eq!(served.get("/flows")[0]["definition"], definition);
    assert_eq!(runs(&project, "run", 0), ["big incremental: read 1, inserted 1"]);

    assert_eq!(served.api("DELETE", "/flows/big", "").0, 200);
    assert_eq!(served.api("DELETE", "/flows/big", "").0, 404);
    assert_eq!(status(&project, "", &["flow", "configured", "live"]), ["big false 1"]);
    drop(served);
    configure(&project, &format!("flows:\n  {yaml}"));
    assert_eq!(runs(&project, "run", 0), ["big incremental: read 1, nothing"]);
}

#[test]
fn what_runs_a_program_or_belongs_to_another_flow_is_refused() {
    let project =
        branches(SHOP, &(mirror("sources: south, tables: sales") + "flows: {notes: {source: north, table: notes}}"));
    project.ok("run");
    let served = Served::start(&project);
    let files = json!({"key": "id", "load": "changes", "changes": {"files": "*.jsonl", "format": "debezium"}});
    for (name, definition, words) in [
        ("t", json!({"source": "north", "table": "sales", "configure": ["true"]}), "runs no program"),
        ("t", files, "reads no file"),
        ("t", json!({"source": "warehouse", "query": "SELECT 1"}), "reads a source"),
        ("t", json!({"source": "north", "table": "sales", "curser": "id"}), "did you mean `cursor`?"),
        ("t", json!({"source": "north", "table": "sales", "renamed_from": "notes"}), "still a configured flow"),
        ("t", json!({"source": "north", "table": "sales", "into": "sales"}), "would both load into sales"),
        ("t", json!([1]), "takes keys with values"),
        ("notes", json!({"source": "north", "table": "sales"}), "comes from"),
        ("sales", json!({"source": "north", "table": "sales", "into": "other"}), "a flow of the mirror erp"),
        ("erp", json!({"source": "north", "table": "sales"}), "a mirror has this name"),
    ] {
        let error = send(&served, "PUT", &format!("/flows/{name}"), &definition, 400).to_string();
        assert!(error.contains(words), "{error}");
    }
    assert_eq!(served.get("/flows"), json!([]));
}

#[test]
fn one_that_the_config_no_longer_supports_fails_alone() {
    let project = branches(SHOP, "");
    let served = Served::start(&project);
    for source in ["north", "south"] {
        send(&served, "PUT", &format!("/flows/{source}"), &json!({"source": source, "table": "sales"}), 200);
    }
    drop(served);
    project.ok("run");
    project.configure("sources: {north: {sqlite: north.db}}");
    assert_eq!(unwell(&project), ["south failing"]);
    project.cli("check").exits(1).says("`south` is not a configured source");
    assert_eq!(runs(&project, "run", 1), ["north full: read 2, nothing", "south failed"]);
}

#[test]
fn a_table_that_a_mirror_masks_is_suggested_with_its_mask_and_held_without_it() {
    let project = branches(SHOP, &mirror("sources: north, each: {mask: {total: last4, text: last4}}"));
    project.ok("run");
    let served = Served::start(&project);
    let mut definition = served.get("/sources/north/tables/sales")["definition"].take();
    assert_eq!(definition.as_object_mut().unwrap().remove("mask"), Some(json!({"total": "last4"})));
    send(&served, "PUT", "/flows/sales", &definition, 200);
    project.cli("run sales").exits(3).says("has no mask for total");
    assert_eq!(project.row("SELECT DISTINCT total FROM sales"), "****");
}
