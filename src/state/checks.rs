//! How each check last ended.

use jiff::Timestamp;
use rusqlite::{OptionalExtension, params};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::columns::Json;
use super::store::State;
use crate::model::{Result, Status};

/// It quotes no value of a row, since that may be erased later.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CheckResult {
    pub status: Status,
    /// How many rows the check returned. `None` if it failed.
    pub rows: Option<u64>,
    pub message: Option<String>,
    pub started_at: Timestamp,
    pub seconds: f64,
}

impl State {
    /// `None` unless it has run with this very `sql`.
    pub fn check_result(&self, name: &str, sql: &str) -> Result<Option<CheckResult>> {
        let select = "SELECT result FROM checks WHERE name = ? AND sql_hash = ?";
        self.with(|connection| {
            connection.query_row(select, [name, &hash(sql)], |row| Ok(row.get::<_, Json<_>>(0)?.0)).optional()
        })
    }

    pub fn save_check_result(&self, name: &str, sql: &str, result: &CheckResult) -> Result<()> {
        self.execute("REPLACE INTO checks VALUES (?, ?, ?)", params![name, hash(sql), Json(result)])
    }
}

fn hash(sql: &str) -> String {
    hex::encode(Sha256::digest(sql))
}
