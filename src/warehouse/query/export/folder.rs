//! Puts a finished export in place of the last one. A manifest in the folder lists the files that
//! were exported, and no other file is ever replaced or removed.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::model::{Cancel, Error, Result};
use crate::os::files::{copy_access, exchange, hand_over, unless_missing};
use crate::warehouse::store::file_error;

const MANIFEST: &str = ".mirrorpond-export";
const DRAFT: &str = ".mirrorpond-draft";

/// Waits until no other export of this warehouse is at work.
pub fn take_turn(data_dir: &Path, dir: &Path, cancel: &Cancel) -> Result<File> {
    if dir.canonicalize().is_ok_and(|dir| data_dir.canonicalize().is_ok_and(|data_dir| dir == data_dir)) {
        return Err(Error::usage(format!("{} is data_dir itself", dir.display())).hint("export to another folder"));
    }
    let path = data_dir.join("export.lock");
    let lock = File::create(&path).map_err(|error| file_error("create", &path, &error))?;
    loop {
        match lock.try_lock() {
            Ok(()) => return Ok(lock),
            Err(TryLockError::WouldBlock) => cancel.sleep(Duration::from_millis(100))?,
            Err(TryLockError::Error(error)) => return Err(file_error("lock", &path, &error)),
        }
    }
}

/// Moves `files` from the folder `made` into `dir`.
pub fn replace(dir: &Path, made: &Path, files: &[String]) -> Result<()> {
    let failed = |error: io::Error| file_error("export to", dir, &error);
    let dir = &fs::create_dir_all(dir).and_then(|()| dir.canonicalize()).map_err(failed)?;
    let last = listed(dir).map_err(failed)?;
    if let Some(file) = files.iter().find(|file| !last.contains(file) && dir.join(file).symlink_metadata().is_ok()) {
        return Err(Error::failed(format!("{} exists, and no export wrote it", dir.join(file).display()))
            .hint("move it away, or export to another folder"));
    }
    let draft = dir.join(DRAFT);
    let result = stage(&draft, made, files)
        .and_then(|()| if swap_whole(dir, &draft, &last)? { Ok(()) } else { move_each(dir, &draft, files, &last) });
    // Gone already, unless a step failed; the next export clears what stays.
    let _ = fs::remove_dir_all(&draft);
    result.map_err(failed)
}

fn listed(dir: &Path) -> io::Result<Vec<String>> {
    let text = match fs::read_to_string(dir.join(MANIFEST)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
        text => text?,
    };
    let is_bare_name = |name: &&str| Path::new(name).file_name() == Some(name.as_ref());
    Ok(text.lines().filter(is_bare_name).map(str::to_owned).collect())
}

fn write_manifest(folder: &Path, files: &[String]) -> io::Result<()> {
    let path = folder.join(MANIFEST);
    fs::write(&path, files.join("\n") + "\n")?;
    sync(&path)
}

fn sync(file: &Path) -> io::Result<()> {
    File::options().write(true).open(file)?.sync_all()
}

/// Brings the files to the target's disk, from where renames do the rest.
fn stage(draft: &Path, made: &Path, files: &[String]) -> io::Result<()> {
    unless_missing(fs::remove_dir_all(draft))?;
    fs::create_dir(draft)?;
    for file in files {
        let (from, to) = (made.join(file), draft.join(file));
        hand_over(&from, &to)?;
        sync(&to)?;
    }
    write_manifest(draft, files)
}

/// Exchanges the two folders in one step, so that no reader finds tables of two exports. Declines
/// where that would take other files along, or where the system cannot do it.
fn swap_whole(dir: &Path, draft: &Path, last: &[String]) -> io::Result<bool> {
    let Some(beside) = beside(dir) else { return Ok(false) };
    retire(&beside)?;
    let is_ours = |name: &str| name == MANIFEST || name == DRAFT || last.iter().any(|file| file == name);
    let names = fs::read_dir(dir)?.map(|entry| entry.map(|entry| entry.file_name())).collect::<io::Result<Vec<_>>>()?;
    // One file is replaced in one step anyway.
    let is_single = last.len() == 1 && listed(draft)? == last;
    let is_current = std::env::current_dir().is_ok_and(|current| current == dir);
    if is_single || is_current || !names.iter().all(|name| name.to_str().is_some_and(is_ours)) {
        return Ok(false);
    }
    if copy_access(dir, draft).and_then(|()| fs::rename(draft, &beside)).is_err() {
        return Ok(false);
    }
    if exchange(&beside, dir) { retire(&beside).map(|()| true) } else { fs::rename(&beside, draft).map(|()| false) }
}

fn beside(dir: &Path) -> Option<PathBuf> {
    Some(dir.with_file_name(format!(".{}{DRAFT}", dir.file_name()?.to_string_lossy())))
}

/// Removes an export that is no longer current. A file that someone added meanwhile stays.
fn retire(folder: &Path) -> io::Result<()> {
    for file in listed(folder)?.iter().map(String::as_str).chain([MANIFEST]) {
        unless_missing(fs::remove_file(folder.join(file)))?;
    }
    let _ = fs::remove_dir(folder);
    Ok(())
}

fn move_each(dir: &Path, draft: &Path, files: &[String], last: &[String]) -> io::Result<()> {
    let publish = |names: &[String]| {
        write_manifest(draft, names).and_then(|()| fs::rename(draft.join(MANIFEST), dir.join(MANIFEST)))
    };
    // Should this be cut short, the next export must know the files of both as its own.
    publish(&[files, last].concat())?;
    for file in files {
        fs::rename(draft.join(file), dir.join(file))?;
    }
    for stale in last.iter().filter(|file| !files.contains(file)) {
        unless_missing(fs::remove_file(dir.join(stale)))?;
    }
    publish(files)
}
