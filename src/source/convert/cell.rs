//! A value as a source hands it over.

use std::borrow::Cow;

use crate::model::{Value, words};

/// The largest value that is carried, in bytes.
pub const LARGEST_VALUE: usize = 128 << 20;
pub const TOO_LARGE: &str = "is larger than 128 MB, the most that one value may be";
pub const NOT_UNICODE: &str = "is not Unicode text: it has half of a character";
pub const SECOND_VALUE: &str = "is a second value for one column";
pub const UNDECODABLE: &str = "is not text in the expected encoding; set the source's `encoding`";
pub const CUT: &str = "is only the start of the value, and the driver would not give the rest";
pub const MISMEASURED: &str = "is longer than the driver says";
pub const AT_LIMIT: &str = "is as long as the longest text that this driver gives, so it may have been cut";
pub const TOO_MANY_FIELDS: &str = "stands in a line with more fields than the header has";
pub const TOO_FEW_FIELDS: &str = "stands in a line with fewer fields than the header has";
pub const MISQUOTED: &str = "stands in a line in which a field goes on after its closing quote";
pub const NO_RESULT: &str = "is a formula with no stored result; open the workbook in a spreadsheet, and save it";
const BINARY: &str = "is binary data, not text";
const NOT_UTF8: &str = "is not UTF-8 text";
const EXCERPT_CHARS: usize = 80;

/// Why a cell cannot be carried, as the end of a sentence that starts with its value.
pub type Reason = &'static str;

/// How to keep the values of `column` that are refused in these words, if a `VARCHAR` would take them.
pub fn advice_to_keep(column: &str, refusal: &str) -> Option<String> {
    let lasting = [TOO_LARGE, NOT_UNICODE, SECOND_VALUE, NOT_UTF8, UNDECODABLE, CUT, MISMEASURED, AT_LIMIT, BINARY];
    let of_files = [TOO_MANY_FIELDS, TOO_FEW_FIELDS, MISQUOTED, NO_RESULT];
    let is_no_text = lasting.iter().chain(&of_files).any(|reason| refusal.ends_with(reason));
    (!is_no_text).then(|| format!("to keep such values as they are, set types: {{ {column}: VARCHAR }}"))
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cell<'a> {
    Null,
    Boolean(bool),
    Integer(i64),
    Real(f64),
    /// A date as its days since 1970, for a column of dates.
    Day(i32),
    /// A number in its own digits, as JSON has it.
    Number(&'a str),
    Text(&'a str),
    Blob(&'a [u8]),
    /// A JSON object or array.
    Json(&'a str),
    /// What the reader itself could not make out: the value's start, and the reason.
    Unreadable(&'a [u8], Reason),
}

impl<'a> Cell<'a> {
    pub fn utf8(bytes: &'a [u8]) -> Self {
        str::from_utf8(bytes).map_or(Self::Unreadable(bytes, NOT_UTF8), Self::Text)
    }

    pub fn bytes(&self) -> &'a [u8] {
        match *self {
            Self::Number(text) | Self::Text(text) | Self::Json(text) => text.as_bytes(),
            Self::Blob(bytes) | Self::Unreadable(bytes, _) => bytes,
            _ => &[],
        }
    }

    pub fn excerpt(&self) -> String {
        let start = &self.bytes()[..self.bytes().len().min(EXCERPT_CHARS * 5)];
        let text = match self {
            Self::Boolean(value) => value.to_string(),
            Self::Integer(value) => value.to_string(),
            Self::Real(value) => format!("{value:?}"),
            Self::Blob(_) => Value::Blob(start.to_vec()).to_string(),
            _ => String::from_utf8_lossy(start).into_owned(),
        };
        words::excerpt(&text, EXCERPT_CHARS)
    }
}

/// Lends the cell that valid JSON stands for. A number keeps all its digits.
pub fn with_json(json: &str, take: impl FnOnce(Cell<'_>)) {
    match json.as_bytes() {
        [b'n', ..] => take(Cell::Null),
        [first @ (b't' | b'f'), ..] => take(Cell::Boolean(*first == b't')),
        [b'{' | b'[', ..] => take(Cell::Json(json)),
        [b'"', inner @ .., b'"'] if !inner.contains(&b'\\') => take(Cell::Text(&json[1..json.len() - 1])),
        [b'"', ..] => match serde_json::from_str::<String>(json) {
            Ok(text) => take(Cell::Text(&text)),
            Err(_) => take(Cell::Unreadable(json.as_bytes(), NOT_UNICODE)),
        },
        _ => take(Cell::Number(json)),
    }
}

#[inline]
pub fn text(cell: Cell<'_>) -> Result<Cow<'_, str>, Reason> {
    match cell {
        Cell::Text(text) | Cell::Number(text) | Cell::Json(text) => Ok(text.into()),
        _ => spelled(cell),
    }
}

fn spelled(cell: Cell<'_>) -> Result<Cow<'_, str>, Reason> {
    Ok(match cell {
        Cell::Boolean(value) => if value { "true" } else { "false" }.into(),
        Cell::Integer(value) => value.to_string().into(),
        Cell::Real(value) => format!("{value:?}").into(),
        _ => str::from_utf8(cell.bytes()).map_err(|_| BINARY)?.into(),
    })
}
