//! The columns that say what each row of a feed's batch is, and where it came from.

use crate::model::{Column, ColumnType};

pub const HEADER: [(&str, ColumnType); 8] = [
    ("__mp_order", ColumnType::BIGINT),
    ("__mp_op", ColumnType::Text),
    ("__mp_position", ColumnType::Text),
    ("__mp_carried", ColumnType::Text),
    ("__mp_file", ColumnType::BIGINT),
    ("__mp_line", ColumnType::BIGINT),
    ("__mp_behind", ColumnType::BIGINT),
    ("__mp_unsure", ColumnType::Boolean),
];
pub const ORDER: usize = 0;
pub const OP: usize = 1;
pub const POSITION: usize = 2;
pub const CARRIED: usize = 3;
pub const FILE: usize = 4;
pub const LINE: usize = 5;
pub const BEHIND: usize = 6;
pub const UNSURE: usize = 7;

/// The columns between a batch's problems and its slots, as the warehouse's events have them.
pub fn header() -> Vec<Column> {
    HEADER.into_iter().map(|(name, ty)| Column { name: name.to_owned(), ty }).collect()
}
