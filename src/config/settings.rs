//! The validated config. Paths are absolute, defaults are filled in, and combinations make sense.

use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexMap;
use jiff::tz::TimeZone;

use super::{Flow, Lake, Mirror, Schedule, Source, Stored, User};
use crate::model::{MaskKey, Redactor, Secret};

#[derive(Clone, Debug)]
pub struct Settings {
    /// The config file.
    pub path: PathBuf,
    /// The folder of the config file, where commands run.
    pub dir: PathBuf,
    pub data_dir: PathBuf,
    pub timezone: TimeZone,
    /// DuckDB's, in bytes.
    pub memory_limit: u64,
    pub mask_key: Option<MaskKey>,
    pub sources: IndexMap<String, Source>,
    /// In dependency order, and otherwise as written.
    pub flows: IndexMap<String, Flow>,
    /// Those of the file alone. The others are made from `mirrors` and `stored`.
    pub file_flows: Arc<IndexMap<String, Flow>>,
    pub mirrors: Arc<IndexMap<String, Mirror>>,
    pub stored: Arc<Stored>,
    /// Queries that should return no rows, by name.
    pub checks: IndexMap<String, String>,
    /// The files that flows have their queries from.
    pub query_files: Vec<PathBuf>,
    pub lakes: IndexMap<String, Lake>,
    pub schedules: IndexMap<String, Schedule>,
    pub serve: Serve,
    /// `serve.users`. Apart from the rest of `serve`, since a reload applies it.
    pub users: IndexMap<String, User>,
    pub notify: Option<Notify>,
    pub redactor: Redactor,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Serve {
    /// `host:port`. Port 0 takes any free one.
    pub http: String,
    pub postgres: String,
    pub token: Option<Secret>,
    /// The folders and files that SQL may read.
    pub allow_paths: Vec<PathBuf>,
    pub tls: Option<Tls>,
    /// The time limit of SQL from clients.
    pub query_timeout: std::time::Duration,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tls {
    pub cert: PathBuf,
    pub key: PathBuf,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Notify {
    pub webhook: Option<Secret>,
    pub command: Option<Vec<String>>,
    pub format: NoticeFormat,
    pub heartbeat: Option<Secret>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum NoticeFormat {
    Json,
    Teams,
}

impl Settings {
    /// The name that a flow goes by, given one that it may have had before.
    pub fn present_name<'a>(&'a self, name: &'a str) -> &'a str {
        let heir = || self.flows.values().find(|flow| flow.renamed_from.iter().any(|old| old == name));
        self.flows.get(name).or_else(heir).map_or(name, |flow| &flow.name)
    }

    pub fn warehouse_path(&self) -> PathBuf {
        self.data_dir.join("warehouse.duckdb")
    }

    pub fn state_path(&self) -> PathBuf {
        self.data_dir.join("state.sqlite")
    }
}
