//! What the API does for the console, without a browser.

use serde_json::{Value, json};

use super::{ENDLESS, shop};
use crate::support::served::Served;
use crate::support::{Project, wait_until};

#[test]
fn a_saved_query_is_overwritten_only_as_far_as_the_request_allows() {
    let project = Project::on_sqlite("", "");
    let served = Served::start(&project);
    let steps = [
        ("PUT a", json!({"sql": "SELECT 1", "overwrite": false}), 200),
        ("PUT a", json!({"sql": "SELECT 2"}), 200),
        ("PUT a", json!({"sql": "SELECT 3", "overwrite": false}), 409),
        ("PUT a", json!({"sql": "SELECT 3", "overwrite": {"sql": "SELECT 1", "chart": null}}), 409),
        ("PUT a", json!({"sql": "SELECT 3", "overwrite": {"sql": "SELECT 2", "chart": null}}), 200),
        ("PUT b", json!({"sql": "SELECT 4"}), 200),
        ("PATCH a", json!({"name": "b"}), 409),
        ("PATCH c", json!({"name": "b", "overwrite": true}), 404),
        ("PATCH a", json!({"name": "b", "overwrite": true}), 200),
        ("PATCH b", json!({"order": 7}), 200),
    ];
    for (request, body, status) in steps {
        let (method, name) = request.split_once(' ').unwrap();
        assert_eq!(
            served.api(method, &format!("/saved-queries/{name}"), &body.to_string()).0,
            status,
            "{request} {body}"
        );
    }
    assert_eq!(served.get("/saved-queries"), json!([{"name": "b", "sql": "SELECT 3", "chart": null, "order": 7}]));
}

#[test]
fn a_schedule_goes_on_without_the_flows_that_were_cancelled() {
    let project = Project::on_sqlite(
        "CREATE TABLE t (n); INSERT INTO t VALUES (1)",
        &format!("{ENDLESS}, dropped: {{source: shop, table: t}}, kept: {{source: shop, table: t}}"),
    );
    let served = Served::start(&project);
    served.api("PUT", "/schedules/all", r#"{"steps": ["endless", "dropped", "kept"]}"#);
    let start = || served.api("POST", "/jobs?detach=true&once=true", r#"{"command": "schedule", "name": "all"}"#);
    assert_eq!([start(), start()], [202, 200].map(|status| (status, vec![json!({"job": 1})])));
    wait_until("the first step runs", || served.get("/jobs")[0]["runs"][0]["flow"] == "endless");
    let cancel = |flow: &str| served.api("DELETE", &format!("/jobs/1?flow={flow}"), "").0;
    assert_eq!(["other", "dropped", "endless"].map(cancel), [404, 204, 204]);
    wait_until("the job ends", || served.get("/jobs") == json!([]));

    let status = served.get("/status");
    let of_flow = |flow: &Value| json!([flow["flow"], flow["health"], flow["last_run"]["cancelled"]]).to_string();
    let mut flows: Vec<String> = status["flows"].as_array().unwrap().iter().map(of_flow).collect();
    flows.sort();
    assert_eq!(flows, [r#"["dropped","new",null]"#, r#"["endless","new",true]"#, r#"["kept","ok",false]"#]);
    assert_eq!(status["schedules"][0]["last_run"]["status"], "partial");
}

#[test]
fn a_run_tells_what_became_of_it_and_the_counts_follow_every_kind_of_run() {
    let project = shop();
    let served = Served::start(&project);
    let counts = || {
        let orders = served.get("/status")["flows"][0].take();
        format!("{} {}", orders["live"], orders["deleted"])
    };
    let sequel = |run: u32| {
        let run = served.get(&format!("/runs/{run}"));
        format!("{} {} {}", run["settled"], run["superseded_by"], run["undone_by"])
    };
    project.ok("run orders");
    assert_eq!(counts(), "6 0");
    project.sqlite("DELETE FROM orders WHERE id > 3");
    project.report("sweep orders", 3);
    project.ok("run orders --year 2019");
    assert_eq!(sequel(2), "false null null");
    project.report("sweep orders", 3);
    assert_eq!(sequel(2), "false 4 null");
    project.ok("sweep orders --force");
    assert_eq!(
        [sequel(2), sequel(4), sequel(5), counts()],
        ["true null null", "true null null", "false null null", "3 3"]
    );
    project.ok("undo 5");
    assert_eq!([sequel(5), counts()], ["false null 6", "6 0"]);
    project.report("sweep orders", 3);
    assert_eq!(sequel(4), "true null null", "a new problem does not reopen an old one");
    project.ok("sweep orders --force");
    assert_eq!(counts(), "3 3");
    project.ok("purge orders --older-than 0s");
    assert_eq!(counts(), "3 0");
    assert_eq!(served.get("/runs/3")["period"], json!({"from": "2019-01-01", "to": "2019-12-31"}));
}
