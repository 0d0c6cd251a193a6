//! `mirrorpond check`

use indicatif::ProgressBar;

use crate::cli::invocation::{Exit, Invocation};
use crate::cli::output;
use crate::cli::output::attention::{self, Attention};
use crate::model::Result;
use crate::model::words::count;
use crate::os::signals;
use crate::scheduler::{self, Health};
use crate::state::State;
use crate::sync::Finding;

pub fn run(invocation: &Invocation) -> Result<Exit> {
    let settings = invocation.settings()?;
    // A mirror's flows are counted only as they are checked.
    let most_flows = if settings.mirrors.is_empty() { settings.flows.len() } else { usize::MAX };
    let spinner = (!invocation.json && attention::sums_up(most_flows)).then(ProgressBar::new_spinner);
    let (mut errors, mut warnings, mut held_back) = (0, 0, Vec::new());
    let checked =
        scheduler::check(&settings, &State::open_if_present(&settings)?, &signals::cancel(), &mut |finding| {
            errors += u64::from(finding.error.is_some());
            warnings += finding.warnings.len() as u64;
            match &spinner {
                Some(spinner) => {
                    spinner.set_message(format!("checked {} {}", finding.kind, finding.name));
                    held_back.push(finding);
                }
                None if invocation.json => output::json(&finding),
                None => print(&finding),
            }
        });
    spinner.inspect(ProgressBar::finish_and_clear);
    match attention::sums_up(held_back.iter().filter(|finding| finding.kind == "flow").count()) {
        true => sum_up(&held_back),
        false => held_back.iter().for_each(print),
    }
    checked?;
    if !invocation.json {
        output::line(match (errors, warnings) {
            (0, 0) => "\nall is well".to_owned(),
            _ => format!("\n{}, {}", count(errors, "error"), count(warnings, "warning")),
        });
    }
    Ok(if errors == 0 { Exit::Success } else { Exit::Failed })
}

fn print(finding: &Finding) {
    print_facts(finding);
    remarks(finding).for_each(|(_, remark)| output::line(remark));
}

fn sum_up(findings: &[Finding]) {
    let mut attention = Attention::default();
    for finding in findings {
        for (health, remark) in remarks(finding) {
            attention.add(health, &finding.name, &remark, format!("{}\n{remark}", heading(finding)));
        }
    }
    attention.print();
    let sound = findings.iter().filter(|finding| finding.error.is_none());
    let (flows, others): (Vec<_>, Vec<_>) = sound.partition(|finding| finding.kind == "flow");
    others.into_iter().for_each(print_facts);
    let flows = count(flows.len() as u64, "flow");
    output::line(format_args!("no error in {flows}; for a line each: mirrorpond check | less"));
}

fn heading(finding: &Finding) -> String {
    format!("{} {}: {}", finding.kind, finding.name, finding.summary)
}

fn print_facts(finding: &Finding) {
    output::line(heading(finding));
    for (label, text) in finding.odbc.iter().flat_map(|report| report.lines()) {
        output::line(format!("  {label}: {text}"));
    }
}

fn remarks(finding: &Finding) -> impl Iterator<Item = (Health, String)> {
    let errors = finding.error.iter().map(|error| (Health::Failing, "error", error));
    let all = errors.chain(finding.warnings.iter().map(|warning| (Health::Ok, "warning", warning)));
    all.map(|(health, label, text)| (health, format!("  {label}: {}", text.replace('\n', "\n  "))))
}
