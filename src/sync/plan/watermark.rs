//! Where the next read starts, for a cursor and for a feed's position alike.

use std::time::Duration;

use jiff::civil::{Date, DateTime};
use jiff::{Timestamp, tz::TimeZone};

use super::fine_time::{self, FineTime};
use super::layout::Field;
use crate::config::Lookback;
use crate::model::{ColumnType, Error, Result, Value};
use crate::source::Clock;

const DEFAULT_LOOKBACK: Duration = Duration::from_secs(5 * 60);
/// In the digits of a time of day.
const FIVE_PAST_MIDNIGHT: u64 = 500;
const DAY: u64 = 24 * 60 * 60;

/// What one read says about the watermark.
pub struct Reached {
    /// The highest value that it met, at most the [`ceilings`].
    pub highest: Option<Value>,
    /// It was a full load, which the old watermark has no say in.
    pub is_full: bool,
    /// It may have gaps, or rejected a row with no readable key. Only reading from the same place mends that.
    pub is_incomplete: bool,
}

/// The watermark after a read. Only a full load can lower it.
pub fn next(
    old: Option<Value>,
    reached: Reached,
    is_below: impl FnOnce(&Value, &Value) -> Result<bool>,
) -> Result<Option<Value>> {
    Ok(match (reached.highest.filter(|_| !reached.is_incomplete), old.filter(|_| !reached.is_full)) {
        (Some(highest), Some(old)) => Some(if is_below(&highest, &old)? { old } else { highest }),
        (highest, old) => highest.or(old),
    })
}

/// The source's time, above which nothing becomes the watermark, unless `cursor` is known to hold no times.
pub fn ceilings(cursor: &Field, clock: impl FnOnce() -> Result<Clock>) -> Result<Vec<Value>> {
    if cursor.fixed_type().is_some_and(|ty| ty.is_number() || *ty == ColumnType::Blob) {
        return Ok(Vec::new());
    }
    let Clock { instant, mut wall } = clock()?;
    // Text is held to the ceiling for wall-clock times.
    let is_utc = cursor.wanted.shape.format().is_some_and(|format| format.is_utc());
    if is_utc || FineTime::of(cursor).is_some_and(|time| time.is_instant) {
        wall = TimeZone::UTC.to_datetime(instant);
    }
    Ok(vec![Value::Instant(instant), Value::Timestamp(wall.with().nanosecond(0).build().unwrap_or(wall))])
}

pub fn check_cursor(name: &str, ty: &ColumnType) -> Result<()> {
    if ty.is_number() || ty.is_timestamp() || matches!(ty, ColumnType::Date | ColumnType::Text | ColumnType::Blob) {
        return Ok(());
    }
    Err(Error::usage(format!("the cursor {name} is a {ty}, which does not tell newer rows from older"))
        .hint("choose a timestamp, a date or a number that grows with each change"))
}

pub fn check_tiebreaker(name: &str, ty: &ColumnType) -> Result<()> {
    if *ty == ColumnType::Time { Ok(()) } else { check_cursor(name, ty) }
}

/// For a cursor of text that holds `text`, which would sort otherwise than its time.
pub fn misordered(name: &str, text: &str, is_tiebreaker: bool) -> Error {
    let format = if is_tiebreaker { "TIME %H:%M" } else { "DATE %d/%m/%Y" };
    Error::failed(format!("the cursor {name} holds text such as {text:?}, which does not sort in the order of time"))
        .hint(format!("give its format or a number type under `types`, as in \"{format}\", or use load: full"))
}

/// The value of the cursor's first column from which the next read looks back. The rows that share it are all read
/// again, which takes in late commits. Just after midnight, those may still bear the day before.
pub fn anchor(watermark: &Value, lookback: Option<Lookback>) -> Value {
    let is_early = |time: &Value| {
        let digits = time.to_string().split('.').next().map(|whole| whole.replace(':', ""));
        digits.and_then(|digits| digits.parse::<u64>().ok()).is_some_and(|time| time < FIVE_PAST_MIDNIGHT)
    };
    match watermark.parts() {
        [day @ Value::Date(_), time, ..] if lookback.is_none() && is_early(time) => just_below(day),
        _ => watermark.leading().clone(),
    }
}

/// The watermark minus the lookback, rounded down where the type cannot say it exactly.
pub fn look_back(watermark: &Value, lookback: Option<Lookback>) -> Result<Value> {
    let earlier = match (watermark, lookback) {
        (Value::Timestamp(_) | Value::Instant(_), None) => minus_time(watermark, DEFAULT_LOOKBACK),
        (Value::Text(text), None) if fine_time::is_text_of_one(text) => minus_time(watermark, DEFAULT_LOOKBACK),
        (_, None | Some(Lookback::Amount(0) | Lookback::Time(Duration::ZERO))) => Some(watermark.clone()),
        (_, Some(Lookback::Time(duration))) => minus_time(watermark, duration),
        (_, Some(Lookback::Amount(amount))) => minus_amount(watermark, amount),
    };
    earlier.ok_or_else(|| {
        Error::usage(format!("the lookback does not suit a cursor whose value is {watermark}"))
            .hint("give a duration such as 10m for dates and times, and a plain number for numbers")
    })
}

