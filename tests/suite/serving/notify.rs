//! What `notify` tells, and when.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::atomic::{AtomicU16, Ordering};
use std::sync::{Arc, Mutex};

use super::*;

struct Webhook {
    config: String,
    status: Arc<AtomicU16>,
    received: Arc<Mutex<Vec<Value>>>,
}

impl Webhook {
    fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let config = format!("notify: {{webhook: 'http://{}/hook/t0psecret'}}", listener.local_addr().unwrap());
        let hook = Self { config, status: Arc::new(200.into()), received: Arc::default() };
        let (status, received) = (hook.status.clone(), hook.received.clone());
        std::thread::spawn(move || {
            for stream in listener.incoming() {
                let mut stream = BufReader::new(stream.unwrap());
                let head: Vec<String> =
                    (&mut stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
                let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
                let body = serde_json::from_reader((&mut stream).take(length.unwrap())).unwrap();
                let status = status.load(Ordering::SeqCst);
                if status == 200 {
                    received.lock().unwrap().push(body);
                }
                write!(stream.get_mut(), "HTTP/1.1 {status} X\r\ncontent-length: 0\r\n\r\n").unwrap();
            }
        });
        hook
    }

    fn told(&self) -> Vec<String> {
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
