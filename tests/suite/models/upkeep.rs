//! The steps `backup` and `purge`.

use std::collections::BTreeSet;

use super::{configure, shop};
use crate::support::Project;
use crate::support::served::Served;

fn files(project: &Project) -> BTreeSet<String> {
    let entries = std::fs::read_dir(project.path("safe")).unwrap();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

/// Runs a schedule, and gives the one file that it added.
#[track_caller]
fn backed_up(project: &Project, schedule: &str) -> String {
    let before = files(project);
    project.cli(&format!("run --schedule {schedule}")).exits(0).says("backed up to");
    let new: Vec<String> = files(project).difference(&before).cloned().collect();
    <[String; 1]>::try_from(new).map(|[file]| file).unwrap()
}

#[test]
fn a_backup_step_removes_only_its_own_older_files() {
    let schedules = "schedules: {a: {steps: [orders, {backup: safe, keep: 2}]}, b: {steps: {backup: safe, keep: 1}}}";
    let project = shop("", schedules);
    project.write("safe/notes.txt", "mine");
    project.ok("run");
    project.ok("backup safe/mirrorpond-20200101T000000Z.tar");
    let mut expected = files(&project);
    project.ok("run --schedule a --dry-run");
    assert_eq!(files(&project), expected);

    let (_oldest, of_b) = (backed_up(&project, "a"), backed_up(&project, "b"));
    let older = backed_up(&project, "a");
    project.sqlite("INSERT INTO orders VALUES (3, 30)");
    let newest = backed_up(&project, "a");
    expected.extend([of_b, older, newest.clone()]);
    assert_eq!(files(&project), expected);

    let other = shop("", "");
    other.exec(&["restore", project.path("safe").join(newest).to_str().unwrap()]).exits(0);
    assert_eq!(other.row("SELECT count(*) FROM orders"), "3");

    configure(&project, "", "schedules: {a: {steps: [{backup: safe/notes.txt}, orders]}}");
    project.cli("run --schedule a").exits(1).says("failed: backup to").says("skipped: orders");
}

#[test]
fn an_added_schedule_purges_what_is_old_enough_and_wrong_steps_are_refused() {
    let project = shop("", "");
    project.ok("run");
    project.sqlite("DELETE FROM orders WHERE id = 1");
    let served = Served::start(&project);
    let add = |steps: &str| served.api("PUT", "/schedules/s", &format!(r#"{{"steps": [{steps}]}}"#));
    let stored = |steps: &str, flags: &str| {
        assert_eq!(add(steps).0, 200);
        project.cli(&format!("run --schedule s {flags}")).exits(0);
        project.row("SELECT count(*) FROM orders__all")
    };
    assert_eq!(stored(r#""orders", {"purge": "90d"}"#, ""), "2");
    assert_eq!(stored(r#"{"purge": "0s"}"#, "--dry-run"), "2");
    assert_eq!(stored(r#"{"purge": "0s"}, "orders", {"backup": "safe", "keep": 1}"#, ""), "1");
    assert_eq!(files(&project).len(), 1);

    for (step, cause) in [
        (r#"{"purge": "soon"}"#, "duration"),
        (r#"{"purge": "1d", "mode": "full"}"#, "does not apply to a purge"),
        (r#"{"backup": "safe", "keep": 0}"#, "remove the new backup"),
        (r#"{"backup": "s3://bucket/x"}"#, "is a URL"),
        (r#"{"flow": "orders", "keep": 1}"#, "goes only with `backup`"),
        (r#"{"check": "x"}"#, "has no checks"),
    ] {
        let (status, refusal) = add(step);
        assert!(status == 400 && refusal[0].to_string().contains(cause), "{step}: {refusal:?}");
    }
}
