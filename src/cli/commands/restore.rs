//! `mirrorpond restore`

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::cli::invocation::{Exit, Invocation};
use crate::cli::output;
use crate::config::Settings;
use crate::model::{Error, Result, words};
use crate::state::State;
use crate::warehouse::{Access, LockedFolder, Warehouse, backup};

/// Logs that lie beside a store. Left in place, they would be replayed into the restored one.
const LOG_SUFFIXES: [&str; 6] = [".wal", ".wal.checkpoint", ".wal.recovery", "-wal", "-shm", "-journal"];

#[derive(clap::Args)]
pub struct Args {
    /// A file that `mirrorpond backup` wrote
    file: PathBuf,
    /// Go ahead although data_dir holds data. That data is kept in a folder inside it
    #[arg(long)]
    force: bool,
}

pub fn run(args: Args, invocation: &Invocation) -> Result<Exit> {
    let settings = invocation.settings()?;
    let data_dir = &settings.data_dir;
    let failed = |error: io::Error| Error::failed(format!("cannot restore into {}: {error}", data_dir.display()));
    fs::create_dir_all(data_dir).map_err(failed)?;
    let _claim = State::claim_unopened(&settings)?.ok_or_else(|| {
        Error::failed(format!("`mirrorpond serve` or a run is at work in {}", data_dir.display()))
            .hint("stop it, then restore")
    })?;
    if !args.force && !present_files(&settings).is_empty() {
        let file = words::shell_word(&args.file.to_string_lossy());
        return Err(Error::failed(format!("{} already holds data", data_dir.display()))
            .hint(format!("to set that data aside and go ahead: mirrorpond restore {file} --force")));
    }

    let unpacked = LockedFolder::new(data_dir)?;
    let manifest = backup::unpack(&args.file, unpacked.path())?;
    let trial = Settings { data_dir: unpacked.path().to_owned(), ..settings.clone() };
    let opens = Warehouse::open(&trial, Access::Read).and_then(|_| State::open(&trial)?.note_restore());
    opens.map_err(|error| error.context(format!("cannot restore {}", args.file.display())))?;

    Warehouse::require_no_writer(&settings)?;
    if let Some(lost) = stores(&trial).iter().find(|store| !store.is_file()) {
        return Err(Error::failed(format!("{} was removed while the backup was checked", lost.display()))
            .hint("nothing was changed; try again"));
    }
    let kept = set_aside(&settings).map_err(failed)?;
    move_into(data_dir, stores(&trial).into_iter().chain(logs(&trial))).map_err(failed)?;

    let shown = kept.as_deref().map(Path::to_string_lossy);
    invocation.show(&serde_json::json!({ "created_at": manifest.created_at, "kept": shown }), |_| {
        let made = settings.timezone.to_datetime(manifest.created_at).strftime("%F %T");
        output::line(format!("restored the backup of {made} into {}", data_dir.display()));
        if let Some(kept) = &kept {
            output::line(format!("what it replaced is kept in {}", kept.display()));
        }
    })
}

fn stores(settings: &Settings) -> [PathBuf; 2] {
    [settings.warehouse_path(), settings.state_path()]
}

fn logs(settings: &Settings) -> impl Iterator<Item = PathBuf> {
    let beside = |store: PathBuf| LOG_SUFFIXES.map(|suffix| [store.as_os_str(), suffix.as_ref()].join(OsStr::new("")));
    stores(settings).into_iter().flat_map(beside).map(PathBuf::from).filter(|log| log.exists())
}

fn present_files(settings: &Settings) -> Vec<PathBuf> {
    stores(settings).into_iter().filter(|store| store.exists()).chain(logs(settings)).collect()
}

fn set_aside(settings: &Settings) -> io::Result<Option<PathBuf>> {
    let files = present_files(settings);
    if files.is_empty() {
        return Ok(None);
    }
    let prefix = jiff::Timestamp::now().strftime("replaced-%Y%m%dT%H%M%SZ-").to_string();
    let kept = tempfile::Builder::new().prefix(&prefix).tempdir_in(&settings.data_dir)?.keep();
    move_into(&kept, files)?;
    Ok(Some(kept))
}

fn move_into(folder: &Path, files: impl IntoIterator<Item = PathBuf>) -> io::Result<()> {
    files.into_iter().try_for_each(|file| fs::rename(&file, folder.join(file.file_name().unwrap_or_default())))
}
