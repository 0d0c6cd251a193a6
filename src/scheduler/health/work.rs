//! What a run was asked to do.

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use crate::config::{Flow, Lake, Load};
use crate::model::{Period, PeriodSpec};
use crate::scheduler::jobs::Job;

/// Each is a subject of its own for notices, or frequent loads would announce that a held sweep had recovered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// Whatever the flow's `load` says.
    Load,
    Full,
    Window,
    Sweep,
    Verify,
    Publish,
    /// No run's work, but what the warehouse has lost.
    Table,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Work {
    pub kind: Kind,
    pub period: Option<Period>,
    /// What gave `period`, if that is counted in days from the run's own.
    pub moving: Option<PeriodSpec>,
}

impl Kind {
    pub const ALL: [Self; 7] =
        [Self::Load, Self::Full, Self::Window, Self::Sweep, Self::Verify, Self::Publish, Self::Table];

    /// `None` for a job that can leave no problem.
    pub fn of(job: &Job) -> Option<Self> {
        match job {
            Job::Run { full: true, .. } => Some(Self::Full),
            Job::Run { period: Some(_), .. } => Some(Self::Window),
            Job::Run { .. } => Some(Self::Load),
            Job::Sweep { .. } => Some(Self::Sweep),
            Job::Verify { .. } => Some(Self::Verify),
            Job::Publish { .. } => Some(Self::Publish),
            Job::Undo { .. } | Job::Purge { .. } | Job::Schedule { .. } => None,
        }
    }

    pub fn subject(self, flow: &str) -> String {
        let noun = match self {
            Self::Load => "load",
            Self::Full => "full load",
            Self::Window => "window load",
            Self::Sweep => "sweep",
            Self::Verify => "verify",
            Self::Publish => return format!("publish to {}", Lake::name_in(flow)),
            Self::Table => "table",
        };
        format!("{noun} of {flow}")
    }
}

impl Work {
    pub fn of(job: &Job, flow: Option<&Flow>, day: Date) -> Option<Self> {
        let kind = Kind::of(job)?;
        let spec = match job {
            Job::Run { period: Some(spec), .. } | Job::Verify { period: Some(spec), .. } if !spec.is_empty() => {
                Some(spec)
            }
            _ => flow
                .filter(|flow| kind == Kind::Window || (kind == Kind::Load && flow.load == Load::Window))
                .map(|flow| &flow.window),
        };
        let moving = spec.filter(|spec| spec.past_days.is_some() || spec.future_days.is_some()).cloned();
        Some(Self { kind, period: spec.and_then(|spec| spec.resolve(day).ok()), moving })
    }

    pub fn is_load(&self) -> bool {
        matches!(self.kind, Kind::Load | Kind::Full | Kind::Window)
    }

    pub fn covers(&self, other: &Self) -> bool {
        self.period.is_none_or(|own| other.period.is_some_and(|other| own.covers(other)))
    }

    pub fn includes(&self, day: Date) -> bool {
        self.period.is_none_or(|period| period.covers(Period { from: Some(day), to: Some(day) }))
    }

    /// Whether it is `other` again, perhaps on a later day.
    pub fn moves_like(&self, other: &Self) -> bool {
        self.moving.is_some() && self.moving == other.moving
    }

    /// Whether doing it on `day` makes the flow current.
    pub fn refreshes(&self, flow: &Flow, day: Date) -> bool {
        let covers_own = || self.period.zip(flow.window.resolve(day).ok()).is_some_and(|(done, own)| done.covers(own));
        match self.kind {
            Kind::Load | Kind::Full => true,
            Kind::Window => flow.load == Load::Window && (self.includes(day) || covers_own()),
            Kind::Sweep | Kind::Verify | Kind::Publish | Kind::Table => false,
        }
    }
}
