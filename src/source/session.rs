//! A connection that runs SQL, whether through a driver or the built-in SQLite.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::convert::{Cell, Converter, LARGEST_VALUE, time_of_number};
use super::reader::{Sink, SourceColumn, Summary, Wanted};
use crate::model::{Cancel, ColumnType, Error, Result, TypeSpec};

/// Stands between the fields of a packed row.
pub const SEPARATOR: u8 = 0x1F;

const NEVER_MATCHES: &str = "is a time kept as a number, which a variable's text never matches; \
                             leave the variable out, and the rows are filtered for you";

pub trait Session: Send {
    /// Runs a statement whose answer is small, or one that has none. Rows past `most` are left out.
    fn ask_at_most(&mut self, sql: &str, most: usize) -> Result<Answer>;

    /// The columns of a query, without running it if that can be helped.
    fn describe(&mut self, sql: &str) -> Result<Vec<DriverColumn>>;

    /// Asks the driver's own catalog.
    fn catalog(&mut self, _question: CatalogQuestion) -> Result<Answer> {
        Ok(Answer::default())
    }

    fn fetch(&mut self, plan: &FetchPlan, sink: Sink<'_>) -> Result<Summary>;

    /// Runs a statement, and keeps its transaction open up to the end of the next fetch, or to a failure.
    /// If it takes longer than `patience`, the session breaks.
    fn begin(&mut self, sql: &str, _patience: Option<Duration>) -> Result<()> {
        self.ask(sql).map(drop)
    }

    /// Keeps the transaction that was begun open for as long as the session lasts. `undo` runs after each fetch and
    /// each failure, and if that fails, the session breaks.
    fn hold(&mut self, _undo: Option<&str>) -> Result<()> {
        Ok(())
    }

    /// `None` without ODBC.
    fn driver(&self) -> Option<&Driver> {
        None
    }

    /// Whether the session can take no more calls.
    fn is_broken(&self) -> bool;

    /// Lets go of the connection ahead of the drop.
    fn close(&mut self) {}

    /// Ends any transaction, with its cursors and locks. False if the session is in doubt, and must be closed.
    fn reset(&mut self) -> bool {
        false
    }

    /// Whether [`Self::is_unchanged`] can tell that the other end is gone.
    fn has_pulse(&self) -> bool {
        false
    }

    /// Whether a session that lay idle is still as it was when it was set up.
    fn is_unchanged(&mut self) -> bool {
        !self.is_broken()
    }

    /// Later calls stop when this does.
    fn set_cancel(&mut self, cancel: &Cancel);

    fn ask(&mut self, sql: &str) -> Result<Vec<Row>> {
        Ok(self.ask_at_most(sql, usize::MAX)?.rows)
    }

    fn ask_row(&mut self, sql: &str) -> Result<Row> {
        Ok(self.ask_at_most(sql, 1)?.rows.pop().unwrap_or_default())
    }

    /// Like [`Self::ask`], where a refusal only means that the server lacks the feature.
    fn attempt(&mut self, sql: &str) -> Result<Vec<Row>> {
        match self.ask(sql) {
            Err(_) if !self.is_broken() => Ok(Vec::new()),
            asked => asked,
        }
    }
}

/// How text passes through the driver.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Charset {
    #[default]
    Utf8,
    Utf16,
    /// Only ever of wide text.
    Utf32,
    /// A label that `encoding_rs` knows.
    Legacy(String),
}

/// What a session has found at its other end. The names come with versions, as far as the driver tells them.
#[derive(Clone, Default)]
pub struct Driver {
    pub name: String,
    pub database: String,
    pub charset: Charset,
    pub wide: Option<Charset>,
}

/// What trials have shown of a driver's text.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TextHabits {
    /// Of SQL, of names, and of columns that are not wide.
    pub charset: Charset,
    /// Of wide columns. Without it they are read as the others are.
    pub wide: Option<Charset>,
    /// A literal that is not ASCII may mean something else to the server.
    pub may_garble_literals: bool,
    /// `None` if there is no telling.
    pub doubles_backslash: Option<bool>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Answer {
    pub labels: Vec<String>,
    pub rows: Vec<Row>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Row(pub Vec<Option<String>>);

impl Row {
    /// Empty for NULL.
    pub fn text(&self, column: usize) -> &str {
        self.0.get(column).and_then(Option::as_deref).unwrap_or_default()
    }

    pub fn number<T: std::str::FromStr>(&self, column: usize) -> Option<T> {
        self.text(column).parse().ok()
    }
}

/// A column as a driver tells it. Any of it may be wrong.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct DriverColumn {
    pub name: String,
    /// In lower case.
    pub type_name: String,
    /// The own name of a user-defined type, in lower case, where `type_name` is only `udt` and the driver tells more.
    pub extended_name: String,
    /// ODBC's code for the type.
    pub code: i16,
    pub size: u64,
    pub scale: i16,
    pub unsigned: bool,
}

impl DriverColumn {
    /// ODBC's three kinds of wide text, and Db2's four of `GRAPHIC`.
    pub fn is_wide(&self) -> bool {
        matches!(self.code, -10..=-8 | -97..=-95 | -350)
    }

    /// By ODBC's codes and Db2's, or by its name where the code is another maker's own.
    pub fn is_long(&self) -> bool {
        matches!(self.code, -1 | -4 | -10 | -99..=-97 | -350 | -370)
            || self.code < -11 && matches!(self.type_name.as_str(), "blob" | "clob")
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub enum CatalogQuestion {
    Tables,
    PrimaryKey { schema: Option<String>, table: String },
    Indexes { schema: Option<String>, table: String },
}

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
        self.form == WireFormat::Tagged
            && matches!(&self.wanted.shape, TypeSpec::Fixed(ty) if ty.is_timestamp() || *ty == ColumnType::Date)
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

pub fn timed_out(timeout: Duration) -> Error {
    Error::failed(format!("the source made no progress for {timeout:?}"))
        .hint("if the query is only slow, raise the source's `timeout`")
}
