//! What makes the flows that are not in the config file.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use rusqlite::{Connection, params};
use serde::de::DeserializeOwned;

use super::columns::Json;
use super::store::State;
use crate::config::{SeenTable, Settings, Stored};
use crate::model::Result;

impl State {
    /// `settings` with the stored flows as they stand now. Only the process that runs flows changes those.
    pub fn complete<'a>(&self, settings: &'a Settings) -> Result<Cow<'a, Settings>> {
        let revision = self.flows_revision.load(Ordering::SeqCst);
        if settings.stored.revision == revision {
            return Ok(Cow::Borrowed(settings));
        }
        let stored = self.with(|connection| {
            let snapshot = connection.transaction()?;
            Ok(Stored {
                is_trial: false,
                revision,
                added: read(&snapshot, "SELECT name, definition FROM added_flows")?.into_iter().collect(),
                tables: read(&snapshot, "SELECT name, facts FROM seen_tables")?.into_iter().map(|row| row.1).collect(),
                unlisted: read(&snapshot, "SELECT source, failure FROM unlisted_sources")?.into_iter().collect(),
            })
        })?;
        settings.with_stored(stored).map(Cow::Owned)
    }

    /// Like [`State::complete`], for settings that are shared.
    pub fn completed(&self, settings: &Arc<Settings>) -> Result<Arc<Settings>> {
        Ok(match self.complete(settings)? {
            Cow::Borrowed(_) => settings.clone(),
            Cow::Owned(complete) => Arc::new(complete),
        })
    }

    /// Writes where `new` differs from `old`.
    pub fn save_stored(&self, old: &Stored, new: &Stored) -> Result<()> {
        if old == new {
            return Ok(());
        }
        let mut unseen: HashMap<_, &SeenTable> = old.tables.iter().map(|old| ((&old.source, &old.name), old)).collect();
        self.with(|connection| {
            let transaction = connection.transaction()?;
            for table in new.tables.iter().filter(|table| unseen.remove(&(&table.source, &table.name)) != Some(*table))
            {
                let sql = "INSERT INTO seen_tables VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET facts = ?3";
                transaction.prepare_cached(sql)?.execute(params![table.source, table.name, Json(table)])?;
            }
            for (source, name) in unseen.into_keys() {
                transaction.execute("DELETE FROM seen_tables WHERE source = ? AND name = ?", [source, name])?;
            }
            transaction.execute("DELETE FROM unlisted_sources", [])?;
            for (source, failure) in &new.unlisted {
                transaction.execute("INSERT INTO unlisted_sources VALUES (?, ?)", params![source, Json(failure)])?;
            }
            if old.added != new.added {
                transaction.execute("DELETE FROM added_flows", [])?;
                for (name, definition) in &new.added {
                    transaction.execute("INSERT INTO added_flows VALUES (?, ?)", params![name, Json(definition)])?;
                }
            }
            transaction.commit()
        })?;
        self.flows_revision.fetch_add(1, Ordering::SeqCst);
        Ok(())
    }
}

/// In the order in which the rows were first stored.
fn read<T: DeserializeOwned>(connection: &Connection, select: &str) -> rusqlite::Result<Vec<(String, T)>> {
    let mut statement = connection.prepare(&format!("{select} ORDER BY rowid"))?;
    statement.query_map([], |row| Ok((row.get(0)?, row.get::<_, Json<T>>(1)?.0)))?.collect()
}
