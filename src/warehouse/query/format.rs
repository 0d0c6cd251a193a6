//! Results as CSV, JSON, Parquet or a table.

use std::borrow::Cow;
use std::fs::File;
use std::io;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::connection::Query;
use super::decimals::{json_with_leading_zeros, with_leading_zeros};
use super::rows::{Batch, Out, Sink, is_nested, is_number, write, write_error};
use super::table::Table;
use crate::model::{Column, ColumnType, Result};
use crate::warehouse::Warehouse;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    /// Aligned columns, for people
    Table,
    /// A header, then the rows; NULL is empty and '' is ""
    Csv,
    /// One array of objects
    Json,
    /// A Parquet file
    Parquet,
    /// CSV for Excel and its like, in which no text becomes a formula
    Spreadsheet,
}

impl Warehouse {
    /// Streams the result into `out`. After an error, what was written is incomplete.
    pub fn write_result(&self, query: Query<'_>, format: Format, out: Out<'_>) -> Result<()> {
        self.with_statement(query, |statement| {
            match format {
                Format::Table => {
                    let mut table = Table::new(out, statement.is_plan());
                    statement.stream(&mut table)?;
                    table.finish()?;
                }
                Format::Csv | Format::Spreadsheet => {
                    statement.stream(&mut Csv { out, defuse: format == Format::Spreadsheet, numbers: Vec::new() })?;
                }
                Format::Json => {
                    let mut json = Json { out, members: Vec::new(), is_empty: true };
                    statement.stream(&mut json)?;
                    let end = if json.is_empty { "[]\n" } else { "\n]\n" };
                    write(out, end)?;
                }
                Format::Parquet => {
                    let scratch = self.scratch()?;
                    let file = scratch.path().join("result.parquet");
                    statement.write_parquet(&file, self.slice_bytes())?;
                    File::open(&file).and_then(|mut file| io::copy(&mut file, out)).map_err(write_error)?;
                }
            }
            out.flush().map_err(write_error)
        })
    }
}

/// Written by hand, since the `csv` crate cannot quote an empty string and leave NULL bare.
struct Csv<'a> {
    out: Out<'a>,
    defuse: bool,
    numbers: Vec<bool>,
}

impl Csv<'_> {
    fn push_line<'t>(&self, text: &mut String, cells: impl Iterator<Item = Option<&'t str>>) {
        for (at, cell) in cells.enumerate() {
            text.push_str(if at > 0 { "," } else { "" });
            let Some(cell) = cell else { continue };
            let is_text = self.numbers.get(at) != Some(&true) || cell == "-inf";
            let cell = if self.defuse && is_text { defused(cell) } else { cell.into() };
            if cell.is_empty() || cell.contains([',', '"', '\n', '\r']) || (self.defuse && is_text) {
                text.extend(["\"", &cell.replace('"', "\"\""), "\""]);
            } else {
                text.push_str(&cell);
            }
        }
        text.push('\n');
    }
}

/// Puts an apostrophe before whatever a spreadsheet could take for a formula. Where the list
/// separator is a semicolon or a tab, a cell may begin after one of those, or after a line break.
fn defused(cell: &str) -> Cow<'_, str> {
    let mut safe = String::new();
    for piece in cell.split_inclusive([';', '\t', '\r', '\n']) {
        let start = piece.trim_start_matches(|c: char| c.is_whitespace() || c.is_control() || c == '"');
        let leads = safe.is_empty() && piece.starts_with(['\t', '\r']);
        if leads || start.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']) {
            safe.push('\'');
        }
        safe.push_str(piece);
    }
    safe.into()
}

impl Sink for Csv<'_> {
    fn start(&mut self, columns: &[Column]) -> Result<()> {
        // Without the byte order mark, Excel reads the file in the system's code page.
        let mut text = String::from(if self.defuse { "\u{feff}" } else { "" });
        self.push_line(&mut text, columns.iter().map(|column| Some(column.name.as_str())));
        self.numbers = columns.iter().map(|column| is_number(&column.ty)).collect();
        write(self.out, &text)
    }

    fn rows(&mut self, batch: &Batch) -> Result<bool> {
        let mut text = String::new();
        batch.rows().for_each(|row| self.push_line(&mut text, row));
        write(self.out, &text).map(|()| true)
    }
}

struct Json<'a> {
    out: Out<'a>,
    /// Each column's key with its colon, and whether its text is JSON already.
    members: Vec<(String, bool)>,
    is_empty: bool,
}

impl Sink for Json<'_> {
    fn spelling(&self, _position: usize, ty: &ColumnType, value: &str) -> String {
        if is_nested(ty) {
            json_with_leading_zeros(ty, value).unwrap_or_else(|| format!("to_json({value})"))
        } else {
            with_leading_zeros(ty, value)
        }
    }

    fn start(&mut self, columns: &[Column]) -> Result<()> {
        let mut keys: Vec<String> = Vec::new();
        for column in columns {
            // Readers keep only one of two equal keys.
            let mut key = column.name.clone();
            let mut copy = 0;
            while keys.contains(&key) || (copy > 0 && columns.iter().any(|other| other.name == key)) {
                copy += 1;
                key = format!("{}_{copy}", column.name);
            }
            let ty = &column.ty;
            let is_json = is_number(ty) || is_nested(ty) || matches!(ty, ColumnType::Boolean | ColumnType::Json);
            self.members.push((format!("{}:", serde_json::Value::from(key.as_str())), is_json));
            keys.push(key);
        }
        Ok(())
    }

    fn rows(&mut self, batch: &Batch) -> Result<bool> {
        let mut text = String::new();
        for row in batch.rows() {
            text.push_str(if std::mem::take(&mut self.is_empty) { "[\n{" } else { ",\n{" });
            for (at, (cell, (key, is_json))) in row.zip(&self.members).enumerate() {
                text.extend([if at > 0 { "," } else { "" }, key]);
                match cell {
                    // JSON has no `nan` or `inf`, which therefore stay strings.
                    Some(cell) if *is_json && serde_json::from_str::<IgnoredAny>(cell).is_ok() => text.push_str(cell),
                    cell => text.push_str(&serde_json::Value::from(cell).to_string()),
                }
            }
            text.push('}');
        }
        write(self.out, &text).map(|()| true)
    }
}
