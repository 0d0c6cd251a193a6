//! The one entrance to staging: for a source's batches, a feed's events and a transform's query.

use arrow::array::{Array, AsArray};
use arrow::record_batch::RecordBatch;
use arrow::util::display::array_value_to_string;

use super::hiding;
use super::staged::Staged;
use crate::config::OnBadRow;
use crate::model::words::number;
use crate::model::{Column, Error, Result, TypeSpec, batch_bytes};
use crate::source::{Problem, Sink, Summary, advice_to_keep};
use crate::sync::plan::layout::{Field, refuse_constant};
use crate::sync::run::Run;
use crate::warehouse::{Condition, Screen, Staging, StagingTarget};

pub struct Stager<'a> {
    run: &'a Run<'a>,
    staging: Staging<'a>,
    fields: Vec<Field>,
    /// Set if a bad row fails the run: the places of the key, which names the row.
    refusing: Option<Vec<usize>>,
    expected: Option<u64>,
    read: u64,
    bytes: u64,
}

impl<'a> Stager<'a> {
    /// It sets bad rows apart.
    pub fn new(run: &'a Run<'a>, target: StagingTarget<'_>, fields: Vec<Field>) -> Result<Self> {
        let mut screen = hiding::screen(run)?;
        if let Some(screen) = &mut screen {
            fields.iter().for_each(|field| screen.add(field.staged(), hiding::treatment(run.flow, field)));
        }
        let staging = Staging::new(run.tx, target, fields.iter().map(Field::staged).collect(), screen);
        Ok(Self { run, staging, fields, refusing: None, expected: None, read: 0, bytes: 0 })
    }

    /// Names the fields that arrive with trailing spaces which the source's table does not give.
    pub fn expect_padding(&mut self, names: &[String]) {
        self.staging.screen.iter_mut().for_each(|screen| screen.padded = names.to_vec());
    }

    fn masks_any(&self) -> bool {
        self.staging.screen.as_ref().is_some_and(Screen::masks_any)
    }

    /// Takes the batches that `read` gives to its sink. What the source says of a failure may quote a masked value.
    pub fn take_all<T>(&mut self, read: impl FnOnce(Sink<'_>) -> Result<T>) -> Result<T> {
        let mut is_refused = false;
        let result = read(&mut |batch| self.take(batch).map(drop).inspect_err(|_| is_refused = true));
        result.map_err(|error| if self.masks_any() && !is_refused { error.unquoted() } else { error })
    }

    /// Shows that the read has begun, with a guess at the rows to come.
    pub fn expect(&mut self, rows: Option<u64>) {
        self.expected = rows.filter(|rows| *rows > 0);
        self.run.progress("reading", 0, self.expected);
    }

    pub fn refuse_bad_rows(&mut self, key: &[Field]) {
        self.refusing =
            Some(key.iter().filter_map(|key| self.fields.iter().position(|field| field.name == key.name)).collect());
    }

    /// Gives the batch back with its problems as they were staged.
    pub fn take(&mut self, mut batch: RecordBatch) -> Result<RecordBatch> {
        for column in batch.schema().fields().iter().skip(1 + self.fields.len()) {
            self.add_field(Field::discovered(column.name(), &self.fields))?;
        }
        if self.staging.screen.is_some() && batch.column(0).null_count() < batch.num_rows() {
            batch = hiding::without_values(self.run.flow, &batch, &self.staging.erased_rows(&batch)?)?;
        }
        let problems = batch.column(0);
        if let Some(key) = &self.refusing
            && problems.null_count() < problems.len()
            && let Some(row) = (0..problems.len()).find(|row| problems.is_valid(*row))
        {
            return Err(self.bad_row(&batch, row, key));
        }
        self.read += batch.num_rows() as u64;
        self.bytes += batch_bytes(&batch) as u64;
        self.staging.append(batch.clone())?;
        self.run.progress("reading", self.read, self.expected);
        Ok(batch)
    }

    /// Stages the rows of a transform's query that meet `condition`.
    pub fn take_query(mut self, query: &str, condition: &Condition) -> Result<Staged<'a>> {
        let given = |field: &Field| match &field.wanted.column.shape {
            TypeSpec::Fixed(ty) => Column { name: field.source_name().to_owned(), ty: ty.clone() },
            _ => Column { name: field.source_name().to_owned(), ..field.staged() },
        };
        let read = self.staging.append_query(query, &self.fields.iter().map(given).collect::<Vec<_>>(), condition);
        self.read = read.map_err(|error| if self.masks_any() { error.unquoted() } else { error })?;
        let types = self.fields.iter().map(|field| field.fixed_type().cloned()).collect();
        self.finish(Summary { types, ..Summary::default() })
    }

