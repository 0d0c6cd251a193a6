//! Editing schedules and testing probes.

use axum::extract::Path;
use axum::{Extension, Json};
use serde::Deserialize;
use serde_json::Value;

use super::status::hide_definitions;
use crate::console::app::Shared;
use crate::console::auth::caller::Caller;
use crate::console::error::{ApiError, ApiResult};
use crate::scheduler::catalog::{self, Edit, ScheduleStatus};
use crate::scheduler::{ProbeReport, ProbeTarget, try_probe};

type Edited = ApiResult<Json<ScheduleStatus>>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NewSchedule {
    name: String,
    definition: Value,
}

pub async fn list(app: Shared, caller: Extension<Caller>) -> ApiResult<Json<Vec<ScheduleStatus>>> {
    let mut schedules = app.blocking(|app| Ok(app.scheduler.schedules()?)).await?;
    hide_definitions(&mut schedules, caller.role);
    Ok(Json(schedules))
}

pub async fn add(app: Shared, Json(NewSchedule { name, definition }): Json<NewSchedule>) -> Edited {
    edit(app, name, Edit::Add(definition)).await
}

pub async fn replace(app: Shared, Path(name): Path<String>, Json(definition): Json<Value>) -> Edited {
    edit(app, name, Edit::AddOrReplace(definition)).await
}

pub async fn remove(app: Shared, Path(name): Path<String>) -> Edited {
    edit(app, name, Edit::Remove).await
}

pub async fn pause(app: Shared, Path(name): Path<String>) -> Edited {
    edit(app, name, Edit::Pause).await
}

pub async fn resume(app: Shared, Path(name): Path<String>) -> Edited {
    edit(app, name, Edit::Resume).await
}

async fn edit(app: Shared, name: String, edit: Edit) -> Edited {
    app.blocking(move |app| {
        if matches!(edit, Edit::Remove | Edit::Pause | Edit::Resume) {
            catalog::entry(&app.settings(), &app.state, &name).map_err(ApiError::not_found)?;
        }
        Ok(Json(app.scheduler.edit_schedule(&name, &edit)?))
    })
    .await
}

pub async fn test_probe(app: Shared, Json(target): Json<ProbeTarget>) -> ApiResult<Json<ProbeReport>> {
    app.while_client_waits(move |app, cancel| Ok(Json(try_probe(&app.settings(), &app.state, &target, cancel)?))).await
}
