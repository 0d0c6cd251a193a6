//! `_mirrorpond.runs` and `_mirrorpond.health`.

use std::process::Command;

use serde_json::Value;

use super::shop;
use crate::support::served::Served;
use crate::support::{Output, Project};

#[track_caller]
fn assert_columns(project: &Project, table: &str, object: &Value) {
    let fields: Vec<String> = object.as_object().unwrap().keys().cloned().collect();
    assert_eq!(project.rows(&format!("SELECT column_name FROM (DESCRIBE _mirrorpond.{table})")), fields);
}

#[test]
fn the_run_log_and_health_are_in_sql_as_they_are_in_json() {
    const RUNS: &str = "SELECT run, runs.flow, status, inserted FROM _mirrorpond.runs ORDER BY run";
    const HEALTH: &str = "SELECT health, live, problems[1].status, last_run.status, current_at < now()
        FROM \"_mirrorpond\".HEALTH WHERE flow = 'late'";
    let project = shop("late: {source: shop, table: late},", "");
    assert_eq!((project.rows(RUNS).len(), project.row(HEALTH)), (0, "new,0,,,".into()));
    project.ok("run orders");
    project.cli("run late").exits(1);
    assert_eq!(project.rows(RUNS), ["1,orders,success,2", "2,late,failed,0"]);
    assert_eq!(project.row(HEALTH), "failing,0,failed,failed,");
    assert_columns(&project, "runs", &project.ok("verify orders"));
    assert_columns(&project, "health", &project.ok("status")["flows"][0]);

    let served = Served::start(&project);
    project.sqlite("CREATE TABLE late AS SELECT 1 AS n");
    project.ok("run late");
    assert_eq!(project.row(HEALTH), "ok,1,,success,true");
    let (host, port) = served.postgres.split_once(':').unwrap();
    let address = format!("host={host} port={port} user=bi dbname=warehouse");
    let sql = "SELECT max(run), min(health) FROM warehouse._mirrorpond.runs JOIN _mirrorpond.health USING (flow)";
    let psql = Command::new("psql").args(["-XAt", &address, "-c", sql]).env("PGPASSWORD", &served.token).output();
    assert_eq!(Output::from(psql.unwrap()).exits(0).stdout, "4|ok\n");
}

#[test]
fn a_flow_may_be_called_runs_and_text_stays_text() {
    let project = shop("runs: {source: shop, table: orders},", "");
    project.ok("run runs");
    let sql = "SELECT (SELECT sum(total) FROM runs), (SELECT count(*) FROM _mirrorpond.runs), '_mirrorpond.runs'";
    assert_eq!(project.row(sql), "30,1,_mirrorpond.runs");
}
