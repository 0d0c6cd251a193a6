//! Opening the warehouse file: its lock and its settings.

use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};
use std::time::{Duration, Instant};

use duckdb::{AccessMode, Config, Connection, InterruptHandle};
use tempfile::TempDir;

use super::clients::Clients;
use super::files::{file_error, quote_path};
use super::identity::Identity;
use super::scratch::Scratch;
use super::version;
use crate::config::Settings;
use crate::model::{Cancel, Error, ErrorKind, Result, quote_text};
use crate::os::files::only_a_holder_bars;
use crate::os::with_low_priority_threads;
use crate::warehouse::journal::Journal;
use crate::warehouse::states::StateCache;
use crate::warehouse::{arrow_scan, masker};

/// The oldest DuckDB that must open the files we write.
pub(super) const STORAGE_VERSION: &str = "v1.4.0";
pub(super) const LOCK_WAIT: Duration = Duration::from_secs(10);
pub(super) const LOCK_POLL: Duration = Duration::from_millis(50);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
}

pub struct Warehouse {
    pub(super) database: Mutex<Database>,
    // After `database`, so that DuckDB has closed its files when their folders are removed.
    pub(super) scratch: Scratch,
    pub(super) access: Access,
    pub(in crate::warehouse) clients: Clients,
    pub(in crate::warehouse) journals: OnceLock<Vec<Journal>>,
    /// As they were at opening.
    pub(in crate::warehouse) settings: Settings,
}

pub(super) struct Database {
    /// `None` after a fatal error, until the file opens again.
    pub(super) root: Option<Root>,
    /// Each connection owns such a handle, which therefore tells whether it is still open.
    pub(super) connections: Vec<Weak<InterruptHandle>>,
}

/// The connection that keeps the database open.
pub(super) struct Root {
    pub(super) connection: Connection,
    /// A writer's.
    identity: Option<Arc<Identity>>,
    states: StateCache,
}

impl Drop for Root {
    /// Neither a checkpoint nor the log may touch a file that was written over this one.
    fn drop(&mut self) {
        if let Some(identity) = self.identity.as_ref().filter(|identity| identity.require_own_content().is_err()) {
            // A database that never closes makes no last checkpoint.
            std::mem::forget(self.connection.try_clone());
            let _ = std::fs::remove_file(identity.log_path());
        }
    }
}

impl Warehouse {
    /// Opens the warehouse in the current format. Before the first load, a reader gets an empty one
    /// and no file is made.
    pub fn open(settings: &Settings, access: Access) -> Result<Self> {
        let scratch = Scratch::new(&settings.data_dir);
        let database = Database { root: Some(open_root(settings, access, &scratch)?), connections: Vec::new() };
        Ok(Self {
            database: Mutex::new(database),
            scratch,
            access,
            clients: Clients::default(),
            journals: OnceLock::new(),
            settings: settings.clone(),
        })
    }

    /// Fails if another program is writing the file. Whatever its format or damage, it is left as it is.
    pub fn require_no_writer(settings: &Settings) -> Result<()> {
        let scratch = Scratch::new(&settings.data_dir);
        match open_file(&settings.warehouse_path(), || config(settings, &scratch, AccessMode::ReadOnly)) {
            Err(locked) if locked.kind == ErrorKind::Transient => Err(locked),
            _ => Ok(()),
        }
    }

    pub(in crate::warehouse) fn identity(&self) -> Option<Arc<Identity>> {
        self.database.lock().unwrap_or_else(PoisonError::into_inner).root.as_ref()?.identity.clone()
    }

    /// That of the file which a connection of the caller keeps open.
    pub(in crate::warehouse) fn state_cache(&self) -> StateCache {
        let database = self.database.lock().unwrap_or_else(PoisonError::into_inner);
        database.root.as_ref().map(|root| root.states.clone()).unwrap_or_default()
    }

