//! Prints a job's events: progress on a terminal's stderr, and a result for each run on stdout.

use std::collections::VecDeque;

use super::progress::ProgressLines;
use super::tally::Tally;
use super::{attention, print, wording};
use crate::model::{Mode, words};
use crate::scheduler::Event;
use crate::sync::Progress;

#[derive(Default)]
pub struct Reporter {
    json: bool,
    progress: ProgressLines,
    /// Results print in the order of the plan, however the runs overtake each other.
    results: VecDeque<(String, Option<Event>)>,
    /// Takes the results of a long job in place of the screen.
    tally: Option<Tally>,
    name_width: usize,
}

impl Reporter {
    pub fn new(json: bool) -> Self {
        Self { json, ..Self::default() }
    }

    pub fn show(&mut self, event: Event) {
        let phase = |phase: &str| Progress { phase: phase.to_owned(), rows: 0, expected: None };
        match event {
            Event::Planned { flows, .. } => {
                self.name_width = flows.iter().map(|flow| flow.chars().count()).max().unwrap_or(0);
                self.progress.plan(flows.len(), self.name_width);
                self.tally = (!self.json && attention::sums_up(flows.len())).then(Tally::start);
                self.results = flows.into_iter().map(|flow| (flow, None)).collect();
            }
            Event::Waiting { flow } => self.progress.draw(flow, phase("waiting for another run")),
            Event::Started { flow, .. } => self.progress.draw(flow, phase("starting")),
            Event::Progress { flow, progress, .. } => self.progress.draw(flow, progress),
            Event::Finished(ref run) => self.settle(&run.flow.clone(), event),
            Event::Skipped { ref flow, .. } => self.settle(&flow.clone(), event),
            _ => self.print(&event),
        }
    }

    /// Prints what is still held back.
    pub fn finish(mut self) {
        self.progress.clear();
        std::mem::take(&mut self.results)
            .into_iter()
            .filter_map(|(_, event)| event)
            .for_each(|event| self.print(&event));
        self.tally.into_iter().for_each(Tally::print);
    }

    fn settle(&mut self, flow: &str, event: Event) {
        self.progress.end(flow, event.is_setback());
        match self.results.iter_mut().find(|(name, result)| name == flow && result.is_none()) {
            Some((_, result)) => *result = Some(event),
            None => self.print(&event),
        }
        while let Some((_, Some(event))) = self.results.pop_front_if(|(_, result)| result.is_some()) {
            self.print(&event);
        }
    }

    fn print(&mut self, event: &Event) {
        let (width, skipped) = (self.name_width, |flow, message| format!("skipped: {flow} was not run: {message}"));
        match (&mut self.tally, event) {
            (Some(tally), Event::Finished(run)) => return tally.add(run),
            (Some(tally), Event::Skipped { flow, message }) => {
                return tally.skip(flow, message, skipped(flow, message));
            }
            _ => {}
        }
        self.progress.above(|| match event {
            // Its tables have a line each, if it has any.
            Event::Finished(run) if self.json && run.mode == Mode::Publish => {
                wording::remarks(run).into_iter().for_each(print::note)
            }
            Event::Finished(run) if self.json => print::json(run),
            Event::Finished(run) => {
                print::line(format_args!("{:width$}  {}", run.flow, wording::result(run)));
                wording::remarks(run).into_iter().for_each(print::note);
            }
            Event::Skipped { flow, message } => print::note(skipped(flow, message)),
            Event::Found { mirror, flows } => {
                let tables = words::count(flows.len() as u64, "new table");
                print::note(format_args!("{mirror}: found {tables}: {}", words::sample(flows, 10)));
            }
            Event::Refused { error } => print::note(format_args!("error: {error}")),
            Event::Warning { message } => print::note(format_args!("warning: {message}")),
            Event::Exported { dir, error: Some(error) } => {
                print::note(format_args!("failed: export to {}: {error}", dir.display()));
            }
            Event::Published { tables } => super::published::print(tables, self.json),
            Event::Tested(tested) => super::checks::print(tested, self.json),
            Event::BackedUp { dir, error: Some(error), .. } => {
                print::note(format_args!("failed: backup to {}: {error}", dir.display()));
            }
            Event::BackedUp { file: Some(file), .. } if !self.json => {
                print::line(format_args!("backed up to {}", file.display()))
            }
            Event::Exported { dir, error: None } if !self.json => {
                print::line(format_args!("exported to {}", dir.display()))
            }
            _ => {}
        });
    }
}
