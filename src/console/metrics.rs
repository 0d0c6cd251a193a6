//! `/metrics`, in Prometheus's text format.

use axum::http::header;
use axum::response::IntoResponse;

use super::app::Shared;
use super::error::ApiResult;
use crate::model::Status;
use crate::scheduler::catalog::{ProbeState, ScheduleStatus};
use crate::scheduler::{FlowStatus, Health, LakeStatus, Overview};
use crate::state::RunStatus;

/// A name, its help, and its value for one item.
type Gauge<T> = (&'static str, &'static str, fn(&T) -> Option<f64>);

const OF_SERVE: [Gauge<Overview>; 4] = [
    ("start_timestamp_seconds", "When serve started.", |all| Some(all.serve.as_ref()?.started_at.as_second() as f64)),
    ("config_valid", "0 while the config file is invalid.", |all| flag(all.config.error.is_none())),
    ("warehouse_up", "0 while the warehouse cannot be read.", |all| flag(all.unavailable.is_none())),
    ("jobs_running", "Jobs under way.", |all| Some(all.jobs.len() as f64)),
];

const OF_FLOWS: [Gauge<FlowStatus>; 7] = [
    ("flow_healthy", "1 while the flow's health is ok.", |flow| flag(flow.verdict.health == Health::Ok)),
    ("flow_freshness_seconds", "Seconds since the last load that committed began; +Inf before the first.", |flow| {
        Some(flow.age_seconds.map_or(f64::INFINITY, |age| age as f64))
    }),
    ("flow_loaded_timestamp_seconds", "When the last load that committed began.", |flow| {
        Some(flow.loaded_at?.as_second() as f64)
    }),
    ("flow_live_rows", "Rows in the view.", |flow| Some(flow.live? as f64)),
    ("flow_deleted_rows", "Soft-deleted rows.", |flow| Some(flow.deleted? as f64)),
    ("flow_rejected_rows", "Rows that stand rejected.", |flow| Some(flow.rejected? as f64)),
    ("flow_last_run_success", "0 if the last run ended partial, held or failed.", |flow| {
        flag(matches!(flow.last_run.as_ref()?.status, RunStatus::Running | RunStatus::Ended(Status::Success)))
    }),
];

const OF_LAKES: [Gauge<LakeStatus>; 2] = [
    ("lake_healthy", "1 while the lake's health is ok.", |lake| flag(lake.verdict.health == Health::Ok)),
    ("lake_published_timestamp_seconds", "When the last publish that brought every table level began.", |lake| {
        Some(lake.verdict.current_at?.as_second() as f64)
    }),
];

const OF_SCHEDULES: [Gauge<ScheduleStatus>; 3] = [
    ("schedule_paused", "1 while the schedule is paused.", |schedule| flag(schedule.paused)),
    ("schedule_last_run_success", "0 if the last run ended partial, held or failed.", |schedule| {
        flag(schedule.last_run.as_ref()?.status == Status::Success)
    }),
    ("probe_up", "1 while the probe gets answers.", |schedule| {
        flag(schedule.probe.as_ref()?.state == ProbeState::Probing)
    }),
];

fn flag(set: bool) -> Option<f64> {
    Some(f64::from(set))
}

pub async fn show(app: Shared) -> ApiResult<impl IntoResponse> {
    let all = app.blocking(|app| Ok(app.scheduler.overview(&app.serving)?)).await?;
    let flows = all.flows.iter().filter(|flow| flow.configured).map(|flow| (label("flow", &flow.flow), flow));
    let schedules = all.schedules.iter().map(|schedule| (label("schedule", &schedule.name), schedule));
    let lakes = all.lakes.iter().map(|lake| (label("lake", &lake.lake), lake));
    let text = [
        render(&OF_SERVE, &[(String::new(), &all)]),
        render(&OF_FLOWS, &flows.collect::<Vec<_>>()),
        render(&OF_LAKES, &lakes.collect::<Vec<_>>()),
        render(&OF_SCHEDULES, &schedules.collect::<Vec<_>>()),
    ];
    Ok(([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text.concat()))
}

fn label(name: &str, value: &str) -> String {
    format!("{{{name}=\"{}\"}}", value.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n"))
}

fn render<T>(gauges: &[Gauge<T>], items: &[(String, &T)]) -> String {
    let mut text = String::new();
    for (name, help, value) in gauges {
        text += &format!("# HELP mirrorpond_{name} {help}\n# TYPE mirrorpond_{name} gauge\n");
        for (labels, value) in items.iter().filter_map(|(labels, item)| Some((labels, value(item)?))) {
            let value = if value.is_infinite() { "+Inf".to_owned() } else { value.to_string() };
            text += &format!("mirrorpond_{name}{labels} {value}\n");
        }
    }
    text
}
