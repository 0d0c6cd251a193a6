//! Runs the flows of one command side by side, as far as their tables, inputs and sources allow.

use std::collections::{HashMap, HashSet};
use std::sync::mpsc;

use super::event::{Event, JobResult};
use super::plan::Part;
use super::runner::AcceptedJob;
use crate::config::{Flow, Origin, Settings};
use crate::model::{Status, TableName, Task};
use crate::scheduler::panics::lock;

/// With this many runs under way, only a source that has none may start another.
const MOST_PARALLEL_RUNS: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Pending,
    /// Not yet numbered. Nothing else starts meanwhile, so that numbers follow the order of the flows.
    Starting,
    Running,
    Ended(JobResult),
}

enum Next<'a> {
    Start(usize),
    Skip { place: usize, input: &'a str },
}

/// What runs as one: a flow, or a group.
struct Unit<'a> {
    names: Vec<&'a String>,
    flows: Vec<&'a Flow>,
    source: Option<&'a str>,
    stage: Stage,
}

struct Batch<'a> {
    settings: &'a Settings,
    task: &'a Task,
    units: Vec<Unit<'a>>,
    /// The places of the units under way.
    running: Vec<usize>,
    /// How many units of each source have not begun.
    pending: HashMap<Option<&'a str>, usize>,
    /// All units before this place have ended.
    first_open: usize,
}

impl AcceptedJob {
    pub(super) fn run_in_parallel(&self, part: &Part, tell: &mut dyn FnMut(Event)) -> JobResult {
        let results = self.run_each(part, tell).into_iter().map(|(flows, result)| {
            // A flow that is cancelled by itself does not stop a schedule's later steps.
            let excused = self.schedule.is_some()
                && !result.went_through()
                && !self.cancel.is_cancelled()
                && flows.iter().any(|flow| self.listing.cancel_of(flow).is_cancelled());
            if excused { Status::Partial.into() } else { result }
        });
        results.fold(Status::Success.into(), JobResult::worst)
    }

    /// Gives the result of each flow or group that was not skipped. One that has had a head start is not run again.
    pub(super) fn run_each(&self, part: &Part, tell: &mut dyn FnMut(Event)) -> Vec<(Vec<String>, JobResult)> {
        let mut batch = Batch::new(part, &self.settings);
        let mut results = Vec::new();
        let mut end = |batch: &mut Batch<'_>, place: usize, result| {
            results.push((batch.units[place].names.iter().map(ToString::to_string).collect(), result));
            batch.advance(place, Stage::Ended(result));
        };
        for place in 0..batch.units.len() {
            if let Some(result) = lock(&self.head_start).take(&batch.units[place].names) {
                end(&mut batch, place, result);
            }
        }
        let (sender, messages) = mpsc::channel();
        std::thread::scope(|scope| {
            // A new thread starts with cold caches in each allocator, so one takes unit after unit.
            let spawn = || {
                let (sender, (inbox, units)) = (sender.clone(), mpsc::channel::<(usize, Vec<&String>)>());
                scope.spawn(move || {
                    for (place, names) in units {
                        let mut send = |event| drop(sender.send((place, event)));
                        let result = self.run_flows(&names, &part.task, &mut send);
                        send(Event::Done(result));
                    }
                });
                inbox
            };
            let (mut idle, mut busy) = (Vec::new(), HashMap::new());
            while batch.first_open < batch.units.len() {
                match batch.next() {
                    Some(Next::Start(place)) => {
                        batch.advance(place, Stage::Starting);
                        let thread = idle.pop().unwrap_or_else(spawn);
                        thread.send((place, batch.units[place].names.clone())).ok();
                        busy.insert(place, thread);
                    }
                    Some(Next::Skip { place, input }) => {
                        for name in &batch.units[place].names {
                            let message = format!("it reads {input}, which did not load");
                            tell(Event::Skipped { flow: name.to_string(), message });
                        }
                        // The job ends as the input did; this only stops the transforms further on.
                        batch.advance(place, Stage::Ended(Status::Held.into()));
                    }
                    None => match messages.recv() {
                        Ok((place, Event::Done(result))) => {
                            idle.extend(busy.remove(&place));
                            end(&mut batch, place, result);
                        }
                        Ok((place, event)) => {
                            batch.advance(place, Stage::Running);
                            tell(event);
                        }
                        Err(_) => break,
                    },
                }
            }
        });
        results
    }
}

