//! Who does a command's work: the `serve` that owns the warehouse, or else this process.

mod remote;

use std::io::BufRead;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::json;
use ureq::http::Method;

use super::output::destination::Destination;
use crate::config::{self, ExportFormat, Role, Settings};
use crate::console::{ExportRequest, Tables};
use crate::model::{Error, Result, RunId};
use crate::os::signals;
use crate::scheduler::catalog::{self, Edit, ScheduleStatus};
use crate::scheduler::checks::{self, Tested};
use crate::scheduler::journals;
use crate::scheduler::{Event, Job, JobResult, Overview, ProbeReport, ProbeTarget, RunDetail, Runner, try_probe};
use crate::state::{Run, RunFilter, State};
use crate::users::COMMAND_LINE;
use crate::warehouse::query::{Exported, Format, Listing, Query};
use crate::warehouse::{Access, Warehouse};
use Backend::{Local, Served};
use remote::{Remote, bad_response, escaped, json};

pub enum Backend {
    Served(Box<Remote>),
    Local(Arc<Settings>),
}

impl Backend {
    /// A `serve` that goes on with its last good config is found even while the file is invalid.
    pub fn find(config: &Path) -> Result<Self> {
        config::load(config).map(Self::of).unwrap_or_else(|invalid| {
            match config::likely_data_dir(config).map(|data_dir| Remote::find(config, &data_dir, None)) {
                Some(Ok(Some(remote))) if remote.require_own_config().is_ok() => Ok(Served(remote.into())),
                _ => Err(invalid),
            }
        })
    }

    /// For work that follows this very config, and not just its `data_dir`.
    pub fn for_flows(settings: Settings) -> Result<Self> {
        match Self::of(settings)? {
            Served(remote) => remote.require_own_config().map(|()| Served(remote)),
            local => Ok(local),
        }
    }

    fn of(settings: Settings) -> Result<Self> {
        let remote = Remote::find(&settings.path, &settings.data_dir, settings.serve.token.as_ref())?;
        Ok(remote.map_or_else(|| Local(settings.into()), |remote| Served(remote.into())))
    }

    /// Either way `tell` gets the same events. The warehouse is closed again when this returns.
    pub fn run_job(self, job: &Job, tell: &mut dyn FnMut(Event)) -> Result<JobResult> {
        match self {
            Served(remote) => follow(&remote, job, tell),
            Local(settings) => {
                let runner = Runner::open(&settings)?;
                journals::show_stored(&runner.warehouse, &settings, Some(runner.state.clone()));
                let accepted = runner.accept("manual", settings.clone(), job, signals::cancel())?;
                let result = accepted.started_by(COMMAND_LINE).run(tell);
                if !job.is_dry_run() {
                    runner.tell_freshness(&runner.state.completed(&settings)?);
                }
                Ok(result)
            }
        }
    }

    pub fn overview(&self) -> Result<Overview> {
        match self {
            Served(remote) => remote.get("/status"),
            Local(settings) => Overview::from_stores(settings),
        }
    }

    pub fn runs(&self, flow: Option<String>, limit: u32) -> Result<Vec<Run>> {
        let of_flow = flow.as_ref().map(|flow| format!("&flow={}", escaped(flow))).unwrap_or_default();
        match self {
            Served(remote) => remote.get(&format!("/runs?limit={limit}{of_flow}")),
            Local(settings) => State::open_if_present(settings)?
                .runs_named(&RunFilter { flow, limit: Some(limit), before: None }, settings),
        }
    }

    pub fn run_detail(&self, run: RunId) -> Result<RunDetail> {
        match self {
            Served(remote) => remote.get(&format!("/runs/{run}")),
            Local(settings) => RunDetail::from_stores(settings, run),
        }
    }

    pub fn schedules(&self) -> Result<Vec<ScheduleStatus>> {
        match self {
            Served(remote) => remote.get("/schedules"),
            Local(settings) => catalog::stored_statuses(settings, &State::open_if_present(settings)?),
        }
    }

    pub fn edit_schedule(&self, name: &str, edit: &Edit) -> Result<ScheduleStatus> {
        let remote = match self {
            Served(remote) => remote,
            Local(settings) => return catalog::edit(settings, &State::open(settings)?, name, edit),
        };
        remote.require_own_config()?;
        let path = format!("/schedules/{}", escaped(name));
        json(match edit {
            Edit::Add(definition) => remote.post("/schedules", &json!({"name": name, "definition": definition})),
            Edit::AddOrReplace(definition) => remote.send(Method::PUT, &path, Some(definition.to_string())),
            Edit::Remove => remote.send(Method::DELETE, &path, None),
            Edit::Pause => remote.post(&format!("{path}/pause"), &()),
            Edit::Resume => remote.post(&format!("{path}/resume"), &()),
        }?)
    }

