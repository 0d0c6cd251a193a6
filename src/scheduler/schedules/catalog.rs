//! The schedules there are: those of the config file, then those that were added.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::config::{Action, Schedule, Settings, Timer};
use crate::model::{Error, ErrorKind, Result, Scope, Task, find_name, words};
use crate::scheduler::probes::detector::describe;
use crate::state::{ScheduleRun, State, StoredSchedule};

pub struct Entry {
    pub stored: StoredSchedule,
    /// An added schedule stops making sense when the config loses a flow that it names.
    pub schedule: Result<Schedule>,
}

/// A schedule as `--json` and the API show it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ScheduleStatus {
    pub name: String,
    pub in_file: bool,
    pub definition: Value,
    /// When it runs and what it does, in words.
    pub when: String,
    pub steps: Vec<String>,
    /// Its cron pattern as a sentence.
    #[serde(default)]
    pub cron_words: Option<String>,
    pub paused: bool,
    pub running: bool,
    pub next_run_at: Option<Timestamp>,
    pub last_run: Option<ScheduleRun>,
    pub probe: Option<ProbeStatus>,
    pub error: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ProbeStatus {
    pub state: ProbeState,
    pub value: Option<String>,
    pub checked_at: Option<Timestamp>,
    /// Its answer is overdue, and there has been none since this time.
    #[serde(default)]
    pub silent_since: Option<Timestamp>,
    pub error: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ProbeState {
    Probing,
    Stopped,
    Error,
}

pub enum Edit {
    Add(Value),
    AddOrReplace(Value),
    Remove,
    Pause,
    Resume,
}

pub fn entries(settings: &Settings, state: &State) -> Result<Vec<Entry>> {
    let (settings, stored) = (&*state.complete(settings)?, state.schedules()?);
    let of_file = settings.schedules.values().map(|schedule| {
        let row = stored.iter().find(|row| row.name == schedule.name).cloned().unwrap_or_default();
        let (name, definition) = (schedule.name.clone(), schedule.written.clone());
        Entry { stored: StoredSchedule { name, definition, in_file: true, ..row }, schedule: Ok(schedule.clone()) }
    });
    let added = (stored.iter().filter(|row| !row.in_file && !settings.schedules.contains_key(&row.name)))
        .map(|row| Entry { stored: row.clone(), schedule: settings.resolve_schedule(&row.name, &row.definition) });
    Ok(of_file.chain(added).collect())
}

pub fn entry(settings: &Settings, state: &State, name: &str) -> Result<Entry> {
    let mut entries = entries(settings, state)?;
    let names: Vec<&String> = entries.iter().map(|entry| &entry.stored.name).collect();
    let place = find("schedule", name, &names)?;
    Ok(entries.swap_remove(place))
}

/// The position of a name that the user typed.
pub fn find<S: AsRef<str>>(noun: &str, wanted: &str, names: &[S]) -> Result<usize> {
    find_name(noun, wanted, names).map_err(|error| Error { kind: ErrorKind::Usage, ..error })
}

/// The schedules as they stand while nothing runs them.
pub fn stored_statuses(settings: &Settings, state: &State) -> Result<Vec<ScheduleStatus>> {
    Ok(entries(settings, state)?.into_iter().map(Entry::status).collect())
}

/// Gives the schedule as the edit left it, or as it was before its removal.
pub fn edit(settings: &Settings, state: &State, name: &str, edit: &Edit) -> Result<ScheduleStatus> {
    let settings = &*state.complete(settings)?;
    state.copy_schedules(settings)?;
    let found = entry(settings, state, name);
    if let Ok(Entry { stored: StoredSchedule { name, in_file, .. }, .. }) = &found {
        if *in_file && !matches!(edit, Edit::Pause | Edit::Resume) {
            return Err(Error::usage(format!("the schedule {name} comes from {}", settings.path.display()))
                .hint(format!("change it there, or pause it: mirrorpond schedule pause {}", words::shell_word(name))));
        }
        if matches!(edit, Edit::Add(_)) {
            return Err(Error::usage(format!("there already is a schedule named {name}"))
                .hint("choose another name, or add --replace"));
        }
    }
    match edit {
        Edit::Add(definition) | Edit::AddOrReplace(definition) => {
            let name = found.as_ref().map_or(name, |found| &found.stored.name);
            check_name("schedule", name)?;
            state.save_schedule(name, &settings.resolve_schedule(name, definition)?.written)?;
        }
        Edit::Pause | Edit::Resume => state.set_paused(&found?.stored.name, matches!(edit, Edit::Pause))?,
        Edit::Remove => {
            let found = found?;
            state.remove_schedule(&found.stored.name)?;
            return Ok(found.status());
        }
    }
    Ok(entry(settings, state, name)?.status())
}

/// Refuses a name that could not be shown on one line, or be one segment of a URL.
pub fn check_name(noun: &str, name: &str) -> Result<()> {
    if name.trim_matches([' ', '.']).is_empty() || name.chars().count() > 200 || name.chars().any(char::is_control) {
        let error = Error::usage(format!("{:?} cannot be the name of a {noun}", words::excerpt(name, 40)));
        return Err(Error {
            field: Some("name".into()),
            ..error.hint("use up to 200 characters on one line, such as nightly")
        });
    }
    Ok(())
}

impl Entry {
    pub fn status(self) -> ScheduleStatus {
        let StoredSchedule { name, in_file, definition, paused, probe_value, last_run, .. } = self.stored;
        let schedule = self.schedule.as_ref().ok();
        let probe = schedule.and_then(|schedule| schedule.probe.as_ref());
        let mut when: Vec<String> =
            schedule.and_then(|schedule| schedule.timer.as_ref()).map(timer_words).into_iter().collect();
        when.extend(probe.map(|probe| format!("probe of {} every {}", probe.source, interval_words(probe.every))));
        ScheduleStatus {
            name,
            in_file,
            definition,
            when: when.join(", "),
            steps: schedule
                .iter()
                .flat_map(|schedule| &schedule.steps)
                .map(|step| action_words(&step.action))
                .collect(),
            cron_words: schedule.and_then(|schedule| match schedule.timer.as_ref()? {
                Timer::Cron(cron) => Some(cron.describe()),
                Timer::Every(_) => None,
            }),
            paused,
            running: false,
            next_run_at: None,
            last_run,
            probe: probe.map(|_| ProbeStatus {
                state: ProbeState::Stopped,
                value: probe_value.map(|value| describe(&value.reading)),
                checked_at: None,
                silent_since: None,
                error: None,
            }),
            error: self.schedule.as_ref().err().map(ToString::to_string),
        }
    }
}

pub(super) fn timer_words(timer: &Timer) -> String {
    match timer {
        Timer::Cron(cron) => format!("cron {}", cron.as_str()),
        Timer::Every(interval) => format!("every {}", interval_words(*interval)),
    }
}

fn interval_words(interval: Duration) -> String {
    let millis = interval.as_millis();
    let units = [(86_400_000, "d"), (3_600_000, "h"), (60_000, "m"), (1000, "s")];
    let (size, unit) = units.into_iter().find(|(size, _)| millis.is_multiple_of(*size)).unwrap_or((1, "ms"));
    format!("{}{unit}", millis / size)
}

pub fn action_words(action: &Action) -> String {
    match action {
        Action::Export { dir, .. } => format!("export to {}", dir.display()),
        Action::Check { checks } => format!("check of {}", words::sample(checks, 4)),
        Action::Publish { lakes } => format!("publish to {}", lakes.join(", ")),
        Action::Backup { dir, .. } => format!("backup to {}", dir.display()),
        Action::Purge { age, .. } => format!("purge after {age}"),
        Action::Flow { flow, task } => format!("{flow}{}", mode_words(task)),
        Action::Together { names, task } => format!("{} together{}", names.join(" + "), mode_words(task)),
    }
}

fn mode_words(task: &Task) -> &'static str {
    match task {
        Task::Load { scope: Scope::Full, .. } => " (full)",
        Task::Load { scope: Scope::Window(_), .. } => " (window)",
        Task::Sweep { .. } => " (sweep)",
        Task::Verify { .. } => " (verify)",
        _ => "",
    }
}
