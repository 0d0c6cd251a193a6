//! What every source offers to a run, and how many runs it serves at once.

mod findings;
mod inventory;
mod permits;
mod read;
mod visibility;

pub use findings::{Findings, Misread, RowCount};
pub use inventory::Inventory;
pub use permits::{ConnectionPermit, ConnectionPermits};
pub use read::{
    Clock, Filter, NO_HASH, Problem, Read, Reader, Shortfall, Sink, SourceColumn, Spelling, Summary, Wanted,
    reads_plainly,
};
pub use visibility::Visibility;
