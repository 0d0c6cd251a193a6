//! Saved queries.

use axum::Json;
use axum::extract::Path;
use axum::http::StatusCode;
use serde::Deserialize;
use serde_json::Value;

use crate::console::app::Shared;
use crate::console::error::{ApiError, ApiResult};
use crate::model::Error;
use crate::scheduler::catalog::check_name;
use crate::state::{Overwrite, SavedQuery};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Draft {
    sql: String,
    #[serde(default)]
    chart: Value,
    order: Option<i32>,
    overwrite: Option<Overwrite>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Move {
    name: Option<String>,
    order: Option<i32>,
    overwrite: Option<Overwrite>,
}

pub async fn list(app: Shared) -> ApiResult<Json<Vec<SavedQuery>>> {
    app.blocking(|app| Ok(Json(app.state.saved_queries()?))).await
}

pub async fn save(app: Shared, Path(name): Path<String>, Json(draft): Json<Draft>) -> ApiResult<Json<SavedQuery>> {
    check_name("saved query", &name)?;
    if draft.sql.trim().is_empty() {
        return Err(Error::usage("a saved query needs some SQL").into());
    }
    let Draft { sql, chart, order, overwrite } = draft;
    let overwrite = overwrite.unwrap_or(Overwrite::Anything(true));
    app.blocking(move |app| Ok(Json(app.state.save_query(&name, &sql, &chart, order, &overwrite)?))).await
}

pub async fn relocate(app: Shared, Path(name): Path<String>, Json(to): Json<Move>) -> ApiResult<Json<SavedQuery>> {
    let new_name = to.name.unwrap_or_else(|| name.clone());
    check_name("saved query", &new_name)?;
    let overwrite = to.overwrite.unwrap_or(Overwrite::Anything(false));
    app.blocking(move |app| {
        app.state.move_query(&name, &new_name, to.order, &overwrite)?.map(Json).ok_or_else(|| missing(&name))
    })
    .await
}

pub async fn remove(app: Shared, Path(name): Path<String>) -> ApiResult<StatusCode> {
    app.blocking(move |app| {
        app.state.remove_query(&name)?.then_some(StatusCode::NO_CONTENT).ok_or_else(|| missing(&name))
    })
    .await
}

fn missing(name: &str) -> ApiError {
    ApiError::not_found(Error::usage(format!("there is no saved query named {name}")))
}
