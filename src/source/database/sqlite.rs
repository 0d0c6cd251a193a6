//! The built-in SQLite, which needs no driver and no worker.

use std::cell::RefCell;
use std::cmp::Ordering;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant, SystemTime};

use rusqlite::types::ValueRef;
use rusqlite::{Connection, ErrorCode, OpenFlags};

use crate::model::{Cancel, Error, Result, Value};
use crate::os::files::file_number;
use crate::source::convert::{Cell, Converter};
use crate::source::reader::{Sink, Summary};
use crate::source::session::{Answer, DriverColumn, FetchPlan, Row, Session, Step, timed_out};

const WATCH_EVERY: Duration = Duration::from_millis(50);

thread_local! {
    /// The collation of an application's own by which this thread's statement has compared text.
    static LACKING_COLLATION: RefCell<Option<String>> = const { RefCell::new(None) };
}

pub struct SqliteSession {
    connection: Connection,
    path: PathBuf,
    file_number: Option<u64>,
    /// When the file was last written before it was opened.
    written: Option<SystemTime>,
    timeout: Duration,
    cancel: Cancel,
    broken: bool,
}

/// What a statement tells the thread that watches it.
#[derive(Default)]
struct Heartbeat {
    rows: AtomicU64,
    /// A wait for the warehouse is not the source's delay.
    delivering: AtomicBool,
}

impl SqliteSession {
    pub fn open(path: &Path, timeout: Duration, cancel: &Cancel) -> Result<Self> {
        if !path.is_file() {
            return Err(Error::failed(format!("there is no SQLite file at {}", path.display()))
                .hint("check the source's `sqlite`; a relative path starts at the config file"));
        }
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let (file_number, written) = (file_number(path), last_written(path));
        let connection = Connection::open_with_flags(path, flags).map_err(failure)?;
        connection.busy_timeout(WATCH_EVERY).map_err(failure)?;
        connection.collation_needed(stand_in_for_collation).map_err(failure)?;
        let mut session = Self {
            connection,
            path: path.to_owned(),
            file_number,
            written,
            timeout,
            cancel: cancel.clone(),
            broken: false,
        };
        session.ask("SELECT count(*) FROM sqlite_master").map_err(|error| error.context(path.display()))?;
        Ok(session)
    }

    /// Runs `work`, and interrupts it on a stop or when no row has come for too long.
    fn watched<T>(&mut self, work: impl FnOnce(&Self, &Heartbeat) -> Result<T>) -> Result<T> {
        self.cancel.check()?;
        let (heartbeat, interrupt) = (Heartbeat::default(), self.connection.get_interrupt_handle());
        let (cancel, timeout) = (self.cancel.clone(), self.timeout);
        let (result, stopped) = std::thread::scope(|scope| {
            let (running, ended) = mpsc::channel::<()>();
            let heartbeat = &heartbeat;
            let watcher = scope.spawn(move || {
                let (mut seen, mut since, mut stopped) = (0, Instant::now(), None);
                while ended.recv_timeout(WATCH_EVERY) == Err(RecvTimeoutError::Timeout) {
                    if heartbeat.rows.load(Relaxed) != seen || heartbeat.delivering.load(Relaxed) {
                        (seen, since) = (heartbeat.rows.load(Relaxed), Instant::now());
                    }
                    stopped =
                        stopped.or(cancel.check().err()).or((since.elapsed() > timeout).then(|| timed_out(timeout)));
                    if stopped.is_some() {
                        interrupt.interrupt();
                    }
                }
                stopped
            });
            let result = work(self, heartbeat);
            drop(running);
            (result, watcher.join().ok().flatten())
        });
        self.broken |= stopped.is_some();
        result.map_err(|error| stopped.unwrap_or(error))
    }

    /// Calls `visit` on each row until it gives false. A writer's lock is waited out, up to the timeout.
    fn each_row(
        &self,
        sql: &str,
        heartbeat: &Heartbeat,
        mut visit: impl FnMut(&rusqlite::Row<'_>) -> Result<bool>,
    ) -> Result<()> {
        let mut statement = self.prepare(sql)?;
        let start = Instant::now();
        let mut any = false;
        loop {
            let mut rows = statement.raw_query();
            let error = loop {
                let next = rows.next();
                if let Some(name) = LACKING_COLLATION.take() {
                    return Err(Error::failed(format!(
                        "the SQL compares text by {name}, a collation that only the file's application has"
                    ))
                    .hint("put COLLATE BINARY or COLLATE NOCASE after that column"));
                }
                match next {
                    Ok(Some(row)) if visit(row)? => any = true,
                    Ok(_) => return Ok(()),
                    Err(error) => break error,
                }
                heartbeat.rows.fetch_add(1, Relaxed);
            };
            if any || !self.waits_on(&error, start)? {
                return Err(failure(error));
            }
        }
    }

    fn prepare(&self, sql: &str) -> Result<rusqlite::Statement<'_>> {
        let start = Instant::now();
        loop {
            match self.connection.prepare(sql) {
                Err(error) if self.waits_on(&error, start)? => {}
                prepared => return prepared.map_err(failure),
            }
        }
    }

