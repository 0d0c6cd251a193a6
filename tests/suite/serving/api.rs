//! The shapes that scripts rely on.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use super::*;

const SCHEDULES: &str = "schedules: {leap: {cron: '0 3 29 2 *', steps: [a, {flow: a, mode: sweep}]}}";

/// Replaces what differs from run to run with its type.
fn steady(value: &mut Value) {
    let varying = ["seconds", "age_seconds", "pid", "http", "postgres", "path", "version", "timezone"];
    match value {
        Value::Array(items) => items.iter_mut().for_each(steady),
        Value::Object(members) => {
            for (name, member) in members {
                match member {
                    Value::String(text) if name.ends_with("_at") && text.parse::<jiff::Timestamp>().is_ok() => {
                        *text = "[time]".into()
                    }
                    Value::String(text) if varying.contains(&name.as_str()) => *text = "[text]".into(),
                    Value::Number(_) if varying.contains(&name.as_str()) => *member = "[number]".into(),
                    _ => steady(member),
                }
            }
        }
        _ => {}
    }
}

/// Each request, such as `POST /jobs {…}`, followed by its answer. Progress comes as time allows, so it is left out.
fn transcript(served: &Served, requests: &[&str]) -> String {
    let mut text = String::new();
    for request in requests {
        let mut words = request.splitn(3, ' ');
        let (status, answer) =
            served.api(words.next().unwrap(), words.next().unwrap(), words.next().unwrap_or_default());
        text += &format!("\n{request}\n{status}\n");
        for mut line in answer.into_iter().filter(|line| line["event"] != "progress") {
            steady(&mut line);
            text += &format!("{line}\n");
        }
    }
    text
}

#[test]
fn status_keeps_its_shape_with_and_without_serve() {
    let project = shop(&[A, B], SCHEDULES);
    project.ok("run --schedule leap");
    let mut alone = project.ok("status");
    let served = Served::start(&project);
    let (mut through, mut direct) = (project.ok("status"), served.get("/status"));
    [&mut alone, &mut through, &mut direct].into_iter().for_each(steady);
    insta::assert_snapshot!("status", format!("{through:#}"));
    assert_eq!(through, direct);
    through["serve"].take();
    through["schedules"][0]["next_run_at"].take();
    assert_eq!(through, alone);
}

#[test]
fn the_routes_keep_their_shape() {
    let project = shop(&[A, B], SCHEDULES);
    let requests = [
        "GET /sources",
        "POST /check",
        r#"POST /jobs {"command": "run", "flows": ["a"]}"#,
        r#"POST /jobs {"command": "verify", "period": {"year": "2024"}}"#,
        "GET /jobs",
        "GET /runs?flow=a&limit=1&before=2",
        "GET /runs/2",
        r#"POST /schedules {"name": "mine", "definition": {"cron": "0 4 29 2 *", "steps": "b"}}"#,
        "POST /schedules/mine/pause",
        r#"PUT /schedules/mine {"probe": {"source": "shop", "rule": "count", "table": "b"}, "steps": "b"}"#,
        "DELETE /schedules/mine",
        "POST /schedules/leap/resume",
        "GET /schedules",
        r#"POST /probes/test {"probe": {"source": "shop", "rule": "query", "query": "SELECT max(n) AS top FROM b"}}"#,
        r#"PUT /saved-queries/Sales%20%2F%20day {"sql": "FROM a", "chart": {"kind": "bar"}}"#,
        r#"PUT /saved-queries/first {"sql": "FROM b"}"#,
        r#"PUT /saved-queries/first {"sql": "FROM b LIMIT 1", "order": -1}"#,
        "GET /saved-queries",
        "DELETE /saved-queries/first",
    ];
    insta::assert_snapshot!("routes", transcript(&Served::start(&project), &requests));
}

#[test]
fn every_refusal_has_one_shape() {
    let project = shop(&[A, B], SCHEDULES);
    let requests = [
        "GET /nothing",
        "DELETE /status",
        "GET /runs/9",
        "GET /runs/last",
        "GET /runs?limit=-1",
        "DELETE /jobs/9",
        "POST /jobs {",
        r#"POST /jobs {"command": "run", "flow": "a"}"#,
        r#"POST /jobs {"command": "run", "flows": ["aa"]}"#,
        r#"POST /jobs {"command": "run", "full": true, "period": {}}"#,
        "POST /schedules/none/pause",
        r#"PUT /schedules/mine {"every": "soon", "steps": "b"}"#,
        r#"POST /probes/test {"schedule": "leap"}"#,
        r#"PUT /saved-queries/empty {"sql": " "}"#,
        "DELETE /saved-queries/none",
    ];
    insta::assert_snapshot!("refusals", transcript(&Served::start(&project), &requests));
}

#[test]
fn a_held_run_goes_ahead_when_its_job_is_posted_with_force() {
    let project = shop(&[A], "");
    let served = Served::start(&project);
    project.ok("run");
    project.sqlite("DELETE FROM a");
    let mut held = served.get(&format!("/runs/{}", project.report("run --full", 3)["run"]));
    assert_eq!(held["forceable"], true);
    held["job"]["force"] = true.into();
    let (_, events) = served.api("POST", "/jobs", &held["job"].to_string());
    assert!(events.iter().any(|event| event["event"] == "progress" && event["phase"].is_string()));
    assert_eq!(fields([&events[events.len() - 2]], "mode status deleted"), ["full success 2"]);
}

#[test]
fn metrics_give_each_flows_freshness() {
    let project = shop(&[A, B], SCHEDULES);
    let served = Served::start(&project);
    project.ok("run a");
    let text =
        served.request("GET", "/metrics", &[("authorization", &format!("Bearer {}", served.token))], "").into_body();
    let value =
        |name: &str| text.lines().find_map(|line| line.strip_prefix(&format!("mirrorpond_{name} "))).expect(name);
    assert!(value(r#"flow_freshness_seconds{flow="a"}"#).parse::<u32>().is_ok());
    assert_eq!(value(r#"flow_freshness_seconds{flow="b"}"#), "+Inf");
    assert_eq!(value(r#"flow_live_rows{flow="a"}"#), "2");
    assert_eq!(value("config_valid"), "1");
}

#[test]
fn a_body_that_comes_late_and_is_of_no_use_cuts_off_neither_the_answer_nor_the_connection() {
    let project = shop(&[A], "");
    project.ok("run");
    let served = Served::start(&project);
    let address = served.http.trim_start_matches("http://");
    let mut link = BufReader::new(TcpStream::connect(address).unwrap());
    for (path, token, status) in
        [("backup", &*served.token, "200"), ("backup", "wrong", "401"), ("x", &served.token, "404")]
    {
        let head = format!(
            "POST /api/v1/{path} HTTP/1.1\r\nhost: {address}\r\nauthorization: Bearer {token}\r\ncontent-length: 2\r\n\r\n"
        );
        for part in [head.as_str(), "{}"] {
            link.get_mut().write_all(part.as_bytes()).unwrap();
            std::thread::sleep(Duration::from_millis(300));
        }
        let head: Vec<String> = (&mut link).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
        assert!(head.first().is_some_and(|line| line.contains(status)), "{path}: {head:?}");
        let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
        link.read_exact(&mut vec![0; length.parse().unwrap()]).unwrap();
    }
}
