//! A row of a file, whatever its format.

use std::borrow::Cow;

use csv::StringRecord;

use crate::model::{Error, Result};
use crate::source::convert::Reason;

const MOST_COLUMNS: usize = 4096;
/// As many as a spreadsheet shows, or saves as text. The others are noise, as in 3.3000000000000003.
const SHOWN_DIGITS: usize = 15;

pub type EachRow<'a> = &'a mut dyn FnMut(&Row) -> Result<()>;

/// What a cell's text stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Blank,
    /// As a person wrote it, so that it may spell a number or a date.
    Written,
    /// A workbook's number.
    Float,
    /// A workbook's date, in ISO text.
    Moment,
    /// A workbook's `#N/A` and its like.
    Error,
    Json,
    /// A value of the type that the file declares.
    Declared,
    Hex,
    Unreadable(Reason),
}

#[derive(Clone, Default)]
pub struct Row {
    /// Its line, or its row in a sheet, from 1.
    pub number: u64,
    pub texts: StringRecord,
    /// Empty where every cell is written.
    kinds: Vec<Kind>,
    pub follows_empty_row: bool,
    /// It is the last of a text file, and has no line end.
    pub is_unended: bool,
    /// A field goes on after its closing quote.
    pub is_misquoted: bool,
}

impl Row {
    pub fn start(&mut self, number: u64) {
        self.number = number;
        self.texts.clear();
        self.kinds.clear();
    }

    pub fn push(&mut self, kind: Kind, text: &str) {
        self.kinds.push(kind);
        self.texts.push_field(text);
    }

    pub fn width(&self) -> usize {
        self.texts.len()
    }

    /// Whether separators made its cells, so that one too many or too few shifts the others.
    pub fn is_delimited(&self) -> bool {
        self.kinds.is_empty()
    }

    #[inline]
    pub fn cell(&self, at: usize) -> (Kind, &str) {
        let text = self.texts.get(at).unwrap_or_default();
        match self.kinds.get(at).copied().unwrap_or(Kind::Written) {
            Kind::Written if is_blank(text) => (Kind::Blank, ""),
            kind => (kind, text),
        }
    }

    /// The cells that are not blank, with their positions.
    #[inline]
    pub fn filled(&self) -> impl Iterator<Item = (usize, Kind, &str)> {
        (0..self.width()).filter_map(|at| match self.cell(at) {
            (Kind::Blank, _) => None,
            (kind, text) => Some((at, kind, text)),
        })
    }
}

/// DOS programs end a file with Ctrl-Z.
#[inline]
fn is_blank(text: &str) -> bool {
    !text.as_bytes().first().is_some_and(u8::is_ascii_graphic) && text.chars().all(|c| c.is_whitespace() || c == '\x1a')
}

/// The digits of a [`Kind::Float`] that count. A whole number keeps them all.
pub fn shown(float: &str) -> Cow<'_, str> {
    if float.len() <= SHOWN_DIGITS || !float.contains('.') {
        return float.into();
    }
    let rounded = float.parse().and_then(|value: f64| format!("{value:.*e}", SHOWN_DIGITS - 1).parse::<f64>());
    rounded.map_or(float.into(), |value| value.to_string().into())
}

/// Refuses a column at this position if it is one too many.
pub fn admit_position(at: usize) -> Result<()> {
    if at < MOST_COLUMNS {
        return Ok(());
    }
    Err(Error::failed("there are more than 4,096 columns, the most that a file flow reads"))
}
