//! What `notify` tells, and when.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::atomic::{AtomicU16, Ordering};
use std::sync::{Arc, Mutex};

use super::*;

pub struct Webhook {
    pub url: String,
    pub config: String,
    status: Arc<AtomicU16>,
    received: Arc<Mutex<Vec<Value>>>,
    /// The path of each GET.
    beats: Arc<Mutex<Vec<String>>>,
}

impl Webhook {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let config = format!("notify: {{webhook: '{url}/hook/t0psecret'}}");
        let hook = Self { url, config, status: Arc::new(200.into()), received: Arc::default(), beats: Arc::default() };
        let (status, received, beats) = (hook.status.clone(), hook.received.clone(), hook.beats.clone());
        std::thread::spawn(move || {
            for stream in listener.incoming() {
                let mut stream = BufReader::new(stream.unwrap());
                let head: Vec<String> =
                    (&mut stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
                let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
                let status = status.load(Ordering::SeqCst);
                if let Some(target) = head[0].strip_prefix("GET ") {
                    beats.lock().unwrap().push(target.trim_end_matches(" HTTP/1.1").to_owned());
                } else {
                    let body = serde_json::from_reader((&mut stream).take(length.unwrap())).unwrap();
                    received.lock().unwrap().extend((status == 200).then_some(body));
                }
                // A test may have killed the sender by now.
                drop(write!(stream.get_mut(), "HTTP/1.1 {status} X\r\ncontent-length: 0\r\n\r\n"));
            }
        });
        hook
    }

    pub fn notices(&self) -> Vec<Value> {
        self.received.lock().unwrap().clone()
    }

    pub fn beats(&self) -> Vec<String> {
        self.beats.lock().unwrap().clone()
    }

    pub fn told(&self) -> Vec<String> {
        fields(self.received.lock().unwrap().iter(), "subject event")
    }
}

#[test]
fn each_change_of_state_is_told_once_across_processes() {
    let hook = Webhook::start();
    let project = shop(&[A, LATE], &hook.config);
    project.cli("run --dry-run").exits(1);
    project.cli("sweep late").exits(2);
    assert!(hook.told().is_empty());
    project.cli("run").exits(1);
    project.cli("run").exits(1);
    project.sqlite("CREATE TABLE late AS SELECT 1 AS n; DELETE FROM a");
    for (command, code) in [("sweep", 3), ("run", 0), ("sweep", 3), ("sweep --force", 0)] {
        project.cli(command).exits(code);
    }
    assert_eq!(
        hook.told(),
        ["load of late failed", "sweep of a held", "load of late recovered", "sweep of a recovered"]
    );
}

#[test]
fn a_refused_delivery_is_repeated_and_never_shows_the_address() {
    let hook = Webhook::start();
    let project = shop(&[LATE], &hook.config);
    hook.status.store(500, Ordering::SeqCst);
    let output = project.cli("run -vv").exits(1).says("the webhook answered 500");
    assert!(!output.text().contains("t0psecret"));
    hook.status.store(200, Ordering::SeqCst);
    project.cli("run").exits(1);
    assert_eq!(hook.told(), ["load of late failed"]);
}

#[test]
#[cfg(unix)]
fn a_notice_that_is_refused_holds_up_no_other_subject() {
    let picky = r#"notify: {command: [sh, -c, 'test "$MIRRORPOND_SUBJECT" != "load of late" && echo $MIRRORPOND_SUBJECT >>told']}"#;
    let schedule = "schedules: {both: {steps: [{flow: late, continue_on_error: true}, later]}}";
    let project = shop(&[LATE, "later: {source: shop, table: later}"], &format!("{picky}\n{schedule}"));
    project.cli("run --schedule both").exits(1).says("could not tell of the load of late:");
    assert_eq!(std::fs::read_to_string(project.path("told")).unwrap(), "load of later\n");
}

#[test]
fn a_script_beside_the_config_that_lacks_its_dot_gets_the_fix() {
    let project = shop(&[LATE], "notify: {command: [alert-me]}");
    assert!(!project.cli("run").says("cannot run alert-me").text().contains("./alert-me"));
    project.write("alert-me", "");
    project.cli("run").says("write ./alert-me");
}

#[test]
fn a_plain_webhook_needs_no_certificates() {
    let hook = Webhook::start();
    let project = shop(&[LATE], &hook.config);
    let output = project.command(&["run"]).env("SSL_CERT_FILE", project.path("missing.pem")).output().unwrap();
    crate::support::Output::from(output).exits(1);
    assert_eq!(hook.told(), ["load of late failed"]);
}

#[test]
fn a_probe_that_keeps_failing_is_told_of() {
    let hook = Webhook::start();
    let schedules = "schedules: {fresh: {probe: {source: shop, rule: count, table: late, every: 1s}, steps: late}}";
    let project = shop(&[LATE], &format!("{schedules}\n{}", hook.config));
    let _served = Served::start(&project);
    wait_until("the failure is told", || !hook.told().is_empty());
    project.sqlite("CREATE TABLE late AS SELECT 1 AS n");
    wait_until("the recovery is told", || hook.told().len() > 1);
    assert_eq!(hook.told(), ["probe of fresh failed", "probe of fresh recovered"]);
    assert_eq!(hook.received.lock().unwrap()[0]["schedule"], "fresh");
}

