//! Who may read, replace and hold the files.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::{as_on_windows, shop, wine};
use crate::support::served::Served;
use crate::support::{Project, changes, wait_until};

/// Wine turns a file's access control list into a mode.
fn anyone_may_read(project: &Project, name: &str) -> bool {
    fs::metadata(project.path(name)).unwrap().permissions().mode() & 0o004 != 0
}

#[test]
#[ignore = "run scripts/windows"]
fn the_token_and_the_key_are_their_owners_alone() {
    let project = shop();
    let served = Served::start(&project);
    assert!(anyone_may_read(&project, "data/serve.json"));
    assert!(!anyone_may_read(&project, "data/token") && !anyone_may_read(&project, "data/serve.key"));

    assert_eq!(changes(&project.ok("run")), "inserted 2");
    assert_eq!(served.get("/status")["flows"][0]["live"], 2);
    assert_eq!(served.request("GET", "/api/v1/status", &[], "").status(), 401);
}

#[test]
#[ignore = "run scripts/windows"]
fn a_stored_password_is_its_owners_alone() {
    let (source, project) = (shop(), Project::empty());
    project.write(".env", "OTHER=1");
    assert!(anyone_may_read(&project, ".env"));
    fs::copy(source.path("shop.db"), project.path("shop.db")).unwrap();
    project.exec(&["init", "--odbc", "Driver={SQLite3};Database=shop.db;PWD=s3cret"]).exits(0);
    assert!(!anyone_may_read(&project, ".env"));
    let stored = fs::read_to_string(project.path(".env")).unwrap();
    assert!(stored.starts_with("OTHER=1\n") && stored.contains("s3cret"), "{stored}");
}

#[test]
#[ignore = "run scripts/windows"]
fn no_run_succeeds_on_a_warehouse_that_was_moved_while_open() {
    let project = shop();
    let _served = Served::start(&project);
    project.ok("run");
    let moved = wine(&["cmd", "/c", "ren", &as_on_windows(&project.path("data/warehouse.duckdb")), "gone.duckdb"]);
    assert!(project.path("data/gone.duckdb").exists(), "{moved:?}");
    project.cli("run").exits(1).says("was deleted or moved");
}

#[test]
#[ignore = "run scripts/windows"]
fn a_warehouse_that_another_program_holds_is_not_called_damaged() {
    let project = shop();
    project.ok("run");
    let mut holder = project.command(&["query", "SELECT count(*) FROM range(1000000000000)"]).spawn().unwrap();
    let mut said = None;
    wait_until("the query has the file", || said.insert(project.cli("run")).code != Some(0));
    holder.kill().and_then(|()| holder.wait()).unwrap();
    assert!(!said.unwrap().exits(1).says("is locked by").text().contains("damaged"));
    project.ok("run");
}
