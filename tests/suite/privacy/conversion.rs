//! Adding a mask to stored rows, and removing one.

use super::{people, set};
use crate::support::planted::{PLANTED, hashed};

const INCREMENTAL: &str = "key: id, load: incremental, cursor: seen";
const MASKS: &str = "mask: {tax: hash, pin: last4}";

#[test]
#[cfg(all(unix, feature = "failpoints"))]
fn a_new_mask_converts_what_is_stored_and_leaves_no_trace_even_after_a_kill() {
    use crate::support::changes;
    use crate::support::planted::PLANTED_TOO;

    for failpoint in ["before-commit", "after-commit", "before-swap"] {
        let p = people(INCREMENTAL);
        p.ok("run");
        p.sqlite(&format!("DELETE FROM t WHERE id = 1; INSERT INTO t VALUES (4, '{PLANTED}', '{PLANTED_TOO}', 4)"));
        p.cli("run").exits(1).says(PLANTED_TOO);
        let keys = format!("{INCREMENTAL}, on_bad_row: reject");
        set(&p, &keys, "");
        p.report("sweep", 3);
        p.assert_traces_in(&["data/warehouse.duckdb", "data/state.sqlite"]);

        set(&p, &format!("{keys}, {MASKS}"), "copy: {source: warehouse, query: FROM t}");
        p.clear_out();
        p.report("run t --dry-run", 3);
        assert_eq!(p.row("SELECT tax FROM t__all WHERE id = 1"), PLANTED);
        assert_eq!(p.watched(&["run", "t"], failpoint).code, None);
        // The rows are converted though the source is down.
        std::fs::rename(p.path("shop.db"), p.path("away.db")).unwrap();
        p.watched(&["run", "t"], "").exits(1);
        p.assert_no_trace();
        let stored = [format!("1,{},****3456", hashed(PLANTED)), format!("2,{},****", hashed("abcd")), "3,,".into()];
        assert_eq!(p.rows("SELECT id, tax, pin FROM t__all ORDER BY id"), stored);
        assert_eq!(
            p.row("SELECT value, cells ->> 'tax' FROM _mirrorpond.rejects"),
            format!("****,{}", hashed(PLANTED))
        );

        std::fs::rename(p.path("away.db"), p.path("shop.db")).unwrap();
        let report = p.report("run t", 3);
        assert_eq!((report["mode"].as_str(), changes(&report).as_str()), (Some("incremental"), "nothing"));
        assert!(report["warnings"].to_string().contains("may hold copies of the old values: copy"), "{report}");
    }
}

#[test]
fn removing_a_mask_reads_everything_again_and_putting_it_back_hashes_nothing_twice() {
    let p = people(&format!("{INCREMENTAL}, {MASKS}"));
    p.ok("run");
    p.sqlite("DELETE FROM t WHERE id = 2");
    p.ok("sweep");
    let stored = || p.rows("SELECT tax, pin, typeof(pin) FROM t__all WHERE id < 3 ORDER BY id");

    set(&p, INCREMENTAL, "");
    p.cli("verify").exits(1).says("load it first");
    assert_eq!(p.ok("run")["mode"], "full");
    assert_eq!(stored(), [format!("{PLANTED},123456,BIGINT"), format!("{},,BIGINT", hashed("abcd"))]);
    assert_eq!(p.ok("run")["mode"], "incremental");

    set(&p, &format!("{INCREMENTAL}, {MASKS}"), "");
    p.ok("run");
    assert_eq!(stored(), [format!("{},****3456,VARCHAR", hashed(PLANTED)), format!("{},,VARCHAR", hashed("abcd"))]);
    p.assert_no_trace();

    set(&p, &format!("{INCREMENTAL}, mask: {{tax: last4, pin: hash}}"), "");
    p.ok("run");
    assert_eq!(stored(), [format!("****kfLp,{},VARCHAR", hashed("123456")), format!("{},,VARCHAR", hashed("abcd"))]);
    p.ok("verify");
}

#[test]
fn a_table_that_is_shared_or_only_appended_to_keeps_each_row_once() {
    let p = people("");
    let load = |masks: &str| {
        let keys = format!("load: incremental, cursor: seen, {masks}");
        set(
            &p,
            &format!("where: id = 1, {keys}"),
            &format!("u: {{source: shop, table: t, where: id = 2, into: t, {keys}}}"),
        );
        p.ok("run t");
        p.ok("run");
        p.rows("SELECT tax, pin FROM t ORDER BY id")
    };
    let clear = load("");
    assert_eq!(load(MASKS), [format!("{},****3456", hashed(PLANTED)), format!("{},****", hashed("abcd"))]);
    p.assert_no_trace();
    assert_eq!(load(""), clear);
}

#[test]
fn a_new_mask_removes_what_a_failed_first_load_said() {
    let (p, other) = (people(""), "u: {source: shop, table: t, columns: id}");
    set(&p, "key: id, types: {tax: INTEGER}", other);
    p.cli("run --together t u").exits(1).says("since t of its group failed");
    p.assert_traces_in(&["data/state.sqlite"]);
    set(&p, "key: id, types: {tax: INTEGER}, mask: {tax: hash}", other);
    p.clear_out();
    p.cli("run t").exits(1);
    p.assert_no_trace();
    p.cli("run t").exits(1);
    assert_eq!(p.cli("runs --json").stdout.matches("is not a").count(), 2);
}

#[test]
fn a_new_timezone_reads_a_masked_instant_again_and_no_other_flow() {
    let keys = format!("{INCREMENTAL}, types: {{tax: TIMESTAMPTZ}}");
    let p = people("");
    p.sqlite("UPDATE t SET tax = '2026-01-01 10:00:00+00'");
    set(
        &p,
        &format!("{keys}, mask: {{tax: hash}}"),
        &format!("u: {{source: shop, table: t, {keys}, mask: {{pin: hash}}}}"),
    );
    p.ok("run t");
    p.ok("run u");
    p.configure(&std::fs::read_to_string(p.path("mirrorpond.yaml")).unwrap().replace("UTC", "Asia/Tokyo"));
    assert_eq!([&p.ok("run t")["mode"], &p.ok("run u")["mode"]], ["full", "incremental"]);
    assert_eq!(p.rows("SELECT DISTINCT tax FROM t"), [hashed("2026-01-01 19:00:00+09")]);
}
