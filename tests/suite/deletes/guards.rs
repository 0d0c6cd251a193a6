//! Runs that would make too much leave.

use super::{INCREMENTAL, loaded};
use crate::support::{Project, changes};

#[test]
fn a_mass_delete_is_held_with_the_command_that_goes_ahead() {
    for command in ["sweep t", "run t --full", "verify t --repair"] {
        let project = loaded(1200, INCREMENTAL);
        project.sqlite("DELETE FROM t WHERE id <= 1116; INSERT INTO t VALUES (2000, NULL, 'new')");
        let held = project.cli(command).exits(3).says("would soft-delete 1,116 of 1,200 rows (93%); the limit is 25%");
        held.says("first keys: 1, 2, 3").says(&format!("mirrorpond {command} --force"));
        assert_eq!(project.row("SELECT count(*), max(id) FROM t"), "1200,1200");
        assert_eq!(changes(&project.ok(&format!("{command} --force"))), "inserted 1, deleted 1116");
    }
}

#[test]
fn the_command_names_the_config_unless_it_is_this_folders() {
    let project = loaded(3, "key: id");
    project.sqlite("DELETE FROM t");
    assert!(!project.cli("sweep t").exits(3).text().contains("--config"));
    let config = project.path("mirrorpond.yaml").display().to_string();
    let held = Project::empty().exec(&["sweep", "t", "--config", &config]);
    held.exits(3).says(&format!("mirrorpond sweep t --force --config {config}"));
}

#[test]
fn an_empty_source_is_held_whatever_the_limit() {
    let project = loaded(3, "key: id, max_deleted: 100%");
    project.sqlite("DELETE FROM t");
    project.cli("sweep").exits(3).says("the source gave no rows");
    project.cli("run").exits(3).says("the source gave no rows");
    assert_eq!(changes(&project.ok("sweep --force")), "deleted 3");
    assert_eq!(changes(&project.ok("run")), "nothing");
}

#[test]
fn a_hundred_rows_may_leave_unless_a_limit_is_set() {
    for (limit, code) in [("", 0), (", max_deleted: 25%", 3), (", max_deleted: 99", 3), (", max_deleted: 100", 0)] {
        let project = loaded(101, &format!("key: id{limit}"));
        project.sqlite("DELETE FROM t WHERE id > 1");
        project.cli("sweep").exits(code);
    }
}

#[test]
fn a_window_run_is_weighed_against_its_period() {
    let project = loaded(1000, "key: id");
    project.sqlite("DELETE FROM t WHERE id <= 400 AND id % 2 = 0");
    project
        .cli("run --month 2024-02")
        .exits(3)
        .says("200 of 500 rows")
        .says("--from 2024-02-01 --to 2024-02-29 --force");
    assert_eq!(changes(&project.ok("run")), "deleted 200");
}

#[test]
fn a_keyless_table_counts_its_net_loss() {
    let project = loaded(1000, "load: full");
    project.sqlite("UPDATE t SET v = 'edited'");
    assert_eq!(changes(&project.ok("run")), "inserted 1000, deleted 1000");
    project.sqlite("DELETE FROM t WHERE id > 700");
    project.cli("run").exits(3).says("would remove 300 of 1,000 rows");
}
