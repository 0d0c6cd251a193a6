//! Results as aligned columns.

use comfy_table::{CellAlignment, presets};

use super::grid::{Grid, Heading};
use super::rows::{Batch, Out, Sink, write};
use crate::model::{Column, Result, words};

/// Widths are known only once all rows are, so a long result comes as several tables.
const PAGE_ROWS: usize = 10_000;
/// One huge value would pad every other row to its width.
const MOST_CHARACTERS: usize = 1_000;

pub struct Table<'a> {
    out: Out<'a>,
    /// A plan is a drawing already, and is shown as it is.
    is_plan: bool,
    columns: Vec<Heading>,
    page: Vec<Vec<String>>,
    total: u64,
}

impl<'a> Table<'a> {
    pub fn new(out: Out<'a>, is_plan: bool) -> Self {
        Self { out, is_plan, columns: Vec::new(), page: Vec::new(), total: 0 }
    }

    pub fn finish(mut self) -> Result<()> {
        if self.is_plan {
            return Ok(());
        }
        self.write_page()?;
        write(self.out, &format!("{}\n", words::count(self.total, "row")))
    }

    fn write_page(&mut self) -> Result<()> {
        write(self.out, &format!("{}\n", drawn(&self.columns, self.page.drain(..))))
    }
}

impl Grid {
    pub fn drawn(&self) -> String {
        let cells =
            |row: &Vec<Option<String>>| row.iter().map(|cell| shown(cell.as_deref().unwrap_or("NULL"))).collect();
        drawn(&self.columns, self.rows.iter().map(cells))
    }
}

fn drawn(columns: &[Heading], rows: impl Iterator<Item = Vec<String>>) -> String {
    let mut table = comfy_table::Table::new();
    table.load_style(presets::UTF8_FULL_CONDENSED);
    table.set_header(columns.iter().map(|column| shown(&column.name))).add_rows(rows);
    for (drawn, _) in table.column_iter_mut().zip(columns).filter(|(_, column)| column.numeric) {
        drawn.set_cell_alignment(CellAlignment::Right);
    }
    table.to_string()
}

impl Sink for Table<'_> {
    fn start(&mut self, columns: &[Column]) -> Result<()> {
        self.columns = columns.iter().map(Heading::from).collect();
        Ok(())
    }

    fn rows(&mut self, batch: &Batch) -> Result<bool> {
        for row in batch.rows() {
            if self.is_plan {
                let plan = row.last().flatten().unwrap_or_default();
                plan.lines().try_for_each(|line| write(self.out, &format!("{}\n", escaped(line))))?;
                continue;
            }
            if self.page.len() == PAGE_ROWS {
                self.write_page()?;
            }
            self.page.push(row.map(|cell| shown(cell.unwrap_or("NULL"))).collect());
            self.total += 1;
        }
        Ok(true)
    }
}

fn shown(text: &str) -> String {
    escaped(&words::excerpt(text, MOST_CHARACTERS))
}

/// Data must not drive the terminal, nor turn the direction of the text around it.
fn escaped(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            safe.extend(c.escape_default());
        } else {
            safe.push(c);
        }
    }
    safe
}
