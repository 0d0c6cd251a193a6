//! From a job to the runs that it stands for. Wrong usage is refused here, before anything runs.

use std::collections::HashSet;

use indexmap::IndexSet;
use jiff::Timestamp;

use super::job::Job;
use super::publish::Publish;
use crate::config::{self, Action, Lake, Named, Schedule, Settings, Step};
use crate::model::{Error, Mode, PeriodSpec, Purged, Result, Scope, Task, words};
use crate::scheduler::schedules::catalog::{self, find};
use crate::state::State;
use crate::warehouse::Warehouse;

pub enum JobPlan {
    Flows(Part),
    Publish(Publish),
    Steps(Box<Schedule>),
}

/// One task on each flow, as a command or a step asks for it.
#[derive(Clone)]
pub struct Part {
    /// In dependency order.
    pub flows: Vec<String>,
    pub task: Task,
    /// The flows of each source make a group.
    pub together: bool,
}

impl Part {
    pub fn of(step: &Step) -> Option<Self> {
        let (task, together) = (step.action.task()?.clone(), matches!(step.action, Action::Together { .. }));
        Some(Self { flows: step.flows.iter().cloned().collect(), task, together })
    }

    pub fn is_purge(&self) -> bool {
        matches!(self.task, Task::Purge { .. })
    }
}

impl JobPlan {
    pub const NOTHING: Self =
        Self::Flows(Part { flows: Vec::new(), task: Task::Sweep { force: false, dry_run: true }, together: false });

    pub fn of(job: &Job, settings: &Settings, state: &State, warehouse: &Warehouse) -> Result<Self> {
        let (flows, task) = match job.clone() {
            Job::Run { flows, full, period, force, dry_run, together } => {
                if together {
                    settings.check_together(&flows)?;
                }
                let scope = match period {
                    Some(_) if full => {
                        return Err(Error::usage("a full run has no period").hint("give one or the other"));
                    }
                    Some(period) => Scope::Window(checked(period, settings)?),
                    None if full => Scope::Full,
                    None => Scope::Configured,
                };
                let need = match scope {
                    Scope::Window(_) => "has a window_column, which a period needs",
                    Scope::Full => "has a table to read in full",
                    Scope::Configured => "is configured",
                };
                choose(settings, &flows, need, Task::Load { scope, force, dry_run })?
            }
            Job::Sweep { flows, force, dry_run } => {
                let need = "has a key and a table to ask, which a sweep needs";
                choose(settings, &flows, need, Task::Sweep { force, dry_run })?
            }
            Job::Verify { flows, period, repair, force } => {
                let period = checked(period.unwrap_or_default(), settings)?;
                let need = match period.is_empty() {
                    true => "has a table to compare with",
                    false => "has a table to compare with and a window_column",
                };
                choose(settings, &flows, need, Task::Verify { period, repair, force })?
            }
            Job::Undo { run } => {
                let logged = state.run(run)?;
                if logged.mode == Mode::Publish {
                    return Err(Error::usage(format!("run {run} was a publish, which soft-deletes nothing"))
                        .hint("undo the run that took the rows away, and publish again"));
                }
                if logged.dry_run {
                    return Err(Error::usage(format!("run {run} was a dry run, so there is nothing to undo")));
                }
                (vec![current_name(settings, &logged.flow)?], Task::Undo { run })
            }
            Job::Purge { flows, older_than, all, table, column, condition, dry_run } => {
                let age = older_than.as_deref().map(config::parse_duration).transpose()?;
                let rows = condition.map(|condition| Purged::Where { condition, dry_run });
                let asked = [age.map(Purged::OlderThan), all.then_some(Purged::All), column.map(Purged::Column), rows];
                purge(settings, warehouse, &flows, only_one(asked, dry_run)?, table.as_deref())?
            }
            Job::Publish { lakes, force, rebuild } => {
                return Ok(Self::Publish(Publish { lakes: settings.lakes_named(&lakes)?, force, rebuild }));
            }
            Job::Schedule { name, force, dry_run } => {
                let schedule = catalog::entry(settings, state, &name)?.schedule?;
                return Ok(Self::Steps(Box::new(adjusted(schedule, force, dry_run))));
            }
        };
        Ok(Self::Flows(Part { flows, task, together: matches!(job, Job::Run { together: true, .. }) }))
    }

    pub fn parts(&self) -> Vec<Part> {
        match self {
            Self::Flows(part) => vec![part.clone()],
            Self::Publish(_) => Vec::new(),
            Self::Steps(schedule) => schedule.steps.iter().filter_map(Part::of).collect(),
        }
    }

    /// The part that nothing comes before.
    pub fn first_part(&self) -> Option<Part> {
        match self {
            Self::Flows(part) => Some(part.clone()),
            Self::Publish(_) => None,
            Self::Steps(schedule) => schedule.steps.first().and_then(Part::of),
        }
    }

    pub fn lakes(&self) -> Vec<&String> {
        match self {
            Self::Flows(_) => Vec::new(),
            Self::Publish(publish) => publish.lakes.iter().collect(),
            Self::Steps(schedule) => schedule.steps.iter().flat_map(|step| step.action.lakes()).collect(),
        }
    }

    /// The names under which its runs are logged.
    pub fn flows(&self) -> Vec<String> {
        match self {
            Self::Flows(part) => part.flows.clone(),
            Self::Publish(publish) => publish.lakes.iter().map(|name| Lake::log_name_of(name)).collect(),
            Self::Steps(schedule) => schedule.steps.iter().flat_map(Step::logged_names).collect(),
        }
    }
}

fn checked(period: PeriodSpec, settings: &Settings) -> Result<PeriodSpec> {
    period.resolve(settings.timezone.to_datetime(Timestamp::now()).date())?;
    Ok(period)
}

