//! Changing a flow's table and its bookkeeping. Nothing here reads a source.

pub mod columns;
pub mod constants;
pub mod copies;
mod erasures;
pub mod feed;
mod history;
pub mod masks;
mod ownership;
mod row_security;
pub mod twins;
mod writer;

pub use writer::TableWriter;
