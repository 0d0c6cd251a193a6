//! Tables and sources that come and go.

use super::{SHOP, at, branches, configure, lose_state, mirror, ran, runs, status, unwell};
use crate::support::served::Served;
use crate::support::wait_until;

const BOTH: &str = "sources: [north, south]";
const ITEMS: &str = "CREATE TABLE items(id INTEGER PRIMARY KEY); INSERT INTO items VALUES (7)";

#[test]
fn each_table_of_each_source_gets_a_flow_as_init_would_choose_it() {
    let sql = format!("{SHOP} CREATE TABLE sales_tmp(id INT); CREATE VIEW big AS SELECT * FROM sales");
    let project = branches(&sql, &mirror("sources: [north, south], except: '*_TMP', into: raw"));
    assert_eq!(unwell(&project), ["erp@north new", "erp@south new"]);
    project.cli("run").exits(0).says("erp: found 4 new tables");
    assert_eq!(
        status(&project, "", &["flow", "mirror", "table", "key", "load", "cursor", "health"]),
        [
            "notes@north erp raw.notes [] full null ok",
            "notes@south erp raw.notes [] full null ok",
            "sales@north erp raw.sales [id] incremental updated_at ok",
            "sales@south erp raw.sales [id] incremental updated_at ok",
        ]
    );
    assert_eq!(project.row("SELECT sum(total) FROM raw.sales"), "60");
    assert!(!project.cli("run").exits(0).text().contains("found"));
}

#[test]
fn the_choice_is_made_once() {
    let project = branches("CREATE TABLE t(id INT)", &mirror("sources: north"));
    project.ok("run");
    at(&project, "north", "ALTER TABLE t ADD updated_at TIMESTAMP; CREATE UNIQUE INDEX i ON t(id)");
    project.ok("run");
    assert_eq!(status(&project, "", &["flow", "key", "load"]), ["t [] full"]);
}

#[test]
fn a_dry_run_and_check_remember_nothing() {
    let project = branches(SHOP, &mirror("sources: north"));
    assert_eq!(ran(&project, "run --dry-run", 0), "notes sales");
    project.cli("check").exits(0).says("mirror erp: 2 flows from 1 source, 2 of them new").says("flow sales");
    assert_eq!(unwell(&project), ["erp@north new"]);
}

#[test]
fn only_a_run_or_step_that_names_the_mirror_or_nothing_looks_for_new_tables() {
    let project = branches(SHOP, &(mirror(BOTH) + "schedules: {deletes: {steps: {flow: erp, mode: sweep}}}"));
    project.ok("run");
    at(&project, "south", ITEMS);
    assert_eq!(ran(&project, "run sales *@south", 0), "notes@south sales@north sales@south");
    let steps = runs(&project, "run --schedule deletes", 0);
    assert_eq!(steps[0], "items@south full: read 1, inserted 1");
    assert_eq!(steps.len(), 4, "{steps:?}");
}

#[test]
fn serve_finds_a_new_table_without_a_restart() {
    let project = branches(SHOP, &(mirror(BOTH) + "schedules: {fresh: {every: 1s, steps: erp}}"));
    let served = Served::start(&project);
    wait_until("the first tables are loaded", || status(&project, "", &["health"]) == ["ok"; 4]);
    at(&project, "north", ITEMS);
    wait_until("the new table is loaded", || status(&project, "", &["health"]) == ["ok"; 5]);
    assert_eq!(project.row("FROM items"), "7");
    assert!(served.log().contains("erp: found 1 new table: items@north"), "{}", served.log());
    assert_eq!(ran(&project, "sweep items", 0), "items@north");
}

#[test]
fn a_table_that_is_gone_keeps_its_rows_and_is_a_problem_until_it_is_excepted() {
    let project = branches(SHOP, &mirror(BOTH));
    project.ok("run");
    at(&project, "south", "ALTER TABLE sales RENAME TO sales_2024");
    project.cli("run").exits(1).says("add sales@south to `except`");
    assert_eq!(unwell(&project), ["sales@south failing"]);
    assert_eq!(project.row("SELECT count(*) FROM sales"), "4");

    configure(&project, &mirror("sources: [north, south], except: sales@south"));
    project.cli("run").exits(0);
    project.cli("status --problems").exits(0);
    assert_eq!(project.row("SELECT count(*) FROM sales"), "4");
    assert!(!project.cli("check").text().contains("matches no table"));
}

