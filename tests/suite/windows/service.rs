//! `mirrorpond service`, with Wine's service manager.

use std::fs;

use super::{processes, shop, wine};
use crate::support::served::FREE_PORTS;
use crate::support::{Project, wait_until};

/// Removes the service when it is dropped.
struct Installed<'a>(&'a Project, &'static str);

impl Drop for Installed<'_> {
    fn drop(&mut self) {
        self.0.cli(&format!("service uninstall --name {}", self.1));
    }
}

fn with(project: &Project, more: &str) {
    project.configure(&(fs::read_to_string(project.path("mirrorpond.yaml")).unwrap() + more));
}

#[test]
#[ignore = "run scripts/windows"]
fn the_service_serves_logs_and_stops_cleanly() {
    let project = shop();
    with(&project, &format!("{FREE_PORTS}schedules: {{often: {{every: 1h, steps: t}}}}\n"));
    let _installed = Installed(&project, "pond");
    let first = project.ok("service install --name pond");
    wine(&["reg", "query", r"HKLM\System\CurrentControlSet\Services\pond", "/v", "Start"]).exits(0).says("0x2");
    let log = || fs::read_to_string(project.path("pond.log")).unwrap();
    wait_until("the schedule has run", || log().contains("success read=2"));
    assert_eq!(project.row("SELECT count(*) FROM t"), "2");
    assert!(!log().contains(fs::read_to_string(project.path("data/token")).unwrap().trim()), "{}", log());

    let other = shop();
    other.cli("service install --name pond").exits(2).says("serves another config");
    assert_ne!(project.ok("service install --name pond")["serving"]["started_at"], first["serving"]["started_at"]);

    assert_eq!(project.ok("service uninstall --name pond")["removed"], true);
    assert_eq!(log().matches("stopping").count(), 2);
    wait_until("it has ended", || processes(&project).is_empty());
    assert!(!project.path("data/serve.json").exists() && !project.path("data/warehouse.duckdb.wal").exists());
    assert_eq!(project.ok("service uninstall --name pond")["removed"], false);
    assert_eq!(project.row("SELECT count(*) FROM t"), "2");
}

#[test]
#[ignore = "run scripts/windows"]
fn a_service_that_cannot_serve_says_why() {
    let project = shop().with_env("ONLY_IN_THE_SHELL", "x");
    with(&project, "serve: {token: '${ONLY_IN_THE_SHELL}-0123456789abcdef'}\n");
    let _installed = Installed(&project, "lacking");
    project.cli("service install --name lacking").exits(1).says("does not serve").says("ONLY_IN_THE_SHELL");
}

#[test]
#[ignore = "run scripts/windows"]
fn a_long_log_is_set_aside() {
    let project = shop();
    with(&project, FREE_PORTS);
    project.write("long.log", "old\n".repeat(2_500_001));
    let _installed = Installed(&project, "long");
    project.ok("service install --name long");
    wait_until("it is set aside", || project.path("long.old.log").exists() && project.path("long.log").exists());
    project.ok("service uninstall --name long");
    let log = fs::read_to_string(project.path("long.log")).unwrap();
    assert!(log.contains("stopping") && log.len() < 10_000, "{log}");
}

#[test]
#[ignore = "run scripts/windows"]
fn a_service_of_windows_itself_is_left_alone() {
    for action in ["install", "uninstall"] {
        shop().cli(&format!("service {action} --name Spooler")).exits(2).says("did not make");
    }
}
