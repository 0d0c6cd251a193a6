//! Values on their way to the client, from the texts that [`PgType::spelling`] describes.

use std::borrow::Cow;

use bytes::{BufMut, BytesMut};
use pgwire::messages::data::{FieldDescription, RowDescription};

use super::fault::{self, Fault, PROTOCOL_VIOLATION};
use super::postgres::{PgType, Scalar};
use crate::model::{Column, Error, Result, words};

/// PostgreSQL counts from 2000, DuckDB from 1970.
pub const EPOCH_DAYS: i32 = 10_957;
pub const EPOCH_MICROSECONDS: i64 = EPOCH_DAYS as i64 * 86_400_000_000;
pub const NUMERIC_NEGATIVE: u16 = 0x4000;

/// The format codes of a Bind: none for all text, one for all alike, or one each.
#[derive(Clone, Default)]
pub struct Formats(pub Vec<i16>);

impl Formats {
    pub fn is_binary(&self, position: usize) -> bool {
        self.0.get(if self.0.len() == 1 { 0 } else { position }) == Some(&1)
    }

    pub fn check(&self, values: usize) -> fault::Result<()> {
        if self.0.len() > 1 && self.0.len() != values {
            return Err(Fault::new(PROTOCOL_VIOLATION, format!("{} formats for {values} values", self.0.len())));
        }
        Ok(())
    }
}

pub fn description(columns: &[Column], formats: &Formats) -> RowDescription {
    let field = |(position, column): (usize, &Column)| {
        let (ty, format) = (PgType::of(&column.ty), formats.is_binary(position).into());
        FieldDescription::new(
            column.name.replace('\0', ""),
            0,
            0,
            ty.oid(),
            ty.length(),
            PgType::modifier(&column.ty),
            format,
        )
    };
    RowDescription::new(columns.iter().enumerate().map(field).collect())
}

/// The number of columns, as messages hold it.
pub fn width(columns: usize) -> Result<i16> {
    i16::try_from(columns).map_err(|_| Error::failed("the result has too many columns"))
}

pub fn row<'a>(
    out: &mut BytesMut,
    cells: impl Iterator<Item = Option<&'a str>>,
    types: &[PgType],
    formats: &Formats,
) -> Result<()> {
    for (position, (cell, ty)) in cells.zip(types).enumerate() {
        sized(out, cell, |out, cell| value(out, *ty, formats.is_binary(position), cell))
            .ok_or_else(|| uncarried(cell.unwrap_or_default(), position))?;
    }
    Ok(())
}

pub fn uncarried(cell: &str, position: usize) -> Error {
    let shown = words::excerpt(cell, 60);
    Error::failed(format!("PostgreSQL's protocol cannot carry {shown:?} in column {}", position + 1))
}

/// Writes a value behind its length.
fn sized(out: &mut BytesMut, cell: Option<&str>, write: impl FnOnce(&mut BytesMut, &str) -> Option<()>) -> Option<()> {
    let start = out.len();
    out.put_i32(-1);
    if let Some(cell) = cell {
        write(out, cell)?;
        let length = i32::try_from(out.len() - start - 4).ok()?;
        out[start..start + 4].copy_from_slice(&length.to_be_bytes());
    }
    Some(())
}

pub fn value(out: &mut BytesMut, ty: PgType, is_binary: bool, cell: &str) -> Option<()> {
    let items = || serde_json::from_str::<Vec<Option<String>>>(cell).ok();
    match (ty.is_array, is_binary) {
        (false, false) => out.put_slice(text(ty.scalar, cell).as_bytes()),
        (false, true) => binary(out, ty.scalar, cell)?,
        (true, false) => {
            let items: Vec<String> = items()?.iter().map(|item| array_item(ty.scalar, item.as_deref())).collect();
            out.put_slice(format!("{{{}}}", items.join(",")).as_bytes());
        }
        (true, true) => {
            let items = items()?;
            out.put_i32((!items.is_empty()).into());
            out.put_i32(items.contains(&None).into());
            out.put_u32(ty.scalar.oid());
            if !items.is_empty() {
                out.put_i32(items.len().try_into().ok()?);
                out.put_i32(1);
            }
            for item in &items {
                sized(out, item.as_deref(), |out, item| binary(out, ty.scalar, item))?;
            }
        }
    }
    Some(())
}

