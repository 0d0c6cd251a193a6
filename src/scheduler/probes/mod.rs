//! Noticing that a source has changed.

pub mod basis;
pub mod detector;
pub mod pace;
pub mod polling;
