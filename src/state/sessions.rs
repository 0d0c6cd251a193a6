//! The console's sessions, which outlast a restart.

use jiff::Timestamp;
use rusqlite::{OptionalExtension, Row, params};

use super::columns::Time;
use super::store::State;
use crate::model::Result;

/// Of each user. The oldest gives way.
const MOST_SESSIONS: u32 = 100;

pub struct Session {
    pub user: String,
    pub seal: String,
}

impl State {
    pub fn begin_session(&self, id: &str, Session { user, seal }: &Session, expires_at: Timestamp) -> Result<()> {
        self.execute("INSERT INTO sessions VALUES (?, ?, ?, ?)", params![id, user, seal, Time(expires_at)])?;
        self.execute(
            "DELETE FROM sessions WHERE expires_at <= ?
                 OR id IN (SELECT id FROM sessions WHERE user = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?)",
            params![Time(Timestamp::now()), user, MOST_SESSIONS],
        )
    }

    pub fn session(&self, id: &str) -> Result<Option<Session>> {
        let sql = "SELECT user, seal FROM sessions WHERE id = ? AND expires_at > ?";
        let read = |row: &Row<'_>| Ok(Session { user: row.get(0)?, seal: row.get(1)? });
        self.with(|connection| connection.query_row(sql, params![id, Time(Timestamp::now())], read).optional())
    }

    pub fn end_session(&self, id: &str) -> Result<()> {
        self.execute("DELETE FROM sessions WHERE id = ?", [id])
    }
}
