//! Columns whose values decide their type. They travel as text that DuckDB casts without loss.

use std::fmt::Write;

use arrow::array::{ArrayBuilder, ArrayRef, StringArray, StringBuilder};

use super::cell::{self, Cell, Reason};
use super::column::{self, Builder};
use super::number::{self, Written};
use super::time::{self, Moment};
use crate::model::ColumnType;

const MOST_DIGITS: u32 = ColumnType::MAX_PRECISION as u32;
/// Zeros that end a fraction count up to here: 1.50 is a price, and 5.0000000000000000 a quotient.
const MOST_SPARE_PLACES: u32 = 6;

/// The room that some exact numbers need.
#[derive(Clone, Copy, Default)]
struct DecimalSize {
    whole: u32,
    places: u32,
    written_places: u32,
}

impl DecimalSize {
    /// `None` if no DECIMAL holds this number with the others.
    fn with(self, number: Written<'_>) -> Option<Self> {
        let (whole, places) = number.exact().ok()?.size();
        let size = Self {
            whole: self.whole.max(whole),
            places: self.places.max(places),
            written_places: self.written_places.max(number.places()),
        };
        (size.whole + size.places <= MOST_DIGITS).then_some(size)
    }

    fn decimal(self) -> ColumnType {
        let scale = self.written_places.min(MOST_SPARE_PLACES).min(MOST_DIGITS - self.whole).max(self.places);
        ColumnType::Decimal { precision: ColumnType::MAX_PRECISION, scale: scale as u8 }
    }
}

/// The type that holds all the exact numbers so far.
#[derive(Default)]
struct NumberType {
    size: Option<DecimalSize>,
    /// No DECIMAL holds them all.
    is_too_wide: bool,
}

impl NumberType {
    fn note(&mut self, number: Option<Written<'_>>) {
        self.size = number.and_then(|number| self.size.unwrap_or_default().with(number));
        self.is_too_wide |= self.size.is_none();
    }

    fn final_type(&self) -> Option<ColumnType> {
        if self.is_too_wide { Some(ColumnType::Text) } else { self.size.map(DecimalSize::decimal) }
    }
}

#[derive(Default)]
pub struct NumberColumn {
    values: StringBuilder,
    ty: NumberType,
}

impl Builder for NumberColumn {
    fn push(&mut self, cell: Cell<'_>) -> Result<(), Reason> {
        let text = cell::text(cell)?;
        let number = Written::parse(&text)?;
        self.ty.note(Some(number));
        self.values.append_value(number.plain());
        Ok(())
    }

    fn push_null(&mut self) {
        self.values.append_null();
    }

    fn finish(&mut self) -> ArrayRef {
        ArrayBuilder::finish(&mut self.values)
    }

    fn final_type(&self) -> Option<ColumnType> {
        self.ty.final_type()
    }
}

pub struct FineTimestampColumn {
    values: StringBuilder,
    places: u8,
    candidates: Option<u16>,
}

impl FineTimestampColumn {
    pub fn new(places: u8) -> Self {
        Self { values: StringBuilder::new(), places, candidates: None }
    }
}

impl Builder for FineTimestampColumn {
    fn push(&mut self, cell: Cell<'_>) -> Result<(), Reason> {
        let (moment, text) = time::with_places(cell, self.places)?;
        let types =
            when(moment.count(1).is_ok(), holds::TIMESTAMP_NS) | when(moment.count(1000).is_ok(), holds::TIMESTAMP);
        self.candidates = Some(self.candidates.unwrap_or(u16::MAX) & types);
        self.values.append_value(text);
        Ok(())
    }

    fn push_null(&mut self) {
        self.values.append_null();
    }

    fn finish(&mut self) -> ArrayRef {
        ArrayBuilder::finish(&mut self.values)
    }

    fn final_type(&self) -> Option<ColumnType> {
        Some(match self.candidates.unwrap_or(u16::MAX) {
            0 => ColumnType::Text,
            holds::TIMESTAMP => ColumnType::Timestamp,
            _ => ColumnType::TimestampNs,
        })
    }
}

/// The type that holds these values of a converted column of [`crate::model::TypeSpec::Number`].
pub fn type_of_numbers(texts: &StringArray) -> Option<ColumnType> {
    let mut ty = NumberType::default();
    texts.iter().flatten().for_each(|text| ty.note(Written::parse(text).ok()));
    ty.final_type()
}

/// Sets of types, as bits. Each value names the types that hold it, and the first that holds all wins.
mod holds {
    pub const BOOLEAN: u16 = 1;
    pub const BIGINT: u16 = 1 << 1;
    pub const DECIMAL: u16 = 1 << 2;
    pub const DOUBLE: u16 = 1 << 3;
    pub const BLOB: u16 = 1 << 4;
    pub const DATE: u16 = 1 << 5;
    pub const TIMESTAMP: u16 = 1 << 6;
    pub const TIMESTAMP_NS: u16 = 1 << 7;
    pub const TIMESTAMPTZ: u16 = 1 << 8;
    pub const JSON: u16 = 1 << 9;
}

