//! Printing.

pub mod attention;
pub mod checks;
pub mod destination;
mod print;
mod progress;
mod published;
pub mod report;
mod tally;
pub mod wording;

pub use print::{check, json, line, note, paragraph, table};
