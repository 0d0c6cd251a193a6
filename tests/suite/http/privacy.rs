//! Masks and erasures where only the rows tell the columns.

use serde_json::json;

use super::server::{Server, ok};
use super::{green, project};
use crate::support::planted::{PLANTED, PLANTED_TOO, hashed};

#[test]
fn members_are_masked_in_any_case_and_a_mask_that_meets_no_value_warns() {
    let server = Server::new(|_| ok(json!([{"id": 1, "Tax": PLANTED}, {"id": 2, "Tax": 123, "name": PLANTED_TOO}])));
    let p = project(&server, "request: {path: /people}, key: id, mask: {tax: hash, crad: last4}");
    p.add_mask_key();
    p.cli("run").exits(0).says("no row has a value for crad");
    assert_eq!(p.rows("SELECT tax FROM t ORDER BY id"), [hashed(PLANTED), hashed("123")]);
    p.ok("purge t --where id=2");
    green(&p, "run");
    green(&p, "verify");
    assert_eq!(p.row("SELECT id FROM t__all"), "1");
    p.assert_no_trace();
}
