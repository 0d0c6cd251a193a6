//! What one flow's runs add up to. It is stored as JSON, so its spellings stay.

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use super::ended::Ended;
use super::work::{Kind, Work};
use super::{Health, Problem, Remedy, Verdict};
use crate::config::{Flow, Lake, Load};
use crate::model::words::{count, shell_word};
use crate::model::{Differences, ErrorKind, Mode, RunId, Status};
use crate::state::{REMOVED_MESSAGE, Run};
use crate::sync::{Loss, Mending};
use crate::warehouse::LastWrite;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Ledger {
    /// The last run that it takes into account.
    pub(super) through: RunId,
    problems: Vec<OpenProblem>,
    /// The last run that made the table or changed its rows.
    written: Option<(RunId, Mode)>,
    /// The last of those whose changes a plain load would not make again.
    revised: RunId,
    pub(super) current_at: Option<Timestamp>,
    /// Of a transform: no input has changed since it ran.
    pub(super) follows_inputs: bool,
    /// The columns that were masked when a job last took the flow up.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) masked: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OpenProblem {
    pub problem: Problem,
    pub cause: Cause,
    pub schedule: Option<String>,
    #[serde(default)]
    pub(super) forceable: bool,
    /// The earliest of the tries that it stands for.
    #[serde(default)]
    first_run: RunId,
    pub(super) work: Work,
    /// The day on which the flow was last current before it failed. A moving period never covers
    /// an earlier one, but leaves no day unread as long as it reaches back to this.
    pub(super) since: Option<Date>,
    /// What `verify` found, if the read itself was wrong. No load can put that right.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) misread: Option<Differences>,
    /// The flows that it ran together with, its own among them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) group: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Run,
    Rejects,
    Outage,
    CutOff,
    Lost(Loss),
}

impl Ledger {
    /// `is_loaded` and `rejected` are the warehouse's word, where it could be asked.
    pub fn verdict(&self, flow: &Flow, is_loaded: Option<bool>, rejected: u64) -> Verdict {
        let mut problems: Vec<Problem> = self.problems.iter().map(OpenProblem::shown).collect();
        // The state store may have been lost, or be older than the warehouse.
        if let Some((run, mode)) = self.written.filter(|_| rejected > 0 && problems.is_empty()) {
            let message = format!("{} could not be carried; see _mirrorpond.rejects", count(rejected, "row"));
            problems.push(Problem { mode, status: Status::Partial, run, message });
        }
        // A flow that the config spoils need not be tried for that to show.
        if let Some(fault) = flow.fault.as_ref().filter(|fault| fault.kind == ErrorKind::Usage && problems.is_empty()) {
            problems.push(Problem { mode: Mode::Full, status: Status::Failed, run: 0, message: fault.to_string() });
        }
        problems.sort_by_key(|problem| Health::from(problem.status));
        let health = match problems.first() {
            Some(worst) => worst.status.into(),
            None if self.is_stale(flow) => Health::Stale,
            None if is_loaded.unwrap_or(self.written.is_some()) => Health::Ok,
            None => Health::New,
        };
        let worst = self.problems.iter().min_by_key(|open| Health::from(open.problem.status));
        Verdict { health, problems, remedy: worst.map(|open| Remedy::of(open, flow)), current_at: self.current_at }
    }

    pub fn lake_verdict(&self, lake: &Lake) -> Verdict {
        let worst = self.worst(Kind::Publish);
        let sound = if self.current_at.is_some() { Health::Ok } else { Health::New };
        Verdict {
            health: worst.map_or(sound, |open| open.problem.status.into()),
            problems: worst.map(OpenProblem::shown).into_iter().collect(),
            remedy: worst.map(|open| Remedy::of_lake(open, lake)),
            current_at: self.current_at,
        }
    }

    /// The run under which the problem of `run` is still open: itself, or a later try at its `work`.
    pub fn standing_for(&self, run: RunId, work: &Work) -> Option<RunId> {
        let is_retry = |open: &&OpenProblem| {
            let is_later = open.first_run <= run && (open.problem.run > run || open.problem.run == 0);
            is_later && open.work.kind == work.kind && (open.work.covers(work) || open.work.moves_like(work))
        };
        let own = self.problems.iter().find(|open| open.problem.run == run);
        own.or_else(|| self.problems.iter().find(is_retry)).map(|open| open.problem.run)
    }

