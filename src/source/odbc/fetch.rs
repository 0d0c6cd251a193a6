//! Runs a plan on the worker's connection.

use std::ops::Range;
use std::time::{Duration, Instant};

use super::decode::Decoder;
use super::packed::{self, Packed};
use super::protocol::Reply;
use super::statement::{Buffer, Got, Statement};
use super::worker::Output;
use crate::model::{Error, Result, words};
use crate::source::Summary;
use crate::source::convert::{Cell, TOO_LARGE};
use crate::source::session::{Form, Plan, Step};

const REPORT_EVERY: Duration = Duration::from_millis(100);

/// A driver holds a whole piece of a result, and shows no progress until it has it.
const PIECE_BYTES: f64 = 2e6;
const PIECE_SECONDS: f64 = 0.5;
const FIRST_COUNT: u64 = 4;
const MOST_ROWS: u64 = 10_000;
const MOST_BLOCKS: u64 = 256;

pub fn run<'c>(plan: &Plan, statement: &dyn Fn() -> Result<Statement<'c>>, output: &mut Output) -> Result<Summary> {
    // Most drivers hand over a row's cells only from left to right.
    let mut order: Vec<usize> = (0..plan.fields.len()).collect();
    order.sort_by_key(|column| plan.fields[*column].position);
    let (decoder, packed, buffer) = (Decoder::new(&plan.fields)?, Packed::new(&plan.fields), Buffer::default());
    let mut fetch = Fetch { plan, order, decoder, packed, buffer, output, reported: Instant::now(), rows: 0, bytes: 0 };
    for step in &plan.steps {
        match step {
            Step::Execute(sql) => statement()?.execute(sql)?,
            Step::Select(sql) => fetch.select(statement()?, sql).map(drop)?,
            Step::Blocks { before, after, blocks } => fetch.blocks(statement, (before, after), blocks.clone())?,
            Step::Drain(cursor) => fetch.drain(statement, cursor)?,
        }
    }
    if let Some(expected) = plan.expected_rows.filter(|expected| *expected != fetch.rows) {
        let (expected, came) = (words::count(expected, "row"), words::number(fetch.rows));
        return Err(Error::passing(format!("the source counted {expected}, but then gave {came}")).hint(
            "a large result is read in pages, so its rows must hold still: avoid RAND() and UUID(), or give a `key`",
        ));
    }
    fetch.decoder.finish(&mut |batch| fetch.output.send_batch(&batch))
}

struct Fetch<'a> {
    plan: &'a Plan,
    order: Vec<usize>,
    decoder: Decoder<'a>,
    packed: Packed,
    buffer: Buffer,
    output: &'a mut Output,
    reported: Instant,
    rows: u64,
    bytes: usize,
}

impl Fetch<'_> {
    fn report(&mut self) -> Result<()> {
        if self.reported.elapsed() < REPORT_EVERY {
            return Ok(());
        }
        self.reported = Instant::now();
        self.output.send(&Reply::Progress)
    }

    fn drain<'c>(&mut self, statement: &dyn Fn() -> Result<Statement<'c>>, cursor: &str) -> Result<()> {
        let mut count = FIRST_COUNT;
        loop {
            let rows = self.rows;
            let growth = self.select(statement()?, &format!("FETCH {count} FROM {cursor}"))?;
            if self.rows == rows {
                return Ok(());
            }
            count = grown(count, growth, MOST_ROWS);
        }
    }

    fn blocks<'c>(
        &mut self,
        statement: &dyn Fn() -> Result<Statement<'c>>,
        (before, after): (&str, &str),
        mut blocks: Range<u64>,
    ) -> Result<()> {
        let mut count = FIRST_COUNT;
        while !blocks.is_empty() {
            let end = blocks.end.min(blocks.start + count);
            let sql = format!("{before}{}, {end}{after}", blocks.start);
            count = grown(count, self.select(statement()?, &sql)?, MOST_BLOCKS);
            blocks.start = end;
        }
        Ok(())
    }

    /// Gives the factor by which a next piece of the same result may grow.
    fn select(&mut self, mut statement: Statement<'_>, sql: &str) -> Result<f64> {
        let (bytes, start) = (self.bytes, Instant::now());
        statement.execute(sql)?;
        let by_time = PIECE_SECONDS / start.elapsed().as_secs_f64();
        self.take_rows(statement)?;
        self.report()?;
        Ok((PIECE_BYTES / (self.bytes - bytes) as f64).min(by_time).min(4.0))
    }

    fn take_rows(&mut self, mut statement: Statement<'_>) -> Result<()> {
        while statement.next_row()? {
            if self.plan.packed {
                self.take_packed(&mut statement)?;
            } else {
                self.take_cells(&mut statement)?;
            }
            self.report()?;
        }
        self.unpack(&statement)
    }

    fn take_packed(&mut self, statement: &mut Statement<'_>) -> Result<()> {
        let Got::Whole(cell) = statement.text(1, &mut self.buffer, usize::MAX)? else { return Err(packed::garbled()) };
        self.bytes += cell.len();
        self.rows += self.packed.push(cell, &self.plan.fields)?;
        if self.packed.is_full() { self.unpack(statement) } else { Ok(()) }
    }

    fn unpack(&mut self, statement: &Statement<'_>) -> Result<()> {
        if self.packed.rows == 0 {
            return Ok(());
        }
        self.decoder.push_packed(&mut self.packed, statement.codec, &mut |batch| self.output.send_batch(&batch))
    }

    fn take_cells(&mut self, statement: &mut Statement<'_>) -> Result<()> {
        for &column in &self.order {
            let field = &self.plan.fields[column];
            let (position, most) = (field.position as u16 + 1, field.form.largest());
            let in_column = |error: Error| error.context(format!("column {}", field.wanted.column.name));
            let got = match field.form {
                Form::Double => {
                    match statement.double(position).map_err(in_column)? {
                        Some(value) => field.push_float(&mut self.decoder.converter, column, value),
                        None => self.decoder.converter.push(column, Cell::Null),
                    }
                    continue;
                }
                Form::Binary => statement.binary(position, &mut self.buffer, most),
                _ => statement.text(position, &mut self.buffer, most),
            };
            match got.map_err(in_column)? {
                Got::Null => self.decoder.converter.push(column, Cell::Null),
                Got::TooLarge(start) => {
                    self.bytes += most;
                    self.decoder.converter.push(column, Cell::Unreadable(start, TOO_LARGE));
                }
                Got::Whole(bytes) => {
                    self.bytes += bytes.len();
                    self.decoder.push_bytes(column, bytes, statement.codec);
                }
            }
        }
        self.rows += 1;
        self.decoder.converter.end_row(&mut |batch| self.output.send_batch(&batch))
    }
}

fn grown(count: u64, growth: f64, most: u64) -> u64 {
    ((count as f64 * growth).ceil() as u64).clamp(1, most)
}