    pub(in crate::warehouse) fn connect(&self) -> Result<Connection> {
        self.identity().map_or(Ok(()), |identity| identity.require_own_content())?;
        let mut database = self.database.lock().unwrap_or_else(PoisonError::into_inner);
        database.connections.retain(|connection| connection.strong_count() > 0);
        // After a fatal error, such as a full disk in a checkpoint, DuckDB refuses all work until the
        // file is opened anew.
        let fatal = database.root.as_ref().and_then(|root| root.connection.execute_batch("SELECT 1").err());
        let (root, fatal) = (database.root.take(), fatal.filter(is_fatal));
        let root = match (root, fatal) {
            (Some(root), None) => root,
            // A connection that closed later would take the new lock on the file with it.
            (Some(root), Some(fatal)) if !database.connections.is_empty() => {
                database.root = Some(root);
                // If memory was the cause, its hint has clients give way, whose cursors would else last for minutes.
                let waiting = "the warehouse met a fatal error, and reopens once the work on it has ended";
                return Err(Error { hints: Error::from(fatal).hints, ..Error::transient(waiting) });
            }
            spoiled => {
                drop(spoiled);
                tracing::warn!("reopening the warehouse after a fatal error");
                open_root(&self.settings, self.access, &self.scratch)?
            }
        };
        let connection = database.root.insert(root).connection.try_clone()?;
        database.connections.push(Arc::downgrade(&connection.interrupt_handle()));
        Ok(connection)
    }

    /// Does `work`. If it runs out of memory beside clients' statements, it is done again without them.
    pub fn ahead_of_clients<T>(&self, cancel: &Cancel, work: impl FnMut() -> Result<T>) -> Result<T> {
        self.clients.overtake(cancel, work)
    }

    /// A new private folder, the only kind of place where DuckDB may write a file. It lies on the
    /// warehouse's disk and is removed when dropped, or by the next writer after a kill.
    pub fn scratch(&self) -> Result<TempDir> {
        self.scratch.folder()
    }
}

fn is_fatal(error: &duckdb::Error) -> bool {
    error.to_string().contains("invalidated")
}

pub(super) fn open_root(settings: &Settings, access: Access, scratch: &Scratch) -> Result<Root> {
    let path = settings.warehouse_path();
    let root = if access == Access::Write {
        std::fs::create_dir_all(&settings.data_dir).map_err(|error| {
            file_error("create", &settings.data_dir, &error).hint("set data_dir to a folder that you may write")
        })?;
        create_if_missing(&path, settings, scratch)?;
        let root = open_file(&path, || config(settings, scratch, AccessMode::ReadWrite))?;
        version::migrate(&root, &path)?;
        scratch.clear_leftovers();
        root
    } else if path.try_exists().map_err(|error| file_error("read", &path, &error))? {
        let root = open_file(&path, || config(settings, scratch, AccessMode::ReadOnly))?;
        if !version::is_current(&root, &path)? {
            drop(root);
            return open_root(settings, Access::Write, scratch);
        }
        root
    } else {
        let root = Connection::open_in_memory_with_flags(config(settings, scratch, AccessMode::ReadWrite)?)?;
        version::migrate(&root, &path)?;
        root
    };
    arrow_scan::register(&root)?;
    masker::register(&root)?;
    confine(&root, settings, scratch)?;
    let identity = if access == Access::Write { Identity::of(&path)? } else { None };
    Ok(Root { connection: root, identity: identity.map(Arc::new), states: StateCache::default() })
}

/// DuckDB never opens a file whose headers a kill or a full disk cut short, so a new one gets its
/// name only when they are written.
fn create_if_missing(path: &Path, settings: &Settings, scratch: &Scratch) -> Result<()> {
    // A log without its file is discarded only if DuckDB makes the file in place.
    if path.exists() || path.with_extension("duckdb.wal").exists() {
        return Ok(());
    }
    let created = scratch.folder().and_then(|folder| {
        let empty = folder.path().join("empty.duckdb");
        drop(Connection::open_with_flags(&empty, config(settings, scratch, AccessMode::ReadWrite)?)?);
        // Unlike a rename, this cannot replace another process's file. Where the file system has no
        // links, DuckDB makes the file in place.
        let _ = std::fs::hard_link(&empty, path);
        Ok(())
    });
    let _ = std::fs::remove_dir(&scratch.files);
    // A quicker process may have cleared the folder away.
    if path.exists() { Ok(()) } else { created.map_err(|error| error.context(format!("creating {}", path.display()))) }
}

