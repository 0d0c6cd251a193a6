//! Running the config's checks: queries that should return no rows.

use std::time::Instant;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::check::redacted;
use crate::config::{Role, Settings};
use crate::model::sql::{Syntax, template};
use crate::model::words::count;
use crate::model::{Cancel, Error, Result, Status};
use crate::state::{CheckResult, State};
use crate::warehouse::Warehouse;
use crate::warehouse::query::{Grid, Query};

const FIRST_ROWS: usize = 10;
/// DuckDB's errors that arise before it has read a row.
const VALUE_FREE: [&str; 3] = ["Parser Error", "Catalog Error", "Binder Error"];

/// A check as the API lists it.
#[derive(Serialize, Deserialize)]
pub struct CheckStatus {
    pub check: String,
    pub sql: String,
    pub last_result: Option<CheckResult>,
}

/// A check that has just run, with what only its caller is told.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tested {
    pub check: String,
    #[serde(flatten)]
    pub result: CheckResult,
    pub first: Option<Grid>,
    pub error: Option<Error>,
}

pub fn statuses(settings: &Settings, state: &State) -> Result<Vec<CheckStatus>> {
    let status = |(check, sql): (&String, &String)| {
        let last_result = state.check_result(check, sql)?;
        Ok(CheckStatus { check: check.clone(), sql: settings.redactor.redact(sql), last_result })
    };
    settings.checks.iter().map(status).collect()
}

/// Runs the configured check of this name, and stores how it ended. Fails only if it is cancelled.
pub fn test(check: &str, settings: &Settings, state: &State, warehouse: &Warehouse, cancel: &Cancel) -> Result<Tested> {
    let (sql, started_at, began) = (&settings.checks[check], Timestamp::now(), Instant::now());
    let found = first_rows(sql, warehouse, cancel).map_err(|error| redacted(settings, &error));
    cancel.check()?;
    let (status, message) = match &found {
        Ok((0, _)) => (Status::Success, None),
        Ok((rows, _)) => (Status::Held, Some(format!("it returned {}", count(*rows, "row")))),
        Err(error) => (Status::Failed, Some(without_values(error))),
    };
    let (rows, seconds) = (found.as_ref().ok().map(|(rows, _)| *rows), began.elapsed().as_millis() as f64 / 1000.0);
    let result = CheckResult { status, rows, message, started_at, seconds };
    if let Err(error) = state.save_check_result(check, sql, &result) {
        tracing::warn!("the result of the check {check} was not recorded: {error}");
    }
    let error = found.as_ref().err().cloned();
    Ok(Tested { check: check.to_owned(), result, first: found.ok().map(|(_, first)| first), error })
}

/// With the number of all of them.
fn first_rows(sql: &str, warehouse: &Warehouse, cancel: &Cancel) -> Result<(u64, Grid)> {
    // A query that gives way to a run is cancelled, and that must not reach its job.
    let own = &Cancel::default();
    let _hook = cancel.pass_on_to(own);
    let grid =
        |sql, rows| warehouse.grid(Query { sql, cancel: own, time_limit: None, setup: None, role: Role::Admin }, rows);
    let (first, counting) =
        (grid(sql, FIRST_ROWS)?, format!("SELECT count(*) FROM ({}\n)", template::bare(sql, Syntax::DUCKDB)));
    let counted = if first.truncated { grid(&counting, 1)?.rows.concat().pop().flatten() } else { None };
    let counted = counted.and_then(|count| count.parse().ok()).unwrap_or(0);
    Ok((counted.max(first.rows.len() as u64), first))
}

fn without_values(error: &Error) -> String {
    let line = error.message.lines().next().unwrap_or_default();
    match line.split_once(": ") {
        Some((kind, _)) if kind.ends_with(" Error") && !VALUE_FREE.contains(&kind) => kind.to_owned(),
        _ => line.to_owned(),
    }
}
