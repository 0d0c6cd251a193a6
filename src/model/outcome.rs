//! How a run ended.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Error, ErrorKind};

/// A run's number in the log. The rows that it writes or soft-deletes carry it.
pub type RunId = i64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Success,
    Partial,
    Held,
    Failed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    Full,
    Window,
    Incremental,
    Diff,
    Changes,
    Sweep,
    Verify,
    Undo,
    Purge,
    Publish,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    pub read: u64,
    pub inserted: u64,
    pub updated: u64,
    pub deleted: u64,
    pub restored: u64,
    pub rejected: u64,
}

/// What `verify` found, before any repair.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Differences {
    pub missing: u64,
    pub extra: u64,
    pub different: u64,
    /// The columns whose values, as read, disagree with the source's own figures.
    #[serde(default)]
    pub misread: Vec<String>,
    /// By how many rows the read missed the source's own count, if that could be told.
    #[serde(default)]
    pub miscounted: Option<u64>,
    /// The columns that could not be held against such figures.
    #[serde(default)]
    pub unchecked: Vec<String>,
}

/// Its texts hold no secrets.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outcome {
    /// What the run turned out to be: a changed flow's incremental run is `Full`.
    pub mode: Mode,
    pub status: Status,
    pub counts: Counts,
    pub differences: Option<Differences>,
    /// May have several lines.
    pub message: Option<String>,
    pub warnings: Vec<String>,
    /// The run failed because of the config or the command, not the data or the source.
    pub wrong_usage: bool,
    /// The run was held by a guard that `--force` overrides.
    pub forceable: bool,
    /// The run is partial for another reason than rejected rows.
    pub doubted: bool,
    /// The load left no row in its range that the source lacks.
    pub replaced: bool,
    /// The run failed because it could not connect.
    pub unreachable: bool,
}

impl std::ops::AddAssign for Counts {
    fn add_assign(&mut self, Self { read, inserted, updated, deleted, restored, rejected }: Self) {
        self.read += read;
        self.inserted += inserted;
        self.updated += updated;
        self.deleted += deleted;
        self.restored += restored;
        self.rejected += rejected;
    }
}

impl Counts {
    pub fn changed(&self) -> u64 {
        self.inserted + self.updated + self.deleted + self.restored
    }
}

impl Differences {
    pub fn total(&self) -> u64 {
        self.missing + self.extra + self.different
    }

    /// Whether the read itself was wrong.
    pub fn is_misread(&self) -> bool {
        !self.misread.is_empty() || self.miscounted > Some(0)
    }
}

impl Outcome {
    pub fn new(mode: Mode) -> Self {
        Self {
            mode,
            status: Status::Success,
            counts: Counts::default(),
            differences: (mode == Mode::Verify).then(Differences::default),
            message: None,
            warnings: Vec::new(),
            wrong_usage: false,
            forceable: false,
            doubted: false,
            replaced: false,
            unreachable: false,
        }
    }

    /// Ends the run with `error`. Nothing was written, so only the count of rows read stands.
    pub fn stop(&mut self, error: &Error) {
        self.status = if error.kind == ErrorKind::Held { Status::Held } else { Status::Failed };
        self.wrong_usage = error.kind == ErrorKind::Usage;
        self.unreachable = error.unreachable;
        self.counts = Counts { read: self.counts.read, ..Counts::default() };
        self.message = Some(error.to_string());
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}
