//! Saved queries and the dashboard.

use serde_json::json;

use super::browser::{CONTROL, ENTER};
use super::{console, shop};

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn saved_queries_make_a_dashboard_that_follows_the_runs() {
    let project = shop();
    project.ok("run");
    let (served, browser) = console(&project);
    browser.click("SQL");
    let queries = [
        ("Takings", "Table", "SELECT sum(total) * 100 AS cents FROM orders"),
        ("By month", "Bar", "SELECT month(day) AS month, sum(total) AS total FROM orders GROUP BY 1 ORDER BY 1"),
        ("By day / all", "Line", "SELECT day, nullif(total, 30) AS total FROM orders"),
    ];
    for (name, kind, sql) in queries {
        browser.fill("SQL", &format!("{sql}{CONTROL}{ENTER}"));
        browser.click(kind);
        browser.click("Save…");
        browser.fill("Name", name);
        browser.submit("Save");
        browser.sees("h1", name);
        browser.click("New query");
        browser.sees("h1", "SQL");
    }
    browser.click("Dashboard");
    browser.sees("[aria-label=Takings]", "cents 21,000");
    browser.sees(".readout", "2020-04-03: total 60");
    // March has 60 and April 150, on an axis that ends at 150.
    let heights = browser.eval("[...document.querySelectorAll('.bars rect')].map((bar) => bar.getAttribute('height'))");
    assert_eq!(heights, json!(["40%", "100%"]));
    let strokes = browser.eval("document.querySelector('.stroke').getAttribute('d').match(/[ML]/g).join('')");
    assert_eq!(strokes, "MLMLL", "the NULL breaks the line");

    project.sqlite("DELETE FROM orders WHERE id = 6");
    project.ok("sweep orders");
    browser.sees("[aria-label=Takings]", "cents 15,000");

    browser.click("Move By month earlier");
    browser.sees(".dashboard > :first-child", "By month");
    browser.click("Delete By day / all");
    browser.submit("Delete the query");
    let saved = served.get("/saved-queries");
    assert_eq!(
        saved.as_array().unwrap().iter().map(|query| &query["name"]).collect::<Vec<_>>(),
        ["By month", "Takings"]
    );
    browser.click("Edit By month");
    browser.sees(".output .readout", "4: total 90");

    // Another tab saves while this one edits.
    browser.fill("SQL", "SELECT 'mine'");
    served.api("PUT", "/saved-queries/By%20month", r#"{"sql": "SELECT 'theirs'"}"#);
    browser.reload();
    browser.sees(".editor", "mine");
    browser.click("Save…");
    browser.click("Save");
    browser.sees("dialog", "By month has changed since you opened it. Replace it? SELECT 'theirs'");
    assert_eq!(served.get("/saved-queries")[0]["sql"], "SELECT 'theirs'");
    browser.submit("Replace it");
    browser.click("Rename…");
    browser.fill("Name", &format!("Takings{ENTER}"));
    browser.sees("dialog", "Takings exists already");
    browser.fill("Name", "Mine");
    browser.submit("Rename");
    browser.sees("h1", "Mine");
    assert_eq!(served.get("/saved-queries")[0]["sql"], "SELECT 'mine'");

    let wide =
        "SELECT day + INTERVAL 9 HOUR AS moment, total * 1234567890.25 AS a, total * 9876543210.75 AS b FROM orders";
    let endless = "SELECT max(hash(range)) FROM range(9000000000000)";
    let slow = ["Slow", "Slow2", "Slow3", "Slow4", "Slow5"].map(|name| (name, endless, "table"));
    let cards = [
        ("Rows", wide, "table"),
        ("Line", wide, "line"),
        ("Bars", wide, "bar"),
        ("Sums", "SELECT 1234567890123.45 AS a, 98765432109876 AS b", "table"),
    ];
    for (order, (name, sql, kind)) in (-20..).zip(slow.into_iter().chain(cards)) {
        let card = json!({"sql": sql, "chart": {"kind": kind}, "order": order});
        served.api("PUT", &format!("/saved-queries/{name}"), &card.to_string());
    }
    browser.resize(360);
    browser.click("Dashboard");
    for name in ["Rows", "Line", "Bars", "Sums", "Takings"] {
        browser.sees(&format!("[aria-label={name}] .foot"), "As of");
    }
    browser.sees("[aria-label=Slow] .foot", "Asking since");
    browser.sees("[aria-label=Line] .label", "09:00:00");
    assert_eq!(browser.overflowing(), "");
    assert_eq!(browser.faults(), "");
}