impl<'a> Batch<'a> {
    /// A group takes the place of its first flow.
    fn new(part: &'a Part, settings: &'a Settings) -> Self {
        let (mut units, mut groups, mut pending) = (Vec::new(), HashMap::new(), HashMap::new());
        for name in &part.flows {
            let flow = settings.flows.get(name);
            let group = flow.and_then(Flow::snapshot_source).filter(|_| part.together);
            let place = group.map_or(units.len(), |source| *groups.entry(source).or_insert(units.len()));
            if place == units.len() {
                let source = flow.and_then(source_of);
                *pending.entry(source).or_default() += 1;
                units.push(Unit { names: Vec::new(), flows: Vec::new(), source, stage: Stage::Pending });
            }
            units[place].names.push(name);
            units[place].flows.extend(flow);
        }
        Self { settings, task: &part.task, units, running: Vec::new(), pending, first_open: 0 }
    }

    fn advance(&mut self, place: usize, stage: Stage) {
        let unit = &mut self.units[place];
        if std::mem::replace(&mut unit.stage, stage) == Stage::Pending {
            self.pending.entry(unit.source).and_modify(|count| *count -= 1);
            self.running.push(place);
        }
        self.running.retain(|place| !self.units[*place].has_ended());
        self.first_open += self.units[self.first_open..].iter().take_while(|unit| unit.has_ended()).count();
    }

    fn next(&self) -> Option<Next<'a>> {
        if self.running.iter().any(|place| self.units[*place].stage == Stage::Starting) {
            return None;
        }
        let place = self.first_ready()?;
        let reads: Vec<&TableName> = self.units[place].flows.iter().flat_map(|flow| &flow.inputs).collect();
        if reads.is_empty() || !matches!(self.task, Task::Load { .. }) {
            return Some(Next::Start(place));
        }
        let is_broken = |unit: &&Unit<'_>| matches!(unit.stage, Stage::Ended(result) if !result.went_through());
        let mut broken = self.units[..place].iter().filter(is_broken).flat_map(|unit| &unit.flows);
        let input = broken.find(|flow| reads.contains(&&flow.into));
        Some(input.map_or(Next::Start(place), |input| Next::Skip { place, input: &input.name }))
    }

    /// The first unit whose source has room, and which neither writes nor reads a table of an earlier open one.
    fn first_ready(&self) -> Option<usize> {
        if !self.pending.iter().any(|(source, count)| *count > 0 && self.has_room(*source)) {
            return None;
        }
        let mut taken = HashSet::new();
        for (place, unit) in self.units.iter().enumerate().skip(self.first_open).filter(|(_, unit)| !unit.has_ended()) {
            let mut tables = unit.flows.iter().flat_map(|flow| flow.inputs.iter().chain([&flow.into]));
            if unit.stage == Stage::Pending && self.has_room(unit.source) && !tables.any(|table| taken.contains(table))
            {
                return Some(place);
            }
            taken.extend(unit.flows.iter().map(|flow| &flow.into));
        }
        None
    }

    fn has_room(&self, source: Option<&str>) -> bool {
        let on_source = self.running.iter().filter(|place| self.units[**place].source == source).count();
        let places = source.and_then(|name| self.settings.sources.get(name)).map_or(1, |source| source.connections);
        on_source == 0 || (on_source < places && self.running.len() < MOST_PARALLEL_RUNS)
    }
}

impl Unit<'_> {
    fn has_ended(&self) -> bool {
        matches!(self.stage, Stage::Ended(_))
    }
}

/// `None` for a transform, and for a feed of files alone.
pub fn source_of(flow: &Flow) -> Option<&str> {
    match &flow.origin {
        Origin::Source { source, .. } => Some(source),
        Origin::FeedOnly { source } => source.as_deref(),
        Origin::Warehouse { .. } => None,
    }
}
