//! A job's progress on a terminal's stderr: a line for each run under way, or one for the whole of a long job.

use std::collections::HashMap;
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

use super::attention::FEW_FLOWS;
use crate::model::words::{count, number};
use crate::sync::Progress;

const SPINNER: &str = "{spinner} {prefix} {msg} {elapsed:.dim}";
const COUNTER: &str = "{spinner} {prefix} {msg} {human_pos} rows {elapsed:.dim}";
const BAR: &str = "{spinner} {prefix} {msg} {bar:24.cyan/dim} {human_pos} of about {human_len} rows {elapsed:.dim}";
const WHOLE: &str = "{spinner} {bar:16.cyan/dim} {human_pos} of {human_len} flows{prefix} {elapsed:.dim} {wide_msg}";
const TICK: Duration = Duration::from_millis(120);

#[derive(Default)]
pub struct ProgressLines {
    /// Draws nothing unless stderr is a terminal.
    display: MultiProgress,
    name_width: usize,
    of_runs: HashMap<String, ProgressBar>,
    of_whole: Option<ProgressBar>,
    setbacks: u64,
}

impl ProgressLines {
    pub fn plan(&mut self, flows: usize, name_width: usize) {
        self.name_width = name_width;
        if flows > FEW_FLOWS && !self.display.is_hidden() {
            let bar = self.display.add(ProgressBar::new(flows as u64));
            style(&bar, WHOLE);
            bar.enable_steady_tick(TICK);
            self.of_whole = Some(bar);
        }
    }

    pub fn draw(&mut self, flow: String, Progress { phase, rows, expected }: Progress) {
        if let Some(bar) = &self.of_whole {
            let rows = if rows > 0 { format!(" {}", count(rows, "row")) } else { String::new() };
            return bar.set_message(format!("{flow} {phase}{rows}"));
        }
        if self.display.is_hidden() {
            return;
        }
        let expected = expected.filter(|expected| rows > 0 && rows <= *expected);
        let bar = self.of_runs.entry(flow).or_insert_with_key(|flow| {
            let bar = self.display.add(ProgressBar::new_spinner().with_prefix(format!("{flow:0$}", self.name_width)));
            bar.enable_steady_tick(TICK);
            bar
        });
        bar.set_length(expected.unwrap_or(rows));
        bar.set_position(rows);
        let template = match (expected, rows) {
            (Some(_), _) => BAR,
            (None, 0) => SPINNER,
            (None, _) => COUNTER,
        };
        style(bar, template);
        bar.set_message(phase);
    }

    pub fn end(&mut self, flow: &str, is_setback: bool) {
        if let Some(bar) = self.of_runs.remove(flow) {
            bar.finish_and_clear();
            self.display.remove(&bar);
        }
        if let Some(bar) = &self.of_whole {
            self.setbacks += u64::from(is_setback);
            if is_setback {
                bar.set_prefix(format!(", {} not done", number(self.setbacks)));
            }
            bar.set_message("");
            bar.inc(1);
        }
    }

    pub fn clear(&mut self) {
        self.of_runs.drain().map(|(_, bar)| bar).chain(self.of_whole.take()).for_each(|bar| bar.finish_and_clear());
    }

    /// Prints above the lines.
    pub fn above(&self, print: impl FnOnce()) {
        self.display.suspend(print);
    }
}

fn style(bar: &ProgressBar, template: &str) {
    if let Ok(style) = ProgressStyle::with_template(template) {
        bar.set_style(style);
    }
}