#[cfg(unix)]
#[test]
fn a_command_gets_the_notice_on_stdin_and_in_its_environment() {
    let project = shop(&[LATE], "notify: {command: [sh, tell.sh]}");
    project.write("tell.sh", "cat > \"$MIRRORPOND_EVENT.json\"");
    project.cli("run").exits(1);
    let notice: Value = serde_json::from_slice(&std::fs::read(project.path("failed.json")).unwrap()).unwrap();
    assert_eq!(fields([&notice], "flow run status previous"), ["late 1 failed success"]);
}

#[test]
fn a_full_load_tells_of_each_problem_that_it_settles_under_a_new_name_too() {
    let hook = Webhook::start();
    let project = shop(&[A], &hook.config);
    project.ok("run");
    project.sqlite("DELETE FROM a");
    project.cli("sweep").exits(3);
    reconfigure(&project, &[&A.replacen("a: {", "z: {renamed_from: a, ", 1)], &hook.config);
    project.ok("run --full --force");
    assert_eq!(hook.told(), ["sweep of a held", "sweep of z recovered"]);
}

#[test]
fn an_outage_is_one_event_and_a_flows_own_failure_is_another() {
    let hook = Webhook::start();
    let steps = ["late", "a", "b"].map(|flow| format!("{{flow: {flow}, continue_on_error: true}}")).join(", ");
    let project = shop(&[LATE, A, B], &format!("schedules: {{all: {{every: 1h, steps: [{steps}]}}}}\n{}", hook.config));
    std::fs::rename(project.path("shop.db"), project.path("away.db")).unwrap();
    let messages = lines(&project, "run --schedule all", 3, "message");
    assert_eq!(
        messages.iter().map(|message| message.starts_with("not tried")).collect::<Vec<_>>(),
        [false, true, true]
    );
    project.cli("run").exits(1);
    assert_eq!(fields(project.ok("status")["flows"].as_array().unwrap(), "health"), ["failing"; 3]);
    std::fs::rename(project.path("away.db"), project.path("shop.db")).unwrap();
    project.cli("run --schedule all").exits(3);
    let notices = hook.notices();
    assert_eq!(fields(&notices, "event source flow"), ["failed shop null", "failed null late", "recovered shop null"]);
    assert!([0, 2].iter().all(|at| notices[*at]["text"].as_str().unwrap().contains("3 flows")));
}

#[test]
fn a_server_that_refuses_connections_is_tried_by_one_flow_alone() {
    let (hook, project) = (Webhook::start(), Project::empty());
    // A port that is in use, but on which nothing listens.
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let client = std::net::TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    project.configure(&format!(
        "sources: {{api: {{http: 'http://{}', connections: 1, timeout: 1s}}}}
flows: {{a: {{source: api, request: {{path: a}}}}, b: {{source: api, request: {{path: b}}}}}}\n{}",
        client.local_addr().unwrap(),
        hook.config
    ));
    let output = project.cli("run").exits(1).says("not tried");
    assert!(!output.stderr.contains("/b"), "{}", output.stderr);
    assert_eq!(hook.told(), ["source api failed"]);
}

#[test]
fn a_probe_that_cannot_connect_is_part_of_the_outage() {
    let hook = Webhook::start();
    let schedules =
        "schedules: {fresh: {every: 1h, probe: {source: shop, rule: count, table: b, every: 1s}, steps: b}}";
    let project = shop(&[B], &format!("{schedules}\n{}", hook.config));
    std::fs::rename(project.path("shop.db"), project.path("away.db")).unwrap();
    let served = Served::start(&project);
    for _ in 0..2 {
        after_a_quiet_reading(&served);
    }
    std::fs::rename(project.path("away.db"), project.path("shop.db")).unwrap();
    wait_until("it has loaded", || health(&project) == "ok" && hook.told().len() > 1);
    assert_eq!(hook.told(), ["source shop failed", "source shop recovered"]);
}

#[test]
fn teams_gets_an_adaptive_card_of_plain_text() {
    let hook = Webhook::start();
    shop(&[LATE], &hook.config.replace('}', ", format: teams}")).cli("run").exits(1);
    let sent = hook.notices().remove(0);
    let (attachment, card) = (&sent["attachments"][0], &sent["attachments"][0]["content"]);
    assert_eq!(fields([&sent, card, &card["body"][1]], "type"), ["message", "AdaptiveCard", "RichTextBlock"]);
    assert_eq!(attachment["contentType"], "application/vnd.microsoft.card.adaptive");
    assert_eq!(card["body"][0]["inlines"][0]["text"], "mirrorpond: load of late: failed");
    assert!(card["body"][1]["inlines"][0]["text"].as_str().unwrap().contains("late"));
}
