//! `checks`, `test`, and the step `check`.

use serde_json::json;

use super::{configure, shop};
use crate::serving::notify::Webhook;
use crate::support::served::Served;

const CHECKS: &str = "checks:
  no_orphans: SELECT * FROM items ANTI JOIN orders ON orders.id = order_id ORDER BY id;
  no_failures: FROM _mirrorpond.runs WHERE status = 'failed'\n";
const ORPHANS: &str = "WITH RECURSIVE n(id) AS (SELECT 10 UNION ALL SELECT id + 1 FROM n WHERE id < 21)
    INSERT INTO items SELECT id, 99 FROM n";

#[test]
fn test_shows_the_first_rows_alike_with_and_without_serve() {
    let project = shop("", CHECKS);
    project.cli("check").exits(0).says("check no_orphans: a query of 2 columns").says("check no_failures: a query");
    project.cli("test").exits(1).says("check no_orphans: failed").says("check no_failures: success");
    project.ok("run");
    project.cli("test").exits(0);
    project.cli("test no_orphan").exits(2).says("no_orphans");
    project.sqlite(ORPHANS);
    project.ok("run");
    let local = project.cli("test no_*").exits(3).says("check no_orphans: held by 12 rows, the first 10:").says("99");

    let served = Served::start(&project);
    assert_eq!(served.get("/checks")[0]["last_result"]["rows"], 12);
    assert_eq!(project.cli("test").exits(3).stdout, local.stdout);
    let tested = project.report("test no_orphans", 3);
    assert_eq!(
        json!([tested["status"], tested["rows"], tested["first"]["rows"][0]]),
        json!(["held", 12, ["10", "99"]])
    );
    assert_eq!(served.get("/checks/no_orphans/rows?limit=11")["rows"][10], json!(["20", "99"]));
    assert_eq!(served.api("GET", "/checks/other/rows", "").0, 404);

    configure(&project, "", "checks: {no_orphans: SELECT totl FROM orders, writes: DELETE FROM orders}");
    assert_eq!(served.get("/checks")[0]["last_result"], json!(null));
    project.cli("check").exits(1).says("totl").says("read-only");
    project.cli("test writes").exits(1).says("read-only");
    assert_eq!(project.row("SELECT count(*) FROM orders"), "2");
}

#[test]
fn a_check_that_returns_rows_holds_its_schedule_and_notifies() {
    let hook = Webhook::start();
    let steps = "[orders, items, {check: 'no_*'}, total]";
    let rest = format!("{CHECKS}schedules: {{s: {{steps: {steps}}}}}\n{}", hook.config);
    let project = shop("total: {source: warehouse, query: SELECT count(*) AS n FROM items},", &rest);
    project.cli("run --schedule s").exits(0).says("check no_orphans: success");
    project.sqlite(ORPHANS);
    project.cli("run --schedule s").exits(3).says("held by 12 rows").says("skipped: total");
    assert_eq!(project.row("FROM total"), "2");
    let last_run = project.ok("schedule list")["last_run"].take();
    assert_eq!(json!([last_run["status"], last_run["skipped"]]), json!(["held", ["total"]]));

    let _served = Served::start(&project);
    project.cli("run --schedule s").exits(3).says("held by 12 rows");
    project.sqlite("INSERT INTO orders VALUES (99, 0)");
    project.cli("run --schedule s").exits(0);
    assert_eq!(project.row("FROM total"), "14");
    crate::support::wait_until("the recovery is told", || hook.told().len() == 2);
    assert_eq!(hook.told(), ["check no_orphans held", "check no_orphans recovered"]);
    assert_eq!(hook.notices()[0]["message"], "it returned 12 rows; see: mirrorpond test no_orphans");

    let project = shop("", &format!("{CHECKS}schedules: {{s: {{steps: {{check: orphans}}}}}}"));
    project.cli("run").exits(2).says("schedules.s.steps.check: there is no check named orphans");
}
