//! The one way into staging, for batches and for a transform's query.

use arrow::record_batch::RecordBatch;

use super::screen::Screen;
use super::unchanged_rows::{Seen, UnchangedRowFilter};
use crate::config::Mask;
use crate::model::{Column, Result, batch_bytes, quote_name, quote_text};
use crate::os::failpoint;
use crate::warehouse::arrow_scan::ArrowScan;
use crate::warehouse::rows::{PROBLEM, Rows};
use crate::warehouse::sql::{Condition, enclosed, is_lost_as, list, names};
use crate::warehouse::transaction::{Deferred, VECTOR_ROWS};
use crate::warehouse::{FlowTable, Transaction};

/// DuckDB's row group. A commit adopts a whole one, and copies a smaller one.
const ROWS_A_WRITE: usize = 122_880;
const BYTES_A_WRITE: usize = 32 << 20;

#[derive(Clone, Copy)]
pub enum StagingTarget<'a> {
    Temporary,
    /// A temporary table that may never be needed, and is made only if it is.
    OnDemand,
    /// A temporary table of only the rows that pass the filter.
    Filtered(&'a UnchangedRowFilter),
    /// The future table of a flow, inside the run's transaction, which spares a first load
    /// a second copy.
    NewTable(&'a FlowTable<'a>),
}

/// A table that is made when its first rows are written, by when most columns are known.
struct Target {
    table: String,
    /// The schema of a table that is to last.
    schema: Option<String>,
    /// Continues each select list with the table's other columns.
    others: String,
    exists: bool,
}

pub struct Staging<'t> {
    tx: &'t Transaction,
    /// In the types that they arrive in.
    columns: Vec<Column>,
    pub screen: Option<Screen>,
    good: Target,
    bad: Target,
    /// With the table of what it keeps of every row.
    filter: Option<(UnchangedRowFilter, Target)>,
    waiting: Vec<RecordBatch>,
    waiting_bytes: usize,
    is_on_demand: bool,
}

fn has_problems(batch: &RecordBatch) -> bool {
    batch.column(0).null_count() < batch.num_rows()
}

impl Target {
    fn new(tx: &Transaction, target: StagingTarget<'_>) -> Self {
        let (table, schema, others) = match target {
            StagingTarget::NewTable(new) => (new.sql(), Some(new.view.schema.clone()), new.first_bookkeeping()),
            _ => (tx.temporary_name(), None, String::new()),
        };
        Self { table, schema, others, exists: false }
    }

    fn write(&mut self, tx: &Transaction, list: &str, from: &str) -> Result<()> {
        let (table, select) = (&self.table, format!("SELECT {list}{} {from}", self.others));
        match &self.schema {
            _ if std::mem::replace(&mut self.exists, true) => {
                tx.perform(&format!("INSERT INTO {table} BY NAME {select}"))
            }
            None => tx.perform(&format!("CREATE TEMP TABLE {table} AS {select}")),
            Some(schema) => {
                tx.create_schema(schema).and_then(|()| tx.write_uncounted(&format!("CREATE TABLE {table} AS {select}")))
            }
        }
    }
}

impl<'t> Staging<'t> {
    /// A `screen` is told of each column before this is.
    pub fn new(tx: &'t Transaction, target: StagingTarget<'_>, columns: Vec<Column>, screen: Option<Screen>) -> Self {
        let (good, bad) = (Target::new(tx, target), Target::new(tx, StagingTarget::Temporary));
        let filter = if let StagingTarget::Filtered(filter) = target { Some(filter.clone()) } else { None };
        let filter = filter.map(|filter| (filter, Target::new(tx, target)));
        let is_on_demand = matches!(target, StagingTarget::OnDemand);
        Self { tx, columns, screen, good, bad, filter, waiting: Vec::new(), waiting_bytes: 0, is_on_demand }
    }

    fn screened(&self, arriving: String) -> String {
        self.screen.as_ref().map(|screen| screen.pass(&arriving)).unwrap_or(arriving)
    }

