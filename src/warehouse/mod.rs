//! All use of DuckDB.

pub mod backup;
mod batches;
pub mod client;
mod compare;
mod condition;
mod conversion;
mod cursor;
pub mod events;
pub mod export;
mod failpoint;
mod keyed;
mod keyless;
mod part;
mod purge;
mod ranges;
mod records;
mod rejects;
mod repeats;
mod rows;
mod session;
mod sieve;
mod sql;
mod stage;
mod store;
mod summary;
mod tombstones;
mod values;

pub use condition::Condition;
pub use keyed::Why;
pub use part::{Part, is_reserved_column};
pub use records::Record;
pub use repeats::Repeats;
pub use rows::Rows;
pub use session::Session;
pub use sieve::{Seen, Sieve};
pub use stage::{Place, Stage};
pub use store::{Access, Warehouse};
pub use summary::{FlowSummary, Reject};
pub use values::{fill_variables, literal};

use crate::model::Error;

impl From<duckdb::Error> for Error {
    fn from(error: duckdb::Error) -> Self {
        // DuckDB's C interface gives the kind of an error only as the start of its text.
        let text = error.to_string();
        if text.contains("Out of Memory Error") {
            Self::failed(text.lines().next().unwrap_or_default()).hint("raise memory_limit in the config")
        } else if text.contains("No space left on device") {
            Self::failed(text).hint("free some space on the disk of data_dir; the next run then catches up")
        } else {
            Self::failed(text)
        }
    }
}
