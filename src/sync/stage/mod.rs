//! Rows on their way from a source to a table.

mod events;
mod hiding;
mod staged;
mod stager;

pub use events::{Events, FeedProgress, Witnesses};
pub use hiding::{masked, without_values};
pub use staged::Staged;
pub use stager::Stager;
