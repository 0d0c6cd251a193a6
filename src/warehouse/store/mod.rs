//! The warehouse's file: opening, migrating, compacting and backing it up.

pub mod backup;
mod clients;
mod compact;
mod copy;
mod files;
mod identity;
mod open;
mod passes;
mod queues;
pub mod remnants;
mod scratch;
mod version;
mod watch;

pub use files::file_error;
pub(super) use files::quote_path;
pub(super) use identity::Identity;
pub use open::{Access, Warehouse};
pub(super) use passes::{HOLD_PLACES, Reading, UNPACKED_APART, large_segments};
pub use scratch::LockedFolder;
pub(super) use watch::watch;
