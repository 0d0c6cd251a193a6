//! The tables of `_mirrorpond`, which commit with the rows that they describe.

pub mod erased;
pub mod feed;
pub mod flow_state;
pub mod rejects;
pub mod row_hashes;
pub mod tombstones;
