//! CSV and TSV. The parser takes any quote for what it may be, so each row's quotes are checked here.

use csv::StringRecord;

use super::separator;
use super::text::{Text, fault};
use crate::config::FileSet;
use crate::model::{Error, Result};
use crate::source::files::listing::{Format, Listed};
use crate::source::files::row::{EachRow, Row};

/// Gives the separator.
pub fn read(file: &Listed, set: &FileSet, each: EachRow<'_>) -> Result<u8> {
    let text = Text::open(file, set)?;
    let separator = if file.format == Format::Tsv { b'\t' } else { separator::find(text.opening(), set.header_row) };
    let mut parser = separator::parser(separator, text);
    let (mut row, mut lines) = (Row::default(), Lines::default());
    loop {
        match parser.read_record(&mut row.texts).map_err(csv::Error::into_kind) {
            Ok(true) => {}
            Ok(false) => return Ok(separator),
            Err(csv::ErrorKind::Io(error)) => return Err(fault(error, lines.ended + 1)),
            Err(other) => return Err(Error::failed(format!("line {}: {other:?}", lines.ended + 1))),
        }
        let end = parser.position().byte();
        let (before, written, after) = between_line_ends(parser.get_mut().take_up_to(end));
        row.follows_empty_row |= lines.pass(before) > 0;
        (row.number, row.is_unended) = (lines.ended + 1, after.is_empty());
        let has_quotes = memchr::memchr(b'"', written).is_some();
        row.is_misquoted = has_quotes && !is_quoted_well(written, &row.texts);
        let inner_ends =
            if has_quotes && memchr::memchr2(b'\r', b'\n', written).is_some() { lines.pass(written) } else { 0 };
        // Such a quote has taken in the rows that follow it, or the end of the file.
        if row.is_misquoted && (inner_ends > 0 || row.is_unended || row.texts.as_slice().ends_with(['\r', '\n'])) {
            return Err(Error::failed(format!("line {}: a quote is not closed where its field ends", row.number))
                .hint("the file may be cut short; if not, put the field in quotes, and double each quote within it"));
        }
        lines.follows_return = false;
        lines.pass(after);
        let is_empty = row.filled().next().is_none();
        if !is_empty {
            each(&row)?;
        }
        row.follows_empty_row = is_empty;
    }
}

#[derive(Default)]
struct Lines {
    ended: u64,
    follows_return: bool,
}

impl Lines {
    /// Counts the line ends in `bytes`, of any system.
    fn pass(&mut self, bytes: &[u8]) -> u64 {
        let before = self.ended;
        for byte in bytes {
            self.ended += u64::from(*byte == b'\r' || (*byte == b'\n' && !self.follows_return));
            self.follows_return = *byte == b'\r';
        }
        self.ended - before
    }
}

fn between_line_ends(bytes: &[u8]) -> (&[u8], &[u8], &[u8]) {
    let is_end = |byte: &&u8| matches!(byte, b'\r' | b'\n');
    let (before, rest) = bytes.split_at(bytes.iter().take_while(is_end).count());
    let (written, after) = rest.split_at(rest.len() - rest.iter().rev().take_while(is_end).count());
    (before, written, after)
}

/// Whether each field that starts with a quote ends with one, and doubles those within it.
fn is_quoted_well(written: &[u8], fields: &StringRecord) -> bool {
    let mut at = 0;
    for field in fields {
        if written.get(at) == Some(&b'"') {
            at += 1 + field.len() + memchr::memchr_iter(b'"', field.as_bytes()).count();
            if written.get(at) != Some(&b'"') {
                return false;
            }
            at += 1;
        } else {
            at += field.len();
        }
        at += 1;
    }
    at == written.len() + 1
}
