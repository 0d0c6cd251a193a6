//! From a sheet's cells to rows.

use std::collections::{BTreeMap, HashMap};

use calamine::{Data, Dimensions, ExcelDateTime, ExcelDateTimeType};
use jiff::SignedDuration;

use crate::model::{Error, Result};
use crate::source::convert::NO_RESULT;
use crate::source::files::row::{EachRow, Kind, Row};

const DAY_MILLIS: i64 = 86_400_000;
/// The first day of the year 10000.
const BEYOND_DATES: f64 = 2_958_466.0;

pub struct SheetRows<'a> {
    each: EachRow<'a>,
    /// The last row of each merged cell that spans rows, by its top left corner.
    merged: HashMap<(u32, u32), u32>,
    /// By column: the value of such a cell, which stands for all its rows, and the last of those.
    spanning: BTreeMap<u32, (Kind, String, u32)>,
    current: u32,
    cells: BTreeMap<u32, (Kind, String)>,
    row: Row,
}

impl<'a> SheetRows<'a> {
    pub fn new(merged: &[Dimensions], each: EachRow<'a>) -> Self {
        let merged = merged.iter().filter(|area| area.end.0 > area.start.0).map(|area| (area.start, area.end.0));
        let (spanning, cells) = (BTreeMap::new(), BTreeMap::new());
        Self { each, merged: merged.collect(), spanning, current: 0, cells, row: Row::default() }
    }

    /// Cells come row by row.
    pub fn take(&mut self, (row, column): (u32, u32), value: &Data, has_formula: bool) -> Result<()> {
        let (kind, text) = match value {
            Data::Empty if has_formula => (Kind::Unreadable(NO_RESULT), String::new()),
            Data::Empty => return Ok(()),
            Data::String(text) if text.trim().is_empty() => return Ok(()),
            value => spelled(value),
        };
        if row < self.current {
            return Err(Error::failed(format!("row {} comes after a later one", row + 1))
                .hint("open it in a spreadsheet, and save it again"));
        } else if row > self.current {
            self.end_row()?;
            self.current = row;
        }
        if let Some(last) = self.merged.get(&(row, column)) {
            self.spanning.insert(column, (kind, text.clone(), *last));
        }
        self.cells.insert(column, (kind, text));
        Ok(())
    }

    pub fn finish(mut self) -> Result<()> {
        self.end_row()
    }

    fn end_row(&mut self) -> Result<()> {
        if self.cells.is_empty() {
            return Ok(());
        }
        self.spanning.retain(|_, (.., last)| *last >= self.current);
        for (column, (kind, text, _)) in &self.spanning {
            self.cells.entry(*column).or_insert_with(|| (*kind, text.clone()));
        }
        self.row.follows_empty_row = u64::from(self.current) > self.row.number;
        self.row.start(u64::from(self.current) + 1);
        for (column, (kind, text)) in std::mem::take(&mut self.cells) {
            (self.row.width()..column as usize).for_each(|_| self.row.push(Kind::Blank, ""));
            self.row.push(kind, &text);
        }
        (self.each)(&self.row)
    }
}

fn spelled(value: &Data) -> (Kind, String) {
    match value {
        Data::Int(_) | Data::Float(_) => (Kind::Float, value.to_string()),
        Data::Error(error) => (Kind::Error, error.to_string()),
        Data::DateTime(serial) => from_serial(serial),
        Data::DateTimeIso(text) => (Kind::Moment, text.trim_end_matches("T00:00:00").replace('T', " ")),
        Data::DurationIso(text) => {
            (Kind::Written, text.parse().map_or(text.clone(), |span: SignedDuration| clock(span.as_millis() as i64)))
        }
        _ => (Kind::Written, value.to_string()),
    }
}

/// A serial number counts days, and is sure of milliseconds. One below 1 is a time of day.
fn from_serial(serial: &ExcelDateTime) -> (Kind, String) {
    let days = serial.as_f64();
    let millis = (days * DAY_MILLIS as f64).round() as i64;
    if serial.is_duration() || (0..DAY_MILLIS).contains(&millis) {
        return (Kind::Written, clock(millis));
    } else if !(0.0..BEYOND_DATES).contains(&days) {
        return (Kind::Float, days.to_string());
    }
    let in_system = |days, is_1904| ExcelDateTime::new(days, ExcelDateTimeType::DateTime, is_1904);
    let midnight = in_system((millis / DAY_MILLIS) as f64, *serial == in_system(days, true));
    let (year, month, day, ..) = midnight.to_ymd_hms_milli();
    let time = if millis % DAY_MILLIS == 0 { String::new() } else { format!(" {}", clock(millis % DAY_MILLIS)) };
    (Kind::Moment, format!("{year:04}-{month:02}-{day:02}{time}"))
}

fn clock(millis: i64) -> String {
    let (sign, seconds, fraction) =
        (if millis < 0 { "-" } else { "" }, millis.unsigned_abs() / 1000, millis.unsigned_abs() % 1000);
    let fraction = if fraction == 0 { String::new() } else { format!(".{fraction:03}") };
    format!("{sign}{:02}:{:02}:{:02}{fraction}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}