/// A value strictly below `value` and close to it. A whole second leaves room for a source that
/// rounds to its own precision.
pub fn just_below(value: &Value) -> Value {
    minus_time(value, Duration::from_secs(1)).or_else(|| minus_amount(value, 1)).unwrap_or_else(|| match value {
        Value::Text(text) => Value::Text(text[..text.char_indices().last().map_or(0, |(last, _)| last)].to_owned()),
        _ => value.clone(),
    })
}

fn minus_time(value: &Value, duration: Duration) -> Option<Value> {
    // Every source can spell this day, and no lookback needs more.
    let floor = Date::constant(1753, 1, 2);
    let wall = |wall: DateTime, duration: Duration| wall.saturating_sub(duration).max(floor.into());
    let day =
        |day: Date| wall(day.into(), Duration::from_secs(duration.as_secs().div_ceil(DAY).saturating_mul(DAY))).date();
    Some(match value {
        Value::Date(date) => Value::Date(day(*date)),
        Value::Timestamp(time) => Value::Timestamp(wall(*time, duration)),
        Value::Instant(instant) => {
            Value::Instant(start_of(wall(TimeZone::UTC.to_datetime(*instant), duration), &TimeZone::UTC))
        }
        Value::Text(text) if text.get(4..5) != Some("-") => return None,
        Value::Text(text) if text.len() == 10 => Value::Text(day(text.parse().ok()?).to_string()),
        Value::Text(text) => {
            // The spelling stays, since the source compares it as text.
            let seconds = text.len().min(19);
            let time = wall(text.get(..seconds)?.parse().ok()?, duration);
            let spelled = format!("{}{}{}", time.date(), text.get(10..11)?, time.strftime("%H:%M:%S"));
            Value::Text(spelled.get(..seconds)?.to_owned())
        }
        _ => return None,
    })
}

fn minus_amount(value: &Value, amount: u64) -> Option<Value> {
    match value {
        Value::Number(text) if text.contains(['e', 'E']) => {
            Value::number(&format!("{:e}", (text.parse::<f64>().ok()? - amount as f64).next_down()))
        }
        Value::Number(text) => {
            let whole: i128 = text.split('.').next()?.parse().ok()?;
            let floor = whole - i128::from(text.starts_with('-') && text.contains('.'));
            Value::number(&floor.saturating_sub(amount.into()).to_string())
        }
        // SQL Server's rowversion is a big-endian counter.
        Value::Blob(bytes) if bytes.len() <= 16 => {
            let counter = bytes.iter().fold(0_u128, |counter, byte| counter << 8 | u128::from(*byte));
            Some(Value::Blob(counter.saturating_sub(amount.into()).to_be_bytes()[16 - bytes.len()..].to_vec()))
        }
        _ => None,
    }
}

pub fn start_of(wall: DateTime, zone: &TimeZone) -> Timestamp {
    zone.to_timestamp(wall).unwrap_or(Timestamp::MIN)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lookback_never_rounds_up() {
        let text = |text: &str| Value::Text(text.to_owned());
        let hour = Some(Lookback::Time(Duration::from_secs(3600)));
        for (watermark, lookback, expected) in [
            (Value::Timestamp(DateTime::constant(2024, 5, 6, 8, 0, 0, 700_600_000)), None, "2024-05-06 07:55:00.7006"),
            (Value::Date(Date::constant(2024, 3, 1)), hour, "2024-02-29"),
            (text("2024-05-06T00:30:00.5Z"), hour, "2024-05-05T23:30:00"),
            (text("2024-05-06"), None, "2024-05-06"),
            (text("2024-05-06 08:00:00.0000001 +00:00"), None, "2024-05-06 07:55:00"),
            (Value::Number("-1.5".into()), Some(Lookback::Amount(2)), "-4"),
            (Value::Number("18000000000000000002".into()), Some(Lookback::Amount(1)), "18000000000000000001"),
            (Value::Blob(vec![1, 0]), Some(Lookback::Amount(1)), "0x00ff"),
        ] {
            assert_eq!(look_back(&watermark, lookback).unwrap().to_string(), expected);
        }
        assert!(look_back(&Value::Number("7".into()), hour).is_err());
    }

    #[test]
    fn only_a_full_load_lowers_it_and_a_nameless_reject_holds_it_back() {
        let after = |highest: Option<&str>, is_full, is_incomplete| {
            let reached = Reached { highest: highest.and_then(Value::number), is_full, is_incomplete };
            next(Value::number("5"), reached, |a, b| Ok(a.to_string() < b.to_string())).unwrap()
        };
        let [lower, old, higher] = ["3", "5", "7"].map(Value::number);
        assert_eq!([after(Some("7"), false, false), after(Some("3"), true, false)], [higher, lower]);
        assert_eq!([after(None, true, false), after(Some("7"), true, true)], [None, None]);
        for (highest, nameless) in [(Some("3"), false), (None, false), (Some("7"), true)] {
            assert_eq!(after(highest, false, nameless), old);
        }
    }
}
