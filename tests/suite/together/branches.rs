//! One branch's trouble leaves the others alone.

use std::process::Stdio;

use super::endings;
use crate::support::databases::{Database, Engine};
use crate::support::served::{Served, signal};
use crate::support::{Output, Project, wait_until};

const SHOP: &str = "CREATE TABLE orders(id INT PRIMARY KEY); INSERT INTO orders VALUES (1);
    CREATE TABLE items(id INT PRIMARY KEY); INSERT INTO items VALUES (1);";

fn chain(north: &str, rest: &str) -> Project {
    let project = Project::new(&format!(
        "sources: {{north: {{{north}}}, south: {{sqlite: shop.db}}}}\nmirrors: {{erp: {{sources: [north, south]}}}}\n{rest}\n"
    ));
    project.sqlite(SHOP);
    project
}

#[test]
fn names_that_stand_for_several_sources_make_a_group_for_each() {
    let north = Database::new(Engine::Sqlite, SHOP);
    let project = chain(&north.yaml(), "schedules: {s: {steps: {together: [orders, items]}}}");
    assert_eq!(endings(&project, "run --schedule s", 0).len(), 4);
    north.run("INSERT INTO items VALUES (2); DELETE FROM orders");
    project.sqlite("INSERT INTO items VALUES (3); INSERT INTO orders VALUES (3)");
    let mut ended = endings(&project, "run --together erp", 3);
    ended.sort();
    let ended: Vec<&str> = ended.iter().filter_map(|ending| ending.split(':').next()).collect();
    assert_eq!(ended, ["items@north held", "items@south success", "orders@north held", "orders@south success"]);
    assert_eq!(project.rows("FROM items ORDER BY id"), ["1", "1", "3"]);
}

#[test]
fn a_hung_branch_delays_neither_the_others_nor_an_interrupt() {
    let north = Database::new(Engine::Postgres, SHOP);
    let (relay, source) = north.relayed();
    let project = chain(&source, "flows: {sum: {source: warehouse, query: SELECT count(*) AS n FROM orders}}");
    project.ok("run");
    north.run("INSERT INTO orders VALUES (2); CREATE TABLE late(id INT); INSERT INTO late VALUES (1)");
    let _served = Served::start(&project);
    relay.go_silent_after(0);
    let start = |id: u32| {
        project.sqlite(&format!("INSERT INTO orders VALUES ({id})"));
        let child = project.command(&["run", "--json"]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        wait_until("south is loaded", || !project.rows(&format!("FROM orders WHERE id = {id}")).is_empty());
        child
    };
    let child = start(3);
    signal(&child, libc::SIGINT);
    Output::from(child.wait_with_output().unwrap()).exits(1).says("still waiting for the tables of north");

    let child = start(4);
    relay.resume();
    let runs = Output::from(child.wait_with_output().unwrap()).exits(0).json_lines();
    assert_eq!(runs.len(), 6, "each flow runs once");
    assert_eq!((project.row("FROM sum"), project.row("FROM late")), ("5".into(), "1".into()));
}

#[test]
fn a_branch_that_hangs_to_its_timeout_is_not_waited_for_again() {
    let north = Database::new(Engine::Postgres, SHOP);
    let (relay, source) = north.relayed();
    let project = chain(&source, "");
    project.ok("run");
    let config = std::fs::read_to_string(project.path("mirrorpond.yaml")).unwrap();
    project.configure(&config.replace("north: {", "north: {timeout: 7s, "));
    relay.go_silent_after(0);
    let ended = endings(&project, "run erp", 1);
    assert_eq!(ended[..2], ["items@south success", "orders@south success"]);
    assert!(ended[2..].iter().all(|ending| ending.contains("@north failed: not tried")), "{ended:?}");
}
