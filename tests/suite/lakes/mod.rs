//! Publishing to Delta Lake.

#[cfg(unix)]
mod chain;
mod faults;
pub mod reader;
mod retention;
mod rows;
mod runs;
#[cfg(unix)]
mod servers;
mod sites;

use std::path::Path;

use serde_json::Value;

use crate::support::Project;
use reader::Lake;

const T: &str = "t: {source: shop, table: t, key: id}";
const THREE_ROWS: &str =
    "CREATE TABLE t(id INTEGER PRIMARY KEY, v TEXT); INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'c');";

/// A shop with its own SQLite file and warehouse, which has loaded once.
fn site(lake: &Lake, name: &str, sql: &str, flows: &str) -> Project {
    let project = Project::empty();
    project.sqlite(sql);
    configure(&project, &lake.folder(), name, flows, "");
    project.ok("run");
    project
}

/// `more` are further keys of the lake `hq`.
fn configure(project: &Project, folder: &Path, site: &str, flows: &str, more: &str) {
    project.configure(&format!(
        "timezone: UTC\nmask_key: secret\nsources: {{shop: {{sqlite: shop.db}}}}\nflows: {{{flows}}}
lakes: {{hq: {{delta: '{}', site: {site}, {more}}}}}\n",
        folder.display()
    ));
}

/// Loads, and gives the line of the last table that is then published.
#[track_caller]
fn load_and_publish(project: &Project) -> Value {
    project.ok("run");
    project.ok("publish")
}
