//! The first page: problems with their actions, groups, filters, and whether it is live.

use std::fs::read_to_string;

use super::browser::ENTER;
use super::console;
use crate::support::Project;

const TABLES: &str = "CREATE TABLE orders (id INTEGER PRIMARY KEY); INSERT INTO orders VALUES (1), (2), (3);
    CREATE TABLE stock (id INTEGER PRIMARY KEY); INSERT INTO stock VALUES (1);";
const CONFIG: &str = "sources: {shop: {sqlite: shop.db}, north: {sqlite: north.db}, west: {sqlite: west.db}}
mirrors: {erp: {sources: [north, west], into: raw}}
flows:
  sales/day+: {source: shop, table: orders, into: sales, key: id, max_deleted: 1}
  shelf: {source: shop, table: stock, key: id}
";

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn problems_come_first_and_each_is_settled_from_its_line() {
    let project = Project::new(CONFIG);
    project.sqlite(TABLES);
    for branch in ["north.db", "west.db"] {
        std::fs::copy(project.path("shop.db"), project.path(branch)).unwrap();
    }
    project.ok("run");
    let (served, browser) = console(&project);
    browser.sees(".verdict", "All 6 flows are healthy");
    assert_eq!(browser.count(".problems"), 0);

    std::fs::rename(project.path("west.db"), project.path("away.db")).unwrap();
    project.sqlite("DELETE FROM orders WHERE id > 1; ALTER TABLE stock RENAME TO moved");
    project.cli("run erp shelf").exits(1);
    project.cli("sweep sales/day+").exits(3);
    project.sqlite("ALTER TABLE moved RENAME TO stock");
    project.ok("sweep shelf");
    browser.sees(".troubles li", "sales/day+: sweep was held");
    browser.sees(".troubles li", "shelf: full load failed");
    browser.sees(".verdict", "4 of 6 flows need attention");
    browser.sees(".troubles li:first-child", "The source west is down, which stops 2 flows");
    assert_eq!(browser.count(".troubles li"), 3);
    browser.sees("tbody[data-key='erp / west']", "source down");
    assert_eq!(browser.count("tbody[data-key='erp / west'] tr"), 1);

    let rows = "tr[data-key]";
    browser.click("failing 3");
    browser.fill("Search flows", "shel");
    browser.sees(".chip[aria-current]", "failing 1");
    browser.reload();
    browser.sees(".chip[aria-current]", "failing 1");
    assert_eq!(browser.count(rows), 1);
    browser.back();
    browser.sees(".chip[aria-current]", "failing 3");
    browser.back();
    browser.click("sales/day+");
    browser.reload();
    browser.sees("h1", "sales/day+");
    browser.sees(".troubles", "would soft-delete 2 of 3 rows");
    browser.back();

    browser.click("Dark");
    browser.resize(360);
    browser.sees(".troubles", "west is down");
    assert_eq!(browser.overflowing(), "");
    std::fs::rename(project.path("away.db"), project.path("west.db")).unwrap();
    project.ok("run stock@west");
    browser.sees(".troubles", "The source west was down, which stopped orders@west");
    for label in ["Try again: west", "Try again: shelf", "Go ahead: sales/day+"] {
        browser.tab_to(label);
        browser.press(ENTER);
    }
    browser.submit("They really are gone");
    browser.sees(".verdict", "All 6 flows are healthy");
    browser.sees(".verdict", "Live rows 10 Deleted rows 2");

    let reconfigure = |old: &str, new: &str| {
        project.write("mirrorpond.yaml", read_to_string(project.path("mirrorpond.yaml")).unwrap().replace(old, new));
    };
    reconfigure("west: {", "east: {sqlite: east.db}, west: {");
    reconfigure("west]", "west, east]");
    project.cli("run erp").exits(1);
    std::fs::copy(project.path("north.db"), project.path("east.db")).unwrap();
    browser.click("Try again: east");
    browser.sees("#toasts", "orders@east: 3 inserted");
    browser.reload();

    let lake = format!("lakes: {{hq: {{delta: '{}', site: north}}}}\n", project.path("lake").display());
    let namesake = Project::new(&format!("{lake}flows: {{one: {{source: warehouse, query: SELECT 1 AS n}}}}"));
    namesake.ok("run");
    namesake.ok("publish");
    reconfigure("mirrors:", &format!("{lake}mirrors:"));
    browser.sees(".lakes", "as the site north never new");
    browser.click("Schedules");
    browser.click("New schedule");
    browser.fill("Name", "upload");
    browser.click("No timer");
    browser.click("Add a publish");
    browser.submit("Save");
    browser.sees(".chain", "publish to hq");
    project.cli("run --schedule upload").exits(3);
    browser.click("Flows");
    browser.sees(".verdict", "The lake hq needs attention");
    browser.sees(".troubles li", "another warehouse publishes");
    assert_eq!((browser.count(".troubles li"), browser.overflowing()), (1, "".into()));
    browser.click("Go ahead: lake hq");
    browser.submit("Replace the site's rows");
    browser.sees(".verdict", "flows are healthy");
    browser.sees(".lakes", "rows in the tables that changed");
    browser.click("Publish to hq");
    browser.sees("#toasts", "lake:hq: no row sent");
    browser.reload();
    browser.click("hq");
    browser.sees("h1", "Runs");
    browser.click("lake:hq");
    browser.sees("main", "This publish was held");
    assert_eq!(browser.count("main a[href^='#/flows/']"), 0);
    browser.click("Flows");

    let new = "a_shelf_whose_new_name_is_far_too_long_for_the_width_of_a_phone";
    reconfigure("shelf: {", &format!("{new}: {{renamed_from: shelf, "));
    browser.sees("tr[data-key='shelf shelf']", &format!("may be adopted by {new}"));
    for (page, words) in [("shelf", "may be adopted"), ("Runs", "by command line")] {
        browser.click(page);
        browser.sees("main", words);
        assert_eq!(
            (browser.overflowing(), browser.eval("document.body.scrollWidth > innerWidth")),
            ("".into(), false.into())
        );
    }
    browser.open(&format!("{}/#/flows/100%", served.http));
    browser.sees("main", "There is no flow named 100%");

    browser.open(&format!("{}/#/runs/x", served.http));
    browser.sees("main", "There is no run named x");

    #[cfg(unix)]
    {
        served.signal(libc::SIGSTOP);
        browser.sees(".not-live #alerts", "no answer since");
        served.signal(libc::SIGCONT);
        browser.sees("body:not(.not-live)", "mirrorpond");
    }
    assert_eq!(browser.faults(), "");
}
