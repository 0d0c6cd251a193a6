//! What differs between databases. The traits' defaults are standard SQL over ODBC's own type codes.

mod catalog;
pub mod figures;
mod grammar;
mod hashing;
mod literal;
mod reads;
mod rows;
mod setup;
mod snapshot;
mod types;
pub mod vendors;

pub use catalog::{Catalog, Index, ListedTable};
pub use grammar::Grammar;
pub use hashing::{Hasher, Hashing, Operand};
pub use literal::{Edge, Literals, fill};
pub use reads::{Reads, Select};
pub use rows::{Rows, Table};
pub use setup::{Profile, Setup};
pub use snapshot::Snapshot;
pub use types::Types;

pub trait Dialect: Setup + Types + Literals + Reads + Catalog + figures::Figures {}

impl<T: Literals + Reads + Catalog + figures::Figures> Dialect for T {}
