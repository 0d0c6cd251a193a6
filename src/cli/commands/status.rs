//! `mirrorpond status`

use std::collections::{BTreeMap, HashSet};

use indexmap::IndexMap;
use jiff::Timestamp;

use super::schedule;
use crate::cli::invocation::{Exit, Invocation};
use crate::cli::output::attention::{self, Attention};
use crate::cli::output::{self, wording};
use crate::config;
use crate::model::words::{count, number, shell_word};
use crate::model::{Result, Status};
use crate::scheduler::{FlowStatus, Health, LakeStatus, Overview, Problem};
use crate::state::{Run, RunStatus};

#[derive(clap::Args)]
pub struct Args {
    /// The flows, mirrors or globs to show; all of them if none is named
    #[arg(value_name = "FLOW")]
    flows: Vec<String>,
    /// List only the flows and lakes whose health is not ok, and exit with 3 if there is any
    #[arg(long)]
    problems: bool,
}

pub fn run(Args { flows, problems }: Args, invocation: &Invocation) -> Result<Exit> {
    let mut overview = invocation.backend()?.overview()?;
    let mut known = IndexMap::new();
    for flow in &overview.flows {
        known.entry(flow.flow.as_str()).or_insert(flow.mirror.as_deref());
    }
    let (known, mut named) = (Vec::from_iter(known), HashSet::new());
    for name in &flows {
        named.extend(config::named(name, &known)?.all().into_iter().map(|place| known[place].0.to_owned()));
    }
    overview.flows.retain(|flow| {
        (named.is_empty() || named.contains(&flow.flow)) && !(problems && flow.verdict.health == Health::Ok)
    });
    overview.lakes.retain(|lake| named.is_empty() && !(problems && lake.verdict.health == Health::Ok));
    let is_empty = overview.flows.is_empty() && overview.lakes.is_empty();
    invocation.show(&overview, |overview| {
        match overview.flows[..] {
            [] if problems && is_empty => output::note("no problems"),
            [] if problems => {}
            _ if attention::sums_up(overview.flows.len()) => sum_up(overview),
            _ => print_flows(overview),
        }
        print_lakes(&overview.lakes);
        if !problems && named.is_empty() {
            print_schedules(overview);
        }
        for warning in overview.config.warnings() {
            output::line(format_args!("warning: {warning}"));
        }
    })?;
    Ok(if problems && !is_empty { Exit::Attention } else { Exit::Success })
}

fn print_flows(overview: &Overview) {
    output::table(
        &["FLOW", "HEALTH", "TABLE", "LOAD", "LOADED", ">LIVE", ">DELETED", "LAST RUN"],
        overview.flows.iter().map(row),
    );
    let notes = overview.flows.iter().flat_map(notes).map(|note| note.text);
    output::paragraph(notes.chain(unavailable(overview)));
}

/// What needs attention, and then a line for each source.
fn sum_up(overview: &Overview) {
    let (mut attention, mut groups) = (Attention::default(), IndexMap::<_, Vec<&FlowStatus>>::new());
    for flow in &overview.flows {
        notes(flow).into_iter().for_each(|note| attention.add(note.health, &flow.flow, &note.cause, note.text));
        groups.entry((&flow.source, &flow.mirror)).or_default().push(flow);
    }
    attention.print();
    let rows = groups.into_iter().map(|((source, mirror), flows)| {
        let mut healths = BTreeMap::<_, u64>::new();
        flows
            .iter()
            .filter(|flow| flow.configured)
            .for_each(|flow| *healths.entry(flow.verdict.health).or_default() += 1);
        let healths: Vec<String> =
            healths.iter().map(|(health, flows)| format!("{} {health}", number(*flows))).collect();
        vec![
            source.clone().unwrap_or_else(|| "-".into()),
            mirror.clone().unwrap_or_else(|| "-".into()),
            number(flows.len() as u64),
            healths.join(", "),
            loaded(flows.iter().map(|flow| flow.loaded_at).min().flatten()),
            counted(flows.iter().map(|flow| flow.live).sum()),
            counted(flows.iter().map(|flow| flow.deleted).sum()),
        ]
    });
    output::table(&["SOURCE", "MIRROR", ">FLOWS", "HEALTH", "OLDEST LOAD", ">LIVE", ">DELETED"], rows);
    output::paragraph(
        unavailable(overview).into_iter().chain(["for a line each: mirrorpond status | less".to_owned()]),
    );
}

