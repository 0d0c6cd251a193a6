//! Masks, and the purges that erase. `changes/privacy.rs` and `http/privacy.rs` have those of feeds and APIs.

mod conversion;
mod erasure;
mod history;
mod masks;
mod summaries;

use crate::support::Project;
use crate::support::planted::PLANTED;

/// The flow `t` of a SQLite table whose row 1 has the planted value. `keys` are more of its keys.
fn people(keys: &str) -> Project {
    let project = Project::empty();
    project.sqlite(&format!(
        "CREATE TABLE t(id INTEGER, tax TEXT, pin INTEGER, seen INTEGER);
         INSERT INTO t VALUES (1, '{PLANTED}', 123456, 1), (2, 'abcd', 42, 2), (3, NULL, NULL, 3)"
    ));
    set(&project, keys, "");
    project
}

fn set(project: &Project, keys: &str, more_flows: &str) {
    project.set_flows(&format!("t: {{source: shop, table: t, {keys}}}, {more_flows}"));
    project.add_mask_key();
}
