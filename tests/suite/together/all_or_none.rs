//! How a group ends, and what its runs, health and notices say of that.

use super::{GATE, endings, interrupted};
use crate::serving::notify::Webhook;
use crate::support::served::Served;
use crate::support::{Output, Project};

const TABLES: &str = "CREATE TABLE a(id INTEGER PRIMARY KEY, n INTEGER); INSERT INTO a VALUES (1, 1);
    CREATE TABLE b(id INTEGER PRIMARY KEY, n INTEGER); INSERT INTO b VALUES (1, 1);
    CREATE TABLE c(id INTEGER PRIMARY KEY, n INTEGER); INSERT INTO c VALUES (1, 1);";
const COUNTS: &str = "SELECT (SELECT count(*) FROM a), (SELECT count(*) FROM raw.b), (SELECT count(*) FROM c)";

fn shop(rest: &str) -> Project {
    let project = Project::new(&format!(
        "sources: {{shop: {{sqlite: shop.db}}, other: {{sqlite: shop.db}}}}\nflows:
  a: {{source: shop, table: a, key: id, load: incremental, cursor: id}}
  b: {{source: shop, table: b, key: id, into: raw.b}}
  c: {{source: shop, table: c, key: id, on_bad_row: reject}}
  far: {{source: other, table: c}}
  sum: {{source: warehouse, query: SELECT count(*) AS n FROM a}}\n{rest}\n"
    ));
    project.sqlite(TABLES);
    project
}

