//! The Schedules page.

use serde_json::json;

use super::{MARKUP, console, shop};
use crate::support::Project;
use crate::support::databases::{Database, Engine};

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn a_probed_schedule_is_made_edited_paused_and_deleted() {
    let project = shop();
    let (served, browser) = console(&project);
    browser.click("Schedules");
    browser.sees("main", "No schedules yet");
    browser.click("New schedule");
    browser.fill("Name", MARKUP);
    browser.click("No timer");
    browser.click("Run when a probe sees the source change");
    browser.sees(".choice:has(:disabled)", "Only on PostgreSQL, and shop is SQLite");
    browser.sees(".choice:has(:disabled)", "Only on SQL Server, and shop is SQLite");
    browser.fill("Column", "nothing");
    browser.click("Test probe");
    browser.sees(".trial .failed", "nothing");
    browser.fill("Column", "total");
    browser.sees("output", "SELECT COUNT(*), MAX(total) FROM orders");
    browser.click("Test probe");
    browser.sees(".trial", "The probe answered");
    browser.sees(".trial", "60");

    browser.click("Add a flow");
    browser.click("Go on if this step fails or is held");
    browser.click("Move step 2 up");
    browser.fill("Ask every", "soon");
    browser.click("Save");
    browser.sees("[data-key='Ask every'] .mistake", "“soon” is not");
    browser.fill("Ask every", "1s");

    // The page behind the form changes, and the form does not.
    assert_eq!(served.api("PUT", "/schedules/other", r#"{"steps": ["notes"]}"#).0, 200);
    browser.sees(".schedule", "other");
    assert_eq!(browser.focus(), "Ask every");
    assert_eq!(served.api("DELETE", "/schedules/other", "").0, 200);
    browser.submit("Save");
    let mut definition = json!({
        "probe": {"source": "shop", "rule": "count_max", "table": "orders", "column": "total", "every": "1s"},
        "steps": [{"flow": "notes", "continue_on_error": true}, "orders"],
    });
    assert_eq!(served.get("/schedules")[0]["definition"], definition);
    browser.sees(".schedule h2", &format!("{MARKUP} success"));
    assert_eq!(browser.count("main img, main b"), 0);
    project.sqlite("UPDATE orders SET total = 7777 WHERE id = 1");
    browser.sees(".schedule [data-key=Probe]:has(.probing)", "7777");

    let edit = "[...document.querySelectorAll('button')].find((button) => button.textContent === 'Edit')";
    browser.eval(&format!("[1, 2].forEach(() => {edit}.click())"));
    browser.sees("dialog h2", "Edit");
    assert_eq!(browser.count("dialog"), 1, "a double click opens one");
    browser.back();
    browser.sees_no_dialog();
    browser.click("Edit");
    browser.reload();
    browser.sees("dialog h2", &format!("Edit {MARKUP}"));
    browser.click("At set times (cron)");
    browser.click("Window");
    browser.click("A year");
    browser.fill("Year", "0001");
    browser.click("Save");
    browser.sees("[aria-label='Step 2'] .mistake", "0001 is not a year");
    browser.fill("Year", "current");
    browser.submit("Save");
    definition["cron"] = json!("0 3 * * *");
    definition["steps"][1] = json!({"flow": "orders", "mode": "window", "year": "current"});
    assert_eq!(served.get("/schedules")[0]["definition"], definition);
    browser.sees(".schedule [data-key='Next run']:has(time)", "or when the source changes");

    browser.click("Pause");
    browser.sees(".schedule:has(.stopped)", "not while paused");
    browser.click("Run now");
    browser.sees("#toasts", &format!("{MARKUP}: success"));
    browser.click("Resume");
    browser.sees(".schedule", "probing");
    browser.click("Delete");
    browser.submit("Delete the schedule");
    browser.sees("main", "No schedules yet");
    assert_eq!(browser.faults(), "");
}

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn on_postgres_a_native_rule_is_offered_and_namesakes_are_added_and_mended_on_screen() {
    let database = Database::new(
        Engine::Postgres,
        "CREATE TABLE orders (id int); CREATE SCHEMA sales; CREATE TABLE sales.orders (id int PRIMARY KEY, n numeric, a date, b timestamp);
         INSERT INTO sales.orders VALUES (1, 'NaN', 'infinity', '-infinity'), (2, 3, NULL, NULL)",
    );
    let project = database.project("orders: {source: shop, table: orders}");
    let (served, browser) = console(&project);
    browser.click("Schedules");
    browser.click("New schedule");
    browser.click("Also run when a probe sees the source change");
    browser.sees(".choice:has(:disabled)", "Only on SQL Server, and shop is PostgreSQL");
    browser.click("PostgreSQL's counters");
    browser.click("Test probe");
    browser.sees(".trial pre", "pg_stat");
    browser.submit("Cancel");

    browser.click("Flows");
    browser.click("Add tables");
    browser.click("sales.orders");
    browser.click("Preview rows");
    browser.sees(".preview", "1 NULL infinity -infinity");
    browser.click("More settings");
    for (label, wrong, right, button, words) in [
        ("Only rows where", "id = = 1", "id > 0", "Preview rows", "syntax error"),
        ("Deleted when", "id = = 1", "id < 0", "Preview rows", "Syntax error"),
        ("Deleted when", "gone", "abs(id) < 0", "Save and load 1 table", "\"gone\" not found"),
        ("Stale after", "soon", "1d", "Preview rows", "“soon” is not"),
        ("Key", "idd", "id", "Save and load 1 table", "no column named idd"),
        ("Name", "orders", "sales_orders", "Save and load 1 table", "already is a flow"),
    ] {
        browser.fill(label, wrong);
        browser.click(button);
        browser.sees(&format!("[data-key='{label}'] .mistake"), words);
        browser.fill(label, right);
    }
    assert_eq!(served.get("/sources/shop/tables/sales.orders")["name"], "sales_orders");
    browser.click("Save and load 1 table");
    browser.sees(".troubles", "set types: { n: VARCHAR }");
    browser.click("Edit");
    browser.reload();
    browser.fill("Types", "n: VARCHAR");
    browser.fill("Columns to leave out", "a, b");
    browser.click("Reject the row, and load the rest");
    browser.submit("Save");
    browser.sees(".added pre", "on_bad_row: reject");
    browser.click("Try again: sales_orders");
    browser.sees(".tiles", "Live rows 2");
    assert_eq!(project.row("FROM sales_orders WHERE id = 1"), "1,NaN");
    assert_eq!(browser.faults(), "");
}

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn a_schedule_tells_its_times_its_steps_what_it_skipped_and_that_its_probe_hangs() {
    let project = shop();
    let (served, browser) = console(&project);
    project.sqlite("CREATE TABLE gate (hangs); INSERT INTO gate VALUES (false)");
    let query = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n, gate WHERE hangs) SELECT count(*) FROM n";
    let probed = json!({"probe": {"source": "shop", "query": query, "every": "100ms"}, "steps": "notes"});
    assert_eq!(served.api("PUT", "/schedules/fresh", &probed.to_string()).0, 200);
    let steps = json!([
        {"flow": "orders", "past_days": 7, "continue_on_error": true},
        {"export": "shop.db/out"},
        {"flow": "orders", "mode": "verify", "repair": true},
    ]);
    served.api("PUT", "/schedules/night%20run", &json!({"cron": "0 3 29 2 *", "steps": steps}).to_string());
    browser.click("Schedules");
    browser.sees("[aria-label=fresh] h2", "success");
    browser.sees("[aria-label=fresh]", "probing");
    project.sqlite("UPDATE gate SET hangs = true");

    browser.click("night run");
    browser.reload();
    browser.sees(".schedule header", "At 03:00, on day 29, in February");
    assert_eq!(browser.count(".schedule"), 1);
    browser.sees(".chain", "orders (window) past 7 days · goes on if it fails");
    browser.click("Run now");
    browser.sees(".schedule .notice", "Skipped: orders (verify)");
    browser.sees(".chain .skipped", "orders (verify) repairs · skipped");
    browser.back();
    browser.sees("[aria-label=fresh]", "The probe hangs no answer since");
    browser.click("Flows");
    browser.sees(".troubles", "The probe of fresh sees no changes no answer since");
    browser.sees(".troubles", "The schedule night run failed export to");
    assert_eq!(browser.faults(), "");
}

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn a_folders_probe_outlasts_an_edit() {
    let project = Project::new("sources: {drop: {files: inbox}}\nflows: {budget: {source: drop, file: '*.csv'}}");
    project.write("inbox/budget.csv", "id,amount\n1,2\n");
    let (served, browser) = console(&project);
    assert_eq!(served.api("PUT", "/schedules/fresh", r#"{"probe": {"source": "drop"}, "steps": "budget"}"#).0, 200);
    browser.click("Schedules");
    browser.click("Edit");
    browser.sees(".choice:has(:checked)", "Its files");
    browser.submit("Save");
    let probe = json!({"source": "drop", "rule": "files", "every": "10s"});
    assert_eq!(served.get("/schedules")[0]["definition"]["probe"], probe);
}
