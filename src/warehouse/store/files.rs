//! Paths in messages and in SQL.

use std::io::ErrorKind;
use std::path::Path;

use crate::model::{Error, quote_text};

/// `doing` is a verb such as `read`.
pub fn file_error(doing: &str, path: &Path, error: &std::io::Error) -> Error {
    let failure = Error::failed(format!("cannot {doing} {}: {error}", path.display()));
    match error.kind() {
        ErrorKind::StorageFull => failure.hint("free some disk space"),
        ErrorKind::ReadOnlyFilesystem => failure.hint("under systemd, add the folder to the unit's ReadWritePaths="),
        _ => failure,
    }
}

pub fn quote_path(path: &Path) -> String {
    quote_text(&path.to_string_lossy())
}
