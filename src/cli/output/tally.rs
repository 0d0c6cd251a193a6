//! The runs of a long job: those that need attention, and the sums of the others.

use std::time::Instant;

use indexmap::{IndexMap, IndexSet};

use super::attention::Attention;
use super::{print, wording};
use crate::model::words::{count, number, sample};
use crate::model::{Counts, Mode, Status};
use crate::scheduler::Health;
use crate::state::{Run, RunStatus};

const CHANGED_SHOWN: usize = 10;

pub struct Tally {
    began: Instant,
    attention: Attention,
    /// How many ended in each way.
    endings: IndexMap<String, u64>,
    /// Of the runs that went well.
    sums: IndexMap<String, Sum>,
    changed: IndexSet<String>,
    is_dry: bool,
}

struct Sum {
    mode: Mode,
    runs: u64,
    counts: Counts,
}

impl Tally {
    pub fn start() -> Self {
        let (attention, endings, sums, changed) = Default::default();
        Self { began: Instant::now(), attention, endings, sums, changed, is_dry: false }
    }

    pub fn add(&mut self, run: &Run) {
        let differs = run.differences.as_ref().is_some_and(|found| found.total() > 0);
        let health = match run.status {
            RunStatus::Ended(Status::Success) if differs => Health::Partial,
            RunStatus::Ended(status) => status.into(),
            _ => Health::Failing,
        };
        let ending = if differs { "with differences".to_owned() } else { run.status.to_string() };
        *self.endings.entry(ending).or_default() += 1;
        self.is_dry |= run.dry_run;

        let (flow, remarks) = (&run.flow, wording::remarks(run));
        if health != Health::Ok {
            let text = [format!("{flow}  {}", wording::result(run))].into_iter().chain(remarks).collect::<Vec<_>>();
            // Counts of rows set a run apart from those that share its message.
            let cause = run.message.iter().chain(&run.warnings).cloned().collect::<Vec<_>>().join("\n");
            return self.attention.add(health, flow, &(wording::changes(run) + &cause), indented(&text.join("\n")));
        }
        for remark in remarks {
            self.attention.add(health, flow, &remark, indented(&format!("{flow}: {remark}")));
        }
        let blank = Sum { mode: run.mode, runs: 0, counts: Counts::default() };
        let sum = self.sums.entry(run.mode.to_string()).or_insert(blank);
        sum.runs += 1;
        sum.counts += run.counts;
        self.changed.extend((run.counts.changed() > 0).then(|| flow.clone()));
    }

    pub fn skip(&mut self, flow: &str, message: &str, text: String) {
        *self.endings.entry("skipped".to_owned()).or_default() += 1;
        self.attention.add(Health::Stale, flow, message, text);
    }

    pub fn print(self) {
        self.attention.print();
        for (mode, sum) in &self.sums {
            let changes = wording::counted(sum.mode, &sum.counts, &Default::default(), self.is_dry);
            print::line(format_args!("{mode:11}  {}, {changes}", count(sum.runs, "flow")));
        }
        if !self.changed.is_empty() {
            let (label, flows) = (if self.is_dry { "would change" } else { "changed" }, Vec::from_iter(self.changed));
            print::line(format_args!(
                "{label} {}: {}",
                count(flows.len() as u64, "flow"),
                sample(&flows, CHANGED_SHOWN)
            ));
        }
        let endings: Vec<String> = self.endings.iter().map(|(how, runs)| format!("{} {how}", number(*runs))).collect();
        let took = wording::seconds(self.began.elapsed().as_secs_f64());
        print::line(format_args!("{} in {took}: {}", count(self.endings.values().sum(), "flow"), endings.join(", ")));
    }
}

fn indented(text: &str) -> String {
    text.replace('\n', "\n  ")
}
