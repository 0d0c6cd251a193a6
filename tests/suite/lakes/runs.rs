//! A publish as a run: in schedules, in the log, in health and in notices.

use serde_json::{Value, json};

use super::{Lake, T, THREE_ROWS, site};
use crate::http::server::{Server, ok};
use crate::support::served::Served;
use crate::support::{Project, wait_until};

fn add_to_config(project: &Project, lines: &str) {
    project.configure(&(std::fs::read_to_string(project.path("mirrorpond.yaml")).unwrap() + lines));
}

#[test]
fn a_scheduled_publish_is_logged_judged_and_told_of() {
    let (lake, webhook) = (Lake::new(), Server::new(|_| ok("")));
    let north = site(&lake, "north", THREE_ROWS, T);
    add_to_config(
        &north,
        &format!("schedules: {{upload: {{steps: [t, {{publish: hq}}]}}}}\nnotify: {{webhook: '{}'}}\n", webhook.url),
    );
    let health = || north.ok("status")["lakes"][0]["health"].clone();
    assert_eq!(health(), "new");
    north.cli("run --schedule upload --dry-run").exits(0);
    assert!(!lake.folder().exists());
    north.cli("run --schedule upload").exits(0).says("3 rows, sent");
    assert_eq!((health(), lake.rows().len()), ("ok".into(), 3));

    let away = lake.folder().with_extension("away");
    std::fs::rename(lake.folder(), &away).unwrap();
    north.cli("run --schedule upload").exits(1);
    north.ok("run");
    north.cli("status --problems").exits(3).says("the publish to hq failed: the folder");
    std::fs::rename(&away, lake.folder()).unwrap();
    north.ok("publish");
    north.cli("status --problems").exits(0);

    let notice =
        |body: &str| serde_json::from_str::<Value>(body).map(|notice| json!([notice["subject"], notice["event"]]));
    let notices: Vec<Value> = webhook.requests().iter().map(|request| notice(&request.body).unwrap()).collect();
    assert_eq!(json!(notices), json!([["publish to hq", "failed"], ["publish to hq", "recovered"]]));
    let runs = north.cli("runs --flow hq --json").exits(0).json_lines();
    let runs: Vec<Value> = runs.iter().map(|run| json!([run["flow"], run["mode"], run["status"]])).collect();
    assert_eq!(runs, ["success", "failed", "success"].map(|status| json!(["lake:hq", "publish", status])));
}

#[test]
fn loads_and_purges_go_on_while_a_publish_hangs_and_it_can_be_cancelled() {
    let (north, silent) = (Project::on_sqlite(THREE_ROWS, T), Server::new(|_| String::new()));
    let options = format!("access_key_id: key-id, secret_access_key: key-secret, endpoint: '{}'", silent.url);
    add_to_config(&north, &format!("lakes: {{hq: {{delta: 's3://b', site: north, options: {{{options}}}}}}}\n"));
    let served = Served::start(&north);
    north.ok("run");
    std::thread::scope(|scope| {
        let publish = scope.spawn(|| north.cli("publish"));
        wait_until("the lake is asked", || !silent.requests().is_empty());
        let job = served.get("/jobs")[0].clone();
        assert_eq!(json!([job["runs"][0]["mode"], job["runs"][0]["phase"]]), json!(["publish", "reading the lake"]));
        north.ok("run --full");
        north.exec(&["purge", "t", "--where", "id = 1"]).exits(0);
        served.api("DELETE", &format!("/jobs/{}", job["job"]), "");
        publish.join().unwrap().exits(1).says("stopped on request");
    });
    assert_eq!(served.get("/status")["lakes"][0]["problems"], json!([]));
    let token = format!("Bearer {}", served.token);
    let metrics = served.request("GET", "/metrics", &[("authorization", &token)], "").into_body();
    assert!(metrics.contains("mirrorpond_lake_healthy{lake=\"hq\"} 0"), "{metrics}");
}
