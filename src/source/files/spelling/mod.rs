//! Numbers and dates as people write them.

pub mod date;
pub mod number;
