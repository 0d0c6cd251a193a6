//! Rows that arrive under a mask.

use serde_json::json;

use super::{people, set};
use crate::support::planted::{MASK_KEY, PLANTED, PLANTED_TOO, hashed};
use crate::support::served::Served;
use crate::support::{Project, changes};

const MASKS: &str = "mask: {TAX: hash, pin: last4}";

#[test]
fn a_mask_is_the_hmac_or_the_last_four_of_the_text_after_types() {
    let p = Project::empty();
    p.sqlite(
        "CREATE TABLE t(id INTEGER, a TEXT, b TEXT, day TEXT);
         INSERT INTO t VALUES (1, 'what do ya want for nothing?', 'ação12', '20240229'), (2, NULL, 'abcd', NULL), (3, NULL, NULL, NULL)",
    );
    let flows =
        "t: {source: shop, table: t, key: id, types: {day: DATE %Y%m%d}, mask: {a: hash, b: last4, day: last4}},
        u: {source: warehouse, query: 'SELECT id, id * 11111 AS n FROM t', mask: {n: last4}}";
    let config = |key: &str| {
        p.configure(&format!("mask_key: {key}\nsources: {{shop: {{sqlite: shop.db}}}}\nflows: {{{flows}}}"))
    };
    config("Jefe");
    p.ok("run");
    // RFC 4231, test case 2.
    let first = "1,5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843,****ão12,****2-29";
    assert_eq!(p.rows("FROM t ORDER BY id"), [first, "2,,****,", "3,,,"]);
    assert_eq!(p.rows("SELECT n FROM u ORDER BY id"), ["****1111", "****2222", "****3333"]);
    p.sqlite("UPDATE t SET b = 'xxão12' WHERE id = 1");
    assert_eq!(changes(&p.ok("run t")), "nothing");
    p.ok("verify");
    p.exec(&["query", "SELECT __mp_mask_hash(1::UBIGINT, 'guess')"]).exits(1).says("only a run may use mask_key");

    config("another");
    p.cli("run t").exits(1).says("mask_key is not the one").says("purge t --all");
    p.ok("purge t --all");
    p.ok("run t");
    assert_ne!(p.row("FROM t WHERE id = 1"), first);
}

#[test]
#[cfg(unix)]
fn a_planted_value_is_in_no_file_and_no_output_and_without_a_mask_it_is_in_each() {
    for masks in [MASKS, ""] {
        let p = people(&format!("key: id, {masks}"));
        let check = |files: &[&str]| if masks.is_empty() { p.assert_traces_in(files) } else { p.assert_no_trace() };
        if cfg!(feature = "failpoints") {
            p.watched(&["run"], "after-commit");
            check(&["data/warehouse.duckdb.wal"]);
        }
        p.watched(&["run"], "").exits(0);
        check(&["data/warehouse.duckdb"]);

        p.sqlite(&format!("INSERT INTO t VALUES (4, '{PLANTED}', '{PLANTED_TOO}', 4)"));
        p.watched(&["run"], "").exits(1).says("column pin, the row with id = 4");
        set(&p, &format!("key: id, on_bad_row: reject, {masks}"), "");
        p.watched(&["run"], "").exits(3);
        p.watched(&["verify"], "").exits(3);
        p.watched(&["check"], "").exits(0);
        p.watched(&["backup", "out/backup.tar"], "").exits(0);
        p.watched(&["export", "out/export", "--format", "duckdb"], "").exits(0);
        check(&["data/state.sqlite", "out/backup.tar", "out/export", "out/notices", "out/printed"]);

        p.clear_out();
        p.watched(&["query", "FROM _mirrorpond.rejects"], "").exits(0).says("pin");
        check(&["out/printed"]);
        p.clear_out();
        let copy = format!(
            "u: {{source: warehouse, query: \"SELECT (chr(90) || '{}')::INT AS pin, 1 AS tax\", {masks}}}",
            &PLANTED[1..]
        );
        set(&p, &format!("key: id, {masks}"), &copy);
        p.cli("run u").exits(1).says("Conversion Error");
        assert_eq!(p.cli("runs --json").stdout.contains(PLANTED), masks.is_empty());
    }
}

#[test]
#[cfg(feature = "failpoints")]
fn a_run_that_is_killed_while_it_spills_leaves_a_planted_value_only_without_a_mask() {
    for masks in [MASKS, ""] {
        let p = people(&format!("key: id, {masks}"));
        p.configure(&(std::fs::read_to_string(p.path("mirrorpond.yaml")).unwrap() + "memory_limit: 128MB"));
        let rows = crate::support::fill(130_000, &format!("'{PLANTED}' || hex(randomblob(8)), 1, 1, ''"));
        p.sqlite(&format!("ALTER TABLE t ADD pad TEXT; DELETE FROM t; {rows}"));
        let change_all = || p.sqlite("UPDATE t SET pad = hex(randomblob(200))");
        change_all();
        p.ok("run");
        change_all();
        p.watched(&["run"], "before-commit");

        let spilled = |text| p.files_with(&[text]).iter().any(|file| file.contains("-spill/"));
        assert!(spilled("ABC"), "nothing was spilled");
        if masks.is_empty() { assert!(spilled(PLANTED)) } else { p.assert_no_trace() }
    }
}

