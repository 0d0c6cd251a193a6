//! The console's saved queries.

use rusqlite::{Connection, OptionalExtension, Row, params};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::columns::Json;
use super::store::State;
use crate::model::{Error, Result};

#[derive(Debug, Serialize)]
pub struct SavedQuery {
    pub name: String,
    pub sql: String,
    pub chart: Value,
    pub order: i32,
}

/// What a change may overwrite.
#[derive(Debug, Deserialize)]
#[serde(untagged, expecting = "`overwrite` is true, false, or the `sql` and `chart` that may be overwritten")]
pub enum Overwrite {
    Anything(bool),
    Only { sql: String, chart: Value },
}

impl Overwrite {
    fn refusal(&self, connection: &Connection, name: &str) -> rusqlite::Result<Option<Error>> {
        let old = connection.query_row("SELECT * FROM saved_queries WHERE name = ?", [name], read).optional()?;
        let message = old.and_then(|old| match self {
            Self::Anything(true) => None,
            Self::Anything(false) => Some(format!("there already is a saved query named {name}")),
            Self::Only { sql, chart } => ((sql, chart) != (&old.sql, &old.chart))
                .then(|| format!("the saved query {name} has changed since it was read")),
        });
        Ok(message.map(|message| Error::held(message).hint("choose another name, or say `\"overwrite\": true`")))
    }
}

fn read(row: &Row<'_>) -> rusqlite::Result<SavedQuery> {
    Ok(SavedQuery {
        name: row.get("name")?,
        sql: row.get("sql")?,
        chart: row.get::<_, Json<_>>("chart")?.0,
        order: row.get("position")?,
    })
}

impl State {
    pub fn saved_queries(&self) -> Result<Vec<SavedQuery>> {
        let sql = "SELECT * FROM saved_queries ORDER BY position, name";
        self.with(|connection| connection.prepare(sql)?.query_map([], read)?.collect())
    }

    /// With no `order`, a new query goes last and an old one keeps its place.
    pub fn save_query(
        &self,
        name: &str,
        sql: &str,
        chart: &Value,
        order: Option<i32>,
        overwrite: &Overwrite,
    ) -> Result<SavedQuery> {
        self.with(|connection| {
            let transaction = connection.transaction()?;
            if let Some(refusal) = overwrite.refusal(&transaction, name)? {
                return Ok(Err(refusal));
            }
            let saved = transaction.query_row(
                "INSERT INTO saved_queries
                 VALUES (?1, ?2, ?3, coalesce(?4, (SELECT min(max(position) + 1, ?5) FROM saved_queries), 0))
                 ON CONFLICT DO UPDATE SET sql = ?2, chart = ?3, position = ifnull(?4, position)
                 RETURNING *",
                params![name, sql, Json(chart), order, i32::MAX],
                read,
            )?;
            transaction.commit().map(|()| Ok(saved))
        })?
    }

    /// Gives a query another name or place, and leaves its text alone. `None` if there is no such query.
    pub fn move_query(
        &self,
        name: &str,
        new_name: &str,
        order: Option<i32>,
        overwrite: &Overwrite,
    ) -> Result<Option<SavedQuery>> {
        self.with(|connection| {
            let transaction = connection.transaction()?;
            if let Some(refusal) = overwrite.refusal(&transaction, new_name)?.filter(|_| new_name != name) {
                return Ok(Err(refusal));
            }
            let sql = "UPDATE OR REPLACE saved_queries SET name = ?, position = ifnull(?, position) WHERE name = ? RETURNING *";
            let moved = transaction.query_row(sql, params![new_name, order, name], read).optional()?;
            transaction.commit().map(|()| Ok(moved))
        })?
    }

    /// Whether there was such a query.
    pub fn remove_query(&self, name: &str) -> Result<bool> {
        Ok(self.with(|connection| connection.execute("DELETE FROM saved_queries WHERE name = ?", [name]))? > 0)
    }
}
