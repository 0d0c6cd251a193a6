//! All reading of sources.

mod convert;
mod database;
mod dialect;
pub mod feed;
mod files;
mod http;
mod prober;
mod reader;
mod session;

pub use convert::{admit_column, advice_to_keep, type_of_numbers};
pub use database::{
    Catalog, CatalogTable, DeleteFlag, DriverReport, Keys, Reading, Suggestion, delete_flag, dialect_of, run_worker,
    suggest,
};
pub use files::{FoundTable, require_folder, tables_in};
pub use http::{crypto_provider, verifying_tls};
pub use prober::Prober;
pub use reader::{
    Clock, Filter, Findings, Inventory, Misread, Problem, Read, Reader, RowCount, Shortfall, Sink, SourceColumn,
    Spelling, Summary, Visibility, Wanted, reads_plainly,
};

use std::time::Duration;

use crate::config::{Relation, Source, SourceKind};
use crate::model::{Cancel, Result};

/// Long enough to get from one flow to the next, and no longer, since a licence may count logins.
const TERMS: database::Terms =
    database::Terms { longest_idle: Duration::from_secs(2), oldest: Duration::from_secs(60) };

/// Opens sources for runs, holds each to its `connections`, and reuses those. One lives as long as the process.
pub struct Sources {
    permits: reader::ConnectionPermits,
    pool: database::Pool,
}

impl Default for Sources {
    fn default() -> Self {
        Self { permits: Default::default(), pool: database::Pool::new(TERMS) }
    }
}

/// One reader for several flows.
pub struct Shared {
    pub reader: Box<dyn Reader>,
    /// The tables that its snapshot does not cover. `None` if it has no snapshot.
    pub left_out: Option<Vec<String>>,
}

impl Sources {
    /// Waits for a free permit, then connects. After `cancel`, every call on the reader returns at once.
    pub fn open(&self, source: &Source, cancel: &Cancel) -> Result<Box<dyn Reader>> {
        Ok(match &source.kind {
            SourceKind::Http(settings) => Box::new(http::Api::open(source, settings, &self.permits, cancel)?),
            SourceKind::Files(path) => Box::new(files::Folder::open(source, path, &self.permits, cancel)?),
            _ => Box::new(database::SqlReader::open(source, &self.permits, &self.pool, cancel)?),
        })
    }

    /// Like [`Self::open`], held to this moment of `relations` if the database can do that. `None` if it is no database.
    pub fn share(&self, source: &Source, relations: &[&Relation], cancel: &Cancel) -> Result<Option<Shared>> {
        if !matches!(source.kind, SourceKind::Odbc(_) | SourceKind::Sqlite(_)) {
            return Ok(None);
        }
        let Catalog(mut reader) = self.catalog(source, cancel)?;
        let left_out = reader.hold_snapshot(relations).map_err(|error| error.context("cannot take a snapshot"))?;
        Ok(Some(Shared { reader: Box::new(reader), left_out }))
    }

    /// Like [`Self::open`], for questions about a database's tables.
    pub fn catalog(&self, source: &Source, cancel: &Cancel) -> Result<Catalog> {
        database::SqlReader::open(source, &self.permits, &self.pool, cancel).map(Catalog)
    }

    /// Closes the idle connections, and the others when they are done. What follows logs in anew.
    pub fn retire_connections(&self) {
        self.pool.retire();
    }
}
