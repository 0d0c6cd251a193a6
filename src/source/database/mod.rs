//! Reading from any database that speaks SQL.

mod catalog;
mod connection;
mod cross_check;
mod digester;
mod driver_report;
mod filter;
mod formatted;
mod login;
mod names;
mod odbc;
mod parallel_fetch;
mod pool;
mod probe;
mod ranges;
mod reader;
mod sqlite;
mod suggestion;
mod summaries;

pub use catalog::{Catalog, CatalogTable, Keys};
pub use driver_report::DriverReport;
pub use odbc::run_worker;
pub use pool::{Pool, Terms};
pub use probe::{ProbeTrial, Prober, Reading, dialect_of};
pub use reader::SqlReader;
pub use suggestion::{DeleteFlag, Suggestion, delete_flag, suggest};

#[cfg(test)]
mod tests;
