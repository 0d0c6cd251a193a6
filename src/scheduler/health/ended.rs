//! A run that has ended, and which problems it settles.

use jiff::civil::Date;

use super::ledger::{Cause, OpenProblem};
use super::work::{Kind, Work};
use crate::config::{Flow, Write};
use crate::model::{Differences, Mode, Outcome, Status};
use crate::state::{Run, RunStatus};
use crate::sync::{Mending, aging_filter};

/// Parts of the messages of commands that don't suit their flow.
const WRONG_USAGE: [&str; 4] =
    ["cannot be swept", "so a sweep would soft-delete", "cannot run over a period", "has only its change feed"];

/// What is known of a run beyond its line in the log.
#[derive(Clone, Copy, Debug, Default)]
pub struct Effect {
    /// It belongs to a dry run, even if it is a `verify`, which the log never calls dry.
    pub is_dry: bool,
    pub wrong_usage: bool,
    pub doubted: bool,
    pub replaced: bool,
    pub unreachable: bool,
}

pub struct Ended<'a> {
    pub run: &'a Run,
    pub status: Status,
    pub effect: Effect,
    pub work: Work,
    pub repairs: bool,
    pub group: &'a [String],
    pub day: Date,
    pub flow: Option<&'a Flow>,
}

impl Effect {
    pub fn of(outcome: &Outcome, is_dry: bool) -> Self {
        let Outcome { wrong_usage, doubted, replaced, unreachable, .. } = *outcome;
        Self { is_dry, wrong_usage, doubted, replaced, unreachable }
    }

    /// For a run that was cut off, or that 0.1.0 logged. The words are those of that release.
    pub(super) fn guess(run: &Run, flow: Option<&Flow>) -> Self {
        let says = |words: &str| run.message.as_ref().is_some_and(|message| message.contains(words));
        let write = flow.map(|flow| flow.write);
        let replaces_plainly = flow
            .is_some_and(|flow| flow.load.is_whole() && flow.write == Write::Replace && flow.delete_where.is_none());
        let replaced_after_a_change = (says("everything was read again") || says("were repaired in a table"))
            && !says("none left by absence")
            && write != Some(Write::Append);
        Self {
            is_dry: run.dry_run,
            wrong_usage: run.status == RunStatus::Ended(Status::Failed) && WRONG_USAGE.into_iter().any(says),
            replaced: matches!(run.mode, Mode::Full | Mode::Diff)
                && (run.job["full"] == true || replaces_plainly || replaced_after_a_change),
            ..Self::default()
        }
    }
}

impl Ended<'_> {
    pub fn committed(&self) -> bool {
        matches!(self.status, Status::Success | Status::Partial) && (self.work.kind != Kind::Verify || self.repairs)
    }

    /// What it found, if the read itself was wrong.
    pub fn misread(&self) -> Option<&Differences> {
        self.run.differences.as_ref().filter(|found| found.is_misread())
    }

    /// Whether it was a `verify` that could check all that an earlier one found misread.
    pub fn checked_again(&self, earlier: &Differences) -> bool {
        let found = self.run.differences.as_ref().filter(|_| matches!(self.status, Status::Success | Status::Partial));
        found.is_some_and(|found| {
            earlier.misread.iter().all(|column| !found.unchecked.contains(column))
                && (found.miscounted.is_some() || earlier.miscounted.unwrap_or(0) == 0)
        })
    }

    /// Every run ends partial while its flow has rejected rows, though it did all else.
    pub fn only_has_rejects(&self) -> bool {
        let is_doubted = self.effect.doubted || self.misread().is_some();
        self.status == Status::Partial && self.committed() && self.run.counts.rejected > 0 && !is_doubted
    }

    pub fn did_its_work(&self) -> bool {
        self.status == Status::Success || self.only_has_rejects()
    }

    /// Given that it did its work.
    pub fn settles(&self, open: &OpenProblem) -> bool {
        let (done, undone) = (&self.work, &open.work);
        if let Some(found) = &open.misread {
            return self.checked_again(found) && (done.covers(undone) || done.moves_like(undone));
        }
        let replaced_all = self.effect.replaced && self.run.mode != Mode::Window;
        if replaced_all || (open.cause == Cause::Rejects && self.status == Status::Success && self.committed()) {
            return true;
        }
        let covers =
            done.covers(undone) || (done.moves_like(undone) && open.since.is_some_and(|day| done.includes(day)));
        let compared_all = done.kind == Kind::Verify
            && done.period.is_none()
            && self.flow.is_some_and(|flow| aging_filter(flow).is_none());
        if let Cause::Lost(loss) = open.cause {
            return compared_all
                || match self.flow.map_or(Mending::PlainLoad, |flow| loss.mending(flow)) {
                    Mending::PlainLoad => done.kind == Kind::Load,
                    Mending::FullLoad => false,
                    Mending::OnRequest => done.kind == Kind::Sweep || (self.repairs && done.period.is_none()),
                };
        }
        match (undone.kind, done.kind) {
            (Kind::Load, Kind::Load) => covers || undone.period.is_none(),
            (Kind::Load | Kind::Window, Kind::Load | Kind::Window) => covers && done.period.is_some(),
            (Kind::Verify, Kind::Load | Kind::Window) => covers && self.effect.replaced,
            (Kind::Sweep, Kind::Verify) => compared_all && self.repairs,
            (undone, done) => covers && undone == done,
        }
    }
}
