//! A schedule's probe, of a database or of a folder.

use std::time::Instant;

use super::database::{self, ProbeTrial, Reading};
use super::files::FolderWatch;
use crate::config::{ProbeRule, Source, SourceKind};
use crate::model::{Cancel, Result};

pub enum Prober {
    Database(database::Prober),
    Folder(FolderWatch),
}

impl Prober {
    /// Asks nothing yet.
    pub fn new(source: &Source, rule: &ProbeRule, cancel: &Cancel) -> Self {
        match (&source.kind, rule) {
            (SourceKind::Files(folder), ProbeRule::Files { patterns }) => {
                Self::Folder(FolderWatch::new(folder, patterns))
            }
            _ => Self::Database(database::Prober::new(source, rule, cancel)),
        }
    }

    /// `None` while files are being written, which must neither fire a schedule nor pass for standing still.
    pub fn read(&mut self) -> Result<Option<Reading>> {
        match self {
            Self::Database(prober) => prober.read().map(Some),
            Self::Folder(watch) => watch.read_if_still(),
        }
    }

    pub fn trial(&mut self) -> Result<ProbeTrial> {
        match self {
            Self::Database(prober) => prober.trial(),
            Self::Folder(watch) => {
                let (start, sql) = (Instant::now(), format!("-- lists {}", watch.patterns.join(", ")));
                Ok(ProbeTrial { sql, reading: watch.read()?, elapsed: start.elapsed(), warnings: Vec::new() })
            }
        }
    }
}