    fn waits_on(&self, error: &rusqlite::Error, start: Instant) -> Result<bool> {
        if error.sqlite_error_code() != Some(ErrorCode::DatabaseBusy) {
            return Ok(false);
        }
        if start.elapsed() + WATCH_EVERY * 3 > self.timeout {
            return Err(timed_out(self.timeout).context("another program holds the database locked"));
        }
        self.cancel.sleep(WATCH_EVERY).map(|()| true)
    }
}

impl Session for SqliteSession {
    fn ask_at_most(&mut self, sql: &str, most: usize) -> Result<Answer> {
        self.watched(|session, heartbeat| {
            let mut answer = Answer::default();
            session.each_row(sql, heartbeat, |row| {
                answer.labels = row.as_ref().column_names().map(str::to_owned).collect();
                answer.rows.push(Row((0..answer.labels.len()).map(|at| text(row.get_ref_unwrap(at))).collect()));
                Ok(answer.rows.len() < most)
            })?;
            Ok(answer)
        })
    }

    fn describe(&mut self, sql: &str) -> Result<Vec<DriverColumn>> {
        self.cancel.check()?;
        let statement = self.prepare(sql)?;
        let described = statement.columns().map(|column| DriverColumn {
            name: column.name().to_owned(),
            type_name: column.decl_type().unwrap_or_default().to_lowercase(),
            ..DriverColumn::default()
        });
        Ok(described.collect())
    }

    fn fetch(&mut self, plan: &FetchPlan, sink: Sink<'_>) -> Result<Summary> {
        self.watched(|session, heartbeat| {
            let mut converter = Converter::new(plan.fields.iter().map(|field| &field.wanted))?;
            let mut deliver = |batch| {
                heartbeat.delivering.store(true, Relaxed);
                sink(batch).inspect(|()| heartbeat.delivering.store(false, Relaxed))
            };
            for step in &plan.steps {
                let Step::Select(sql) = step else { return Err(Error::failed("SQLite takes only plain queries")) };
                session.each_row(sql, heartbeat, |row| {
                    for (column, field) in plan.fields.iter().enumerate() {
                        match cell(row.get_ref(field.position).map_err(failure)?) {
                            Cell::Real(value) => field.push_float(&mut converter, column, value),
                            Cell::Integer(value) => field.push_integer(&mut converter, column, value),
                            cell => converter.push(column, cell),
                        }
                    }
                    converter.end_row(&mut deliver).map(|()| true)
                })?;
            }
            converter.finish(&mut deliver)
        })
    }

    fn is_broken(&self) -> bool {
        self.broken || self.cancel.is_cancelled() || file_number(&self.path) != self.file_number
    }

    fn reset(&mut self) -> bool {
        self.connection.is_autocommit()
    }

    fn has_pulse(&self) -> bool {
        self.written.is_some()
    }

    /// Another file that is copied over this one may have the same change counter, and SQLite would keep its cache.
    fn is_unchanged(&mut self) -> bool {
        !self.is_broken() && last_written(&self.path) == self.written
    }

    fn set_cancel(&mut self, cancel: &Cancel) {
        self.cancel = cancel.clone();
    }
}

fn last_written(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|file| file.modified()).ok()
}

/// SQLite wants a column's collation even to count rows, or to select from a view. The stand-in serves
/// for that, and fails a statement that does compare by it, since any order of its own would miss rows.
fn stand_in_for_collation(connection: &Connection, name: &str) -> rusqlite::Result<()> {
    let lacking = name.to_owned();
    connection.create_collation(name, move |_, _| {
        LACKING_COLLATION.set(Some(lacking.clone()));
        Ordering::Equal
    })
}

fn cell(value: ValueRef<'_>) -> Cell<'_> {
    match value {
        ValueRef::Null => Cell::Null,
        ValueRef::Integer(value) => Cell::Integer(value),
        ValueRef::Real(value) => Cell::Real(value),
        ValueRef::Text(bytes) => Cell::utf8(bytes),
        ValueRef::Blob(bytes) => Cell::Blob(bytes),
    }
}

fn text(value: ValueRef<'_>) -> Option<String> {
    Some(match value {
        ValueRef::Null => return None,
        ValueRef::Integer(value) => value.to_string(),
        ValueRef::Real(value) => format!("{value:?}"),
        ValueRef::Text(bytes) => String::from_utf8_lossy(bytes).into_owned(),
        ValueRef::Blob(bytes) => Value::Blob(bytes.to_vec()).to_string(),
    })
}

fn failure(error: rusqlite::Error) -> Error {
    match error {
        // Its own text repeats the whole statement.
        rusqlite::Error::SqlInputError { msg, .. } => Error::failed(msg),
        _ if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) => Error::transient(error.to_string()),
        _ => Error::failed(error.to_string()),
    }
}