/// The flows that the names stand for, or with no names those that suit. `need` ends the sentence "no flow …".
fn choose(settings: &Settings, named: &[String], need: &str, task: Task) -> Result<(Vec<String>, Task)> {
    let mut chosen = HashSet::new();
    for name in named {
        chosen.extend(settings.flows_for(name, &task)?.into_iter().map(|flow| &flow.name));
    }
    let flows = settings.flows.values();
    let flows = flows.filter(|flow| if named.is_empty() { flow.suits(&task) } else { chosen.contains(&flow.name) });
    match flows.map(|flow| flow.name.clone()).collect::<Vec<_>>() {
        flows if flows.is_empty() => Err(none_suits(settings, named, need)),
        flows => Ok((flows, task)),
    }
}

fn none_suits(settings: &Settings, named: &[String], need: &str) -> Error {
    let among = if named.is_empty() { String::new() } else { format!(" of {}", named.join(", ")) };
    Error::usage(format!("no flow{among} {need}")).hint(format!("see flows in {}", settings.path.display()))
}

fn current_name(settings: &Settings, logged: &str) -> Result<String> {
    settings.flows.get(settings.present_name(logged)).map(|flow| flow.name.clone()).ok_or_else(|| {
        Error::usage(format!("that was a run of {logged}, which is no longer configured"))
            .hint(format!("put the flow back, or give its successor `renamed_from: {logged}`"))
    })
}

fn only_one(asked: [Option<Purged>; 4], dry_run: bool) -> Result<Purged> {
    let mut asked = asked.into_iter().flatten();
    match (asked.next(), asked.next()) {
        (Some(what), None) if !dry_run || matches!(what, Purged::Where { .. }) => Ok(what),
        (Some(_), None) => Err(Error::usage("only purge --where has a dry run").hint("leave out --dry-run")),
        _ => Err(Error::usage("purge needs either --older-than or --all, or else --where or --column")
            .hint(
                "--older-than 90d removes rows soft-deleted that long ago; --all removes every row of the named flows",
            )
            .hint("--where erases the rows that meet a condition; --column removes a column that is no longer read")),
    }
}

fn purge(
    settings: &Settings,
    warehouse: &Warehouse,
    named: &[String],
    what: Purged,
    table: Option<&str>,
) -> Result<(Vec<String>, Task)> {
    let all = what == Purged::All;
    let unnamed = match what {
        Purged::OlderThan(_) => None,
        Purged::All => Some(("--all removes live rows too", "--all")),
        Purged::Column(_) => Some(("--column cannot be undone", "--column NAME")),
        Purged::Where { .. } => Some(("--where removes live rows too", "--where CONDITION")),
    };
    if let Some((why, flag)) = unnamed.filter(|_| named.is_empty()) {
        let example = settings.flows.keys().next().map_or_else(|| "FLOW".to_owned(), |name| words::shell_word(name));
        return Err(Error::usage(format!("purge {why}, so it needs the names of the flows"))
            .hint(format!("for example: mirrorpond purge {example} {flag}")));
    }
    let summaries = warehouse.flow_summaries()?;
    let known: IndexSet<&String> = settings.flows.keys().chain(summaries.iter().map(|held| &held.flow)).collect();
    let mirror = |name: &str| settings.flows.get(name).and_then(|flow| flow.mirror_name());
    let known: Vec<_> = known.into_iter().map(|name| (name.as_str(), mirror(name))).collect();
    let is_keyed = |place: &usize| settings.flows.get(known[*place].0).is_none_or(|flow| !flow.key.is_empty());
    let mut places: Vec<usize> =
        (0..settings.flows.len()).filter(|place| named.is_empty() && is_keyed(place)).collect();
    for name in named {
        match config::named(name, &known)? {
            Named::One(place) => places.push(place),
            Named::Several(several) if all => {
                let names: Vec<String> = several.iter().map(|place| words::shell_word(known[*place].0)).collect();
                return Err(Error::usage("purge --all removes live rows too, so it takes exact flow names only")
                    .hint(format!("{name} stands for: {}", words::sample(&names, 30))));
            }
            // No flow that may hold what is to go is passed over in silence.
            Named::Several(several) if unnamed.is_some() => places.extend(several),
            Named::Several(several) => places.extend(several.into_iter().filter(is_keyed)),
        }
    }
    places.sort_unstable();
    places.dedup();
    let flows: Vec<String> = places.into_iter().map(|place| known[place].0.to_owned()).collect();
    if flows.is_empty() {
        return Err(none_suits(settings, named, "has a key, so none has soft-deleted rows"));
    }
    let held: Vec<_> = summaries.iter().filter(|held| flows.contains(&held.flow)).map(|held| &held.table).collect();
    let names: Vec<String> = held.iter().map(ToString::to_string).collect();
    let table = table.map(|table| find("table", table, &names)).transpose()?.map(|place| held[place].clone());
    Ok((flows, Task::Purge { what, table }))
}

/// Applies the command's flags to each step. A dry run keeps only the steps that name flows, and repairs nothing.
fn adjusted(mut schedule: Schedule, forced: bool, dry: bool) -> Schedule {
    schedule.steps.retain_mut(|step| {
        let (Action::Flow { task, .. } | Action::Together { task, .. }) = &mut step.action else { return !dry };
        match task {
            Task::Load { force, dry_run, .. } | Task::Sweep { force, dry_run } => {
                *force |= forced;
                *dry_run |= dry;
            }
            Task::Verify { repair, force, .. } => {
                *force |= forced;
                *repair &= !dry;
            }
            Task::Undo { .. } | Task::Purge { .. } => return !dry,
        }
        true
    });
    schedule
}