    /// A worse health may hide it.
    pub fn is_stale(&self, flow: &Flow) -> bool {
        let Some(limit) = flow.fresh_within.filter(|_| self.written.is_some()) else { return false };
        self.current_at.is_none_or(|at| at.checked_add(limit).is_ok_and(|due| due < Timestamp::now()))
    }

    pub fn worst(&self, kind: Kind) -> Option<&OpenProblem> {
        self.problems.iter().filter(|open| open.work.kind == kind).min_by_key(|open| Health::from(open.problem.status))
    }

    pub fn loss(&self) -> Option<(Loss, &Problem)> {
        self.problems.iter().find_map(|open| match open.cause {
            Cause::Lost(loss) => Some((loss, &open.problem)),
            _ => None,
        })
    }

    /// The run that the warehouse must have, or 0.
    pub fn last_written(&self) -> RunId {
        self.written.map_or(0, |(run, _)| run)
    }

    /// Says whether the run counts, as a mistyped command does not.
    pub(super) fn record(&mut self, ended: &Ended<'_>, zone: &TimeZone) -> bool {
        let (run, work) = (ended.run, &ended.work);
        // Nobody mistypes a plain load that has worked before: its config and its source have parted.
        let is_routine =
            run.schedule.is_some() || work.kind == Kind::Publish || (work.kind == Kind::Load && self.written.is_some());
        if ended.effect.wrong_usage && !is_routine {
            return false;
        }
        let is_first = self.written.is_none() && work.is_load() && ended.committed();
        if is_first {
            self.problems.retain(|open| !matches!(open.work.kind, Kind::Sweep | Kind::Verify));
        }
        if is_first || run.counts.changed() > 0 {
            self.note_write(run);
            // The cause for which a plain load turned into a full one may not show in an older copy.
            let turned_full = ended.effect.replaced && ended.flow.is_some_and(|flow| flow.load != Load::Full);
            let is_repeatable = work.kind == Kind::Load
                && (matches!(run.mode, Mode::Incremental | Mode::Diff) || (run.mode == Mode::Full && !turned_full));
            self.revised = if is_repeatable { self.revised } else { run.run };
        }
        if work.kind == Kind::Publish && ended.committed() {
            self.current_at = Some(run.started_at);
        }
        if ended.did_its_work() {
            self.problems.retain(|open| !ended.settles(open));
        }
        if ended.status != Status::Success {
            self.open(ended, zone);
        }
        true
    }

    pub(super) fn note_write(&mut self, run: &Run) {
        self.written = Some((run.run, run.mode));
    }

    /// The new problem stands in for earlier tries at the same work.
    fn open(&mut self, ended: &Ended<'_>, zone: &TimeZone) {
        let (run, status, mut work) = (ended.run, ended.status, ended.work.clone());
        let last_current = self.current_at.map_or(ended.day, |at| zone.to_datetime(at).date());
        let mut since = (status == Status::Failed).then_some(last_current);
        let cause = match ended.effect.unreachable {
            true => Cause::Outage,
            false if ended.only_has_rejects() => Cause::Rejects,
            false if run.was_cut_off() => Cause::CutOff,
            false => Cause::Run,
        };
        let mut first_run = if run.run > 0 { run.run } else { self.through + 1 };
        self.problems.retain(|old| {
            let has_moved =
                ended.work.moves_like(&old.work) && (old.cause == Cause::Rejects || cause != Cause::Rejects);
            let outlasts = old.misread.as_ref().is_some_and(|found| !ended.checked_again(found));
            if outlasts || old.work.kind != work.kind || !(has_moved || ended.work.covers(&old.work)) {
                return true;
            }
            if let (Some(period), Some(earlier)) = (&mut work.period, old.work.period)
                && has_moved
                && old.cause != Cause::Rejects
            {
                (period.from, since) = (period.from.min(earlier.from), since.min(old.since));
            }
            first_run = first_run.min(old.first_run);
            false
        });
        let message = run.message.iter().chain(run.warnings.iter().filter(|_| ended.effect.doubted));
        let message = message.cloned().collect::<Vec<_>>().join("\n  ");
        let problem = Problem { mode: run.mode, status, run: run.run, message };
        let (misread, group) = (ended.misread().cloned(), ended.group.to_vec());
        let (schedule, forceable) = (run.schedule.clone(), run.forceable);
        self.problems.push(OpenProblem { problem, cause, schedule, forceable, first_run, work, since, misread, group });
    }

