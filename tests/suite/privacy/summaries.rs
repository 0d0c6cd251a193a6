//! Diff loads, sweeps and spools, which work on what a server gives before any mask.

use crate::support::databases::{Database, Engine};
use crate::support::planted::{PLANTED, hashed};
use crate::support::{Project, changes};

const DIFF: &str = "table: t, key: id, load: diff";

fn table(rows: u32) -> Database {
    let fill = format!("SELECT id, md5(id::text), repeat('x', 100) FROM generate_series(1, {rows}) id");
    let plant = format!("UPDATE t SET tax = '{PLANTED}' WHERE id = 7");
    Database::new(
        Engine::Postgres,
        &format!("CREATE TABLE t(id int, tax text, note text); INSERT INTO t {fill}; {plant}"),
    )
}

fn set(project: &Project, database: &Database, keys: &str) {
    project.configure(&database.config(&format!("t: {{source: shop, {keys}}}")));
    project.add_mask_key();
}

#[track_caller]
fn ran(project: &Project, line: &str) -> String {
    let report = project.ok(line);
    format!("read {}: {}", report["read"], changes(&report))
}

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn a_masked_diff_load_keeps_only_encrypted_hashes_and_still_fetches_only_what_differs() {
    let database = table(3000);
    let p = database.empty_project();
    set(&p, &database, DIFF);
    p.ok("run");
    let clear = p.row_hashes();

    set(&p, &database, &format!("{DIFF}, mask: {{tax: hash}}"));
    assert_eq!(ran(&p, "run"), "read 0: nothing");
    let converted = p.row_hashes();
    assert!(converted.len() == 3000 && converted.is_disjoint(&clear));
    assert_eq!(ran(&p, "run --full"), "read 3000: nothing");
    assert_eq!(p.row_hashes(), converted);
    database.run("UPDATE t SET tax = 'new' WHERE id = 2000");
    assert_eq!(ran(&p, "run"), "read 1: updated 1");
    assert_eq!(p.row("SELECT tax FROM t WHERE id = 2000"), hashed("new"));
    assert_eq!(p.ok("verify")["unchecked"], serde_json::json!([]));
    p.assert_no_trace();

    // The server's message quotes the value.
    let failing = "query: 'SELECT id, tax::int AS tax FROM t WHERE id = 7', into: u";
    set(&p, &database, &format!("{failing}, mask: {{tax: hash}}"));
    p.watched(&["run"], "").exits(1).says("invalid input syntax");
    p.assert_no_trace();
    set(&p, &database, failing);
    p.cli("run").exits(1).says(PLANTED);
}

#[test]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn erased_keys_cost_a_quiet_diff_load_or_sweep_nothing() {
    let database = table(25_000);
    let ((relay, source), p) = (database.relayed(), Project::empty());
    p.configure(&format!("sources: {{shop: {{{source}}}}}\nflows: {{t: {{source: shop, {DIFF}}}}}"));
    let bytes_of_sweep = || {
        let before = relay.received();
        assert_eq!(changes(&p.ok("sweep")), "nothing");
        relay.received() - before
    };
    p.ok("run");
    let quiet = bytes_of_sweep();
    p.exec(&["purge", "t", "--where", "id % 50 = 7"]).exits(0).says("500 removed");
    assert_eq!(ran(&p, "run"), "read 0: nothing");
    assert!(bytes_of_sweep() < quiet * 2);

    database.run("UPDATE t SET note = 'y' WHERE id = 7");
    assert_eq!([ran(&p, "run"), ran(&p, "run")], ["read 1: nothing", "read 0: nothing"]);
    database.run("DELETE FROM t WHERE id % 100 = 57");
    assert!(bytes_of_sweep() > quiet * 2 && bytes_of_sweep() < quiet * 2);
    assert_eq!(ran(&p, "run --full"), "read 24750: nothing");
    p.ok("verify");
    p.assert_no_trace();
}

#[test]
#[cfg(all(unix, feature = "failpoints"))]
#[cfg_attr(not(servers), ignore = "run scripts/test")]
fn a_new_mask_drops_the_half_of_a_load_and_a_masked_load_resumes_from_an_encrypted_one() {
    for load in ["full", "diff"] {
        let database = table(3000);
        database.run(&format!("UPDATE t SET tax = '{PLANTED}', note = repeat('x', 1000)"));
        let (p, keys) = (database.empty_project(), format!("table: t, key: id, load: {load}"));
        set(&p, &database, &keys);
        p.watched(&["run"], "while-staging");
        p.assert_traces_in(&["data/spool"]);

        set(&p, &database, &format!("{keys}, mask: {{tax: last4}}"));
        assert_eq!(p.watched(&["run"], "while-staging").code, None);
        p.assert_no_trace();
        database.run("UPDATE t SET tax = 'changed' WHERE id = 1500");
        p.cli("run").exits(0).says("went on from the 3,000 rows");
        assert_eq!(p.rows("SELECT tax, count(*) FROM t GROUP BY 1 ORDER BY 2"), ["****nged,1", "****kfLp,2999"]);
    }
}
