//! Masks and erasures in feeds.

use super::*;
use crate::support::planted::{PLANTED, PLANTED_TOO, hashed};

#[test]
fn a_feed_of_files_is_masked_and_passes_over_erased_keys() {
    let t = Trail::goldengate("missing_update: reject");
    t.feed(
        &[insert(1, row(1, PLANTED, "x")), insert(2, row(2, "two", PLANTED_TOO)), update(3, row(9, PLANTED, "x"))],
        3,
    );
    let signatures = || t.rows("SELECT signature FROM _mirrorpond.files");
    let unkeyed = signatures();
    t.assert_traces_in(&["data/warehouse.duckdb"]);

    let set = |keys: &str| {
        t.set("goldengate", keys, "missing_update: reject");
        t.add_mask_key();
    };
    set("mask: {a: hash}");
    t.report("run", 3);
    assert_ne!(signatures(), unkeyed);
    assert_eq!(t.row("SELECT cells ->> '/values/a' FROM _mirrorpond.rejects"), hashed(PLANTED));
    t.cli("purge t --where id>1").exits(0).says("1 removed");
    t.assert_no_trace();

    let report = t.feed(
        &[
            update(4, row(2, "two", PLANTED_TOO)),
            delete(5, 9),
            insert(6, row(9, "a", PLANTED_TOO)),
            insert(7, row(3, PLANTED, "y")),
        ],
        0,
    );
    assert_green(&report);
    assert_eq!(
        (t.live(), report["read"].as_u64()),
        (vec![format!("1,{},x", hashed(PLANTED)), format!("3,{},y", hashed(PLANTED))], Some(4))
    );

    set("mask: {a: hash, n: last4}, types: {n: INTEGER}");
    t.feed(&[insert(8, json!({"id": 2, "n": PLANTED}))], 0);
    t.add(&[insert(9, json!({"id": 4, "n": PLANTED}))]);
    t.watched(&["run"], "").exits(1).says("line 1, column n: the value \"****\"");
    t.assert_no_trace();
}

#[test]
fn a_feed_table_goes_on_quietly_after_a_new_mask_and_after_an_erasure() {
    let p = Project::empty();
    p.sqlite(&format!(
        "CREATE TABLE log(seq INTEGER PRIMARY KEY, op TEXT, id INTEGER, v TEXT, w TEXT);
         INSERT INTO log VALUES (1, 'I', 1, 'old', 'x'), (2, 'U', 1, '{PLANTED}', 'x'), (3, 'I', 2, 'two', '{PLANTED_TOO}')"
    ));
    let run = |keys: &str| {
        p.set_flows(&format!("t: {{source: shop, key: id, load: changes, lookback: 9, changes: {{table: log, op: op, position: seq}}, {keys}}}"));
        p.add_mask_key();
        let report = p.ok("run");
        assert_green(&report);
        counts(&report)
    };
    let hashes = || {
        p.rows("SELECT digest::VARCHAR FROM _mirrorpond.events UNION ALL SELECT unnest(observations ->> '$..values') FROM _mirrorpond.flows")
    };
    run("");
    let unkeyed = hashes();
    assert_eq!([run("mask: {v: hash}"), run("mask: {v: hash}")], [[0; 4]; 2]);
    assert!(unkeyed.len() == 6 && hashes().iter().all(|hash| !unkeyed.contains(hash)), "{unkeyed:?}");

    p.ok("purge t --where id=2");
    p.sqlite(&format!("INSERT INTO log VALUES (4, 'U', 2, 'two', '{PLANTED_TOO}')"));
    assert_eq!([run("mask: {v: hash}"), run("mask: {v: hash}")], [[0; 4]; 2]);
    assert_eq!(p.row("FROM t"), format!("1,{},x", hashed(PLANTED)));
    assert!(p.row("SELECT mark FROM _mirrorpond.flows").contains('4'));
    p.assert_no_trace();
}
