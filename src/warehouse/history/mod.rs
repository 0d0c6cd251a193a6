//! A table's history: where it is stored, what it covers, and what a reader sees of it.

mod coverage;
mod tables;
mod views;

pub use tables::{Forget, History, versions_of};
