//! Paths as users write them.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use super::{Error, Result};

/// Refuses a URL, which the system would take for a folder named `s3:`. Only its scheme is shown,
/// since the rest may hold a key.
pub fn require_local(path: &Path) -> Result<()> {
    // One letter is a drive of Windows.
    let is_scheme = |text: &str| {
        text.len() > 1
            && text.starts_with(|c: char| c.is_ascii_alphabetic())
            && text.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
    };
    match path.to_string_lossy().trim_start().split_once(":/") {
        Some((scheme, _)) if is_scheme(scheme) => {
            Err(Error::usage(format!("{scheme}://… is a URL, and only a path on this machine will do"))
                .hint("to send tables to a bucket, add it under `lakes` in the config, then: mirrorpond publish"))
        }
        _ => Ok(()),
    }
}

/// A file's name below `folder`. It is stored, so it has the same slashes on every system.
pub fn name_within(folder: &Path, file: &Path) -> String {
    let parts: PathBuf = file.strip_prefix(folder).unwrap_or(file).components().collect();
    parts.to_string_lossy().replace(MAIN_SEPARATOR, "/")
}