fn config(settings: &Settings, scratch: &Scratch, mode: AccessMode) -> Result<Config> {
    Ok(Config::default()
        .access_mode(mode)?
        .enable_autoload_extension(false)?
        .with("allow_community_extensions", "false")?
        .with("allow_persistent_secrets", "false")?
        .with("storage_compatibility_version", STORAGE_VERSION)?
        // Compressing each row group as it fills keeps a load's memory low, and its pace even.
        .with("write_buffer_row_group_count", "1")?
        .with("temp_directory", scratch.spill.to_string_lossy())?
        .max_memory(&format!("{}B", settings.memory_limit))?)
}

fn open_file(path: &Path, config: impl Fn() -> Result<Config>) -> Result<Connection> {
    let deadline = Instant::now() + LOCK_WAIT;
    loop {
        let config = config()?;
        let refusal = match with_low_priority_threads(|| Connection::open_with_flags(path, config)) {
            Ok(connection) => return Ok(connection),
            // Its own hint fits, and the one about damage would mislead.
            Err(error) if error.to_string().contains("No space left on device") => return Err(error.into()),
            Err(error) => error.to_string(),
        };
        let Some(holder) = lock_holder(path, &refusal) else {
            return Err(Error::failed(format!("cannot open {}: {refusal}", path.display()))
                .hint("if the file is damaged: mirrorpond restore BACKUP --force, or move it away and load again"));
        };
        if Instant::now() >= deadline {
            let seconds = LOCK_WAIT.as_secs();
            return Err(Error::transient(format!("{} is locked by {holder}; waited {seconds}s", path.display()))
                .hint("close that program or let it finish, then try again")
                .hint("to read during loads, keep `mirrorpond serve` running and connect to its PostgreSQL port")
                .hint("for a tool that needs a file of its own: mirrorpond export DIR --format duckdb"));
        }
        std::thread::sleep(LOCK_POLL);
    }
}

/// Who has the file, if that is why it did not open. DuckDB tells this only in its message.
fn lock_holder<'a>(path: &Path, refusal: &'a str) -> Option<&'a str> {
    let named = ["Conflicting lock is held in ", "File is already open in "].iter().find_map(|lead| {
        let holder = refusal.split_once(lead)?.1.trim_start();
        let pid = holder.find("PID ")?;
        let digits = holder[pid + 4..].bytes().take_while(|byte| byte.is_ascii_digit() || *byte == b')').count();
        Some(&holder[..pid + 4 + digits])
    });
    // Windows names no holder of another account, and gives its reason in the user's language.
    let is_shut_out = || refusal.contains("Cannot open file") && only_a_holder_bars(path);
    named.or_else(|| (refusal.contains("Could not set lock") || is_shut_out()).then_some("another process"))
}

/// Shuts out every file but the allowed ones, and then any change of settings. The few settings
/// left open belong to one connection or to [`Warehouse::drain_queues`], and SQL from clients cannot hold a `SET`.
fn confine(root: &Connection, settings: &Settings, scratch: &Scratch) -> Result<()> {
    if let Some(zone) = settings.timezone.iana_name() {
        root.execute_batch(&format!("SET GLOBAL TimeZone = {}", quote_text(zone))).map_err(|_| {
            Error::usage(format!("DuckDB does not know the time zone {zone}"))
                .hint("set timezone to another name of it, such as Europe/Lisbon or UTC")
        })?;
    }
    // Else it is the environment's, password and all, for any client's SQL to read.
    root.execute_batch("SET http_proxy = ''")?;
    let allowed: Vec<String> =
        settings.serve.allow_paths.iter().chain([&scratch.files]).map(|p| quote_path(p)).collect();
    // A path may not exist yet, so each is allowed both as a folder and as a file.
    let allowed = allowed.join(", ");
    Ok(root.execute_batch(&format!(
        "SET allowed_directories = [{allowed}];
         SET allowed_paths = [{allowed}];
         SET allowed_configs = ['TimeZone', 'search_path', 'memory_limit'];
         SET enable_external_access = false;
         SET lock_configuration = true;"
    ))?)
}
