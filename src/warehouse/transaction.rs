//! One task's connection and its one transaction. Dropping it rolls back, and ends its temporary tables.

use std::cell::{Cell, RefCell, RefMut};
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use arrow::record_batch::RecordBatch;
use duckdb::types::FromSql;
use duckdb::{Connection, Row};

use super::arrow_scan::{ArrowScan, Chunks};
use super::sql::{enclosed, literal};
use super::states::States;
use super::store::{HOLD_PLACES, Identity, Warehouse};
use super::unrecorded::Unrecorded;
use crate::model::{Cancel, CancelHook, Column, ColumnType, Error, Result, TableName, Value, quote_name};
use crate::os::failpoint;

/// How many rows DuckDB works on at a time.
pub(super) const VECTOR_ROWS: u64 = 2048;

pub struct Transaction {
    /// Dropped first, so that it does not outlast the database.
    identity: Option<Arc<Identity>>,
    pub(super) connection: Connection,
    pub(super) states: States,
    cancel: Cancel,
    _interrupt: CancelHook,
    temporaries: Cell<u32>,
    has_begun: Cell<bool>,
    /// The only write so far, which has not run yet. If no statement follows, it commits by itself.
    lone_write: RefCell<Option<String>>,
    /// It never commits.
    pub(super) is_dry: bool,
    /// How many bytes of values one statement should hold.
    pub(super) slice_bytes: u64,
    may_hold_large_values: Cell<bool>,
    /// How many rows of bookkeeping it has replaced.
    replaced: Cell<u64>,
    /// The tables whose rows an earlier flow of a group may have changed.
    written: RefCell<HashSet<TableName>>,
    unrecorded: RefCell<HashMap<TableName, Unrecorded>>,
    deferred: RefCell<Option<Deferred>>,
}

/// A temporary table that is made only once a statement names it.
pub(super) struct Deferred {
    pub table: String,
    pub create: String,
    /// What `create` reads: a column with no problems, and then the table's.
    pub scan: ArrowScan,
}

impl Transaction {
    pub fn open(warehouse: &Warehouse, cancel: &Cancel, is_dry: bool) -> Result<Self> {
        let tx = Self::connect(warehouse, cancel, is_dry)?;
        tx.require_file().map(|()| tx)
    }

    pub(super) fn connect(warehouse: &Warehouse, cancel: &Cancel, is_dry: bool) -> Result<Self> {
        let connection = warehouse.connect()?;
        let handle = connection.interrupt_handle();
        let (_interrupt, cancel) = (cancel.on_cancel(move || handle.interrupt()), cancel.clone());
        let (identity, temporaries, has_begun) = (warehouse.identity(), Cell::new(0), Cell::new(false));
        let (slice_bytes, may_hold_large_values) = (warehouse.slice_bytes(), Cell::new(false));
        Ok(Self {
            identity,
            connection,
            states: States::new(warehouse.state_cache()),
            cancel,
            _interrupt,
            temporaries,
            has_begun,
            lone_write: RefCell::default(),
            is_dry,
            slice_bytes,
            may_hold_large_values,
            replaced: Cell::new(0),
            written: RefCell::default(),
            unrecorded: RefCell::default(),
            deferred: RefCell::default(),
        })
    }

    fn require_file(&self) -> Result<()> {
        self.identity.as_ref().map_or(Ok(()), |identity| identity.require_in_place())
    }

    /// For reading the warehouse as it is at one moment.
    pub(super) fn snapshot(warehouse: &Warehouse) -> Result<Self> {
        let tx = Self::connect(warehouse, &Cancel::default(), true)?;
        tx.begin().map(|()| tx)
    }

    fn begin(&self) -> Result<()> {
        if self.has_begun.replace(true) {
            return Ok(());
        }
        let first = self.lone_write.take();
        self.perform("BEGIN")?;
        first.map_or(Ok(()), |sql| self.perform(&sql))
    }

    pub(super) fn has_begun(&self) -> bool {
        self.has_begun.get() || self.lone_write.borrow().is_some()
    }

    /// Runs a statement that changes what is stored. The first one begins the transaction, so that
    /// a slow source holds no snapshot while it is read.
    pub(super) fn write(&self, sql: &str) -> Result<u64> {
        self.states.note_write();
        self.begin().and_then(|()| self.execute(sql))
    }

    /// Stands to [`Self::write`] as [`Self::perform`] does to [`Self::execute`].
    pub(super) fn write_uncounted(&self, sql: &str) -> Result<()> {
        self.states.note_write();
        self.begin().and_then(|()| self.perform(sql))
    }

