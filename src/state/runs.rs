//! The run log.

use std::fmt;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use rusqlite::{OptionalExtension, Params, Row, params};
use serde::{Deserialize, Serialize};

use super::columns::{Json, Time, Word};
use super::ledgers::LedgerChanges;
use super::store::State;
use crate::config::{Lake, Named, Settings};
use crate::model::{Counts, Differences, Error, Mode, Outcome, Result, RunId, Status};

/// How many runs are kept of each flow in each mode, so that frequent loads never push out the sweeps.
const KEPT_RUNS: u32 = 1000;
/// A run that soft-deleted rows stays at least this long, because `undo` looks it up here.
const KEPT_FOR_UNDO: SignedDuration = SignedDuration::from_hours(90 * 24);
pub(super) const CUT_OFF: &str = "the process ended before the run did; the table has all of the run's changes or none";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RunStatus {
    Running,
    #[serde(untagged)]
    Ended(Status),
}

/// One flow's run, as `--json` and the API show it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Run {
    pub run: RunId,
    pub flow: String,
    pub mode: Mode,
    pub status: RunStatus,
    #[serde(flatten)]
    pub counts: Counts,
    #[serde(flatten)]
    pub differences: Option<Differences>,
    pub seconds: f64,
    pub reason: String,
    pub message: Option<String>,
    pub warnings: Vec<String>,
    pub started_at: Timestamp,
    pub schedule: Option<String>,
    /// `None` if a timer or a probe did.
    #[serde(default)]
    pub started_by: Option<String>,
    pub dry_run: bool,
    pub forceable: bool,
    /// It failed because it was asked to stop.
    #[serde(default)]
    pub cancelled: bool,
    /// The request that repeats it.
    pub job: serde_json::Value,
}

pub struct NewRun<'a> {
    pub flow: &'a str,
    pub mode: Mode,
    pub dry_run: bool,
    pub reason: &'a str,
    pub schedule: Option<&'a str>,
    pub started_by: Option<&'a str>,
    pub job: serde_json::Value,
}

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RunFilter {
    pub flow: Option<String>,
    pub limit: Option<u32>,
    /// Only runs with a lower number.
    pub before: Option<RunId>,
}

impl RunFilter {
    pub const DEFAULT_LIMIT: u32 = 50;
}

impl Run {
    /// One that failed before it could be logged, and so has no number.
    pub fn unnumbered(new: NewRun<'_>, message: String) -> Self {
        Self {
            run: 0,
            flow: new.flow.to_owned(),
            mode: new.mode,
            status: RunStatus::Ended(Status::Failed),
            counts: Counts::default(),
            differences: None,
            seconds: 0.0,
            reason: new.reason.to_owned(),
            message: Some(message),
            warnings: Vec::new(),
            started_at: Timestamp::now(),
            schedule: new.schedule.map(str::to_owned),
            started_by: new.started_by.map(str::to_owned),
            dry_run: new.dry_run,
            forceable: false,
            cancelled: false,
            job: new.job,
        }
    }

    pub fn end(&mut self, outcome: &Outcome, elapsed: Duration) {
        self.mode = outcome.mode;
        self.status = RunStatus::Ended(outcome.status);
        self.counts = outcome.counts;
        self.differences.clone_from(&outcome.differences);
        self.seconds = elapsed.as_millis() as f64 / 1000.0;
        self.message.clone_from(&outcome.message);
        self.warnings.clone_from(&outcome.warnings);
        self.forceable = outcome.forceable;
    }

    pub fn was_cut_off(&self) -> bool {
        self.message.as_deref() == Some(CUT_OFF)
    }

