//! The web console, in a browser.

mod access;
mod api;
pub mod browser;
mod dashboard;
mod first_page;
mod flows;
mod misreads;
mod roles;
mod schedules;
mod sql;
mod tables;

use crate::support::Project;
use crate::support::served::Served;
use browser::Browser;

const MARKUP: &str = "<img src=x onerror=alert(1)><b>bold</b>";

const ENDLESS: &str = "endless: {source: warehouse, query: 'SELECT max(hash(range)) AS n FROM range(9000000000000)'}";

/// Six orders, three in March and three in April. At most two may leave in one run.
fn shop() -> Project {
    Project::on_sqlite(
        "CREATE TABLE orders (id INTEGER PRIMARY KEY, day DATE, total INTEGER, note TEXT);
         INSERT INTO orders (id, day, total) VALUES (1, '2020-03-01', 10), (2, '2020-03-02', 20), (3, '2020-03-03', 30),
             (4, '2020-04-01', 40), (5, '2020-04-02', 50), (6, '2020-04-03', 60);",
        "orders: {source: shop, table: orders, key: id, window_column: day, max_deleted: 2, on_bad_row: reject},
  notes: {source: shop, query: SELECT note FROM orders}",
    )
}

/// Serves the project, and opens the console as its printed link does.
fn console(project: &Project) -> (Served, Browser) {
    let (served, browser) = (Served::start(project), Browser::start());
    browser.open(&format!("{}/login?token={}", served.http, served.token));
    browser.sees("main", "Live rows");
    (served, browser)
}