#[test]
fn a_table_that_comes_back_goes_on_from_its_watermark() {
    let project = branches(SHOP, &mirror("sources: north, tables: sales"));
    project.ok("run");
    at(&project, "north", "ALTER TABLE sales RENAME TO away");
    project.report("run", 1);
    at(&project, "north", "ALTER TABLE away RENAME TO sales");
    assert_eq!(runs(&project, "run sales", 0), ["sales incremental: read 1, nothing"]);
}

#[test]
fn a_source_that_is_down_loses_no_flow_and_status_needs_none() {
    let project = branches(SHOP, &mirror(BOTH));
    let (here, away) = (project.path("south.db"), project.path("away.db"));
    std::fs::rename(&here, &away).unwrap();
    assert_eq!(ran(&project, "run", 1), "notes@north sales@north erp@south");
    assert_eq!(unwell(&project), ["erp@south failing"]);
    std::fs::rename(&away, &here).unwrap();
    assert_eq!(ran(&project, "run erp@south", 0), "notes@south sales@south");
    project.cli("status --problems").exits(0);

    std::fs::rename(&here, &away).unwrap();
    assert_eq!(status(&project, "", &["health"]), ["ok"; 4]);
    project.cli("run").exits(1).says("could not look for new tables");
    assert_eq!(unwell(&project), ["notes@south failing", "sales@south failing"]);
    std::fs::rename(&away, &here).unwrap();
    assert_eq!(runs(&project, "run", 0)[3], "sales@south incremental: read 1, nothing");
}

#[test]
fn a_flow_keeps_its_rows_and_watermark_as_sources_come_and_go() {
    let project = branches(SHOP, "");
    at(&project, "south", "UPDATE sales SET total = total * 100");
    let run = |sources: &str| {
        configure(&project, &mirror(&format!("sources: [{sources}], tables: sales")));
        runs(&project, "run", 0).join("; ").replace(" incremental: read 1, nothing", " goes on")
    };
    run("north");
    assert_eq!(run("south, north"), "sales@south incremental: read 2, inserted 2; sales@north goes on");
    assert_eq!(run("south"), "sales goes on");
    assert_eq!(status(&project, "", &["flow", "configured", "live"]), ["sales true 2", "sales@north false 2"]);
    assert_eq!(run("north"), "sales@north goes on");
    assert_eq!(run("north, south"), "sales@north goes on; sales@south goes on");
    assert_eq!(
        project.rows("SELECT _flow, sum(total) FROM sales__all GROUP BY ALL ORDER BY 1"),
        ["sales@north,30", "sales@south,3000"]
    );
}

#[test]
fn a_renamed_source_or_mirror_loads_nothing_twice() {
    let project = branches(SHOP, &mirror("sources: [north, south], tables: sales"));
    project.ok("run");
    project.configure(
        "sources: {hq: {sqlite: north.db}, south: {sqlite: south.db}}
mirrors: {chain: {sources: [hq, south], tables: sales}}",
    );
    assert_eq!(runs(&project, "run sales", 0)[0], "sales@hq incremental: read 1, nothing");
    assert_eq!(status(&project, "", &["flow", "live"]), ["sales@hq 2", "sales@south 2"]);
}

#[test]
fn a_lost_state_store_costs_no_choice_and_no_second_load() {
    let project = branches(&format!("{SHOP} CREATE TABLE t(id INT); INSERT INTO t VALUES (1)"), &mirror(BOTH));
    project.ok("run");
    at(&project, "north", "CREATE UNIQUE INDEX i ON t(id)");
    let chosen = || status(&project, "", &["flow", "key", "load", "cursor", "mark"]);
    let before = chosen();
    lose_state(&project);
    std::fs::rename(project.path("south.db"), project.path("away.db")).unwrap();
    assert_eq!(runs(&project, "run", 1)[1], "sales@north incremental: read 1, nothing");
    std::fs::rename(project.path("away.db"), project.path("south.db")).unwrap();
    assert!(runs(&project, "run", 0).iter().all(|run| run.ends_with("read 1, nothing")));
    assert_eq!(chosen(), before);
}

#[test]
fn a_table_that_a_flow_loads_is_left_to_it() {
    let flows = "flows:
  big: {source: north, table: SALES, where: total > 10}
  notes: {source: south, query: SELECT upper(text) AS text FROM notes}
  totals: {source: warehouse, query: SELECT count(*) FROM notes}";
    let project = branches(SHOP, &(mirror(BOTH) + flows));
    assert_eq!(ran(&project, "run", 0), "big notes notes@north totals sales@south");
    assert_eq!(project.row("FROM totals"), "2");
}