    fn read(row: &Row<'_>) -> rusqlite::Result<Self> {
        let count = |name| row.get(name).map(i64::cast_unsigned);
        Ok(Self {
            run: row.get("run")?,
            flow: row.get("flow")?,
            mode: row.get::<_, Word<_>>("mode")?.0,
            status: row.get::<_, Word<_>>("status")?.0,
            counts: Counts {
                read: count("read")?,
                inserted: count("inserted")?,
                updated: count("updated")?,
                deleted: count("deleted")?,
                restored: count("restored")?,
                rejected: count("rejected")?,
            },
            differences: row.get::<_, Json<_>>("differences")?.0,
            seconds: row.get("seconds")?,
            reason: row.get("reason")?,
            message: row.get("message")?,
            warnings: row.get::<_, Json<_>>("warnings")?.0,
            started_at: row.get::<_, Time>("started_at")?.0,
            schedule: row.get("schedule")?,
            started_by: row.get("started_by")?,
            dry_run: row.get("dry_run")?,
            forceable: row.get("forceable")?,
            cancelled: row.get("cancelled")?,
            job: row.get::<_, Json<_>>("job")?.0,
        })
    }
}

impl fmt::Display for RunStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Running => f.pad("running"),
            Self::Ended(status) => status.fmt(f),
        }
    }
}

impl State {
    /// Logs a run as running, with a number above `floor` and above every earlier one.
    pub fn begin_run(&self, new: &NewRun<'_>, floor: RunId) -> Result<Run> {
        self.with(|connection| {
            let transaction = connection.transaction()?;
            let sql =
                "INSERT INTO runs (run, flow, mode, status, dry_run, reason, schedule, started_by, job, started_at)
                 VALUES (max(?, ifnull((SELECT seq FROM sqlite_sequence WHERE name = 'runs'), 0)) + 1,
                         ?, ?, 'running', ?, ?, ?, ?, ?, ?)
                 RETURNING *";
            let run = transaction.prepare_cached(sql)?.query_row(
                params![
                    floor,
                    new.flow,
                    Word(new.mode),
                    new.dry_run,
                    new.reason,
                    new.schedule,
                    new.started_by,
                    Json(&new.job),
                    Time(Timestamp::now())
                ],
                Run::read,
            )?;
            transaction.commit().map(|()| run)
        })
    }

    /// Logs how a run ended, with what that means for the ledgers, and prunes the flow's oldest runs.
    pub fn end_run(&self, run: &Run, ledgers: &LedgerChanges) -> Result<()> {
        let Counts { read, inserted, updated, deleted, restored, rejected } = run.counts;
        let counts = [read, inserted, updated, deleted, restored, rejected].map(u64::cast_signed);
        self.with(|connection| {
            let transaction = connection.transaction()?;
            let sql =
                "UPDATE runs SET mode = ?, status = ?, seconds = ?, read = ?, inserted = ?, updated = ?, deleted = ?,
                     restored = ?, rejected = ?, differences = ?, message = ?, warnings = ?, forceable = ?,
                     cancelled = ?, job = ?, judged = 1
                 WHERE run = ?";
            transaction.prepare_cached(sql)?.execute(params![
                Word(run.mode),
                Word(run.status),
                run.seconds,
                counts[0],
                counts[1],
                counts[2],
                counts[3],
                counts[4],
                counts[5],
                Json(&run.differences),
                run.message,
                Json(&run.warnings),
                run.forceable,
                run.cancelled,
                Json(&run.job),
                run.run
            ])?;
            ledgers.write(&transaction)?;
            let sql = "DELETE FROM runs
                 WHERE flow = ?1 AND mode = ?2 AND (deleted = 0 OR dry_run OR started_at < ?4)
                   AND run <= (SELECT run FROM runs WHERE flow = ?1 AND mode = ?2 ORDER BY run DESC LIMIT 1 OFFSET ?3)";
            let undoable_since = Time(run.started_at - KEPT_FOR_UNDO);
            transaction.prepare_cached(sql)?.execute(params![run.flow, Word(run.mode), KEPT_RUNS, undoable_since])?;
            transaction.commit()
        })
    }

