//! The one way from a source's cells to Arrow batches. A cell arrives exactly, or as a [`Problem`].

mod cell;
mod column;
mod formatted;
mod infer;
mod number;
mod numbered_time;
mod time;
mod value;

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow::array::{ArrayRef, StringBuilder};
use arrow::datatypes::{Field, Schema};
use arrow::record_batch::RecordBatch;
use serde_json::value::RawValue;

pub use cell::{
    AT_LIMIT, CUT, Cell, LARGEST_VALUE, MISMEASURED, MISQUOTED, NO_RESULT, Reason, SECOND_VALUE, TOO_FEW_FIELDS,
    TOO_LARGE, TOO_MANY_FIELDS, UNDECODABLE, advice_to_keep, with_json,
};
pub use infer::{Inference, type_of_numbers};
pub use numbered_time::{TIME_SCALES, time_of_number};
pub use value::only_value;

use super::reader::{Problem, Sink, Summary, Wanted};
use crate::model::{Error, Result, TypeSpec, Value, words};

const BATCH_ROWS: usize = 16_384;
const BATCH_BYTES: usize = 6 << 20;
/// What a cell takes in a batch besides its text, at most.
const CELL_BYTES: usize = 16;
/// Each costs DuckDB memory and time, however few values it has.
const MOST_DISCOVERED_COLUMNS: usize = 1024;

/// Builds batches in the layout of [`super::Reader::read`], a row or a run of rows at a time.
#[derive(Default)]
pub struct Converter {
    columns: Vec<Slot>,
    problems: StringBuilder,
    /// Those of the open rows, by their place in the batch.
    open_problems: BTreeMap<usize, Problem>,
    /// How many rows are open besides the current one.
    more_rows: usize,
    /// Of the batch being built: its whole rows, its size, and the cells of its open rows.
    rows: usize,
    bytes: usize,
    cells: usize,
}

struct Slot {
    name: String,
    builder: Box<dyn column::Builder>,
    length: usize,
}

