//! What only Windows has, tried under Wine. `scripts/windows` also takes other modules' tests through Wine.
#![cfg(target_os = "linux")]

mod files;
mod odbc;
mod paths;
mod service;

use std::path::Path;
use std::process::Command;

use crate::resilience::processes;
use crate::support::{Output, Project};

const ROWS: &str = "CREATE TABLE t(id INTEGER PRIMARY KEY, v TEXT); INSERT INTO t VALUES (1, 'São'), (2, 'b')";
const T: &str = "t: {source: shop, table: t, key: id}";

/// A project in a folder whose name has spaces, and letters that no one code page holds.
fn shop() -> Project {
    let project = Project::named("Büro de João Ж ");
    project.sqlite(ROWS);
    project.set_flows(T);
    project
}

/// Runs one of Windows's own programs.
fn wine(args: &[&str]) -> Output {
    Command::new("wine").args(args).output().unwrap().into()
}

/// Wine shows the whole file system as drive Z.
fn as_on_windows(path: &Path) -> String {
    format!("Z:{}", path.display()).replace('/', r"\")
}