    /// Those that a run gave may quote values.
    pub(super) fn remove_messages(&mut self) {
        for open in self.problems.iter_mut().filter(|open| matches!(open.cause, Cause::Run | Cause::Rejects)) {
            REMOVED_MESSAGE.clone_into(&mut open.problem.message);
        }
    }

    /// After `purge --all`. A load that failed would fail again.
    pub(super) fn start_afresh(&mut self, keeps_failed_load: bool) {
        let mut problems = std::mem::take(&mut self.problems);
        problems
            .retain(|open| keeps_failed_load && open.work.kind == Kind::Load && open.problem.status == Status::Failed);
        *self = Self { through: self.through, problems, masked: std::mem::take(&mut self.masked), ..Self::default() };
    }

    /// Takes on the ledger of the flow's earlier name.
    pub(super) fn inherit(&mut self, mut earlier: Self) {
        self.problems.append(&mut earlier.problems);
        self.problems.sort_by_key(|open| open.problem.run);
        if earlier.last_written() > self.last_written() {
            (self.written, self.follows_inputs) = (earlier.written, earlier.follows_inputs);
        }
        (self.through, self.revised) = (self.through.max(earlier.through), self.revised.max(earlier.revised));
        self.current_at = self.current_at.max(earlier.current_at);
    }

    /// Takes the warehouse's word for what it has of the flow.
    pub(super) fn adopt(&mut self, held: Option<&LastWrite>, mode: Mode) {
        self.written = held.map(|held| (held.run, mode));
        self.revised = self.revised.min(self.last_written());
    }

    /// Opens a problem if the warehouse lacks what a run wrote, and says whether it did.
    pub(super) fn reconcile(&mut self, name: &str, flow: Option<&Flow>, held: Option<&LastWrite>, mode: Mode) -> bool {
        let newest = held.map_or(0, |held| held.run);
        let Some((run, lost_mode)) = self.written.filter(|(run, _)| *run > newest) else {
            if newest > self.through.max(self.last_written()) {
                self.current_at = self.current_at.max(held.map(|held| held.loaded_at));
                self.adopt(held, mode);
            } else if self.written.is_none() {
                self.adopt(held, mode);
            }
            return false;
        };
        let had_revisions = self.revised > newest || self.loss().is_some_and(|(earlier, _)| earlier.had_revisions);
        let loss = Loss { is_total: held.is_none(), had_revisions };
        let (status, cause) = match held {
            Some(_) => (Status::Partial, "an older copy of the file was put back"),
            None => (Status::Failed, "the file or the table was removed"),
        };
        let command = match flow.filter(|flow| loss.mending(flow) == Mending::OnRequest) {
            Some(flow) if flow.key.is_empty() => "verify --repair",
            Some(_) => "sweep",
            None => "run",
        };
        let message = format!(
            "the warehouse lacks what run {run} wrote for {name}, as if {cause}\n  to mend it: mirrorpond {command} {}",
            shell_word(name)
        );
        self.problems.retain(|open| open.work.kind != Kind::Table);
        self.problems.push(OpenProblem {
            problem: Problem { mode: lost_mode, status, run, message },
            cause: Cause::Lost(loss),
            schedule: None,
            forceable: false,
            first_run: run,
            work: Work { kind: Kind::Table, period: None, moving: None },
            since: None,
            misread: None,
            group: Vec::new(),
        });
        (self.current_at, self.follows_inputs) = (self.current_at.min(held.map(|held| held.loaded_at)), false);
        self.adopt(held, mode);
        true
    }
}

impl OpenProblem {
    fn shown(&self) -> Problem {
        let mut problem = self.problem.clone();
        if let Some(period) = self.work.period.filter(|_| self.cause != Cause::Rejects) {
            problem.message += &format!("\n  the period in doubt is {period}");
        }
        problem
    }
}