impl Converter {
    pub fn new<'a>(columns: impl IntoIterator<Item = &'a Wanted>) -> Result<Self> {
        let mut converter = Self::default();
        for wanted in columns {
            converter.add_column(&wanted.column.name, &wanted.shape)?;
        }
        Ok(converter)
    }

    /// Gives the new column's position. It may come at any moment, and earlier rows have NULL in it.
    pub fn add_column(&mut self, name: &str, shape: &TypeSpec) -> Result<usize> {
        let mut builder: Box<dyn column::Builder> = match shape {
            TypeSpec::Fixed(ty) => column::builder(ty).map_err(|error| error.context(format!("column {name}")))?,
            TypeSpec::Formatted(format) => Box::new(formatted::FormattedColumn::new(format)),
            TypeSpec::Number => Box::<infer::NumberColumn>::default(),
            TypeSpec::FineTimestamp { places } => Box::new(infer::FineTimestampColumn::new(*places)),
            TypeSpec::Any => Box::<infer::AnyColumn>::default(),
        };
        (0..self.rows).for_each(|_| builder.push_null());
        self.columns.push(Slot { name: name.to_owned(), builder, length: self.rows });
        Ok(self.columns.len() - 1)
    }

    /// Makes the current row a run of `rows`, at least one. Each column's cells then fill them in order.
    pub fn open_rows(&mut self, rows: usize) {
        self.more_rows = rows - 1;
    }

    /// Sets a cell of the current row. Cells may come in any order, and one that never comes is NULL.
    #[inline]
    pub fn push(&mut self, column: usize, cell: Cell<'_>) {
        let slot = &mut self.columns[column];
        let row = slot.length;
        if row > self.rows + self.more_rows {
            return self.refuse(row - 1, column, cell, cell::SECOND_VALUE);
        }
        slot.length += 1;
        self.cells += 1;
        match slot.builder.take(cell) {
            Ok(size) => self.bytes += size,
            Err(reason) => self.refuse(row, column, cell, reason),
        }
    }

    /// Sets a column in all the open rows.
    pub fn push_all(&mut self, column: usize, cells: &[Cell<'_>]) {
        let (slot, mut refused) = (&mut self.columns[column], Vec::new());
        slot.length += cells.len();
        self.cells += cells.len();
        self.bytes += slot.builder.take_all(cells, &mut refused);
        for (at, reason) in refused {
            self.refuse(self.rows + at, column, cells[at], reason);
        }
    }

    /// Like [`Self::push`], for a JSON value.
    pub fn push_json(&mut self, column: usize, json: &RawValue) {
        with_json(json.get(), |cell| self.push(column, cell));
    }

    /// Says in the current row's problem, if it has one, where that row is.
    #[inline]
    pub fn locate_problem(&mut self, place: impl FnOnce() -> String) {
        if let Some(problem) = self.open_problems.get_mut(&self.rows) {
            problem.reason = format!("in {}, {}", place(), problem.reason);
        }
    }

    #[cold]
    fn refuse(&mut self, row: usize, column: usize, cell: Cell<'_>, reason: Reason) {
        let column = self.columns[column].name.clone();
        match self.open_problems.get_mut(&row) {
            Some(first) => first.others.push(column),
            None => {
                let problem = Problem { column, value: cell.excerpt(), reason: reason.to_owned(), others: Vec::new() };
                self.open_problems.insert(row, problem);
            }
        }
    }

    /// Ends the open rows, and hands the batch to `sink` if it is full.
    pub fn end_row(&mut self, sink: Sink<'_>) -> Result<()> {
        let (first, count) = (self.rows, 1 + std::mem::take(&mut self.more_rows));
        self.rows += count;
        if std::mem::take(&mut self.cells) < self.columns.len() * count {
            for slot in &mut self.columns {
                (slot.length..self.rows).for_each(|_| slot.builder.push_null());
                slot.length = self.rows;
            }
        }
        for row in first..self.rows {
            match self.open_problems.remove(&row) {
                Some(problem) => self.problems.append_value(serde_json::to_string(&problem).map_err(unbuildable)?),
                None => self.problems.append_null(),
            }
        }
        self.bytes += self.columns.len() * count * CELL_BYTES;
        if self.rows >= BATCH_ROWS || self.bytes >= BATCH_BYTES { self.flush(sink) } else { Ok(()) }
    }

    fn flush(&mut self, sink: Sink<'_>) -> Result<()> {
        if self.rows == 0 {
            return Ok(());
        }
        let mut arrays: Vec<ArrayRef> = vec![Arc::new(self.problems.finish())];
        let mut fields = vec![Field::new("_problem", arrays[0].data_type().clone(), true)];
        for slot in &mut self.columns {
            let array = slot.builder.finish();
            fields.push(Field::new(&slot.name, array.data_type().clone(), true));
            arrays.push(array);
            slot.length = 0;
        }
        (self.rows, self.bytes) = (0, 0);
        sink(RecordBatch::try_new(Arc::new(Schema::new(fields)), arrays).map_err(unbuildable)?)
    }

    /// Hands over the last rows, and gives a summary with the columns' final types.
    pub fn finish(mut self, sink: Sink<'_>) -> Result<Summary> {
        self.flush(sink)?;
        Ok(Summary { types: self.columns.iter().map(|slot| slot.builder.final_type()).collect(), ..Summary::default() })
    }
}

/// Where rows tell the columns: refuses to add `name` to as many as there may be.
pub fn admit_column(name: &str, columns: usize) -> Result<()> {
    if columns < MOST_DISCOVERED_COLUMNS {
        return Ok(());
    }
    let (most, name) = (words::number(MOST_DISCOVERED_COLUMNS as u64), words::excerpt(name, 80));
    Err(Error::failed(format!(
        "the rows have more than {most} different members, such as {name:?}, and each would be a column"
    ))
    .hint("name the ones that you want in `columns`"))
}

/// What the one cell that `push` gives to column 0 converts to, unless that is NULL.
pub fn one_cell(name: &str, shape: &TypeSpec, push: impl FnOnce(&mut Converter)) -> Result<Option<Value>> {
    let mut converter = Converter::default();
    converter.add_column(name, shape)?;
    push(&mut converter);
    only_value(|sink| converter.end_row(sink).and_then(|()| converter.finish(sink)))
}

fn unbuildable(error: impl std::fmt::Display) -> Error {
    Error::failed(format!("cannot build a batch of rows: {error}"))
}

#[cfg(test)]
mod tests;
