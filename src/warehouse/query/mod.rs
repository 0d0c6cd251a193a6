//! SQL from clients, which only reads. `query`, the HTTP API and the PostgreSQL endpoint all come
//! through here.
//!
//! No one barrier is enough, so a statement meets four: DuckDB's parser must find a single query
//! that calls nothing forbidden; it runs as a subquery, where no writing clause may stand; it runs
//! in a read-only transaction on a connection of its own; and the database itself has its files
//! and settings locked.

mod catalog;
mod connection;
mod decimals;
mod export;
mod files;
mod format;
mod grid;
mod guard;
mod journals;
mod mistakes;
mod parameters;
mod rows;
mod statement;
mod table;
mod tree;

pub use catalog::Listing;
pub use connection::{Query, Setup};
pub use decimals::json_with_leading_zeros;
pub use export::{Exported, LiveRows, Order, Span};
pub use format::Format;
pub use grid::{Grid, Heading};
pub use guard::{READ_ONLY, refusal};
pub use rows::{Batch, Sink, is_nested, is_number};