    /// Adds a field unless it is there. The rows so far have NULL in it.
    pub fn add_field(&mut self, field: Field) -> Result<()> {
        if !self.fields.iter().any(|other| other.name.eq_ignore_ascii_case(&field.name)) {
            refuse_constant(self.run.flow, &field.name)?;
            if let Some(screen) = &mut self.staging.screen {
                screen.add(field.staged(), hiding::treatment(self.run.flow, &field));
            }
            self.staging.add_column(field.staged())?;
            self.fields.push(field);
        }
        Ok(())
    }

    fn bad_row(&self, batch: &RecordBatch, row: usize, key: &[usize]) -> Error {
        let text = batch.column(0).as_string::<i32>().value(row);
        let Ok(Problem { column, value, reason, .. }) = serde_json::from_str(text) else {
            return Error::failed(text);
        };
        let in_key = key.iter().any(|&i| self.fields[i].source_name() == column);
        let cell = |&i: &usize| {
            Some(format!("{} = {}", self.fields[i].name, array_value_to_string(batch.column(i + 1), row).ok()?))
        };
        let key = key.iter().map(cell).collect::<Option<Vec<_>>>().filter(|key| !key.is_empty() && !in_key);
        let place = key.map_or(format!("row {}", number(self.read + row as u64 + 1)), |key| {
            format!("the row with {}", key.join(", "))
        });
        let mut error = Error::failed(format!("column {column}, {place}: the value {value:?} {reason}"));
        error.hints.extend(advice_to_keep(&column, &reason));
        if in_key || self.run.flow.on_bad_row == OnBadRow::Reject {
            error
        } else {
            error.hint("to load the other rows and list this one, set on_bad_row: reject")
        }
    }

    pub fn finish(self, summary: Summary) -> Result<Staged<'a>> {
        if self.fields.is_empty() {
            return Err(Error::failed("the source gave no rows, so its columns are unknown")
                .hint("name them with `columns` or `types`"));
        }
        match &summary.gaps {
            Some(why) if self.run.flow.key.is_empty() => {
                return Err(Error::transient(format!("the read may have lost or doubled rows: {why}"))
                    .hint("set `key`, or load while the source is quiet"));
            }
            Some(why) => self.run.doubt(format!("the read may have gaps, so no row was taken for deleted: {why}")),
            None => {}
        }
        if let Some(short) = &summary.shortfall {
            self.run.doubt(format!("rows may be lacking: {}; {}", short.message, short.hints.join("; ")));
        }
        summary.warnings.into_iter().for_each(|warning| self.run.warn(warning));
        self.run.progress("publishing", self.read, Some(self.read));
        let (rows, bad, seen) = self.staging.finish()?;
        let mut types = summary.types.into_iter();
        let fields = self
            .fields
            .into_iter()
            .map(|field| hiding::masked_with_type(self.run.flow, field, types.next().flatten()))
            .collect();
        let (read, bytes, has_gaps) = (self.read, self.bytes, summary.gaps.is_some() || summary.shortfall.is_some());
        Ok(Staged {
            rows,
            seen,
            asked: None,
            bad,
            fields,
            read,
            bytes,
            filtered: false,
            has_gaps,
            shortfall: summary.shortfall,
        })
    }
}
