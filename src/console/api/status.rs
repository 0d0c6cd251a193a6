//! Routes that only look.

use axum::extract::{Path, Query};
use axum::{Extension, Json};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::checks;
use crate::config::{DialectName, Role, Source, SourceKind};
use crate::console::app::{App, Shared};
use crate::console::auth::caller::Caller;
use crate::console::error::{ApiError, ApiResult};
use crate::model::{Error, RunId};
use crate::scheduler::catalog::ScheduleStatus;
use crate::scheduler::checks::CheckStatus;
use crate::scheduler::{self, Overview, RunDetail, redacted};
use crate::source::dialect_of;
use crate::state::{Run, RunFilter};
use crate::sync;

#[derive(Deserialize)]
pub struct StatusOptions {
    /// Adds what `/me` and `/checks` answer, which spares a poll two requests.
    #[serde(default)]
    all: bool,
}

#[derive(Serialize)]
pub struct Status {
    #[serde(flatten)]
    overview: Overview,
    #[serde(skip_serializing_if = "Option::is_none")]
    caller: Option<Caller>,
    #[serde(skip_serializing_if = "Option::is_none")]
    checks: Option<Vec<CheckStatus>>,
}

pub async fn overview(
    app: Shared,
    Extension(caller): Extension<Caller>,
    Query(StatusOptions { all }): Query<StatusOptions>,
) -> ApiResult<Json<Status>> {
    let role = caller.role;
    let gather = move |app: &App| {
        Ok((app.scheduler.overview(&app.serving)?, all.then(|| checks::statuses(app, role)).transpose()?))
    };
    let (mut overview, checks) = app.blocking(gather).await?;
    // It may quote the file, whose new secrets the redactor does not know.
    if let Some(error) = overview.config.error.as_mut().filter(|_| caller.role != Role::Admin) {
        *error = "the config is invalid, and an admin can see why".to_owned();
    }
    hide_definitions(&mut overview.schedules, caller.role);
    Ok(Json(Status { overview, caller: all.then_some(caller), checks }))
}

/// They have their `${NAME}` filled in.
pub fn hide_definitions(schedules: &mut [ScheduleStatus], role: Role) {
    if role != Role::Admin {
        schedules.iter_mut().for_each(|schedule| schedule.definition = json!({}));
    }
}

pub async fn runs(app: Shared, Query(filter): Query<RunFilter>) -> ApiResult<Json<Vec<Run>>> {
    app.blocking(move |app| Ok(Json(app.state.runs_named(&filter, &app.settings())?))).await
}

pub async fn run(app: Shared, Path(run): Path<RunId>) -> ApiResult<Json<RunDetail>> {
    app.blocking(move |app| app.scheduler.run_detail(run).map(Json).map_err(ApiError::not_found)).await
}

pub async fn sources(app: Shared) -> Json<Vec<Value>> {
    Json(app.settings().sources.values().map(|source| describe(source, None)).collect())
}

/// Connects to learn the dialect.
pub async fn source(app: Shared, Path(name): Path<String>) -> ApiResult<Json<Value>> {
    app.while_client_waits(move |app, cancel| {
        let settings = app.settings();
        let missing = || ApiError::not_found(Error::usage(format!("there is no source named {name}")));
        let source = settings.sources.get(&name).ok_or_else(missing)?;
        let detected = dialect_of(source, cancel).map_err(|error| redacted(&settings, &error))?;
        Ok(Json(describe(source, detected)))
    })
    .await
}

pub async fn check(app: Shared) -> ApiResult<Json<Vec<sync::Finding>>> {
    app.while_client_waits(move |app, cancel| {
        let mut findings = Vec::new();
        scheduler::check(&app.settings(), &app.state, cancel, &mut |finding| findings.push(finding))?;
        Ok(Json(findings))
    })
    .await
}

fn describe(source: &Source, detected: Option<DialectName>) -> Value {
    let (kind, dialect) = match &source.kind {
        SourceKind::Odbc(odbc) => ("odbc", odbc.dialect.or(detected)),
        SourceKind::Sqlite(_) => ("sqlite", Some(DialectName::Sqlite)),
        SourceKind::Http(_) => ("http", None),
        SourceKind::Files(_) => ("files", None),
    };
    json!({"name": source.name, "kind": kind, "dialect": dialect.map(|name| format!("{name:?}").to_lowercase())})
}
