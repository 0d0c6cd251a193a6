//! Which files a client may read.
//!
//! DuckDB enforces `allow_paths` too, but always adds the warehouse's own files to them. Merely
//! opening and closing one of those would drop this process's lock on it.

use std::path::{Component, Path, PathBuf};

use duckdb::Connection;

use crate::model::{Error, Result, quote_name, quote_text};
use crate::warehouse::Warehouse;

pub fn check(warehouse: &Warehouse, pattern: &str) -> Result<()> {
    if is_allowed(warehouse, pattern) == Some(true) {
        return Ok(());
    }
    Err(Error::failed(format!("Permission Error: SQL may not read {pattern}"))
        .hint("it reads only what serve.allow_paths lists in the config, and never the files of data_dir"))
}

pub fn closed_to_readers() -> Error {
    Error::failed("Permission Error: a reader's SQL reads no file").hint("an admin can load the file into a table")
}

/// Where DuckDB finds no table, it takes a name with a dot for a file's, even one written `x.csv`.
pub fn require_table(connection: &Connection, name: &[String]) -> Result<()> {
    if !name.join(".").contains('.') {
        return Ok(());
    }
    let quoted: Vec<String> = name.iter().map(|part| quote_name(part)).collect();
    // This asks the catalog alone.
    match connection.prepare(&format!("FROM pragma_table_info({})", quote_text(&quoted.join(".")))) {
        Ok(_) => Ok(()),
        Err(_) if name.iter().any(|part| part.contains('.')) => Err(closed_to_readers()),
        Err(error) => Err(Error::failed(error.to_string().split("\n\nLINE ").next().unwrap_or_default())),
    }
}

fn is_allowed(warehouse: &Warehouse, pattern: &str) -> Option<bool> {
    if pattern.starts_with('~') || pattern.starts_with("file:") || pattern.contains("://") {
        return Some(false);
    }
    let parts: Vec<Component<'_>> = Path::new(pattern).components().collect();
    let is_fixed = |part: &&Component<'_>| !part.as_os_str().to_string_lossy().contains(['*', '?', '[']);
    let (fixed, wild) = parts.split_at(parts.iter().take_while(is_fixed).count());
    if wild.contains(&Component::ParentDir) {
        return Some(false);
    }
    let start = resolve(&Path::new(".").join(fixed.iter().collect::<PathBuf>()))?;
    let data_dir = resolve(&warehouse.settings.data_dir)?;
    let descends = wild.len() > 1 || pattern.contains("**") || start.is_dir() && wild.is_empty();
    let reaches_data = start.starts_with(&data_dir) || (descends && data_dir.starts_with(&start));
    let mut allowed = warehouse.settings.serve.allow_paths.iter().filter_map(|path| resolve(path));
    Some(allowed.any(|path| start.starts_with(&path) && !(reaches_data && data_dir.starts_with(&path))))
}

/// `path` with its links followed, as far as it exists.
fn resolve(path: &Path) -> Option<PathBuf> {
    path.canonicalize().ok().or_else(|| Some(resolve(path.parent()?)?.join(path.file_name()?)))
}
