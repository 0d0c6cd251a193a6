//! The backups that schedules have written. A name alone would not tell them from another project's.

use std::path::Path;

use super::store::State;
use crate::model::Result;

impl State {
    /// The files' names, newest first.
    pub fn backups(&self, schedule: &str, folder: &Path) -> Result<Vec<String>> {
        let sql = "SELECT file FROM backups WHERE schedule = ? AND folder = ? ORDER BY rowid DESC";
        self.with(|connection| {
            connection.prepare(sql)?.query_map([schedule, &folder.to_string_lossy()], |row| row.get(0))?.collect()
        })
    }

    pub fn note_backup(&self, schedule: &str, folder: &Path, file: &str) -> Result<()> {
        self.execute("REPLACE INTO backups VALUES (?, ?, ?)", [schedule, &folder.to_string_lossy(), file])
    }

    pub fn forget_backup(&self, folder: &Path, file: &str) -> Result<()> {
        self.execute("DELETE FROM backups WHERE folder = ? AND file = ?", [&folder.to_string_lossy(), file])
    }
}