fn health(project: &Project) -> String {
    let flows = project.ok("status a b c")["flows"].take();
    flows.as_array().unwrap().iter().map(|flow| flow["health"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

/// The flows that would settle the problem of `a`, and whether they run together.
fn remedy(project: &Project) -> String {
    let job = project.ok("status a")["flows"][0]["remedy"]["job"].take();
    format!("{} {}", job["flows"], job["together"])
}

#[test]
fn a_failed_or_held_flow_rolls_back_its_group_and_a_partial_one_does_not() {
    let hook = Webhook::start();
    let project = shop(&hook.config);
    assert_eq!(endings(&project, "run --together a b c --dry-run", 0).len(), 3);
    assert_eq!(health(&project), "new new new");
    project.ok("run --together");
    assert_eq!(project.row("FROM sum"), "1");

    project.sqlite("INSERT INTO a VALUES (2, 2); INSERT INTO b VALUES (2, 'x'); INSERT INTO c VALUES (2, 2), (3, 'x')");
    let ended = endings(&project, "run --together a b c", 1);
    let cause = ended[1].strip_prefix("b failed: ").unwrap();
    assert_eq!(ended[0], format!("a failed: rolled back, since b of its group failed: {cause}"));
    assert_eq!(ended[2], format!("c failed: not read, since b of its group failed: {cause}"));
    assert_eq!(project.ok("runs --flow a --limit 1")["inserted"], 0);
    assert_eq!((project.row(COUNTS), health(&project)), ("1,1,1".into(), "failing failing failing".into()));
    assert_eq!(remedy(&project), r#"["a","b","c"] true"#);

    project.sqlite("DELETE FROM b");
    let held = project.cli("run --together a b c").exits(3).says("rolled back, since b of its group was held");
    held.says("mirrorpond run --together a b c --force");
    assert_eq!((project.row(COUNTS), health(&project)), ("1,1,1".into(), "held held held".into()));

    project.cli("run --together a b c --force").exits(3);
    assert_eq!((project.row(COUNTS), health(&project)), ("2,0,2".into(), "ok ok partial".into()));
    let of_a: Vec<String> = hook.told().into_iter().filter(|told| told.starts_with("load of a")).collect();
    assert_eq!(of_a, ["load of a failed", "load of a held", "load of a recovered"]);
}

#[test]
#[cfg_attr(not(feature = "failpoints"), ignore = "run scripts/test")]
fn a_kill_leaves_all_of_a_group_or_none() {
    let project = shop("");
    let kill = |at| {
        let mut command = project.command(&["run", "--together", "a", "b", "c"]);
        assert_eq!(Output::from(command.env("MIRRORPOND_FAILPOINT", at).output().unwrap()).code, None);
    };
    kill("between-members");
    assert_eq!(project.row("SELECT count(*) FROM duckdb_tables() WHERE table_name = 'a__all'"), "0");
    project.ok("run --together a b c");
    project.sqlite("INSERT INTO a VALUES (2, 2); INSERT INTO b VALUES (2, 2); INSERT INTO c VALUES (2, 2)");
    kill("between-members");
    assert_eq!((project.row(COUNTS), health(&project)), ("1,1,1".into(), "failing failing failing".into()));
    assert_eq!(remedy(&project), r#"["a","b","c"] true"#);
    let config = std::fs::read_to_string(project.path("mirrorpond.yaml")).unwrap();
    project.write("mirrorpond.yaml", config.replace("  b: {", "  # b: {"));
    assert_eq!(remedy(&project), r#"["a","c"] true"#, "a removed flow would spoil the job");
    project.write("mirrorpond.yaml", &config);
    kill("after-commit");
    assert_eq!(project.row(COUNTS), "2,2,2");
    project.ok("run --together a b c");
    assert_eq!(health(&project), "ok ok ok");
}

#[test]
fn steps_and_serve_run_groups_and_flows_that_share_no_snapshot_are_refused() {
    let project = shop("schedules: {s: {steps: [{together: [b, a]}, sum]}}");
    project.cli("run --together a far").exits(2).says("a reads shop and far reads other, so they share no snapshot");
    project.cli("run --together a sum").exits(2).says("sum reads the warehouse");
    let served = Served::start(&project);
    assert_eq!(endings(&project, "run --schedule s", 0), ["a success", "b success", "sum success"]);
    assert_eq!(served.get("/schedules")[0]["steps"][0], "b + a together");

    let add = |step: &str| served.api("PUT", "/schedules/added", &format!(r#"{{"steps": [{step}]}}"#)).0;
    assert_eq!([r#"{"together": ["a", "far"]}"#, r#"{"together": []}"#].map(add), [400; 2]);
    assert_eq!(add(r#"{"together": ["a", "b"], "mode": "sweep"}"#), 200);
    project.sqlite("INSERT INTO a VALUES (2, 2); DELETE FROM b");
    assert!(endings(&project, "run --together a b", 3)[0].starts_with("a held: rolled back"));
    assert!(endings(&project, "run --schedule added", 3)[0].starts_with("a held: rolled back"));
    assert_eq!(project.row("SELECT count(*) FROM a"), "1");
}

#[test]
fn a_flow_changes_the_columns_of_a_table_whose_rows_an_earlier_one_has_changed() {
    let flows = "a: {source: shop, table: a, key: id, into: t}, b: {source: shop, table: b, key: id, into: t}";
    let project = Project::on_sqlite(&format!("{TABLES} UPDATE b SET id = 7"), flows);
    project.ok("run --together");
    project.sqlite(
        "UPDATE a SET n = 2; INSERT INTO a VALUES (2, 2);
        DROP TABLE b; CREATE TABLE b(id INTEGER PRIMARY KEY, n DECIMAL(30, 1), note TEXT); INSERT INTO b VALUES (7, 0.5, 'x')",
    );
    project.ok("run --together");
    assert_eq!(project.rows("FROM t ORDER BY id"), ["1,2.0,", "2,2.0,", "7,0.5,x"]);
}

#[test]
fn cancelling_one_flow_stops_its_group_and_makes_no_problem() {
    let project = shop(&format!("  gated: {{source: shop, table: c, {GATE}}}"));
    project.ok("run --together a b c");
    project.sqlite("INSERT INTO a VALUES (2, 2)");
    let served = Served::start(&project);
    let cancel = || assert_eq!(served.api("DELETE", "/jobs/1?flow=b", "").0, 204);
    let runs = interrupted(&project, "run --together a b gated --json", cancel).exits(1).json_lines();
    assert_eq!(runs.iter().filter(|run| run["cancelled"] == true).count(), 3);
    assert_eq!((project.row(COUNTS), health(&project)), ("1,1,1".into(), "ok ok ok".into()));
}