    /// Only for a caller who knows that no process is running flows.
    pub(super) fn fail_cut_off_runs(&self) -> Result<()> {
        if self.select_runs("status = 'running'", [])?.is_empty() {
            return Ok(());
        }
        self.execute("UPDATE runs SET status = 'failed', message = ? WHERE status = 'running'", [CUT_OFF])
    }

    pub fn run(&self, run: RunId) -> Result<Run> {
        self.with(|connection| connection.query_row("SELECT * FROM runs WHERE run = ?", [run], Run::read).optional())?
            .ok_or_else(|| Error::usage(format!("there is no run {run} in the log")).hint("see: mirrorpond runs"))
    }

    /// Newest first.
    pub fn runs(&self, filter: &RunFilter) -> Result<Vec<Run>> {
        let (before, limit) = (filter.before.unwrap_or(RunId::MAX), filter.limit.unwrap_or(RunFilter::DEFAULT_LIMIT));
        match &filter.flow {
            Some(flow) => {
                self.select_runs("flow = ? AND run < ? ORDER BY run DESC LIMIT ?", params![flow, before, limit])
            }
            None => self.select_runs("run < ? ORDER BY run DESC LIMIT ?", params![before, limit]),
        }
    }

    /// Like [`State::runs`], where the filter's flow may stand for several.
    pub fn runs_named(&self, filter: &RunFilter, settings: &Settings) -> Result<Vec<Run>> {
        let runs = self.runs(filter)?;
        let Some(typed) = filter.flow.as_ref().filter(|_| runs.is_empty()) else { return Ok(runs) };
        let settings = self.complete(settings)?;
        let flows = settings.named(typed).into_iter().flat_map(Named::all).map(|flow| flow.name.clone());
        let names: Vec<String> = flows.chain(settings.lakes.get(typed).map(Lake::logged_name)).collect();
        self.select_runs(
            "flow IN (SELECT value FROM json_each(?)) AND run < ? ORDER BY run DESC LIMIT ?",
            params![Json(names), filter.before.unwrap_or(RunId::MAX), filter.limit.unwrap_or(RunFilter::DEFAULT_LIMIT)],
        )
    }

    /// The mode of the flow's plain loads. The very last may have turned full for once.
    pub fn last_plain_mode(&self, flow: &str) -> Result<Option<Mode>> {
        let plain = "flow = ? AND job ->> 'command' = 'run' AND NOT job ->> 'full' AND job ->> 'period' IS NULL
                     ORDER BY run DESC LIMIT 2";
        Ok(self.select_runs(plain, [flow])?.into_iter().map(|run| run.mode).min_by_key(|mode| *mode == Mode::Full))
    }

    /// The flow's latest run, dry runs aside.
    pub fn last_run(&self, flow: &str) -> Result<Option<Run>> {
        Ok(self.select_runs("flow = ? AND NOT dry_run ORDER BY run DESC LIMIT 1", [flow])?.pop())
    }

    /// The ended runs that no ledger takes into account yet, oldest first.
    pub fn unjudged_runs(&self) -> Result<Vec<Run>> {
        self.select_runs("NOT judged AND status <> 'running' ORDER BY run", [])
    }

    /// When the flow's last load that committed began.
    pub fn last_loaded_at(&self, flow: &str) -> Result<Option<Timestamp>> {
        let committed = "flow = ? AND NOT dry_run AND status IN ('success', 'partial')
                         AND mode IN ('full', 'window', 'incremental', 'changes') ORDER BY run DESC LIMIT 1";
        Ok(self.select_runs(committed, [flow])?.pop().map(|run| run.started_at))
    }

    fn select_runs(&self, condition: &str, params: impl Params) -> Result<Vec<Run>> {
        let sql = format!("SELECT * FROM runs WHERE {condition}");
        self.with(|connection| connection.prepare_cached(&sql)?.query_map(params, Run::read)?.collect())
    }
}
