//! The Flows and Runs pages.

use super::browser::{ENTER, ESCAPE};
use super::{ENDLESS, MARKUP, console, shop};
use crate::support::Project;

const ORDERS: &str = "tr[data-key^='orders ']";

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn a_held_sweep_is_confirmed_and_then_undone() {
    let project = shop();
    let (served, browser) = console(&project);
    browser.sees(ORDERS, "never 0 0");
    browser.click("Run all");
    browser.sees("#toasts", "orders: 6 inserted");
    browser.sees(ORDERS, "6 0 ok");

    project.sqlite("DELETE FROM orders WHERE id > 3");
    browser.click("Run orders");
    browser.click("Sweep");
    browser.submit("Start");
    browser.sees(ORDERS, "6 0 held");
    browser.click("Run 3");
    browser.sees("main", "would soft-delete 3 of 6 rows");
    browser.sees("main", "first keys: 4, 5, 6");
    browser.click("Go ahead…");
    assert_eq!(project.row("SELECT count(*) FROM orders"), "6");
    browser.submit("They really are gone");
    browser.sees("#toasts", "orders: 3 deleted");
    browser.sees("main", "Settled");
    assert_eq!(browser.count("main button"), 0);
    browser.click("Flows");
    browser.sees(ORDERS, "3 3 ok");
    browser.sees(".activity .slot:has(.deleted)", "Run 4, orders, sweep");

    browser.click("orders");
    browser.click("All runs of orders");
    browser.sees("h1", "Runs");
    browser.reload();
    browser.sees("tr[data-key='4']", "3 deleted manual");
    assert_eq!(browser.count("tbody tr"), 3, "the other flow's run is filtered out");
    browser.open(&format!("{}/#/runs/4", served.http));
    browser.click("Undo");
    browser.submit("Undo the run");
    browser.sees("#toasts", "orders: 3 restored");
    browser.sees("main", "Undone Run 5");
    assert_eq!(browser.count("main button"), 0);
    assert_eq!(project.row("SELECT count(*) FROM orders"), "6");

    project.sqlite(&format!("INSERT INTO orders VALUES (7, '{MARKUP}', 70, NULL)"));
    project.report("run orders --force", 3);
    browser.click("Run 6");
    browser.sees("[aria-label='Rejected rows']", &format!("day {MARKUP} is not a date"));
    assert_eq!(browser.count("main img, main b"), 0);
    assert_eq!(browser.faults(), "");
}

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn a_flow_runs_in_each_mode_and_over_each_kind_of_period() {
    let project = shop();
    project.sqlite(
        "INSERT INTO orders (id, day) VALUES (7, date('now', '-2 days')), (8, date('now', '2 days')), (9, '2020-12-01')",
    );
    let (_served, browser) = console(&project);
    let periods = [
        ("A month", vec![("Month", "2020-03")], "1 2 3"),
        // The same keys in either order of day and month.
        ("A range of dates", vec![("To", "04042020")], "1 2 3 4 5 6"),
        ("Days around today", vec![("Past days", "0"), ("Future days", "5")], "1 2 3 4 5 6 8"),
        ("A year", vec![("Year", "2020")], "1 2 3 4 5 6 8 9"),
    ];
    for (index, (kind, fields, ids)) in periods.into_iter().enumerate() {
        browser.click("Run orders");
        browser.click("Window");
        browser.click(kind);
        fields.iter().for_each(|(label, text)| browser.fill(label, text));
        browser.submit("Start");
        browser.sees("#toasts", &format!("window: success Run {}", index + 1));
        assert_eq!(project.row("SELECT string_agg(id, ' ' ORDER BY id) FROM orders"), ids, "{kind}");
    }
    browser.click("Run 4");
    browser.sees(".facts", "Period 2020-01-01 to 2020-12-31");
    browser.click("Runs");
    browser.sees("tr[data-key='3']", "window · next 5 days");
    browser.click("Flows");
    browser.sees(ORDERS, "unknown 8 0");
    browser.click("Run orders");
    browser.click("Verify");
    browser.click("Repair the differences");
    browser.submit("Start");
    browser.sees(ORDERS, "9 0 ok verify: 1 missing, 1 inserted");

    browser.click("Run notes");
    browser.sees(".choice:has(:disabled)", "Window Needs a window_column");
    browser.sees(".choice:has(:disabled)", "Sweep Needs a key");
    browser.click("Dry run: count, but change nothing");
    browser.submit("Start");
    browser.sees("#toasts", "dry run: 9 inserted");
    browser.sees("tr[data-key^=notes]", "never 0 0");
    assert_eq!(browser.faults(), "");
}

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn one_flow_of_a_job_is_watched_and_cancelled_from_the_keyboard() {
    let project = Project::on_sqlite("", &format!("{ENDLESS}, then: {{source: warehouse, query: SELECT 1 AS n}}"));
    let (served, browser) = console(&project);
    browser.tab_to("Run endless");
    browser.press(&format!("{ENTER}{ESCAPE}"));
    assert_eq!(browser.focus(), "Run endless");
    browser.tab_to("Run all");
    browser.press(&format!("{ENTER}{ENTER}"));
    browser.sees(".activity .slot", "under way");
    browser.sees("tbody tr:has(progress)", "endless");
    assert_eq!(browser.focus(), "Run all", "the updates leave the focus alone");
    browser.press(ENTER);
    browser.sees("#toasts", "under way already");

    browser.tab_to("Cancel endless");
    browser.press(ENTER);
    browser.sees("#toasts", "2 runs: 1 cancelled, 1 success");
    browser.sees("tr[data-key^=endless]", "new cancelled");
    browser.sees("tr[data-key^=then]", "1 0 ok");

    // The second click of a double click comes after the first one's job has ended.
    browser.open(&format!("{}/#/schedules", served.http));
    served.api("PUT", "/schedules/quick", r#"{"steps": ["then"]}"#);
    browser.click("Run now");
    browser.sees("#toasts", "quick: success");
    let second_click =
        "((button) => (button.dispatchEvent(new MouseEvent('click', {detail: 2})), button.ariaDisabled))";
    assert!(browser.eval(&format!("{second_click}(document.querySelector('.schedule button'))")).is_null());
    assert_eq!(served.get("/runs").as_array().unwrap().len(), 3);
    assert_eq!(browser.faults(), "");
}
