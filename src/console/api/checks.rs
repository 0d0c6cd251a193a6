//! The config's checks: their last results, their rows, and running them.

use axum::extract::{Path, Query};
use axum::response::Response;
use axum::{Extension, Json};
use serde::Deserialize;

use super::data::{self, QueryRequest};
use crate::config::{Role, Settings};
use crate::console::app::{App, Shared};
use crate::console::auth::caller::Caller;
use crate::console::error::{ApiError, ApiResult};
use crate::model::{Error, ErrorKind, Status};
use crate::scheduler::checks::{self, CheckStatus, Tested};
use crate::scheduler::redacted;
use crate::warehouse::query::Format;

/// A reader is told no more, since DuckDB's errors quote the SQL.
const FAILED: &str = "the check could not run, and an admin can see why";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Wanted {
    format: Option<Format>,
    limit: Option<usize>,
}

pub async fn list(app: Shared, caller: Extension<Caller>) -> ApiResult<Json<Vec<CheckStatus>>> {
    app.blocking(move |app| Ok(Json(statuses(app, caller.role)?))).await
}

pub(super) fn statuses(app: &App, role: Role) -> ApiResult<Vec<CheckStatus>> {
    let mut statuses = checks::statuses(&app.settings(), &app.state)?;
    if role != Role::Admin {
        statuses.iter_mut().for_each(hide_sql);
    }
    Ok(statuses)
}

/// It has its `${NAME}` filled in.
fn hide_sql(check: &mut CheckStatus) {
    check.sql.clear();
    if let Some(result) = check.last_result.as_mut().filter(|result| result.status == Status::Failed) {
        result.message = Some(FAILED.to_owned());
    }
}

pub async fn test(app: Shared, Path(name): Path<String>) -> ApiResult<Json<Tested>> {
    app.while_client_waits(move |app, cancel| {
        let settings = app.settings();
        sql_of(&settings, &name)?;
        Ok(Json(checks::test(&name, &settings, &app.state, &app.warehouse, cancel)?))
    })
    .await
}

/// Its rows as they are now, as the caller's own query would give them.
pub async fn rows(
    app: Shared,
    caller: Extension<Caller>,
    Path(name): Path<String>,
    Query(Wanted { format, limit }): Query<Wanted>,
) -> ApiResult<Response> {
    let (settings, role) = (app.settings(), caller.role);
    let request = QueryRequest { sql: sql_of(&settings, &name)?.clone(), format, limit };
    request.check()?;
    data::query(app, caller, Json(request)).await.map_err(|ApiError { status, error }| {
        let is_told = role == Role::Admin || error.kind == ErrorKind::Cancelled;
        let error =
            if is_told { redacted(&settings, &error) } else { Error { kind: error.kind, ..Error::failed(FAILED) } };
        ApiError { status, error }
    })
}

fn sql_of<'a>(settings: &'a Settings, name: &str) -> ApiResult<&'a String> {
    settings
        .checks
        .get(name)
        .ok_or_else(|| ApiError::not_found(Error::usage(format!("there is no check named {name}"))))
}
