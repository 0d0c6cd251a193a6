//! How things stand, for `status`, `runs` and the API.

use std::collections::HashMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::health::{Ledger, Ledgers, Verdict};
use super::jobs::{ActiveJob, source_of};
use super::panics::lock;
use super::reload::ConfigStatus;
use super::schedules::catalog::{self, ScheduleStatus};
use super::sequel::Sequel;
use super::service::Scheduler;
use crate::config::{Flow, Lake, Origin, Relation, Settings};
use crate::model::{Error, Result, RunId};
use crate::state::{Run, State};
use crate::warehouse::{Access, FlowSummary, LastWrite, Reject, Warehouse};

const MOST_REJECTS: usize = 100;

type Held = (Vec<LastWrite>, Vec<FlowSummary>);

#[derive(Debug, Serialize, Deserialize)]
pub struct Overview {
    pub version: String,
    pub timezone: Option<String>,
    pub config: ConfigStatus,
    pub serve: Option<Serving>,
    /// Why the warehouse could not be asked for row counts and watermarks.
    pub unavailable: Option<String>,
    pub flows: Vec<FlowStatus>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lakes: Vec<LakeStatus>,
    pub schedules: Vec<ScheduleStatus>,
    pub jobs: Vec<ActiveJob>,
}

/// Where a running `serve` listens.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Serving {
    pub pid: u32,
    /// A URL.
    pub http: String,
    /// `host:port`.
    pub postgres: String,
    pub started_at: Timestamp,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct FlowStatus {
    pub flow: String,
    pub table: String,
    /// False for rows that a removed flow left behind.
    pub configured: bool,
    /// For such rows: the flow that will adopt them, or a mirror that may once it has seen its tables.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub adopter: Option<String>,
    /// The mirror that it is a flow of.
    #[serde(default)]
    pub mirror: Option<String>,
    pub source: Option<String>,
    /// As the config spells it.
    pub source_table: Option<String>,
    pub load: Option<String>,
    pub write: Option<String>,
    pub key: Vec<String>,
    pub cursor: Option<String>,
    pub window_column: Option<String>,
    pub loaded_at: Option<Timestamp>,
    pub age_seconds: Option<i64>,
    pub live: Option<u64>,
    pub deleted: Option<u64>,
    pub rejected: Option<u64>,
    #[serde(rename = "mark")]
    pub watermark: Option<String>,
    pub last_run: Option<Run>,
    #[serde(flatten)]
    pub verdict: Verdict,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct LakeStatus {
    pub lake: String,
    pub delta: String,
    pub site: String,
    pub last_run: Option<Run>,
    #[serde(flatten)]
    pub verdict: Verdict,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct RunDetail {
    #[serde(flatten)]
    pub run: Run,
    #[serde(flatten)]
    pub sequel: Sequel,
    /// The first of the flow's rows that stand rejected now. `None` if the warehouse could not be asked.
    pub rejects: Option<Vec<Reject>>,
    pub unavailable: Option<String>,
}

impl Overview {
    /// For a process that does not own the stores.
    pub fn from_stores(settings: &Settings) -> Result<Self> {
        let state = State::open_if_present(settings)?;
        Self::of_stores(settings, &state, |ask| peek(settings, &state, ask))
    }

    /// `peek` puts a question to the warehouse.
    pub(super) fn of_stores(
        settings: &Settings,
        state: &State,
        peek: impl FnOnce(fn(&Warehouse) -> Result<Held>) -> Result<Held>,
    ) -> Result<Self> {
        let settings = &*state.complete(settings)?;
        let mut ledgers = Ledgers::read(state, settings)?;
        let held = peek(|warehouse| Ok((warehouse.last_writes()?, warehouse.flow_summaries()?)));
        let summaries = held.map(|(writes, summaries)| {
            ledgers.reconcile(&writes, None, settings);
            summaries
        });
        let schedules = catalog::stored_statuses(settings, state)?;
        Self::gather(settings, state, summaries, |flow| ledgers.of(flow).clone(), schedules)
    }

    fn gather(
        settings: &Settings,
        state: &State,
        summaries: Result<Vec<FlowSummary>>,
        ledger_of: impl Fn(&str) -> Ledger,
        schedules: Vec<ScheduleStatus>,
    ) -> Result<Self> {
        let unavailable = summaries.as_ref().err().map(ToString::to_string);
        let mut summaries = summaries.unwrap_or_default();
        let mut flows = Vec::new();
        for flow in settings.flows.values() {
            let mut status = FlowStatus::of(flow);
            match summaries.iter().position(|summary| summary.flow == flow.name && summary.table == flow.into) {
                Some(place) => status.count(&summaries.remove(place)),
                None if unavailable.is_some() => status.loaded_at = state.last_loaded_at(&flow.name)?,
                None => (status.live, status.deleted, status.rejected) = (Some(0), Some(0), Some(0)),
            }
            // Until its first run, a renamed flow's rows are listed under the earlier name.
            let is_loaded =
                status.loaded_at.is_some() || summaries.iter().any(|old| flow.renamed_from.contains(&old.flow));
            let is_loaded = unavailable.is_none().then_some(is_loaded);
            status.verdict = ledger_of(&flow.name).verdict(flow, is_loaded, status.rejected.unwrap_or(0));
            status.verdict.remedy.iter_mut().for_each(|remedy| remedy.follow_config(flow, settings));
            flows.push(status);
        }
        let unloaded = settings.flows.values().zip(&flows).filter(|(_, status)| status.loaded_at.is_none());
        let adopters: HashMap<&String, &str> =
            unloaded.flat_map(|(flow, _)| flow.renamed_from.iter().map(|old| (old, flow.name.as_str()))).collect();
        let unlisted = settings.flows.values().find(|flow| flow.is_placeholder()).and_then(Flow::mirror_name);
        for summary in &summaries {
            let mut status =
                FlowStatus { flow: summary.flow.clone(), table: summary.table.to_string(), ..Default::default() };
            status.adopter = adopters.get(&summary.flow).copied().or(unlisted).map(str::to_owned);
            status.count(summary);
            flows.push(status);
        }
        for status in &mut flows {
            status.last_run = state.last_run(&status.flow)?;
            status.age_seconds = status.loaded_at.map(|time| Timestamp::now().duration_since(time).as_secs().max(0));
        }
        let lake_status = |lake: &Lake| {
            let name = lake.logged_name();
            let (last_run, verdict) = (state.last_run(&name)?, ledger_of(&name).lake_verdict(lake));
            Ok(LakeStatus {
                lake: lake.name.clone(),
                delta: lake.address.to_string(),
                site: lake.site.clone(),
                last_run,
                verdict,
            })
        };
        Ok(Self {
            version: env!("CARGO_PKG_VERSION").to_owned(),
            timezone: settings.timezone.iana_name().map(str::to_owned),
            config: ConfigStatus::of(settings),
            serve: None,
            unavailable,
            flows,
            lakes: settings.lakes.values().map(lake_status).collect::<Result<_>>()?,
            schedules,
            jobs: Vec::new(),
        })
    }
}

impl FlowStatus {
    fn of(flow: &Flow) -> Self {
        let transform = matches!(flow.origin, Origin::Warehouse { .. }).then_some("warehouse");
        Self {
            flow: flow.name.clone(),
            table: flow.into.to_string(),
            configured: true,
            mirror: flow.mirror_name().map(str::to_owned),
            source: source_of(flow).or(transform).map(str::to_owned),
            source_table: match &flow.origin {
                Origin::Source { relation: Relation::Table { name, .. }, .. } => Some(name.clone()),
                _ => None,
            },
            load: Some(flow.load.word().to_owned()),
            write: Some(flow.write.word().to_owned()),
            key: flow.key.clone(),
            cursor: flow.cursor_text(),
            window_column: flow.window_column.clone(),
            ..Self::default()
        }
    }

    fn count(&mut self, summary: &FlowSummary) {
        (self.live, self.deleted, self.rejected) = (Some(summary.live), Some(summary.deleted), Some(summary.rejected));
        self.loaded_at = Some(summary.loaded_at);
        self.watermark = summary.watermark.as_ref().map(ToString::to_string);
    }
}

impl RunDetail {
    /// For a process that does not own the stores.
    pub fn from_stores(settings: &Settings, run: RunId) -> Result<Self> {
        let state = State::open_if_present(settings)?;
        let run = state.run(run)?;
        let rejects = peek(settings, &state, |warehouse| warehouse.rejects(&run.flow, MOST_REJECTS));
        let settings = &*state.complete(settings)?;
        let ledgers = Ledgers::read(&state, settings)?;
        let sequel = Sequel::of(&run, ledgers.of(settings.present_name(&run.flow)), settings, &state)?;
        Ok(Self::new(run, sequel, rejects))
    }

    fn new(run: Run, sequel: Sequel, rejects: Result<Vec<Reject>>) -> Self {
        Self { run, sequel, unavailable: rejects.as_ref().err().map(ToString::to_string), rejects: rejects.ok() }
    }
}

impl Scheduler {
    pub fn overview(&self, serving: &Serving) -> Result<Overview> {
        let overview = self.flows_overview(self.schedules()?)?;
        Ok(Overview {
            config: self.config.status(),
            serve: Some(serving.clone()),
            jobs: self.runner.jobs.list(),
            ..overview
        })
    }

    /// Without what only `serve` has to show.
    pub(super) fn flows_overview(&self, schedules: Vec<ScheduleStatus>) -> Result<Overview> {
        let summaries = lock(&self.counts).refresh(&self.runner.state, &self.runner.warehouse);
        let settings = self.runner.state.completed(&self.config.settings())?;
        let ledger_of = |flow: &str| self.runner.ledgers(&settings).of(flow).clone();
        Overview::gather(&settings, &self.runner.state, summaries, ledger_of, schedules)
    }

    pub fn run_detail(&self, run: RunId) -> Result<RunDetail> {
        let run = self.runner.state.run(run)?;
        let rejects = self.runner.warehouse.rejects(&run.flow, MOST_REJECTS);
        let settings = self.runner.state.completed(&self.config.settings())?;
        let ledger = self.runner.ledgers(&settings).of(settings.present_name(&run.flow)).clone();
        let sequel = Sequel::of(&run, &ledger, &settings, &self.runner.state)?;
        Ok(RunDetail::new(run, sequel, rejects))
    }
}

/// Asks the warehouse, without making one and without waiting for a load to end.
pub(super) fn peek<T: Default>(
    settings: &Settings,
    state: &State,
    ask: impl FnOnce(&Warehouse) -> Result<T>,
) -> Result<T> {
    if state.runs_are_claimed()? {
        return Err(Error::transient("another mirrorpond is running flows and holds the warehouse")
            .hint("under `mirrorpond serve` the warehouse can be read during loads"));
    }
    if !settings.warehouse_path().exists() {
        return Ok(T::default());
    }
    ask(&Warehouse::open(settings, Access::Read)?)
}
