//! `purge --where` and `purge --column`.

use serde_json::json;

use super::{people, set};
use crate::support::planted::{PLANTED, PLANTED_TOO, hashed};
use crate::support::served::Served;
use crate::support::{Project, changes};

#[track_caller]
fn assert_quiet(project: &Project, line: &str) {
    let report = project.ok(line);
    assert_eq!((changes(&report).as_str(), &report["warnings"]), ("nothing", &json!([])), "{line}: {report}");
}

#[test]
fn an_erased_row_leaves_no_trace_and_nothing_brings_it_back_until_a_purge_of_all() {
    let keys = "key: id, load: incremental, cursor: seen";
    let p = people("");
    set(&p, &format!("{keys}, on_bad_row: reject"), "copy: {source: warehouse, query: SELECT id FROM t}");
    p.sqlite(&format!(
        "INSERT INTO t VALUES (4, '{PLANTED}', '{PLANTED_TOO}', 4), (5, '{PLANTED}', 5, 5), (NULL, '{PLANTED}', 6, 0)"
    ));
    p.report("run t", 3);
    p.sqlite("DELETE FROM t WHERE id = 1");
    let sweep = p.report("sweep t", 3)["run"].clone();
    p.assert_traces_in(&["data/warehouse.duckdb"]);
    p.clear_out();

    let condition = format!("tax = '{PLANTED}'");
    p.watched(&["purge", "t", "--where", &condition, "--dry-run"], "")
        .exits(0)
        .says("3 would be removed")
        .says("1, 4, 5");
    assert_eq!(p.row("SELECT count(*) FROM t__all"), "5");
    for broken in [
        format!("taks = '{PLANTED}'"),
        format!("pin = '{PLANTED}'"),
        format!("'{PLANTED}')"),
        format!("{condition} AND"),
    ] {
        p.watched(&["purge", "t", "--where", &broken], "").exits(2).says("the condition cannot be used");
    }
    p.watched(&["purge", "t", "--where", &condition], "")
        .exits(0)
        .says("3 removed")
        .says("1 reject")
        .says("old values: copy");
    p.assert_no_trace();

    // A bad value in an erased row fails nothing.
    set(&p, keys, "");
    p.sqlite(&format!("INSERT INTO t VALUES (1, '{PLANTED}', 1, 6)"));
    for line in ["run", "run", "run --full", "sweep", "verify", "verify --repair", &format!("undo {sweep}")] {
        assert_quiet(&p, line);
    }
    set(&p, &format!("{keys}, into: moved"), "");
    p.ok("run");
    assert_eq!(p.rows("SELECT id FROM t__all UNION ALL SELECT id FROM moved__all ORDER BY 1"), ["2", "2", "3", "3"]);
    p.assert_no_trace();

    for changed in ["key: [id, seen]", "", "key: id, types: {id: VARCHAR}"] {
        set(&p, &format!("into: moved, {changed}"), "");
        p.cli("run").exits(1).says("erased rows are known by it").says("purge t --all");
    }
    p.ok("purge t --all");
    set(&p, "key: id, exclude: pin", "");
    assert_eq!(changes(&p.ok("run")), "inserted 6");
}

#[test]
fn the_api_erases_by_masked_values_and_keeps_the_condition_to_itself() {
    let p = people("key: id, mask: {tax: hash}");
    p.ok("run");
    let served = Served::start(&p);
    let condition = format!("tax = '{}' OR tax = '{PLANTED_TOO}'", hashed(PLANTED));
    let (_, events) =
        served.api("POST", "/jobs", &json!({"command": "purge", "flows": ["t"], "where": condition}).to_string());
    assert_eq!(p.rows("SELECT id FROM t__all ORDER BY id"), ["2", "3"]);
    p.exec(&["purge", "t", "--where", &format!("id = 2 OR tax = '{PLANTED_TOO}'")]).exits(0).says("1 removed");
    let runs = served.get("/runs");
    assert_eq!(runs[0]["job"]["where"], "***");
    p.write("out/told", format!("{events:?}{runs}{}", served.log()));
    drop(served);
    p.assert_no_trace();
}

#[test]
fn a_slip_in_the_condition_neither_erases_every_row_nor_passes_in_silence() {
    let p = people("key: id, mask: {tax: hash}");
    p.ok("run");
    let erase = |condition: &str| p.exec(&["purge", "t", "--where", condition]);
    for (condition, words) in [("2", "not true or false"), ("pin", "not true or false"), ("id = 1 OR 2", "every row")] {
        erase(condition).exits(2).says(words);
    }
    erase("TAX = 'abcd'").exits(0).says("no row removed").says("sees only the masked values of tax");
    assert_quiet(&p, "purge t --where id=9");
    assert_eq!(p.row("SELECT count(*) FROM t"), "3");

    erase("pin IS NULL").exits(0).says("1 removed");
    erase("pin IS NULL").exits(0).says("no row removed");
    erase("id > 0").exits(0).says("2 removed");
    erase("pin IS NULL").exits(0).says("no row removed");
}

#[test]
fn a_purge_says_what_it_needs() {
    let p = people("");
    p.cli("purge t --where true").exits(2).says("has not been loaded");
    p.ok("run");
    for (line, words) in [
        ("purge t --where true", "has no key"),
        ("purge --where true", "needs the names of the flows"),
        ("purge t --where true --all", "purge needs either"),
        ("purge t --all --dry-run", "only purge --where has a dry run"),
        ("purge t --column tax", "still reads it"),
        ("purge t --column taks", "did you mean tax?"),
    ] {
        p.cli(line).exits(2).says(words);
    }
    assert_eq!(p.row("SELECT count(tax) FROM t"), "2");
}

#[test]
fn a_purged_column_is_gone_for_good() {
    let keys = "key: id, on_bad_row: reject";
    let p = people(keys);
    p.sqlite(&format!("INSERT INTO t VALUES (4, '{PLANTED_TOO}', 'bad', 4)"));
    p.report("run", 3);
    set(&p, &format!("{keys}, exclude: tax"), "");
    p.assert_traces_in(&["data/warehouse.duckdb"]);
    if cfg!(all(unix, feature = "failpoints")) {
        assert_eq!(p.watched(&["purge", "t", "--column", "TAX"], "before-swap").code, None);
    } else {
        p.ok("purge t --column TAX");
    }
    assert_eq!(p.rows("FROM t ORDER BY id"), ["1,123456,1", "2,42,2", "3,,3"]);
    assert_eq!(p.report("run", 3)["warnings"], json!([]));
    p.assert_no_trace();

    p.sqlite("ALTER TABLE t DROP COLUMN pin");
    p.ok("run");
    p.cli("purge t --column pin").exits(0).says("the column pin was removed");
    assert_eq!(p.row("FROM t WHERE id = 1"), "1,1");
}