/// The type that holds all the values so far.
#[derive(Default)]
pub struct Inference {
    candidates: Option<u16>,
    size: DecimalSize,
    nested: bool,
}

fn when(condition: bool, types: u16) -> u16 {
    if condition { types } else { 0 }
}

impl Inference {
    /// `text` spells the cell, if that is a number or a text.
    pub fn note(&mut self, cell: Cell<'_>, text: &str) {
        self.nested |= matches!(cell, Cell::Json(_));
        let types = match cell {
            Cell::Null | Cell::Unreadable(..) => return,
            Cell::Blob(_) => holds::BLOB,
            Cell::Boolean(_) => holds::BOOLEAN | holds::JSON,
            Cell::Integer(_) | Cell::Number(_) => self.note_number(text),
            Cell::Real(_) => holds::DOUBLE,
            Cell::Json(_) => holds::JSON,
            _ if self.candidates == Some(0) => 0,
            _ => temporal_types(text),
        };
        self.keep_to(types);
    }

    /// Notes `text` only if it is a date or a timestamp in ISO text, and says whether it is.
    #[inline]
    pub fn note_time(&mut self, text: &str) -> bool {
        let types = if text.as_bytes().get(4) == Some(&b'-') { temporal_types(text) } else { 0 };
        if types != 0 {
            self.keep_to(types);
        }
        types != 0
    }

    fn keep_to(&mut self, types: u16) {
        self.candidates = Some(self.candidates.unwrap_or(u16::MAX) & types);
    }

    pub fn final_type(&self) -> Option<ColumnType> {
        let candidates = self.candidates?;
        Some(match candidates & candidates.wrapping_neg() {
            holds::BOOLEAN => ColumnType::Boolean,
            holds::BIGINT => ColumnType::BIGINT,
            holds::DECIMAL => self.size.decimal(),
            holds::DOUBLE => ColumnType::Double,
            holds::BLOB => ColumnType::Blob,
            holds::DATE => ColumnType::Date,
            holds::TIMESTAMP => ColumnType::Timestamp,
            holds::TIMESTAMP_NS => ColumnType::TimestampNs,
            holds::TIMESTAMPTZ => ColumnType::TimestampTz,
            holds::JSON if self.nested => ColumnType::Json,
            _ => ColumnType::Text,
        })
    }

    fn note_number(&mut self, text: &str) -> u16 {
        let size = Written::parse(text).ok().and_then(|number| self.size.with(number));
        self.size = size.unwrap_or(self.size);
        let whole = text.parse::<i64>().is_ok();
        let short = text.len() <= 15 && size.is_some();
        when(whole, holds::BIGINT)
            | when(size.is_some(), holds::DECIMAL)
            | when(short || number::survives_as_double(text), holds::DOUBLE)
            | holds::JSON
    }
}

/// Only the spellings that DuckDB's own cast is sure to read alike.
fn temporal_types(text: &str) -> u16 {
    let bytes = text.as_bytes();
    let usual = bytes.get(4) == Some(&b'-')
        && !text.starts_with("0000")
        && bytes.get(10).is_none_or(|byte| b" T".contains(byte))
        && bytes.iter().skip(11).all(|byte| b"0123456789:.+-Z".contains(byte))
        && bytes.get(11..13) != Some(b"24");
    let Some(moment) = Moment::parse(text).filter(|_| usual) else { return 0 };
    let in_micros = moment.count(1000).is_ok();
    match moment.offset {
        Some(offset) => when(in_micros && bytes[16] == b':' && offset % 60 == 0, holds::TIMESTAMPTZ),
        None => {
            when(moment.time.is_none(), holds::DATE)
                | when(in_micros, holds::TIMESTAMP)
                | when(moment.count(1).is_ok(), holds::TIMESTAMP_NS)
        }
    }
}

#[derive(Default)]
pub struct AnyColumn {
    values: StringBuilder,
    inference: Inference,
}

impl Builder for AnyColumn {
    fn push(&mut self, cell: Cell<'_>) -> Result<(), Reason> {
        if let Cell::Blob(bytes) = cell {
            for byte in bytes {
                write!(self.values, "\\x{byte:02X}").map_err(|_| "cannot be written as text")?;
            }
            self.values.append_value("");
            self.inference.note(cell, "");
            return Ok(());
        }
        let text = cell::text(cell)?;
        // As text it would fit, but then the whole column would stop being JSON.
        if matches!(cell, Cell::Json(_)) && column::has_lone_surrogate(&text) {
            return Err("has half of a character, which a JSON column cannot hold");
        }
        self.values.append_value(&text);
        self.inference.note(cell, &text);
        Ok(())
    }

    fn push_null(&mut self) {
        self.values.append_null();
    }

    fn finish(&mut self) -> ArrayRef {
        ArrayBuilder::finish(&mut self.values)
    }

    fn final_type(&self) -> Option<ColumnType> {
        self.inference.final_type()
    }
}