fn array_item(scalar: Scalar, item: Option<&str>) -> String {
    let Some(item) = item.map(|item| text(scalar, item)) else { return "NULL".to_owned() };
    let is_special = |c: char| c.is_whitespace() || "{},\"\\".contains(c);
    if item.is_empty() || item.eq_ignore_ascii_case("null") || item.contains(is_special) {
        format!("\"{}\"", item.replace('\\', "\\\\").replace('"', "\\\""))
    } else {
        item.into_owned()
    }
}

fn text(scalar: Scalar, cell: &str) -> Cow<'_, str> {
    match (scalar, cell) {
        (Scalar::Bool, _) => if cell == "true" { "t" } else { "f" }.into(),
        (Scalar::Bytea, _) => format!("\\x{cell}").into(),
        (Scalar::Float4 | Scalar::Float8, "inf") => "Infinity".into(),
        (Scalar::Float4 | Scalar::Float8, "-inf") => "-Infinity".into(),
        (Scalar::Float4 | Scalar::Float8, "nan" | "-nan") => "NaN".into(),
        (Scalar::Numeric, _) if cell.trim_start_matches('-').starts_with('.') => cell.replace('.', "0.").into(),
        (Scalar::Date | Scalar::Timestamp | Scalar::TimestampTz, _) if cell.contains(" (BC)") => {
            format!("{} BC", cell.replace(" (BC)", "")).into()
        }
        (Scalar::Interval, _) => cell.replace("month", "mon").into(),
        _ => cell.into(),
    }
}

fn binary(out: &mut BytesMut, scalar: Scalar, cell: &str) -> Option<()> {
    match scalar {
        Scalar::Bool => out.put_u8((cell == "true").into()),
        Scalar::Int2 => out.put_i16(cell.parse().ok()?),
        Scalar::Int4 => out.put_i32(cell.parse().ok()?),
        Scalar::Int8 | Scalar::Time => out.put_i64(cell.parse().ok()?),
        Scalar::Float4 => out.put_f32(cell.parse().ok()?),
        Scalar::Float8 => out.put_f64(cell.parse().ok()?),
        Scalar::Numeric => numeric(out, cell)?,
        Scalar::Bytea | Scalar::Uuid => out.put_slice(&hex::decode(cell.replace('-', "")).ok()?),
        Scalar::Date => out.put_i32(match cell {
            "infinity" => i32::MAX,
            "-infinity" => i32::MIN,
            days => days.parse::<i32>().ok()?.checked_sub(EPOCH_DAYS)?,
        }),
        Scalar::Timestamp | Scalar::TimestampTz => out.put_i64(match cell {
            "infinity" => i64::MAX,
            "-infinity" => i64::MIN,
            microseconds => microseconds.parse::<i64>().ok()?.checked_sub(EPOCH_MICROSECONDS)?,
        }),
        Scalar::Interval => {
            let [months, days, microseconds] = cell.split(' ').collect::<Vec<_>>()[..] else { return None };
            out.put_i64(microseconds.parse().ok()?);
            out.put_i32(days.parse().ok()?);
            out.put_i32(months.parse().ok()?);
        }
        _ => out.put_slice(cell.as_bytes()),
    }
    Some(())
}

/// Digits in base 10,000, after their count, the weight of the first, the sign and the scale.
fn numeric(out: &mut BytesMut, cell: &str) -> Option<()> {
    let unsigned = cell.trim_start_matches('-');
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let zeros = |digits: &str| std::iter::repeat_n(b'0', digits.len().next_multiple_of(4) - digits.len());
    let padded = zeros(whole).chain(whole.bytes()).chain(fraction.bytes()).chain(zeros(fraction));
    let start = out.len();
    out.put_u32(0);
    out.put_u16(if cell.starts_with('-') { NUMERIC_NEGATIVE } else { 0 });
    out.put_u16(fraction.len().try_into().ok()?);
    // Zeros at either end are left out.
    let first = out.len();
    let (mut weight, mut digit, mut end) = (i16::try_from(whole.len().div_ceil(4)).ok()? - 1, 0, first);
    for (at, decimal) in padded.enumerate() {
        digit = digit * 10 + decimal.is_ascii_digit().then(|| u16::from(decimal - b'0'))?;
        match (at % 4, digit) {
            (0..3, _) => {}
            (_, 0) if end == first => weight -= 1,
            (_, 0) => out.put_u16(0),
            _ => {
                out.put_u16(std::mem::take(&mut digit));
                end = out.len();
            }
        }
    }
    out.truncate(end);
    if end > first {
        out[start..start + 2].copy_from_slice(&i16::try_from((end - first) / 2).ok()?.to_be_bytes());
        out[start + 2..start + 4].copy_from_slice(&weight.to_be_bytes());
    }
    Some(())
}
