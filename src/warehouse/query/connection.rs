//! Each statement from a client gets a connection of its own.

use std::time::{Duration, Instant};

use duckdb::Connection;

use crate::config::Role;
use crate::model::{Cancel, Error, Result, TableName, quote_name, quote_text};
use crate::warehouse::store::{Warehouse, watch};

/// One statement from a client.
#[derive(Clone, Copy)]
pub struct Query<'a> {
    pub sql: &'a str,
    /// The statement's own, since it is also cancelled when a run needs the memory.
    pub cancel: &'a Cancel,
    /// Covers the delivery of the rows too, so that no reader holds a snapshot for good.
    pub time_limit: Option<Duration>,
    pub setup: Option<&'a Setup>,
    pub role: Role,
}

/// What a client with a session expects its statement's connection to have.
pub struct Setup {
    pub time_zone: String,
    pub search_path: Vec<String>,
    /// Statements that make temporary objects, each with its parameter. No check sees them, so they
    /// are never a client's text.
    pub definitions: Vec<(&'static str, Option<String>)>,
}

impl Warehouse {
    /// Gives `work` the query's connection, and the query as it is to run there. Its SQL is not yet checked.
    pub(super) fn with_connection<T: Send>(
        &self,
        query: Query<'_>,
        work: impl FnOnce(&Connection, Query<'_>) -> Result<T> + Send,
    ) -> Result<T> {
        let deadline = query.time_limit.and_then(|limit| Instant::now().checked_add(limit));
        let admission = self.clients.admit(query.cancel, deadline)?;
        watch(self.connect()?, query.cancel, query.time_limit, |connection| {
            if let Some(Setup { time_zone, search_path, definitions }) = query.setup {
                set_time_zone(connection, time_zone)?;
                if *search_path != [TableName::DEFAULT_SCHEMA] {
                    set_search_path(connection, search_path)?;
                }
                for (sql, parameter) in definitions {
                    connection.execute(sql, duckdb::params_from_iter(parameter))?;
                }
            }
            let sql = &self.with_journals(connection, query.sql)?;
            work(connection, Query { sql, ..query })
        })
        .map_err(|error| admission.explain(error))
    }

    /// DuckDB's name for the time zone `wanted`, or else for the configured one.
    pub fn time_zone(&self, wanted: Option<&str>) -> Result<String> {
        let connection = self.connect()?;
        if let Some(zone) = wanted {
            set_time_zone(&connection, zone)?;
        }
        Ok(connection.query_row("SELECT current_setting('TimeZone')", [], |row| row.get(0))?)
    }
}

fn set_time_zone(connection: &Connection, zone: &str) -> Result<()> {
    connection.execute_batch(&format!("SET SESSION TimeZone = {}", quote_text(zone))).map_err(|_| {
        Error::usage(format!("the time zone {zone} is not known")).hint("use a name such as Europe/Lisbon or UTC")
    })
}

/// Passes over a schema that does not exist, where DuckDB would refuse the whole path.
fn set_search_path(connection: &Connection, wanted: &[String]) -> Result<()> {
    let mut listing =
        connection.prepare("SELECT schema_name FROM duckdb_schemas() WHERE database_name = current_database()")?;
    let schemas: Vec<String> = listing.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?;
    let exists = |name: &&String| schemas.iter().any(|schema| schema.eq_ignore_ascii_case(name));
    let path: Vec<String> = wanted.iter().filter(exists).map(|name| quote_name(name)).collect();
    Ok(connection.execute_batch(&format!("SET search_path = {}", quote_text(&path.join(","))))?)
}
