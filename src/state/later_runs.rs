//! What the run log has gained since a given run.

use rusqlite::params;

use super::columns::Json;
use super::store::State;
use crate::model::{Result, RunId};

/// Of one flow.
pub struct LaterRuns {
    pub flow: String,
    pub newest: RunId,
    pub unfinished: Vec<RunId>,
}

impl State {
    /// Sums up the runs after `newest`, and `also` those.
    pub fn runs_since(&self, newest: RunId, also: &[RunId]) -> Result<Vec<LaterRuns>> {
        let sql = "SELECT flow, max(run), json_group_array(run) FILTER (WHERE status = 'running') FROM runs NOT INDEXED
                   WHERE run > ? OR run IN (SELECT value FROM json_each(?)) GROUP BY flow";
        self.with(|connection| {
            let mut statement = connection.prepare_cached(sql)?;
            let rows = statement.query_map(params![newest, Json(also)], |row| {
                Ok(LaterRuns { flow: row.get(0)?, newest: row.get(1)?, unfinished: row.get::<_, Json<_>>(2)?.0 })
            })?;
            rows.collect()
        })
    }

    /// The first `undo` of `run` that committed.
    pub fn undone_by(&self, run: RunId) -> Result<Option<RunId>> {
        let sql = "SELECT min(run) FROM runs
                   WHERE run > ?1 AND mode = 'undo' AND status IN ('success', 'partial') AND job ->> 'run' = ?1";
        self.with(|connection| connection.query_row(sql, [run], |row| row.get(0)))
    }
}