#[test]
fn a_preview_hides_masked_columns() {
    let p = people("key: id");
    p.sqlite(&format!("UPDATE t SET pin = '{PLANTED_TOO}' WHERE id = 2"));
    let served = Served::start(&p);
    let definition = json!({"source": "shop", "table": "t", "mask": {"tax": "hash", "pin": "last4"}});
    let (_, answer) = served.api("POST", "/previews", &json!({"definition": definition}).to_string());
    assert_eq!(
        answer[0]["rows"],
        json!([["1", "****", "****", "1"], ["2", "****", null, "2"], ["3", null, null, "3"]])
    );
    assert!(answer[0]["problems"][0].as_str().unwrap().starts_with("the value **** of pin"), "{answer:?}");
}

#[test]
fn what_steers_a_flow_cannot_be_masked() {
    let p = people("");
    for (keys, other, words) in [
        ("key: tax", "", "`key` needs its clear values"),
        ("cursor: [seen, pin]", "", "`cursor` needs"),
        ("window_column: pin", "", "`window_column` needs"),
        ("deleted_when: \"lower(tax) = 'x'\"", "", "`deleted_when` needs"),
        ("exclude: pin", "", "which `mask` names"),
        ("key: id", "u: {source: shop, table: t, into: t, mask: {tax: hash}}", "differ in the mask of pin"),
    ] {
        set(&p, &format!("{keys}, {MASKS}"), other);
        p.cli("run").exits(2).says(words);
    }
    set(&p, "mask: {taks: hash}", "");
    p.cli("run").exits(1).says("did you mean tax?");
    p.set_flows("t: {source: shop, table: t, mask: {tax: hash}}");
    p.cli("run").exits(2).says("needs `mask_key`");
    p.set_flows("t: {source: shop, table: t, mask: {tax: last4}}");
    p.ok("run");
    p.assert_no_trace();
}

#[test]
fn a_mirror_masks_each_table_that_has_the_column_and_loads_none_whose_key_it_is() {
    let p = Project::new(&format!(
        "mask_key: {MASK_KEY}\nsources: {{shop: {{sqlite: shop.db}}}}
mirrors: {{erp: {{sources: shop, each: {{mask: {{tax: hash}}}}, override: {{people: {{mask: {{card: last4}}}}}}}}}}"
    ));
    p.sqlite(&format!(
        "CREATE TABLE people(id INTEGER PRIMARY KEY, tax TEXT, card TEXT); INSERT INTO people VALUES (1, '{PLANTED}', '987654');
         CREATE TABLE payers(tax TEXT PRIMARY KEY); INSERT INTO payers VALUES ('{PLANTED}');
         CREATE TABLE notes(id INTEGER PRIMARY KEY); INSERT INTO notes VALUES (1)"
    ));
    p.watched(&["run"], "").says("tax cannot be masked");
    assert_eq!(p.row("FROM people"), format!("1,{},****7654", hashed(PLANTED)));
    p.sqlite(&format!("ALTER TABLE notes ADD tax TEXT; UPDATE notes SET tax = '{PLANTED}'"));
    p.ok("run notes");
    assert_eq!(p.row("SELECT tax FROM notes"), hashed(PLANTED));
    p.assert_no_trace();
}

#[test]
fn a_folder_of_files_is_masked_and_passes_over_erased_keys() {
    let p = Project::new(
        "sources: {drop: {files: inbox}}\nflows: {t: {source: drop, file: '*.csv', key: id, mask: {tax: hash, pin: last4}}}",
    );
    p.add_mask_key();
    p.write("inbox/a.csv", format!("id,tax,pin,name\n1,{PLANTED},123456,x\n2,b,7,{PLANTED_TOO}\n"));
    p.watched(&["run"], "").exits(0);
    p.ok("purge t --where id=2");
    assert_eq!(changes(&p.ok("run")), "nothing");
    p.ok("verify");
    assert_eq!(p.row("SELECT tax, pin FROM t__all"), format!("{},****3456", hashed(PLANTED)));
    p.assert_no_trace();
}

#[test]
fn a_mirrors_mask_that_fits_no_table_loads_nothing_until_one_has_the_column() {
    let p =
        Project::new("sources: {shop: {sqlite: shop.db}}\nmirrors: {erp: {sources: shop, each: {mask: {tax: last4}}}}");
    p.sqlite(&format!(
        "CREATE TABLE people(id INTEGER PRIMARY KEY, taks TEXT); INSERT INTO people VALUES (1, '{PLANTED}');
         CREATE TABLE notes(id INTEGER PRIMARY KEY); INSERT INTO notes VALUES (1)"
    ));
    p.watched(&["run"], "").exits(1).says("mask: there is no column named tax");
    p.assert_no_trace();
    p.sqlite("ALTER TABLE people RENAME taks TO tax");
    p.watched(&["run"], "").exits(0);
    assert_eq!(p.row("SELECT left(tax, 4), notes.id FROM people, notes"), "****,1");
    p.assert_no_trace();
}
