//! Reading from databases: exact values, filters, memory, faults and probes.

mod access;
mod blocks;
mod busy_tables;
mod catalogs;
mod fast_paths;
#[cfg(target_os = "linux")]
mod faults;
mod filters;
mod generic;
mod mariadb;
#[cfg(target_os = "linux")]
mod memory;
mod pooler;
mod postgres;
mod probes;
#[cfg(target_os = "linux")]
mod reuse;
mod round_trip;
mod row_security;
mod sqlite;
mod unknown_drivers;

use crate::support::Project;
use crate::support::databases::Database;

/// A project with more settings for its source, such as `timeout: 1s`.
fn project_with(database: &Database, settings: &str, flows: &str) -> Project {
    Project::new(&database.config(flows).replace(&database.yaml(), &format!("{}, {settings}", database.yaml())))
}

/// Loads table `t` whole, and again through a query, and gives each column as `name TYPE: value | value`.
#[track_caller]
fn loaded_columns(database: &Database) -> (Vec<String>, Vec<String>) {
    let project = database.project("t: {source: shop, table: t}, q: {source: shop, query: SELECT * FROM t}");
    project.ok("run");
    (columns(&project, "t"), columns(&project, "q"))
}

/// Each column of a view but `id`, which orders the rows. Instants are shown in UTC.
#[track_caller]
fn columns(project: &Project, view: &str) -> Vec<String> {
    let sql = format!(
        "SELECT min(alias(COLUMNS(* EXCLUDE id))) || ' ' || typeof(any_value(COLUMNS(* EXCLUDE id))) || ': ' || \
         string_agg(coalesce(COLUMNS(* EXCLUDE id)::VARCHAR, 'NULL'), ' | ' ORDER BY id) FROM {view}"
    );
    let output = project.exec(&["query", "--format", "json", &sql]).exits(0);
    let rows: Vec<serde_json::Map<String, serde_json::Value>> = serde_json::from_str(&output.stdout).unwrap();
    rows[0].values().map(|value| value.as_str().unwrap().to_owned()).collect()
}

/// The ids of the processes that `parent` has started.
#[cfg(target_os = "linux")]
fn children(parent: u32) -> Vec<u32> {
    let lists = glob::glob(&format!("/proc/{parent}/task/*/children")).unwrap().flatten();
    let lists: String = lists.filter_map(|path| std::fs::read_to_string(path).ok()).collect();
    lists.split_whitespace().map(|id| id.parse().unwrap()).collect()
}
