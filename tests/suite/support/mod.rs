//! What the tests share.

pub mod databases;
pub mod planted;
mod project;
pub mod served;

pub use project::{Output, Project, changes, fill, wait_until};
