//! Queries through a running `serve`.

use std::io::Write;
use std::net::TcpStream;

use serde_json::json;

use super::formats::FAILS_LATE;
use super::{append_config, names_in, shop};
use crate::support::served::Served;
use crate::support::wait_until;

const ENDLESS: &str = "SELECT count(*) FROM range(100000000000000) t(i) WHERE hash(i) = 9";

fn pretty(value: &serde_json::Value) -> String {
    serde_json::to_string_pretty(value).unwrap()
}

#[test]
fn commands_answer_the_same_through_serve() {
    let project = shop();
    let commands: &[&[&str]] = &[
        &["query", "FROM orders ORDER BY id"],
        &["query", "FROM orders ORDER BY id", "--json"],
        &["query", "FROM orders ORDER BY id", "--format", "csv"],
        &["query", "FROM orders ORDER BY id", "--format", "parquet"],
        &["query", "FROM range(200000)", "--format", "csv"],
        &["query", FAILS_LATE, "--output", "late.csv"],
        &["query", "SELECT nope"],
        &["query", ";"],
        &["export", "out"],
        &["export", "out", "--format", "duckdb", "--json"],
        &["export", "data"],
    ];
    let answers = || -> Vec<_> {
        commands.iter().map(|args| project.exec(args)).map(|out| (out.code, out.stdout, out.stderr)).collect()
    };
    let alone = answers();
    let _served = Served::start(&project);
    for ((served, alone), command) in answers().iter().zip(&alone).zip(commands) {
        assert!(served == alone, "{command:?}: {:?} and {:?}", served.2, alone.2);
    }
    assert!(!project.path("late.csv").exists());
}

#[test]
fn routes_keep_their_shape() {
    let project = shop();
    let served = Served::start(&project);
    let post = |path: &str, body: serde_json::Value, expected: u16| {
        let (status, mut lines) = served.api("POST", path, &body.to_string());
        assert_eq!(status, expected, "{lines:?}");
        lines.remove(0)
    };
    let sql = "SELECT id + 9007199254740992 AS big, customer, NULL::DATE AS day FROM orders ORDER BY id";
    let mut grid = post("/query", json!({"sql": sql, "limit": 1}), 200);
    assert!(grid["seconds"].take().is_number());
    insta::assert_snapshot!("query", pretty(&grid));
    assert_eq!(post("/query", json!({"sql": sql, "limit": 2}), 200)["truncated"], false);
    assert_eq!(
        post("/query", json!({"sql": "FROM range(1000000000000)"}), 200)["rows"].as_array().unwrap().len(),
        1000
    );
    insta::assert_snapshot!("refused_query", pretty(&post("/query", json!({"sql": "DROP VIEW orders"}), 400)));
    insta::assert_snapshot!("tables", pretty(&served.get("/tables")));

    let mut exported = post("/export", json!({"dir": "out"}), 200);
    assert!(exported["dir"].take().as_str().unwrap().ends_with("out"));
    insta::assert_snapshot!("export", pretty(&exported));
    assert!(project.path("out/orders.parquet").exists());
}

#[test]
fn routes_need_the_token() {
    let project = shop();
    let served = Served::start(&project);
    for (method, path) in [("POST", "query"), ("GET", "tables"), ("POST", "export"), ("POST", "backup")] {
        assert_eq!(served.request(method, &format!("/api/v1/{path}"), &[], "").status(), 401, "{path}");
    }
}

#[test]
fn time_limit_holds_through_serve_alone() {
    let project = shop();
    append_config(&project, "serve: {http: '127.0.0.1:0', postgres: '127.0.0.1:0', query_timeout: 1s}\n");
    project.exec(&["query", "SELECT sleep_ms(1200)"]).exits(0);
    let _served = Served::start(&project);
    project.exec(&["query", ENDLESS]).exits(1).says("time limit").says("serve.query_timeout");
}

#[test]
fn query_ends_when_its_client_goes_away() {
    let project = shop();
    append_config(&project, "serve: {http: '127.0.0.1:0', postgres: '127.0.0.1:0', query_timeout: 1d}\n");
    let served = Served::start(&project);
    let (address, body) =
        (served.http.trim_start_matches("http://"), json!({"sql": ENDLESS, "format": "csv"}).to_string());
    let mut client = TcpStream::connect(address).unwrap();
    let headers =
        format!("Host: {address}\r\nAuthorization: Bearer {}\r\nContent-Type: application/json", served.token);
    write!(client, "POST /api/v1/query HTTP/1.1\r\n{headers}\r\nContent-Length: {}\r\n\r\n{body}", body.len()).unwrap();

    // A download has a scratch folder for as long as its query runs.
    let data = project.path("data");
    let is_running =
        || names_in(&data).iter().any(|name| name.ends_with("-files") && !names_in(&data.join(name)).is_empty());
    wait_until("the query runs", is_running);
    drop(client);
    wait_until("the query has ended", || !is_running());
}
