//! The rules that decide what a run reads and may write. They are pure.

pub mod drift;
pub mod fine_time;
pub mod fingerprint;
pub mod formatted;
pub mod going_back;
pub mod guards;
pub mod layout;
pub mod load;
pub mod mending;
pub mod narrowing;
pub mod range;
pub mod recall;
pub mod slicing;
pub mod watermark;

pub use guards::Baseline;
pub use layout::{Field, Layout, wanted};
pub use range::ReadRange;
