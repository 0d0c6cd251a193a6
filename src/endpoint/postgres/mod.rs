//! What PostgreSQL's clients expect of a database: its catalog, its types and its turns of phrase.

mod catalog;
mod editing;
mod expressions;
mod format;
mod rewrite;
mod types;
mod variables;

pub use catalog::{DATABASE, definitions_for};
pub use editing::{edit, string_value};
pub use rewrite::to_duckdb;
pub use types::{PgType, Scalar};
pub use variables::Variables;
