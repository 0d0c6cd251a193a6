//! The statistics of a file in the log. A reader skips files by them, so a bound that it might misread is left out.

use delta_kernel::KernelResult;
use delta_kernel::schema::{DataType, StructField, StructType};
use jiff::civil::{Date, DateTime, DateTimeRound};
use jiff::{RoundMode, Unit};
use serde_json::{Map, Value, json};

use super::schema::field;
use crate::model::{Bounds, Column, ColumnType};

/// As many as Delta's other writers describe.
const MOST_COLUMNS: usize = 32;
const MOST_CHARS: usize = 32;
/// Some readers take a decimal in JSON for a double.
const MOST_DIGITS: usize = 15;

type Figure = fn(&Column, &Bounds) -> Option<(Value, StructField)>;

/// Gives them as JSON, and the type of that.
pub fn statistics(rows: u64, columns: &[Column], bounds: &[Bounds]) -> KernelResult<(Value, DataType)> {
    let (mut json, mut fields) =
        (json!({ "numRecords": rows }), vec![StructField::nullable("numRecords", DataType::LONG)]);
    let mut describe = |name: &str, figure: Figure| {
        let figures = columns.iter().zip(bounds).take(MOST_COLUMNS).filter_map(|(column, of)| figure(column, of));
        let (values, types): (Map<_, _>, Vec<_>) =
            figures.map(|(value, field)| ((field.name().clone(), value), field)).unzip();
        if !values.is_empty() {
            json[name] = values.into();
            fields.push(StructField::nullable(name, StructType::try_new(types)?));
        }
        KernelResult::<()>::Ok(())
    };
    describe("nullCount", |column, of| Some((of.nulls?.into(), StructField::nullable(&column.name, DataType::LONG))))?;
    describe("minValues", |column, of| Some((range(&column.ty, of)?.0, field(column))))?;
    describe("maxValues", |column, of| Some((range(&column.ty, of)?.1, field(column))))?;
    Ok((json, StructType::try_new(fields)?.into()))
}

/// Both bounds or none, since not every reader expects one alone.
fn range(ty: &ColumnType, of: &Bounds) -> Option<(Value, Value)> {
    Some((bound(ty, of.least.as_ref()?, RoundMode::Floor)?, bound(ty, of.greatest.as_ref()?, RoundMode::Ceil)?))
}

fn bound(ty: &ColumnType, text: &str, side: RoundMode) -> Option<Value> {
    match ty {
        ColumnType::Integer { .. } => text.parse::<i64>().ok().map(Value::from),
        ColumnType::Decimal { .. } => {
            let digits = text.trim_start_matches(['-', '0', '.']).bytes().filter(u8::is_ascii_digit).count();
            (digits <= MOST_DIGITS).then(|| text.into())
        }
        ColumnType::Text => shortened(text, side).map(Value::from),
        ColumnType::Date => text.parse::<Date>().ok().filter(|day| day.year() > 0).map(|day| day.to_string().into()),
        ColumnType::Timestamp | ColumnType::TimestampTz => {
            let time: DateTime =
                if *ty == ColumnType::Timestamp { text } else { text.strip_suffix("+00")? }.parse().ok()?;
            // The log has milliseconds.
            let time = time.round(DateTimeRound::new().smallest(Unit::Millisecond).mode(side)).ok()?;
            (time.year() > 0).then(|| format!("{time}Z").into())
        }
        // Readers disagree on where NaN sorts, and have no use for the bounds of the other types.
        _ => None,
    }
}

fn shortened(text: &str, side: RoundMode) -> Option<String> {
    let mut kept: Vec<char> = text.chars().take(MOST_CHARS).collect();
    if side == RoundMode::Ceil && text.chars().nth(MOST_CHARS).is_some() {
        let last = kept.last_mut()?;
        *last = char::from_u32(u32::from(*last) + 1)?;
    }
    Some(kept.into_iter().collect())
}
