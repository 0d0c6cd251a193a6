//! Delta Lake tables in a bucket or a folder: their logs, their commits and their files.

mod bucket;
mod checkpoint;
mod claim;
mod commit;
mod error;
mod header;
mod names;
mod retention;
mod schema;
mod statistics;
mod store;
mod table;

pub use claim::Claim;
pub use commit::{Committed, NewFile, Wanted};
pub use names::location_of;
pub use schema::{fit, published_columns};
pub use store::Store;
pub use table::{Partition, Table};