    pub fn try_probe(&self, target: &ProbeTarget) -> Result<ProbeReport> {
        match self {
            Served(remote) => json(remote.post("/probes/test", target)?),
            Local(settings) => try_probe(settings, &State::open_if_present(settings)?, target, &signals::cancel()),
        }
    }

    pub fn tables(&self) -> Result<Vec<Listing>> {
        match self {
            Served(remote) => remote.get("/tables").map(|Tables { tables }| tables),
            Local(settings) => Warehouse::open(settings, Access::Read)?.listings(),
        }
    }

    pub fn query(&self, sql: &str, format: Format, destination: &Destination) -> Result<()> {
        let warehouse = match self {
            Served(remote) => return destination.copy(remote.post("/query", &json!({"sql": sql, "format": format}))?),
            Local(settings) => open_to_query(settings)?,
        };
        let query = Query { sql, cancel: &signals::cancel(), time_limit: None, setup: None, role: Role::Admin };
        destination.deliver(|out| warehouse.write_result(query, format, out))
    }

    pub fn test(&self, names: &[String], tell: &mut dyn FnMut(Tested)) -> Result<()> {
        match self {
            Served(remote) => names.iter().try_for_each(|name| {
                json(remote.post(&format!("/checks/{}/test", escaped(name)), &())?).map(&mut *tell)
            }),
            Local(settings) => {
                let (warehouse, state) = (open_to_query(settings)?, State::open_if_present(settings)?);
                let test = |name: &String| checks::test(name, settings, &state, &warehouse, &signals::cancel());
                names.iter().try_for_each(|name| test(name).map(&mut *tell))
            }
        }
    }

    pub fn export(&self, dir: PathBuf, format: ExportFormat) -> Result<Exported> {
        match self {
            Served(remote) => json(remote.post("/export", &ExportRequest { dir, format: Some(format) })?),
            Local(settings) => Warehouse::open(settings, Access::Read)?.export(&dir, format, &signals::cancel()),
        }
    }

    pub fn back_up(&self, destination: &Destination) -> Result<()> {
        let settings = match self {
            Served(remote) => return destination.copy(remote.post("/backup", &json!({}))?),
            Local(settings) => settings,
        };
        let path = settings.warehouse_path();
        if !path.exists() {
            return Err(Error::failed(format!("there is nothing to back up: {} does not exist", path.display()))
                .hint("load a flow first: mirrorpond run"));
        }
        let (warehouse, state) = (Warehouse::open(settings, Access::Read)?, State::open_if_present(settings)?);
        let cancel = signals::cancel();
        destination.deliver(|out| warehouse.back_up(|path| state.copy_to(path), out, &cancel))
    }
}

fn open_to_query(settings: &Arc<Settings>) -> Result<Arc<Warehouse>> {
    let warehouse = Arc::new(Warehouse::open(settings, Access::Read)?);
    journals::show_stored(&warehouse, settings, None);
    Ok(warehouse)
}

fn follow(remote: &Remote, job: &Job, tell: &mut dyn FnMut(Event)) -> Result<JobResult> {
    // The job may be under way before its first event has come.
    let interrupt = signals::cancel();
    let events = remote.post("/jobs", job)?;
    let mut _on_interrupt = None;
    for line in events.lines() {
        let line = match line.map_err(std::io::Error::downcast::<Error>) {
            Ok(line) => line,
            Err(Ok(silence)) => return Err(silence),
            Err(Err(_)) => break,
        };
        let event = serde_json::from_str(&line).map_err(bad_response)?;
        match event {
            Event::Planned { job, .. } => {
                let (remote, path) = (remote.clone(), format!("/jobs/{job}"));
                // The job may have just ended. Either way its last events are still to come.
                _on_interrupt = Some(interrupt.on_cancel(move || drop(remote.send(Method::DELETE, &path, None))));
            }
            Event::Done(result) => {
                tell(event);
                return Ok(result);
            }
            _ => {}
        }
        tell(event);
    }
    Err(Error::failed("serve stopped before the job ended").hint("see how far it got: mirrorpond runs"))
}
