//! The warehouse's format version, and the migrations that raise it.

use std::path::Path;

use duckdb::Connection;

use crate::model::{Error, Result};
use crate::os::failpoint;

/// Format N is what the first N of these make.
const MIGRATIONS: &[&str] = &[
    include_str!("../../../schema/warehouse/0001_bookkeeping.sql"),
    include_str!("../../../schema/warehouse/0002_observations.sql"),
    include_str!("../../../schema/warehouse/0003_row_hashes.sql"),
    include_str!("../../../schema/warehouse/0004_history.sql"),
];

/// Fails on a format newer than this program's.
fn stored(root: &Connection, path: &Path) -> Result<usize> {
    let version = match root.query_row("SELECT max(version) FROM _mirrorpond.format", [], |row| row.get(0)) {
        Ok(version) => version,
        // Listing the catalog is slower than reading the table, so it is only the second question.
        Err(error) if has_format_table(root)? => return Err(Error::from(error).context(path.display())),
        Err(_) => 0,
    };
    if version > MIGRATIONS.len() {
        root.execute_batch("PRAGMA disable_checkpoint_on_shutdown")?;
        let (path, known) = (path.display(), MIGRATIONS.len());
        return Err(Error::failed(format!(
            "{path} has format version {version}, newer than this mirrorpond's {known}"
        ))
        .hint("it was left untouched; upgrade mirrorpond"));
    }
    Ok(version)
}

fn has_format_table(root: &Connection) -> Result<bool> {
    let sql = "SELECT count(*) > 0 FROM duckdb_tables() WHERE schema_name = '_mirrorpond' AND table_name = 'format'";
    Ok(root.query_row(sql, [], |row| row.get(0))?)
}

pub fn is_current(root: &Connection, path: &Path) -> Result<bool> {
    Ok(stored(root, path)? == MIGRATIONS.len())
}

/// After an error the caller must close the connection, which rolls the failed step back.
pub fn migrate(root: &Connection, path: &Path) -> Result<()> {
    for (migration, version) in MIGRATIONS.iter().zip(1..).skip(stored(root, path)?) {
        let steps = format!(
            "BEGIN;
             CREATE SCHEMA IF NOT EXISTS _mirrorpond;
             {migration}
             CREATE OR REPLACE TABLE _mirrorpond.format AS SELECT {version} AS version;"
        );
        root.execute_batch(&steps)
            .and_then(|()| {
                failpoint::reach("while-migrating");
                root.execute_batch("COMMIT")
            })
            .map_err(|error| Error::from(error).context(format!("raising {} to format {version}", path.display())))?;
    }
    Ok(())
}
