//! Loads and writes.

mod bad_rows;
mod constants;
mod conversions;
mod cursor;
mod day_and_time;
mod diffs;
mod drift;
mod failures;
mod going_back;
mod history;
mod keys;
mod old_dates;
mod quiet;
mod rereads;
mod shared_tables;
mod transforms;
mod variables;
mod windows;
mod writes;
