//! Rows as COPY lays them out, in each of its formats.

use bytes::{BufMut, BytesMut};

use super::options::{Format, Options};
use crate::endpoint::encode::{self, Formats};
use crate::endpoint::postgres::PgType;
use crate::model::{Column, Error, Result};

pub struct Lines {
    options: Options,
    /// For each column, whether it is always quoted.
    forced: Vec<bool>,
    /// A value before it is escaped.
    plain: BytesMut,
}

impl Lines {
    pub fn new(options: Options) -> Self {
        Self { options, forced: Vec::new(), plain: BytesMut::new() }
    }

    pub fn start(&mut self, columns: &[Column]) -> Result<()> {
        self.forced = vec![self.options.force_quote.is_none(); columns.len()];
        for name in self.options.force_quote.iter().flatten() {
            let position = columns.iter().position(|column| column.name.eq_ignore_ascii_case(name));
            let missing = || Error::usage(format!("force_quote names {name}, which is no column of the query"));
            self.forced[position.ok_or_else(missing)?] = true;
        }
        Ok(())
    }

    pub fn row<'a>(
        &mut self,
        out: &mut BytesMut,
        cells: impl Iterator<Item = Option<&'a str>>,
        types: &[PgType],
        formats: &Formats,
    ) -> Result<()> {
        if self.options.is_binary() {
            out.put_i16(encode::width(types.len())?);
            return encode::row(out, cells, types, formats);
        }
        for (position, (cell, ty)) in cells.zip(types).enumerate() {
            if position > 0 {
                out.put_u8(self.options.delimiter);
            }
            let Some(cell) = cell else {
                out.put_slice(self.options.null.as_bytes());
                continue;
            };
            self.plain.clear();
            encode::value(&mut self.plain, *ty, false, cell).ok_or_else(|| encode::uncarried(cell, position))?;
            field(out, &self.options, &self.plain, self.forced[position], types.len());
        }
        out.put_u8(b'\n');
        Ok(())
    }
}

pub fn header(options: &Options, columns: &[Column]) -> BytesMut {
    let mut out = BytesMut::new();
    for (position, column) in columns.iter().enumerate() {
        if position > 0 {
            out.put_u8(options.delimiter);
        }
        field(&mut out, options, column.name.as_bytes(), false, columns.len());
    }
    out.put_u8(b'\n');
    out
}

fn field(out: &mut BytesMut, options: &Options, value: &[u8], is_forced: bool, width: usize) {
    let &Options { delimiter, quote, escape, .. } = options;
    if options.format == Format::Text {
        let letter = |byte| match byte {
            8..=13 => Some(b"btnvfr"[usize::from(byte - 8)]),
            _ => (byte == b'\\' || byte == delimiter).then_some(byte),
        };
        return escaped(out, value, b'\\', letter);
    }
    // Alone on a line, `\.` ends the data.
    let is_mistakable = value == options.null.as_bytes() || (width == 1 && value == b"\\.");
    if is_forced || is_mistakable || value.iter().any(|byte| [delimiter, quote, b'\n', b'\r'].contains(byte)) {
        out.put_u8(quote);
        escaped(out, value, escape, |byte| (byte == quote || byte == escape).then_some(byte));
        out.put_u8(quote);
    } else {
        out.put_slice(value);
    }
}

/// `letter` gives what follows `escape` in the place of a byte that cannot stand for itself.
fn escaped(out: &mut BytesMut, value: &[u8], escape: u8, letter: impl Fn(u8) -> Option<u8>) {
    let mut copied = 0;
    for (at, letter) in value.iter().enumerate().filter_map(|(at, byte)| Some((at, letter(*byte)?))) {
        out.put_slice(&value[copied..at]);
        out.put_slice(&[escape, letter]);
        copied = at + 1;
    }
    out.put_slice(&value[copied..]);
}
