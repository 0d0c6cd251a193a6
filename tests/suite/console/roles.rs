//! What a reader and an admin each see and may do, on a day when things go wrong.

use serde_json::json;

use super::browser::{Browser, ENTER};
use crate::support::Project;
use crate::support::served::Served;

const CONFIG: &str = "sources: {shop: {sqlite: shop.db}}
flows:
  orders: {source: shop, table: orders, key: id, max_deleted: 1}
  lines: {source: shop, table: lines, key: id}
checks:
  orphans: FROM lines ANTI JOIN orders ON orders.id = order_id
  negative: FROM orders WHERE id < 0
serve:
  http: 127.0.0.1:0
  postgres: 127.0.0.1:0
  users: {bi: {password: reading-glasses}, ops: {password: master-key, role: admin}}
";
/// The labels of the page's buttons, but for those that only open a group of flows.
const BUTTONS: &str =
    "[...document.querySelectorAll('main button:not([aria-expanded], aside *)')].map((e) => e.textContent).join()";

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn a_reader_only_looks_and_an_admin_settles_a_held_group_and_a_check() {
    let project = Project::new(CONFIG);
    project.sqlite(
        "CREATE TABLE orders (id INTEGER PRIMARY KEY); INSERT INTO orders VALUES (1), (2), (3);
         CREATE TABLE lines (id INTEGER PRIMARY KEY, order_id INTEGER); INSERT INTO lines VALUES (1, 1), (2, 777);",
    );
    let (served, browser) = (Served::start(&project), Browser::start());
    let mut steps = json!([
        {"together": ["orders", "lines"], "mode": "full"},
        {"check": ["orph*"]},
        {"backup": "backups", "keep": 3, "continue_on_error": true},
        {"purge": "90d"},
    ]);
    assert_eq!(served.api("PUT", "/schedules/night", &json!({"steps": steps}).to_string()).0, 200);
    assert_eq!(served.api("PUT", "/saved-queries/all", r#"{"sql": "FROM lines"}"#).0, 200);
    served.api("POST", "/jobs", r#"{"command": "schedule", "name": "night"}"#);
    project.sqlite("DELETE FROM orders WHERE id > 1; DELETE FROM lines WHERE id = 2");
    served.api("POST", "/jobs", r#"{"command": "run", "flows": ["orders", "lines"], "together": true}"#);

    let open = |address: &str| browser.open(&format!("{}/#/{address}", served.http));
    let log_in = |user: &str, password: &str| {
        browser.fill("User", user);
        browser.fill("Password or token", &format!("{password}{ENTER}"));
    };
    open("checks/orphans");
    log_in("bi", "master-key");
    browser.sees("[role=alert]:not([hidden])", "The user or the password is wrong");
    log_in("bi", "reading-glasses");
    browser.sees(".grid", "777");
    browser.sees("#session", "bi reader");
    browser.resize(360);
    for (address, words, buttons) in [
        ("flows", "The check orphans found rows", ""),
        ("flows/orders", "would soft-delete 2 of 3 rows", ""),
        ("catalog/shop", "Only an admin", ""),
        ("schedules", "purge after 90d", ""),
        ("schedules?edit=night&new=schedule", "purge after 90d", ""),
        ("runs", "by token", ""),
        ("runs/3", "A guard held this run", ""),
        ("checks", "not tested", ""),
        ("sql/all", "777", "Run,Table,Bar,Line,Download CSV"),
        ("dashboard", "As of", "Refresh"),
        ("dashboard", "2 of 2 flows need attention", "Refresh"),
    ] {
        open(address);
        browser.sees("main", words);
        assert_eq!(browser.eval(BUTTONS), buttons, "{address}");
        assert_eq!(browser.eval("document.body.scrollWidth > innerWidth"), false, "{address}");
    }
    assert_eq!(browser.count("dialog"), 0);
    browser.click("Log out");
    log_in("ops", "master-key");
    browser.sees("h1", "Dashboard");

    browser.click("Flows");
    browser.sees(".troubles li", "and with it lines of its group");
    browser.click("Go ahead: orders");
    browser.sees("dialog", "orders, lines");
    assert_eq!(browser.count(".troubles li"), 2, "the check's schedule has no line of its own");
    browser.submit("They really are gone");
    browser.sees(".verdict", "1 check does not pass");
    let runs = served.get("/runs?limit=2");
    assert_eq!(
        [&runs[0], &runs[1]].map(|run| json!([run["deleted"], run["started_by"]])),
        [1, 2].map(|rows| json!([rows, "ops"]))
    );
    browser.tab_to("Test orphans");
    browser.press(ENTER);
    browser.sees(".verdict", "All 2 flows are healthy");

    project.sqlite("ALTER TABLE lines RENAME TO away");
    served.api("POST", "/jobs", r#"{"command": "run", "flows": ["orders", "lines"], "together": true}"#);
    project.sqlite("ALTER TABLE away RENAME TO lines");
    browser.click("Try again: lines");
    browser.sees(".verdict", "All 2 flows are healthy");
    browser.click("Dashboard");
    browser.sees("main", "As of");
    assert_eq!(browser.count("main .notice"), 0);

    browser.click("Schedules");
    browser.click("Edit");
    browser.fill("Keep", "5");
    browser.click("Add a check");
    browser.fill("Checks", "negativ");
    browser.click("Save");
    browser.sees("[aria-label='Step 5'] .mistake", "negativ");
    browser.fill("Checks", "negative, orphans");
    browser.submit("Save");
    steps[2]["keep"] = json!(5);
    steps.as_array_mut().unwrap().push(json!({"check": ["negative", "orphans"]}));
    assert_eq!(served.get("/schedules")[0]["definition"]["steps"], steps);
    assert_eq!(browser.faults(), "");
}
