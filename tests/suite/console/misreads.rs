//! What `verify` found of a driver.

use serde_json::json;

use super::console;
use crate::cross_check::wrapped::Wrapped;
use crate::support::databases::{Database, Engine};

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn a_misread_column_is_named_by_the_api_and_on_screen() {
    let database = Database::new(
        Engine::SqliteOdbc,
        "CREATE TABLE t(id INT, name TEXT, seen DATETIME); INSERT INTO t VALUES (1, 'High street', 1700000000)",
    );
    let project = Wrapped::new(&database, "", "table: t, key: id").project.with_env("MISREAD", "swap| street|");
    project.ok("run");
    let (served, browser) = console(&project);
    project.report("verify", 3);
    let run = served.get("/runs/2");
    assert_eq!([&run["misread"], &run["unchecked"]], [&json!(["name"]), &json!(["seen"])]);

    browser.click("Runs");
    browser.sees("main", "1 misread");
    browser.open(&format!("{}/#/runs/2", served.http));
    browser.sees(".facts", "Misread columns name Unchecked columns seen");
}