    fn staged(&self, column: &Column) -> Column {
        self.screen.as_ref().map_or_else(|| column.clone(), |screen| screen.staged(column))
    }

    /// Takes the rows of a user's query that meet `condition`, and gives their number. `given` has
    /// each column as the query gives it.
    pub fn append_query(&mut self, query: &str, given: &[Column], condition: &Condition) -> Result<u64> {
        let cell = |(from, to): (&Column, &Column)| {
            let (value, ty, name) = (quote_name(&from.name), &to.ty, quote_name(&to.name));
            if from.ty == *ty {
                return format!("{value}::{ty} AS {name}");
            }
            let before = quote_text(&format!("column {}: the value ", from.name));
            let after = quote_text(&format!(" would not survive as {ty}; round or cast it in the query"));
            let is_masked = self.screen.as_ref().is_some_and(|screen| screen.masks(&to.name));
            let shown = if is_masked { quote_text(Mask::HIDDEN) } else { format!("{value}::VARCHAR") };
            let refusal = format!("error({before} || {shown} || {after})");
            format!("CASE WHEN {} THEN {refusal} ELSE {value}::{ty} END AS {name}", is_lost_as(from, ty))
        };
        let cells = given.iter().zip(&self.columns).map(cell).collect::<Vec<_>>().join(", ");
        let from = format!(
            "FROM {} WHERE {}",
            self.screened(format!("(SELECT {cells} FROM {})", enclosed(query)?)),
            condition.test()?
        );
        self.tx.expect_large_values();
        self.good.write(self.tx, "*", &from)?;
        self.tx.count(&self.good.table)
    }

    /// Adds a column that turned up in mid-read. Earlier rows have NULL in it.
    pub fn add_column(&mut self, column: Column) -> Result<()> {
        let Column { name, ty } = self.staged(&column);
        for Target { table, .. } in [&self.good, &self.bad].into_iter().filter(|target| target.exists) {
            self.tx.execute(&format!("ALTER TABLE {table} ADD COLUMN {} {ty}", quote_name(&name)))?;
        }
        self.columns.push(column);
        Ok(())
    }

    pub fn append(&mut self, mut batch: RecordBatch) -> Result<()> {
        while batch.num_rows() > 0 {
            let waiting: usize = self.waiting.iter().map(RecordBatch::num_rows).sum();
            let taken = batch.num_rows().min(ROWS_A_WRITE - waiting % ROWS_A_WRITE);
            let piece = batch.slice(0, taken);
            self.waiting_bytes += batch_bytes(&piece);
            self.waiting.push(piece);
            batch = batch.slice(taken, batch.num_rows() - taken);
            if !self.columns.is_empty() && (waiting + taken >= ROWS_A_WRITE || self.waiting_bytes >= BYTES_A_WRITE) {
                self.flush()?;
            }
        }
        Ok(())
    }

    /// The select list over an [`ArrowScan`] `b` of batches that have the first `known` columns.
    fn cells(&self, known: usize) -> String {
        let cell = |(at, Column { name, ty }): (usize, &Column)| {
            let value = if at < known { format!("b.c{}", at + 1) } else { "NULL".to_owned() };
            format!("{value}::{ty} AS {}", quote_name(name))
        };
        self.columns.iter().enumerate().map(cell).collect::<Vec<_>>().join(", ")
    }

    /// The numbers of the batch's rows whose keys are erased, in order.
    pub fn erased_rows(&self, batch: &RecordBatch) -> Result<Vec<u64>> {
        let (scan, cells) = (ArrowScan::of(std::slice::from_ref(batch)), self.cells(batch.num_columns() - 1));
        let numbered = format!("(SELECT {cells}, row_number() OVER () - 1 AS __mp_row FROM {} b)", scan.relation());
        let Some(rows) = self.screen.as_ref().and_then(|screen| screen.flagged(&numbered)) else {
            return Ok(Vec::new());
        };
        self.tx.select(&format!("SELECT __mp_row FROM {rows} WHERE __mp_erased ORDER BY 1"), |row| row.get(0))
    }

