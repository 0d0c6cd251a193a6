//! What `notify` tells.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::parallel::source_of;
use crate::config::Settings;
use crate::model::words::{count, shell_word};
use crate::model::{Mode, RunId, Status};
use crate::scheduler::checks::Tested;
use crate::scheduler::health::{Kind, OpenProblem};
use crate::state::{Alert, Run};

/// How one subject stands now. Only a change is passed on.
pub struct Notice {
    pub(super) subject: String,
    pub(super) status: Alert,
    message: Option<String>,
    flow: Option<String>,
    source: Option<String>,
    run: Option<(RunId, Mode)>,
    schedule: Option<String>,
    at: Timestamp,
}

impl Notice {
    fn of(subject: String, error: Option<String>) -> Self {
        let status = Alert::Ended(if error.is_some() { Status::Failed } else { Status::Success });
        let at = Timestamp::now();
        Self { subject, status, message: error, flow: None, source: None, run: None, schedule: None, at }
    }

    /// For a subject that is a schedule, its probe or one of its steps.
    pub fn of_schedule(name: &str, subject: String, error: Option<String>) -> Self {
        Self { schedule: Some(name.to_owned()), ..Self::of(subject, error) }
    }

    pub(super) fn of_check(schedule: &str, Tested { check, result, .. }: &Tested) -> Self {
        let message =
            result.message.as_ref().map(|cause| format!("{cause}; see: mirrorpond test {}", shell_word(check)));
        Self { status: Alert::Ended(result.status), ..Self::of_schedule(schedule, format!("check {check}"), message) }
    }

    /// For work that has no problem, or that could not even begin.
    pub(super) fn of_flow(flow: &str, kind: Kind, error: Option<String>) -> Self {
        Self { flow: Some(flow.to_owned()), ..Self::of(kind.subject(flow), error) }
    }

    pub(super) fn of_problem(flow: &str, kind: Kind, OpenProblem { problem, schedule, .. }: &OpenProblem) -> Self {
        Self {
            status: Alert::Ended(problem.status),
            run: Some((problem.run, problem.mode)),
            schedule: schedule.clone(),
            ..Self::of_flow(flow, kind, Some(problem.message.clone()))
        }
    }

    pub(super) fn of_recovery(flow: &str, kind: Kind, run: &Run) -> Self {
        let (message, schedule) = (run.message.clone(), run.schedule.clone());
        Self { message, schedule, run: Some((run.run, run.mode)), ..Self::of_flow(flow, kind, None) }
    }

    pub(super) fn of_freshness(flow: &str, staleness: Option<String>) -> Self {
        let status = if staleness.is_some() { Alert::Stale } else { Alert::WELL };
        Self { status, flow: Some(flow.to_owned()), ..Self::of(format!("freshness of {flow}"), staleness) }
    }

    /// An outage, or its end.
    pub fn of_source(source: &str, settings: &Settings, schedule: Option<&str>, error: Option<&str>) -> Self {
        let flows =
            count(settings.flows.values().filter(|flow| source_of(flow) == Some(source)).count() as u64, "flow");
        Self {
            message: Some(match error {
                Some(error) => format!("{flows} cannot run: {error}"),
                None => format!("{flows} can run again"),
            }),
            source: Some(source.to_owned()),
            schedule: schedule.map(str::to_owned),
            ..Self::of(format!("source {source}"), error.map(str::to_owned))
        }
    }

    pub(super) fn payload(&self, previous: Alert) -> Value {
        let Self { subject, status, message, flow, source, run, schedule, at } = self;
        let event = match *status {
            Alert::WELL => "recovered".to_owned(),
            Alert::Stale => "stale".to_owned(),
            Alert::Ended(status) => status.to_string(),
        };
        let detail = message.as_ref().filter(|_| *status != Alert::WELL || source.is_some());
        let detail = detail.map(|message| format!(": {message}")).unwrap_or_default();
        json!({
            "text": format!("mirrorpond: {subject}: {event}{detail}"),
            "event": event,
            "subject": subject,
            "status": status,
            "previous": previous,
            "message": message,
            "flow": flow,
            "source": source,
            "mode": run.map(|(_, mode)| mode),
            "run": run.map(|(run, _)| run),
            "schedule": schedule,
            "at": at,
        })
    }
}
