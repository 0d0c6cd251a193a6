//! Starting, watching and cancelling jobs.

use std::convert::Infallible;

use axum::body::Body;
use axum::extract::{Path, Query};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use serde::Deserialize;
use serde_json::json;

use crate::console::app::Shared;
use crate::console::auth::caller::Caller;
use crate::console::error::{ApiError, ApiResult};
use crate::model::{Cancel, Error, StopOnDrop};
use crate::scheduler::{ActiveJob, Event, Job};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StartOptions {
    /// Answer at once, and let the job outlive the connection.
    #[serde(default)]
    detach: bool,
    /// If the same job is under way, answer with that one.
    #[serde(default)]
    once: bool,
}

#[derive(Deserialize)]
pub struct CancelOptions {
    flow: Option<String>,
}

/// Held from looking for the same job to accepting the new one.
static STARTING_ONCE: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());

pub async fn list(app: Shared) -> Json<Vec<ActiveJob>> {
    Json(app.scheduler.runner.jobs.list())
}

pub async fn start(
    app: Shared,
    caller: Extension<Caller>,
    Query(StartOptions { detach, once }): Query<StartOptions>,
    Json(job): Json<Job>,
) -> ApiResult<Response> {
    if once && !detach {
        return Err(Error::usage("`once` goes only with `detach`").hint("add detach=true").into());
    }
    let _turn = if once { Some(STARTING_ONCE.lock().await) } else { None };
    if let Some(id) = app.scheduler.runner.jobs.doing(&job).filter(|_| once) {
        return Ok(Json(json!({"job": id})).into_response());
    }
    let connected = StopOnDrop::default();
    let cancel = if detach { Cancel::default() } else { connected.cancel() };
    let accepted =
        app.blocking(move |app| Ok(app.scheduler.runner.accept("manual", app.settings(), &job, cancel)?)).await?;
    let (id, accepted) = (accepted.id(), accepted.started_by(&caller.user));
    let mut warnings = app.scheduler.config.status().warnings();
    let (sender, mut events) = tokio::sync::mpsc::unbounded_channel();
    std::thread::spawn(move || {
        accepted.run(&mut |event| {
            // The warnings follow the first event. Nobody listens to a detached job.
            let warnings = warnings.drain(..).map(|message| Event::Warning { message });
            std::iter::once(event).chain(warnings).for_each(|event| drop(sender.send(event)));
        })
    });
    if detach {
        return Ok((StatusCode::ACCEPTED, Json(json!({"job": id}))).into_response());
    }
    let lines = futures::stream::poll_fn(move |context| {
        let _lives_with_the_body = &connected;
        events.poll_recv(context).map(|event| event.map(|event| Ok::<_, Infallible>(format!("{}\n", json!(event)))))
    });
    Ok(([(header::CONTENT_TYPE, "application/x-ndjson")], Body::from_stream(lines)).into_response())
}

pub async fn cancel(app: Shared, Path(job): Path<u64>, Query(options): Query<CancelOptions>) -> ApiResult<StatusCode> {
    app.blocking(move |app| {
        let jobs = &app.scheduler.runner.jobs;
        let (found, otherwise) = match &options.flow {
            Some(flow) => (jobs.cancel_flow(job, flow), format!("job {job} has no flow {flow} that runs or waits")),
            None => (jobs.cancel(job), format!("job {job} is not under way")),
        };
        found.then_some(StatusCode::NO_CONTENT).ok_or_else(|| ApiError::not_found(Error::usage(otherwise)))
    })
    .await
}