    fn has_large_rows(&self, batch: &RecordBatch) -> bool {
        batch_bytes(batch) as u64 * VECTOR_ROWS > self.tx.slice_bytes * batch.num_rows() as u64
    }

    /// Leaves the table unmade if it would hold just the waiting batches, as they are.
    fn defer(&mut self) -> Result<()> {
        let Some(first) = self.waiting.first().filter(|_| self.screen.is_none() && !self.good.exists) else {
            return Ok(());
        };
        let is_plain = |batch: &RecordBatch| {
            batch.schema_ref() == first.schema_ref() && !has_problems(batch) && !self.has_large_rows(batch)
        };
        if first.num_columns() != 1 + self.columns.len() || !self.waiting.iter().all(is_plain) {
            return Ok(());
        }
        let (scan, table) = (ArrowScan::of(&std::mem::take(&mut self.waiting)), self.good.table.clone());
        let create = format!(
            "CREATE TEMP TABLE {table} AS SELECT {} FROM {} b",
            self.cells(self.columns.len()),
            scan.relation()
        );
        self.good.exists = true;
        failpoint::reach("while-staging");
        self.tx.defer(Deferred { table, create, scan })
    }

    fn flush(&mut self) -> Result<()> {
        self.waiting_bytes = 0;
        for batches in std::mem::take(&mut self.waiting).chunk_by(|a, b| a.schema_ref() == b.schema_ref()) {
            let (scan, cells) = (ArrowScan::of(batches), self.cells(batches[0].num_columns() - 1));
            let mut from = format!("FROM {} b", scan.relation());
            if batches.iter().any(has_problems) {
                let bad = self.screened(format!("(SELECT b.c0 AS {PROBLEM}, {cells} {from} WHERE b.c0 IS NOT NULL)"));
                self.bad.write(self.tx, "*", &format!("FROM {bad}"))?;
                from += " WHERE b.c0 IS NULL";
            }
            let is_large = batches.iter().any(|batch| self.has_large_rows(batch));
            if is_large {
                self.tx.expect_large_values();
            }
            let count = batches.iter().map(RecordBatch::num_rows).sum();
            self.write_good(&format!("(SELECT {cells} {from})"), (!is_large).then_some(count))?;
            failpoint::reach("while-staging");
        }
        Ok(())
    }

    /// Rows that come with no `count` are too large to be sifted.
    fn write_good(&mut self, rows: &str, count: Option<usize>) -> Result<()> {
        let rows = &self.screened(rows.to_owned());
        let Some((filter, seen)) = &mut self.filter else {
            return self.good.write(self.tx, "*", &format!("FROM {rows}"));
        };
        seen.write(self.tx, &list(&names(&filter.kept)), &format!("FROM {rows}"))?;
        let sifted = count.map_or(Ok(rows.to_owned()), |count| filter.sift(self.tx, rows, count as u64))?;
        self.good.write(self.tx, "*", &format!("FROM {sifted}"))
    }

    /// The good rows, the bad ones if there are any, and behind a filter what it kept of every good row.
    pub fn finish(mut self) -> Result<(Rows<'t>, Option<Rows<'t>>, Option<Seen<'t>>)> {
        if self.is_on_demand {
            self.defer()?;
        }
        self.flush()?;
        if !self.good.exists {
            self.write_good(&format!("(SELECT {} WHERE false)", self.cells(0)), Some(0))?;
        }
        let columns: Vec<Column> = self.columns.iter().map(|column| self.staged(column)).collect();
        let rows = |Target { table, .. }, columns: &[Column]| Rows { tx: self.tx, table, columns: columns.to_vec() };
        let seen = self.filter.map(|(filter, seen)| Seen::new(rows(seen, &filter.kept)));
        Ok((rows(self.good, &columns), self.bad.exists.then(|| rows(self.bad, &columns)), seen))
    }
}
