//! Staging: rows arrive in a table that no reader sees.

mod entrance;
mod packing;
mod screen;
mod spool;
mod unchanged_rows;

pub use entrance::{Staging, StagingTarget};
pub use packing::Encryption;
pub use screen::{Screen, Treatment};
pub use spool::Spool;
pub use unchanged_rows::{Seen, UnchangedRowFilter};