    /// The same for a statement that changes `_mirrorpond.flows` alone. It is often all that a run writes, and
    /// then needs no `BEGIN` and no `COMMIT`, so it may run, and fail, as late as the commit.
    pub(super) fn write_state(&self, sql: &str) -> Result<()> {
        if self.has_begun() {
            return self.begin().and_then(|()| self.perform(sql));
        }
        self.lone_write.replace(Some(sql.to_owned()));
        Ok(())
    }

    /// What the history of `view` is to get at the commit.
    pub(super) fn unrecorded(&self, view: &TableName) -> RefMut<'_, Unrecorded> {
        RefMut::map(self.unrecorded.borrow_mut(), |all| all.entry(view.clone()).or_default())
    }

    pub(super) fn take_unrecorded(&self) -> HashMap<TableName, Unrecorded> {
        self.unrecorded.take()
    }

    /// The last step of [`Self::commit`].
    pub(super) fn end(self, checkpoint: bool) -> Result<()> {
        self.require_file()?;
        if self.is_dry || !self.has_begun() {
            return Ok(());
        }
        failpoint::reach("before-commit");
        let last = self.lone_write.take();
        let committed = self.perform(last.as_deref().unwrap_or("COMMIT"));
        self.states.follow_commit(committed.is_ok());
        committed?;
        failpoint::reach("after-commit");
        // If someone removed the log, only a checkpoint brings the commit to disk.
        let lacks_log = self.identity.as_ref().is_some_and(|identity| !identity.log_path().exists());
        if (checkpoint || lacks_log)
            && let Err(error) = self.execute("CHECKPOINT")
        {
            tracing::debug!("checkpoint put off: {error}");
        }
        self.require_file()
    }

    /// Runs that each created one schema in their own transaction would conflict, so before the
    /// first write it is created outside.
    pub fn create_schema(&self, schema: &str) -> Result<()> {
        static ONE_AT_A_TIME: std::sync::Mutex<()> = std::sync::Mutex::new(());
        let (_turn, sql) = (ONE_AT_A_TIME.lock(), format!("CREATE SCHEMA IF NOT EXISTS {}", quote_name(schema)));
        if self.is_dry { self.write(&sql) } else { self.execute(&sql) }.map(drop)
    }

    /// Notes that a flow is done with the table of `view`, whose columns a later one may still change.
    pub fn note_written(&self, view: &TableName) {
        self.written.borrow_mut().insert(view.all());
    }

    /// DuckDB alters no table whose rows the transaction has changed, so a copy first takes the place of such a one.
    pub(super) fn alter(&self, table: &TableName, change: &str) -> Result<()> {
        let sql = table.sql();
        if self.written.borrow_mut().remove(table) {
            self.write(&format!("CREATE OR REPLACE TABLE {sql} AS FROM {sql}"))?;
        }
        self.write(&format!("ALTER TABLE {sql} {change}")).map(drop)
    }

    /// Runs a statement on staged or temporary rows, and gives the number of rows that it changed.
    pub(super) fn execute(&self, sql: &str) -> Result<u64> {
        self.run(sql, || self.connection.execute(sql, [])).map(|changed| changed as u64)
    }

    /// [`Self::execute`] without the count. DuckDB plans a prepared statement twice, and this one once.
    pub(super) fn perform(&self, sql: &str) -> Result<()> {
        self.run(sql, || self.connection.execute_batch(sql))
    }

    pub(super) fn select<T>(&self, sql: &str, read: impl FnMut(&Row<'_>) -> duckdb::Result<T>) -> Result<Vec<T>> {
        self.run(sql, || self.connection.prepare(sql)?.query_map([], read)?.collect())
    }

    pub(super) fn scalar<T: FromSql>(&self, sql: &str) -> Result<T> {
        self.run(sql, || self.connection.query_row(sql, [], |row| row.get(0)))
    }

    /// Whether each batch of a query's rows passes `test`. It stops at the first that doesn't.
    pub(super) fn all_batches(&self, sql: &str, mut test: impl FnMut(RecordBatch) -> bool) -> Result<bool> {
        self.run(sql, || {
            // As a parameter the query is planned once, and not also when it is prepared.
            for batch in self.connection.prepare("FROM query(?)")?.stream_arrow([sql])? {
                if !test(batch?) {
                    return Ok(false);
                }
            }
            Ok(true)
        })
    }

    /// The number of rows of `from`, a relation with any clauses.
    pub(super) fn count(&self, from: &str) -> Result<u64> {
        self.scalar(&format!("SELECT count(*) FROM {from}"))
    }

    pub(super) fn any(&self, from: &str) -> Result<bool> {
        Ok(self.count(&format!("(SELECT 1 FROM {from} LIMIT 1)"))? > 0)
    }

    pub(super) fn temporary_name(&self) -> String {
        format!("__mp_{}", self.temporaries.replace(self.temporaries.get() + 1))
    }

    pub(super) fn is_temporary(table: &str) -> bool {
        table.starts_with("__mp_")
    }

    /// Keeps the result of `select` in a temporary table, and gives its name.
    pub(super) fn keep(&self, select: &str) -> Result<String> {
        self.keep_all([select.to_owned()])
    }

    /// The same for the results of one or more queries with the same columns.
    pub(super) fn keep_all(&self, selects: impl IntoIterator<Item = String>) -> Result<String> {
        let name = self.temporary_name();
        for (at, select) in selects.into_iter().enumerate() {
            self.perform(&match at {
                0 => format!("CREATE TEMP TABLE {name} AS {select}"),
                _ => format!("INSERT INTO {name} {select}"),
            })?;
        }
        Ok(name)
    }

    pub(super) fn defer(&self, table: Deferred) -> Result<()> {
        self.deferred.replace(Some(table)).map_or(Ok(()), |earlier| self.perform(&earlier.create))
    }

    /// The batches that stand for `table`, if no statement has needed it yet.
    pub(super) fn deferred_rows(&self, table: &str) -> Option<Chunks> {
        self.deferred
            .borrow()
            .as_ref()
            .filter(|deferred| deferred.table == table)
            .map(|deferred| deferred.scan.batches())
    }

    /// From here on, each stored row keeps its `rowid`.
    pub(super) fn hold_places(&self) -> Result<()> {
        self.write(HOLD_PLACES).map(drop)
    }

    pub(super) fn count_replaced(&self, rows: u64) {
        self.replaced.set(self.replaced.get() + rows);
    }

    /// The rows of bookkeeping whose space only a checkpoint frees.
    pub fn replaced(&self) -> u64 {
        self.replaced.get()
    }

    /// Until this is called, no staged rows are measured.
    pub(super) fn expect_large_values(&self) {
        self.may_hold_large_values.set(true);
    }

    pub(super) fn may_hold_large_values(&self) -> bool {
        self.may_hold_large_values.get()
    }

    pub(super) fn run<T>(&self, what: &str, work: impl FnOnce() -> duckdb::Result<T>) -> Result<T> {
        self.cancel.check()?;
        if self.has_begun() {
            self.begin()?;
        }
        self.states.note_statement(what);
        let needed = self.deferred.borrow_mut().take_if(|deferred| what.contains(&deferred.table));
        needed.map_or(Ok(()), |deferred| self.perform(&deferred.create))?;
        let started = std::time::Instant::now();
        let result = work();
        tracing::trace!("{:.3} s: {what}", started.elapsed().as_secs_f64());
        result.map_err(|error| if self.cancel.is_cancelled() { Error::cancelled() } else { error.into() })
    }

    /// The columns of a user's query.
    pub fn describe(&self, query: &str) -> Result<Vec<Column>> {
        self.columns_of(&enclosed(query)?)
    }

    pub(super) fn columns_of(&self, relation: &str) -> Result<Vec<Column>> {
        self.columns_given_by(&format!("SELECT * FROM {relation}"))
    }

    pub(super) fn columns_given_by(&self, select: &str) -> Result<Vec<Column>> {
        self.select(&format!("DESCRIBE {select}"), |row| {
            // A bare NULL has a type that no table can store.
            let ty = row.get::<_, String>(1)?.replace("\"NULL\"", "VARCHAR");
            Ok(Column { name: row.get(0)?, ty: ColumnType::parse(&ty) })
        })
    }

    /// Whether `a` sorts before `b`. Values of different kinds have no order.
    pub fn is_below(&self, a: &Value, b: &Value) -> Result<bool> {
        if let (Value::List(a), Value::List(b)) = (a, b) {
            return a.iter().zip(b).find(|(a, b)| a != b).map_or(Ok(false), |(a, b)| self.is_below(a, b));
        }
        Ok(a != b
            && std::mem::discriminant(a) == std::mem::discriminant(b)
            && self.scalar(&format!("SELECT {} < {}", literal(a), literal(b)))?)
    }
}
