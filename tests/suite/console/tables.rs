//! Adding flows from a catalog, and looking through their tables.

use serde_json::json;

use super::browser::{Browser, ENTER};
use super::{MARKUP, console};
use crate::support::Project;
use crate::support::served::Served;

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn picked_tables_are_loaded_and_scheduled_and_then_edited_and_removed() {
    let project = Project::new("sources: {shop: {sqlite: shop.db}}");
    project.sqlite(&format!(
        "CREATE TABLE orders (id INTEGER PRIMARY KEY, note TEXT, updated_at TIMESTAMP);
         INSERT INTO orders VALUES (1, '{MARKUP}', '2020-03-01 10:00:00'), (2, NULL, '2020-03-02 10:00:00');
         CREATE TABLE stock (item TEXT); INSERT INTO stock VALUES ('nail');"
    ));
    let (served, browser) = (Served::start(&project), Browser::start());
    browser.open(&format!("{}/login?token={}", served.http, served.token));
    browser.click("Add tables");
    browser.sees("main", "Pick the tables to load");
    browser.click("stock");
    browser.fill("Search tables", "ord");
    browser.click("orders");
    browser.reload();
    browser.sees(".pick[aria-label=orders]", "Reads the rows that are newer");
    browser.sees(".pick[aria-label=stock]", "Without one, deleted rows are not kept");
    assert_eq!(browser.count(".shelf li"), 1);
    browser.click("Preview rows");
    browser.sees(".preview", MARKUP);
    assert_eq!(browser.count("main img"), 0);

    browser.fill("Every", &format!("soon{ENTER}"));
    browser.sees("[data-key=Every] .mistake", "“soon” is not");
    assert_eq!(served.get("/flows"), json!([]), "nothing is saved unless all is");
    browser.resize(360);
    assert_eq!(browser.eval("document.body.scrollWidth > innerWidth"), false);
    browser.fill("Every", "2h");
    browser.tab_to("Save and load 2 tables");
    browser.press(ENTER);
    browser.sees(".verdict", "All 2 flows are healthy");
    browser.sees(".verdict", "Live rows 3");
    let step = |flow| json!({"flow": flow, "continue_on_error": true});
    let schedules = served.get("/schedules");
    assert_eq!(schedules[0]["definition"], json!({"every": "2h", "steps": [step("stock"), step("orders")]}));
    assert_eq!(schedules[1]["steps"], json!(["orders (sweep)"]));

    let mut definition = served.get("/flows/orders")["definition"].clone();
    definition["max_deleted"] = json!(7);
    assert_eq!(served.api("PUT", "/flows/orders", &definition.to_string()).0, 200);
    browser.open(&format!("{}/#/flows/orders", served.http));
    browser.sees(".added pre", "cursor: updated_at");
    browser.click("Edit");
    browser.click("Keep every version of each row");
    browser.submit("Save");
    browser.sees(".added pre", "history: true");
    definition["history"] = json!(true);
    assert_eq!(served.get("/flows/orders")["definition"], definition);

    browser.click("Remove");
    browser.sees("dialog", "shop_loads goes on without it. The schedule shop_sweeps has no other step");
    browser.submit("Remove the flow");
    browser.sees("main", "Its rows stay in orders");
    let schedules = served.get("/schedules");
    assert_eq!((&schedules[0]["steps"], schedules.get(1)), (&json!(["stock"]), None));
    assert_eq!(browser.faults(), "");
}

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn a_flow_shows_its_columns_its_rows_its_deleted_rows_and_a_rows_history() {
    let project = Project::on_sqlite(
        "CREATE TABLE stock (branch TEXT, item INTEGER, amount INTEGER, note TEXT, PRIMARY KEY (branch, item));
         WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 60)
         INSERT INTO stock SELECT 'a&b', i, 5, NULL FROM n;",
        "stock: {source: shop, table: stock, key: [branch, item], history: true, deleted_when: amount < 0}",
    );
    project.ok("run");
    project.sqlite(&format!(
        "UPDATE stock SET note = '{MARKUP}' WHERE item = 60; UPDATE stock SET amount = -1 WHERE item = 1"
    ));
    project.ok("run");
    let (served, browser) = console(&project);
    browser.click("stock");
    browser.click("Columns");
    browser.sees("[aria-label=Columns]", "item BIGINT key");
    browser.click("Rows");
    browser.click("Next");
    browser.reload();
    browser.sees(".foot", "51 to 59 of 59");
    browser.click("History of a&b, 60");
    browser.sees(".versions li:first-child", &format!("amount 5 note NULL → {MARKUP}"));
    assert_eq!((browser.count(".versions ins"), browser.count("main img")), (1, 0));
    browser.back();
    browser.sees(".foot", "51 to 59 of 59");

    browser.click("Dark");
    browser.resize(360);
    browser.click("Deleted");
    browser.sees(".grid", "Matched deleted_when");
    project.sqlite("DELETE FROM stock WHERE item = 60");
    served.api("POST", "/jobs", r#"{"command": "run"}"#);
    browser.sees(".grid tbody tr:first-child", "Gone from the source");
    assert_eq!(browser.eval("document.body.scrollWidth > innerWidth"), false);
    browser.click("History of a&b, 60");
    browser.sees(".versions li:first-child", "the row was deleted");
    assert_eq!(browser.overflowing(), "");
    browser.fill("item", &format!("61{ENTER}"));
    browser.sees("main", "No version has this key");
    assert_eq!(browser.faults(), "");
}
