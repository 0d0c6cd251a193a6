//! Opening the state file: its format version, and who is running flows.

use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, Params, TransactionBehavior};

use super::lock::Lock;
use crate::config::Settings;
use crate::model::{Error, Result};

const MIGRATIONS: &[&str] = &[
    include_str!("../../schema/state/0001_state.sql"),
    include_str!("../../schema/state/0002_health.sql"),
    include_str!("../../schema/state/0003_stored_flows.sql"),
    include_str!("../../schema/state/0004_users.sql"),
    include_str!("../../schema/state/0005_upkeep.sql"),
    include_str!("../../schema/state/0006_lakes.sql"),
];
const RUNS_LOCK: &str = "runs.lock";
const BUSY_WAIT: Duration = Duration::from_secs(15);
/// The log is only ever busy at its end. A larger cache would fill over thousands of runs, for nothing.
const CACHE_KIB: i64 = 128;

pub struct State {
    path: PathBuf,
    connection: Mutex<Connection>,
    /// Rises whenever this process changes the stored flows.
    pub(super) flows_revision: AtomicU64,
}

impl State {
    /// Opens the store, and makes it if there is none.
    pub fn open(settings: &Settings) -> Result<Self> {
        std::fs::create_dir_all(&settings.data_dir).map_err(|error| {
            Error::failed(format!("cannot make the folder {}: {error}", settings.data_dir.display()))
                .hint("set data_dir to a folder that this user may write")
        })?;
        let path = settings.state_path();
        Self::prepare(Connection::open(&path), path)
    }

    /// For commands that only look: where there is no store yet, an empty one in memory stands in.
    pub fn open_if_present(settings: &Settings) -> Result<Self> {
        let path = settings.state_path();
        if path.exists() { Self::open(settings) } else { Self::prepare(Connection::open_in_memory(), path) }
    }

    fn prepare(connection: rusqlite::Result<Connection>, path: PathBuf) -> Result<Self> {
        let connection = Mutex::new(connection.map_err(|error| explain(&path, &error))?);
        let state = Self { connection, path, flows_revision: AtomicU64::new(1) };
        let version = state.with(|connection| {
            connection.busy_timeout(BUSY_WAIT)?;
            connection.pragma_update(None, "cache_size", -CACHE_KIB)?;
            format_version(connection)
        })?;
        if version > MIGRATIONS.len() {
            let (path, known) = (state.path.display(), MIGRATIONS.len());
            return Err(Error::failed(format!(
                "{path} was written by a newer mirrorpond: its format is {version}, and this one knows up to {known}"
            ))
            .hint("upgrade mirrorpond; the file was not changed"));
        }
        state.with(|connection| {
            use_wal(connection)?;
            if version < MIGRATIONS.len() { migrate(connection) } else { Ok(()) }
        })?;
        Lock::unless_held(&state.path.with_file_name(RUNS_LOCK), || state.fail_cut_off_runs())?.transpose()?;
        Ok(state)
    }

    /// Makes this the one process that runs flows, until the lock is dropped.
    pub fn claim_runs(&self) -> Result<Lock> {
        let lock = Lock::take(&self.path.with_file_name(RUNS_LOCK))?.ok_or_else(|| {
            Error::failed("another mirrorpond is running flows on this data_dir").hint("try again when it has ended")
        })?;
        self.fail_cut_off_runs()?;
        Ok(lock)
    }

    /// Whether some process holds the claim of [`State::claim_runs`].
    pub fn runs_are_claimed(&self) -> Result<bool> {
        Lock::is_held(&self.path.with_file_name(RUNS_LOCK))
    }

    /// The claim of [`State::claim_runs`] without opening the store, which may be damaged. `None` if
    /// another process has it.
    pub fn claim_unopened(settings: &Settings) -> Result<Option<Lock>> {
        Lock::take(&settings.data_dir.join(RUNS_LOCK))
    }

    /// Writes the store as it is at this moment to a new file.
    pub fn copy_to(&self, file: &Path) -> Result<()> {
        self.execute("VACUUM INTO ?", [file.to_string_lossy()])
    }

    pub(super) fn execute(&self, sql: &str, params: impl Params) -> Result<()> {
        self.with(|connection| connection.execute(sql, params).map(drop))
    }

    pub(super) fn with<T>(&self, work: impl FnOnce(&mut Connection) -> rusqlite::Result<T>) -> Result<T> {
        let mut connection = self.connection.lock().unwrap_or_else(PoisonError::into_inner);
        work(&mut connection).map_err(|error| explain(&self.path, &error))
    }
}

fn format_version(connection: &Connection) -> rusqlite::Result<usize> {
    connection.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0)).map(|version| version as usize)
}

fn use_wal(connection: &Connection) -> rusqlite::Result<()> {
    // SQLite does not wait for a busy file when it changes the journal mode.
    let switch = || connection.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL");
    for _ in 0..100 {
        match switch() {
            Err(error) if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) => {
                std::thread::sleep(Duration::from_millis(50));
            }
            done => return done,
        }
    }
    switch()
}

fn migrate(connection: &mut Connection) -> rusqlite::Result<()> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    // Read again under the write lock, since another process may have been quicker.
    for (migration, version) in MIGRATIONS.iter().zip(1..).skip(format_version(&transaction)?) {
        transaction.execute_batch(migration)?;
        transaction.pragma_update(None, "user_version", version)?;
    }
    transaction.commit()
}

fn explain(path: &Path, error: &rusqlite::Error) -> Error {
    let failure = Error::failed(format!("cannot use {}: {error}", path.display()));
    match error.sqlite_error_code() {
        Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => failure.hint(
            "restore a backup, or move the file away: it holds the run log, added flows and schedules, and saved queries, but no rows",
        ),
        Some(ErrorCode::DiskFull) => failure.hint("free some disk space"),
        // A full disk gives this too, when the log's index cannot grow.
        Some(ErrorCode::SystemIoFailure) => failure.hint("if the disk is full, free some space"),
        Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen) => failure.hint("this user must be allowed to write in data_dir"),
        _ => failure,
    }
}
