//! Removing old messages, which may quote values that have since been masked or erased.

use rusqlite::params;

use super::columns::Json;
use super::runs::CUT_OFF;
use super::store::State;
use crate::model::{Error, Result};

pub const REMOVED_MESSAGE: &str =
    "this message was removed, since it may have quoted a value that is now masked or erased";

impl State {
    /// The flows that failed with one of `flows` in a group, and so repeat its message.
    pub fn flows_quoting(&self, flows: &[String]) -> Result<Vec<String>> {
        let sql =
            "SELECT DISTINCT flow FROM runs, json_each(?) WHERE instr(message, 'since ' || value || ' of its group')";
        self.with(|connection| connection.prepare(sql)?.query_map([Json(flows)], |row| row.get(0))?.collect())
    }

    /// Removes those of the runs of `flows`, and of the schedules that quote such a run. Then it rewrites the file.
    pub fn remove_messages(&self, flows: &[String]) -> Result<()> {
        let is_busy = self.with(|connection| {
            connection.execute(
                "UPDATE runs SET warnings = '[]', message = iif(message IS NOT NULL AND status <> 'success', ?2, NULL)
                 WHERE flow IN (SELECT value FROM json_each(?1)) AND message IS NOT ?3",
                params![Json(flows), REMOVED_MESSAGE, CUT_OFF],
            )?;
            connection.execute(
                "UPDATE schedules SET last_run = json_set(last_run, '$.message', ?2)
                 WHERE EXISTS (SELECT 1 FROM json_each(?1) WHERE instr(last_run ->> 'message', value || ': ') = 1)",
                params![Json(flows), REMOVED_MESSAGE],
            )?;
            connection.execute_batch("VACUUM")?;
            connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))
        })?;
        if is_busy { Err(Error::failed("another program is reading state.sqlite")) } else { Ok(()) }
    }
}
