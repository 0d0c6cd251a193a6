//! The SQL page.

use serde_json::json;

use super::browser::{CONTROL, ENTER};
use super::{MARKUP, console, shop};

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn a_result_stays_text_on_the_page_and_in_a_spreadsheet() {
    let project = shop();
    project.sqlite(&format!(
        "UPDATE orders SET note = '{MARKUP}' WHERE id = 1; UPDATE orders SET note = '=1+1' WHERE id = 2"
    ));
    project.ok("run");
    let (_served, browser) = console(&project);
    browser.click("SQL");
    browser.click("orders");
    browser.sees("aside", "day date");
    browser.click("Show the first rows of orders");
    browser.sees(".grid", &format!("1 2020-03-01 10 {MARKUP}"));
    browser.sees(".grid .null", "NULL");

    browser.fill(
        "SQL",
        &format!("SELECT note, -total AS \"{MARKUP}\" FROM orders WHERE id < 3 ORDER BY id{CONTROL}{ENTER}"),
    );
    browser.sees(".grid", "=1+1 -20");
    browser.click("Bar");
    browser.sees(".readout", &format!("{MARKUP}: {MARKUP} -10"));
    assert_eq!(browser.count("main img, main b"), 0);
    browser.click("Download CSV");
    assert_eq!(browser.downloaded("result.csv").lines().last(), Some(r#""'=1+1",-20"#));

    browser.fill("SQL", "SELECT max(hash(range)) FROM range(9000000000000)");
    browser.click("Run");
    browser.click("Cancel");
    browser.sees(".output", "The query was cancelled");
    browser.fill("SQL", &format!("-- takings\nSELECT totl\nFROM orders{CONTROL}{ENTER}"));
    browser.sees(".output [role=alert]", "Line 2: Referenced column \"totl\"");
    browser.fill("SQL", &format!("SELECT 1\nFROM a b c{CONTROL}{ENTER}"));
    browser.sees(".output [role=alert]", "Line 2: syntax error");
    browser.sees(".editor .wrong", "FROM a b c");

    let twins = "SELECT day::DATE AS day, a AS n, b::DECIMAL(2, 2) AS n
        FROM (VALUES ('2020-01-11', 3, 0.3), (NULL, 2, 0.2), ('2020-01-01', 1, 0.05), ('2020-01-02', 4, 0.4)) t(day, a, b)";
    browser.fill("SQL", &format!("{twins}{CONTROL}{ENTER}"));
    browser.click("Line");
    browser.sees("figcaption", "Not drawn: 1 row with no day");
    browser.sees(".readout", "2020-01-01: n (2) 0.05");
    let dots = browser.eval("[...document.querySelectorAll('.line circle')].map((dot) => dot.getAttribute('cx'))");
    assert_eq!(dots, json!(["2%", "11.6%", "98%"]));

    browser.fill("SQL", &format!("FROM range(9000000000000) WHERE range % 20 = 0{CONTROL}{ENTER}"));
    browser.click("Table");
    browser.click("Download CSV");
    browser.sees(".toast:has(progress)", "result.csv");
    browser.click("Cancel the download");
    browser.sees("body:not(:has(.toast))", "SQL");
    browser.fill("SQL", &format!("FROM range(1001){CONTROL}{ENTER}"));
    browser.sees(".output", "Only the first 1,000 rows");
    browser.click("Show the first rows of notes");
    browser.sees(".editor", "notes");
    browser.type_into("SQL", &format!("{CONTROL}z"));
    browser.sees(".editor", "FROM range(1001)");
    assert_eq!(browser.faults(), "");
}