fn print_lakes(lakes: &[LakeStatus]) {
    if lakes.is_empty() {
        return;
    }
    let row = |LakeStatus { lake, delta, site, last_run, verdict }: &LakeStatus| {
        let (health, published) = (verdict.health.to_string(), loaded(verdict.current_at));
        vec![lake.clone(), health, delta.clone(), site.clone(), published, run_words(last_run.as_ref())]
    };
    output::line("");
    output::table(&["LAKE", "HEALTH", "DELTA", "SITE", "PUBLISHED", "LAST RUN"], lakes.iter().map(row));
    let problems = lakes.iter().flat_map(|lake| lake.verdict.problems.iter().map(move |problem| (lake, problem)));
    output::paragraph(problems.map(|(lake, problem)| problem_words(&format!("the publish to {}", lake.lake), problem)));
}

fn run_words(run: Option<&Run>) -> String {
    run.map_or_else(|| "-".into(), |run| format!("{} {} (run {})", run.mode, run.status, run.run))
}

fn problem_words(subject: &str, problem: &Problem) -> String {
    let state = if problem.status == Status::Failed { "failed".to_owned() } else { format!("is {}", problem.status) };
    let run = (problem.run > 0).then(|| format!("\n  see its {} run: mirrorpond runs {}", problem.mode, problem.run));
    format!("{subject} {state}: {}{}", problem.message, run.unwrap_or_default())
}

fn unavailable(overview: &Overview) -> Option<String> {
    overview.unavailable.as_ref().map(|why| format!("row counts are unavailable: {why}"))
}

fn counted(rows: Option<u64>) -> String {
    rows.map_or_else(|| "?".to_owned(), number)
}

fn loaded(at: Option<Timestamp>) -> String {
    at.map_or_else(|| "never".into(), wording::relative)
}

fn print_schedules(overview: &Overview) {
    if !overview.schedules.is_empty() {
        output::line("");
        schedule::print(&overview.schedules);
    }
    match &overview.serve {
        Some(serve) => output::line(format_args!(
            "\nserve is running as process {}: console {}, PostgreSQL {}",
            serve.pid, serve.http, serve.postgres
        )),
        None if overview.schedules.is_empty() => {}
        None => output::line("\nserve is not running, so no schedule runs: mirrorpond serve"),
    }
}

fn row(flow: &FlowStatus) -> Vec<String> {
    vec![
        flow.flow.clone(),
        if flow.configured { flow.verdict.health.to_string() } else { "-".into() },
        flow.table.clone(),
        flow.load.clone().unwrap_or_else(|| "-".into()),
        loaded(flow.loaded_at),
        counted(flow.live),
        counted(flow.deleted),
        run_words(flow.last_run.as_ref()),
    ]
}

/// Something that needs the user's attention.
struct Note {
    health: Health,
    /// The part of `text` that other flows may share.
    cause: String,
    text: String,
}

fn notes(flow: &FlowStatus) -> Vec<Note> {
    let (name, verdict) = (&flow.flow, &flow.verdict);
    let mut notes = Vec::new();
    let mut note = |health, cause: &str, text| notes.push(Note { health, cause: cause.to_owned(), text });
    if let Some(adopter) = &flow.adopter {
        let cause = format!("may yet be adopted by {adopter}\n  to find out: mirrorpond run {}", shell_word(adopter));
        note(Health::Ok, &cause, format!("the rows of {name} in {} {cause}", flow.table));
    } else if !flow.configured {
        let text = format!(
            "{name} no longer loads into {}, which still has its rows\n  to drop them: mirrorpond purge {} --all --table {}",
            flow.table,
            shell_word(name),
            shell_word(&flow.table)
        );
        note(Health::Ok, "no longer loads", text);
    }
    for problem in &verdict.problems {
        note(problem.status.into(), &problem.message, problem_words(name, problem));
    }
    if verdict.health == Health::Stale {
        let since = verdict.current_at.map(|at| format!("it was last current {}", wording::relative(at)));
        let since = since.as_deref().unwrap_or("no load has made it current yet");
        note(Health::Stale, since, format!("{name} is stale: {since}"));
    }
    let Some(run) = &flow.last_run else { return notes };
    if let (RunStatus::Ended(Status::Failed), Some(message)) = (run.status, &run.message)
        && verdict.problems.iter().all(|problem| problem.run != run.run)
    {
        note(Health::Failing, message, format!("the last run of {name} failed: {message}"));
    }
    if let Some(rejected @ 1..) = flow.rejected {
        let rows = count(rejected, "rejected row");
        note(Health::Partial, &rows, format!("{name} has {rows}: mirrorpond runs {}", run.run));
    }
    notes
}
