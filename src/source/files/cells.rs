//! From one file's cells to those that the converter takes, in the way that is chosen before the first row.

use std::fmt::Write;

use jiff::civil::{Date, DateTime};

use super::messages;
use super::row::{Kind, shown};
use super::spelling::date::{self, Order, WrittenDate};
use super::spelling::number::{self, Look};
use super::table::{Family, FileColumn, Table};
use crate::config::{DecimalMark, FileSet};
use crate::model::{ColumnType, Result, TimeFormat, TypeSpec, Value};
use crate::source::convert::{Cell, Converter, with_json};
use crate::source::reader::Wanted;

const ERROR_CELL: &str = "is an error of the spreadsheet";
const CODE: &str = "is a code, which would not read the same as a number";
const NOT_A_NUMBER: &str = "is not a number";
const OTHER_MARK: &str = "is not a number with this file's decimal mark";

enum Spelling<'a> {
    AsWritten,
    Trimmed,
    Number(DecimalMark),
    Date(Order),
    Format(&'a TimeFormat),
}

pub struct CellReader<'a> {
    pub position: usize,
    spelling: Spelling<'a>,
    ty: Option<&'a ColumnType>,
    /// `types` names the column, and so says what its codes and error cells are.
    is_forced: bool,
}

impl<'a> CellReader<'a> {
    /// Fails if the column's values can be read in two ways.
    pub fn new(set: &FileSet, table: &Table, column: &FileColumn, wanted: &'a Wanted) -> Result<Self> {
        let (name, file, ty) = (&wanted.column.name, &table.file, wanted.shape.fixed_type());
        let is_plain = column.is_plain && column.tally[Family::Text as usize].0 == 0;
        let spelling = match (&wanted.shape, ty) {
            (TypeSpec::Formatted(format), _) => Spelling::Format(format),
            (_, Some(ty)) if ty.is_number() && !is_plain => {
                Spelling::Number(*column.mark.as_ref().map_err(|doubt| messages::unknown_mark(set, name, file, doubt))?)
            }
            (_, Some(ty)) if (*ty == ColumnType::Date || ty.is_timestamp()) && !is_plain => {
                Spelling::Date(*column.order.as_ref().map_err(|doubt| messages::unknown_order(set, name, file, doubt))?)
            }
            _ if ty == Some(&ColumnType::Boolean) || table.is_spaced => Spelling::Trimmed,
            _ => Spelling::AsWritten,
        };
        Ok(Self { position: column.position, spelling, ty, is_forced: set.is_typed(name) })
    }

    /// `spare` is room for a respelled value.
    #[inline]
    pub fn push(&self, (kind, text): (Kind, &str), converter: &mut Converter, column: usize, spare: &mut String) {
        let mut push = |cell: Cell<'_>| converter.push(column, cell);
        match (kind, &self.spelling) {
            (Kind::Blank, _) => push(Cell::Null),
            (Kind::Written, Spelling::Number(mark)) => push(self.number(text, *mark, spare)),
            (Kind::Written, Spelling::Date(order)) => push(self.date(text, *order, spare)),
            (Kind::Written, Spelling::Trimmed) => push(Cell::Text(text.trim_ascii())),
            (Kind::Moment, Spelling::Format(format)) => {
                push(Cell::Text(in_format(text, format).as_deref().unwrap_or(text)))
            }
            (Kind::Error, _) if !self.is_forced => push(Cell::Unreadable(text.as_bytes(), ERROR_CELL)),
            (Kind::Written | Kind::Moment | Kind::Declared | Kind::Error, _) => push(Cell::Text(text)),
            (Kind::Float, _) if self.is_forced && self.ty == Some(&ColumnType::Double) => push(Cell::Number(text)),
            (Kind::Float, _) => push(Cell::Number(&shown(text))),
            (Kind::Json, _) => with_json(text, push),
            (Kind::Hex, _) => push(Cell::Blob(&hex::decode(text).unwrap_or_default())),
            (Kind::Unreadable(reason), _) => push(Cell::Unreadable(text.as_bytes(), reason)),
        }
    }

    fn number<'t>(&self, text: &'t str, mark: DecimalMark, plain: &'t mut String) -> Cell<'t> {
        let refused = |reason| Cell::Unreadable(text.as_bytes(), reason);
        match number::read(text, mark, plain) {
            Some(Look::Code) if !self.is_forced => refused(CODE),
            Some(_) => Cell::Number(plain),
            None if DecimalMark::ALL.iter().any(|mark| number::read(text, *mark, plain).is_some()) => {
                refused(OTHER_MARK)
            }
            // A DOUBLE may be NaN.
            None if self.is_forced && !text.contains(['.', ',']) => Cell::Text(text),
            None => refused(NOT_A_NUMBER),
        }
    }

    fn date<'t>(&self, text: &'t str, order: Order, iso: &'t mut String) -> Cell<'t> {
        let Some(WrittenDate { days, time, .. }) = date::read(text) else { return Cell::Text(text.trim()) };
        iso.clear();
        let written = match (days[order as usize], time) {
            (Some(day), Some(time)) => write!(iso, "{day} {time}"),
            (Some(day), None) => write!(iso, "{day}"),
            (None, _) => return Cell::Text(text),
        };
        Cell::Text(if written.is_ok() { iso } else { text })
    }
}

/// A sheet may have real dates among those that are text, and the format is for the latter.
fn in_format(iso: &str, format: &TimeFormat) -> Option<String> {
    let wall = iso.parse::<DateTime>().or_else(|_| iso.parse::<Date>().map(DateTime::from)).ok()?;
    format.spell(&Value::Timestamp(wall)).filter(|_| format.spells_exactly(&Value::Timestamp(wall)))
}
