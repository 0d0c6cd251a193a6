//! Schedules, and what each must remember across restarts.

use jiff::Timestamp;
use rusqlite::params;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::columns::{Json, Time};
use super::store::State;
use crate::config::Settings;
use crate::model::{Result, Status};

/// A changed definition starts its timer afresh, and stays paused if it was.
const SAVE: &str = "INSERT INTO schedules (name, in_file, definition) VALUES (?1, ?2, ?3)
                    ON CONFLICT DO UPDATE SET in_file = ?2, definition = ?3, timer_from = NULL
                    WHERE in_file <> ?2 OR definition <> ?3";

#[derive(Clone, Debug, Default)]
pub struct StoredSchedule {
    pub name: String,
    pub in_file: bool,
    pub definition: Value,
    pub paused: bool,
    pub timer_from: Option<Timestamp>,
    pub probe_value: Option<ProbeValue>,
    pub last_run: Option<ScheduleRun>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ProbeValue {
    /// A hash of the probe, the steps and their flows. The reading stands for those alone.
    pub basis: String,
    pub reading: Vec<(String, Option<String>)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ScheduleRun {
    pub status: Status,
    pub started_at: Timestamp,
    pub seconds: f64,
    pub reason: String,
    /// Why the first step that was not a success ended as it did.
    pub message: Option<String>,
    /// The steps that did not run because an earlier one stopped the schedule, in words.
    #[serde(default)]
    pub skipped: Vec<String>,
    /// It failed because it was asked to stop.
    #[serde(default)]
    pub cancelled: bool,
}

impl State {
    /// In the order in which they were first stored.
    pub fn schedules(&self) -> Result<Vec<StoredSchedule>> {
        self.with(|connection| {
            let mut statement = connection.prepare_cached("SELECT * FROM schedules ORDER BY rowid")?;
            let rows = statement.query_map([], |row| {
                Ok(StoredSchedule {
                    name: row.get("name")?,
                    in_file: row.get("in_file")?,
                    definition: row.get::<_, Json<_>>("definition")?.0,
                    paused: row.get("paused")?,
                    timer_from: row.get::<_, Option<Time>>("timer_from")?.map(|time| time.0),
                    probe_value: row.get::<_, Json<_>>("probe_value")?.0,
                    last_run: row.get::<_, Json<_>>("last_run")?.0,
                })
            })?;
            rows.collect()
        })
    }

    /// Makes the stored copies of the config file's schedules match it.
    pub fn copy_schedules(&self, settings: &Settings) -> Result<()> {
        let names: Vec<&String> = settings.schedules.keys().collect();
        self.with(|connection| {
            let transaction = connection.transaction()?;
            let gone = "DELETE FROM schedules WHERE in_file AND name NOT IN (SELECT value FROM json_each(?))";
            transaction.execute(gone, [Json(names)])?;
            for schedule in settings.schedules.values() {
                transaction.execute(SAVE, params![schedule.name, true, Json(&schedule.written)])?;
            }
            transaction.commit()
        })
    }

    pub fn save_schedule(&self, name: &str, definition: &Value) -> Result<()> {
        self.execute(SAVE, params![name, false, Json(definition)])
    }

    pub fn remove_schedule(&self, name: &str) -> Result<()> {
        self.execute("DELETE FROM schedules WHERE name = ?", [name])
    }

    /// Times that pass during a pause are not made up for.
    pub fn set_paused(&self, name: &str, paused: bool) -> Result<()> {
        let sql = "UPDATE schedules SET paused = ?2, timer_from = NULL WHERE name = ?1 AND paused <> ?2";
        self.execute(sql, params![name, paused])
    }

    pub fn set_timer_from(&self, name: &str, time: Timestamp) -> Result<()> {
        self.execute("UPDATE schedules SET timer_from = ?2 WHERE name = ?1 AND NOT paused", params![name, Time(time)])
    }

    pub fn set_probe_value(&self, name: &str, value: Option<&ProbeValue>) -> Result<()> {
        self.execute("UPDATE schedules SET probe_value = ?2 WHERE name = ?1", params![name, Json(value)])
    }

    pub fn set_last_run(&self, name: &str, run: &ScheduleRun) -> Result<()> {
        self.execute("UPDATE schedules SET last_run = ?2 WHERE name = ?1", params![name, Json(run)])
    }
}
