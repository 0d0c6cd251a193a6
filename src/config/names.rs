//! What a name in a command, a step or the API stands for.

use glob::{MatchOptions, Pattern};
use indexmap::IndexSet;

use super::{Flow, Origin, Settings};
use crate::model::{Error, ErrorKind, Result, Scope, Task, find_name};

/// Matches in any case. It also matches its own text, so that no name needs escaping.
#[derive(Clone, Debug)]
pub struct Glob {
    pub text: String,
    pattern: Option<Pattern>,
}

impl Glob {
    pub fn new(text: &str) -> Self {
        Self { text: text.to_owned(), pattern: Pattern::new(text).ok() }
    }

    pub fn has_wildcards(text: &str) -> bool {
        text.contains(['*', '?', '['])
    }

    pub fn matches(&self, name: &str) -> bool {
        let options = MatchOptions { case_sensitive: false, ..MatchOptions::new() };
        name == self.text || self.pattern.as_ref().is_some_and(|pattern| pattern.matches_with(name, options))
    }

    /// By its bare name, or by the one with its schema.
    pub fn matches_table(&self, name: &str, bare_name: &str) -> bool {
        self.matches(bare_name) || self.matches(name) || self.matches(&unquoted(name))
    }
}

pub fn unquoted(name: &str) -> String {
    name.replace(['"', '`', '[', ']'], "")
}

pub enum Named<T> {
    /// By its own name, so it is tried whatever the task.
    One(T),
    /// By a mirror's name, a name without its `@source`, or a glob.
    Several(Vec<T>),
}

impl<T> Named<T> {
    pub fn all(self) -> Vec<T> {
        match self {
            Self::One(one) => vec![one],
            Self::Several(several) => several,
        }
    }

    fn map<U>(self, change: impl Fn(T) -> U) -> Named<U> {
        match self {
            Self::One(one) => Named::One(change(one)),
            Self::Several(several) => Named::Several(several.into_iter().map(change).collect()),
        }
    }
}

/// The places of what `typed` stands for among `flows`, which are names with their mirrors.
pub fn named(typed: &str, flows: &[(&str, Option<&str>)]) -> Result<Named<usize>> {
    fn stem(name: &str) -> Option<&str> {
        name.rsplit_once('@').map(|(stem, _)| stem)
    }
    let names: Vec<&str> = flows.iter().map(|(name, _)| *name).collect();
    if let Ok(place) = find_name("flow", typed, &names) {
        return Ok(Named::One(place));
    }
    let (folded, glob) = (typed.to_lowercase(), Glob::has_wildcards(typed).then(|| Glob::new(typed)));
    let is_typed = |name: Option<&str>| name.is_some_and(|name| name.to_lowercase() == folded);
    let fits = |name: Option<&str>| glob.as_ref().zip(name).is_some_and(|(glob, name)| glob.matches(name));
    let ways: [&dyn Fn(usize) -> bool; 3] =
        [&|place| is_typed(flows[place].1), &|place| is_typed(stem(names[place])), &|place| {
            fits(Some(names[place])) || fits(stem(names[place]))
        }];
    let mut found = ways.iter().map(|way| (0..flows.len()).filter(|place| way(*place)).collect::<Vec<_>>());
    if let Some(places) = found.find(|places| !places.is_empty()) {
        return Ok(Named::Several(places));
    }
    if glob.is_some() {
        return Err(Error::usage(format!("no flow matches {typed}")).hint("mirrorpond status lists them"));
    }
    let mirrors = flows.iter().filter_map(|(_, mirror)| *mirror);
    let known: IndexSet<&str> =
        mirrors.chain(names.iter().filter_map(|name| stem(name))).chain(names.clone()).collect();
    let refusal = find_name("flow", typed, &Vec::from_iter(known)).map(|_| Named::Several(Vec::new()));
    refusal.map_err(|error| Error { kind: ErrorKind::Usage, ..error })
}

impl Settings {
    /// In dependency order.
    pub fn named(&self, typed: &str) -> Result<Named<&Flow>> {
        if let Some(flow) = self.flows.get(typed) {
            return Ok(Named::One(flow));
        }
        let flows: Vec<_> = self.flows.values().map(|flow| (flow.name.as_str(), flow.mirror_name())).collect();
        match named(typed, &flows) {
            // It has left every table to other flows.
            Err(_) if self.mirrors.contains_key(typed) => Ok(Named::Several(Vec::new())),
            Err(error) => self.at_source(typed).map(Named::Several).ok_or(error),
            Ok(found) => Ok(found.map(|place| &self.flows[place])),
        }
    }

    /// The flows that have taken the place of the placeholder `typed`, which a job may name before it finds them.
    fn at_source(&self, typed: &str) -> Option<Vec<&Flow>> {
        let bare = |name: &str| name.trim_start_matches('_').to_lowercase();
        let mut pairs = self.mirrors.values().flat_map(|mirror| mirror.sources.iter().map(|own| (&mirror.name, own)));
        let (mirror, own) = pairs.find(|(mirror, own)| bare(&format!("{mirror}@{own}")) == bare(typed))?;
        let is_of_it = |flow: &&Flow| {
            flow.mirror_name() == Some(mirror) && matches!(&flow.origin, Origin::Source { source, .. } if source == own)
        };
        Some(self.flows.values().filter(is_of_it).collect())
    }

    /// The flows that `typed` stands for, less those of several that `task` doesn't apply to.
    pub fn flows_for(&self, typed: &str, task: &Task) -> Result<Vec<&Flow>> {
        Ok(match self.named(typed)? {
            Named::One(flow) => vec![flow],
            Named::Several(mut flows) => {
                let is_sweep = matches!(task, Task::Sweep { .. });
                flows.retain(|flow| flow.suits(task) && !(is_sweep && flow.bars_sweep().is_some()));
                flows
            }
        })
    }
}

impl Flow {
    /// Whether it has what `task` needs.
    pub fn suits(&self, task: &Task) -> bool {
        let has_table = !matches!(self.origin, Origin::FeedOnly { .. });
        match task {
            Task::Purge { .. } | Task::Undo { .. } => !self.key.is_empty(),
            _ if self.is_placeholder() => true,
            Task::Load { scope: Scope::Configured, .. } => true,
            Task::Load { scope: Scope::Full, .. } => has_table,
            Task::Load { scope: Scope::Window(_), .. } => self.window_column.is_some(),
            Task::Sweep { .. } => !self.key.is_empty() && (has_table || self.sweep.query.is_some()),
            Task::Verify { period, .. } => has_table && (period.is_empty() || self.window_column.is_some()),
        }
    }

    /// What in its filter would make a sweep soft-delete rows as they age.
    pub fn bars_sweep(&self) -> Option<String> {
        self.rolling_filter().filter(|_| self.sweep.query.is_none() && !self.sweep.rolling)
    }
}
