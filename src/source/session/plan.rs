//! What a session is to fetch, and the form in which each value comes.

use serde::{Deserialize, Serialize};

use crate::model::{ColumnType, TypeSpec};
use crate::source::convert::{Cell, Converter, LARGEST_VALUE, time_of_number};
use crate::source::reader::{SourceColumn, Wanted};

/// Stands between the fields of a packed row.
pub const SEPARATOR: u8 = 0x1F;

const NEVER_MATCHES: &str = "is a time kept as a number, which a variable's text never matches; \
                             leave the variable out, and the rows are filtered for you";

/// All that one connection does for a read.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct FetchPlan {
    pub fields: Vec<Field>,
    pub steps: Vec<Step>,
    /// Each cell holds whole rows, with [`SEPARATOR`] between all their fields. A field that is not
    /// [`WireFormat::is_bare`] has one before it with its length in bytes. An empty length, like an
    /// empty bare field, is NULL.
    pub packed: bool,
    /// Those lengths count characters of UTF-8 instead.
    pub lengths_in_chars: bool,
    /// For each field, or for none: the number of characters that it always has. It then has no length before it.
    pub widths: Vec<Option<usize>>,
    /// How many rows must come, where that was counted beforehand.
    pub expected_rows: Option<u64>,
    /// Each row has one more cell, with a number. Unless those add up to this, the read has gaps.
    pub expected_sum: Option<u64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Step {
    Execute(String),
    Select(String),
    /// Drains the open cursor of this name with `FETCH`.
    Drain(String),
    /// Selects these blocks of a PostgreSQL table, a few at a time. The first of those and the one
    /// after the last go between the two parts of the SQL, with a comma between them.
    Blocks {
        before: String,
        after: String,
        blocks: std::ops::Range<u64>,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Field {
    pub wanted: Wanted,
    /// Among the result's columns, from 0.
    pub position: usize,
    pub form: WireFormat,
    /// The user's SQL may compare it with a time that is written as text.
    pub meets_variables: bool,
}

impl Field {
    /// Whether `types` makes a decimal of what the source doesn't declare as one. No digit of a float is noise then.
    pub fn forces_decimal(&self) -> bool {
        let is_decimal =
            |shape: &TypeSpec| matches!(shape, TypeSpec::Fixed(ColumnType::Decimal { .. }) | TypeSpec::Number);
        is_decimal(&self.wanted.shape) && !is_decimal(&self.wanted.column.shape)
    }

    pub fn push_float(&self, converter: &mut Converter, column: usize, value: f64) {
        if self.is_time_in_sqlite() {
            self.push_time(converter, column, value, Cell::Real(value));
        } else if self.forces_decimal() {
            converter.push(column, Cell::Number(&format!("{value:?}")));
        } else {
            converter.push(column, Cell::Real(value));
        }
    }

    pub fn push_integer(&self, converter: &mut Converter, column: usize, value: i64) {
        if self.is_time_in_sqlite() {
            self.push_time(converter, column, value as f64, Cell::Integer(value));
        } else {
            converter.push(column, Cell::Integer(value));
        }
    }

    #[inline]
    fn is_time_in_sqlite(&self) -> bool {
        self.form == WireFormat::Tagged && matches!(&self.wanted.shape, TypeSpec::Fixed(ty) if ty.has_days())
    }

    fn push_time(&self, converter: &mut Converter, column: usize, number: f64, cell: Cell<'_>) {
        // Apple's Core Data counts from 2001, in columns that it names and declares so.
        let SourceColumn { name, native, .. } = &self.wanted.column;
        let is_core_data = native == "timestamp" && name.starts_with('Z') && !name.contains(char::is_lowercase);
        match time_of_number(number).filter(|_| !is_core_data) {
            Some(_) if self.meets_variables => {
                converter.push(column, Cell::Unreadable(cell.excerpt().as_bytes(), NEVER_MATCHES));
            }
            Some(time) => converter.push(column, Cell::Text(&time)),
            None => converter.push(column, cell),
        }
    }
}

/// How a value comes from a driver.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum WireFormat {
    Text,
    /// Text whose trailing spaces are padding.
    Padded,
    /// Text that is fetched in UTF-16, whatever the session's charset. Never in a packed row.
    Wide,
    /// Both [`Self::Wide`] and [`Self::Padded`].
    WidePadded,
    /// Short ASCII text that is never empty, such as a number's.
    Bare,
    /// Bare text of a date whose month or day may be zero.
    LooseDate,
    /// Bare text of a date, or of its number of days since 1970.
    Day,
    /// Text of a timestamp that is said to have no zone.
    Wall,
    /// Text of a date or a timestamp, whose year may lack its leading zeros.
    ShortYear,
    Double,
    Binary,
    Hex,
    /// A letter for the kind, then the value: `t`ext, `h`ex text, `b`lob in hex, `i`nteger or `r`eal.
    Tagged,
}

impl WireFormat {
    pub fn is_bare(self) -> bool {
        matches!(self, Self::Bare | Self::LooseDate | Self::Day)
    }

    pub fn is_wide(self) -> bool {
        matches!(self, Self::Wide | Self::WidePadded)
    }

    pub fn is_padded(self) -> bool {
        matches!(self, Self::Padded | Self::WidePadded)
    }

    /// The most bytes that a value of the largest size takes in this form.
    pub fn largest(self) -> usize {
        match self {
            Self::Hex | Self::Wide | Self::WidePadded => LARGEST_VALUE * 2,
            Self::Tagged => LARGEST_VALUE * 2 + 1,
            _ => LARGEST_VALUE,
        }
    }
}
