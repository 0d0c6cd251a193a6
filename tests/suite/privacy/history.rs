//! Masks and purges reach every version.

use super::{people, set};
use crate::support::planted::{PLANTED, PLANTED_TOO, hashed};

const KEYS: &str = "key: id, history: true";

#[test]
fn a_mask_and_both_purges_reach_the_history() {
    let p = people(KEYS);
    p.sqlite(&format!("ALTER TABLE t ADD name TEXT; UPDATE t SET name = iif(id = 2, '{PLANTED_TOO}', 'x')"));
    p.ok("run");
    let then = p.row("SELECT max(_valid_from) FROM t__history");
    p.sqlite("UPDATE t SET tax = 'new', name = 'new'");
    p.ok("run");
    let as_of = || p.rows(&format!("FROM t__as_of(TIMESTAMPTZ '{then}') WHERE id < 3 ORDER BY id"));
    let has = |value: &str| !p.files_with(&[value]).is_empty();
    assert!(has(PLANTED) && has(PLANTED_TOO));

    set(&p, &format!("{KEYS}, mask: {{tax: hash, pin: last4}}"), "");
    p.ok("run");
    let first = format!("1,{},****3456,1", hashed(PLANTED));
    assert_eq!(as_of(), [format!("{first},x"), format!("2,{},****,2,{PLANTED_TOO}", hashed("abcd"))]);
    assert_eq!(p.row("SELECT count(*) FROM t__history"), "6");
    assert!(!has(PLANTED) && has(PLANTED_TOO));

    let by_old_name = p.exec(&["purge", "t", "--where", &format!("name = '{PLANTED_TOO}'")]);
    by_old_name
        .exits(0)
        .says("no row removed")
        .says("only earlier versions of 1 row, which stayed; erase by key if need be: 2");
    p.ok("purge t --where id=2");
    p.ok("run");
    assert_eq!(as_of(), [format!("{first},x")]);
    p.assert_no_trace();

    set(&p, &format!("{KEYS}, mask: {{tax: hash, pin: last4}}, exclude: name"), "");
    p.ok("purge t --column name");
    assert_eq!(as_of(), [first]);
}
