//! `mirrorpond runs`

use jiff::tz::TimeZone;

use crate::cli::invocation::{Exit, Invocation};
use crate::cli::output::{self, wording};
use crate::model::words::excerpt;
use crate::model::{Result, RunId};
use crate::scheduler::RunDetail;
use crate::state::{Run, RunFilter, RunStatus};

#[derive(clap::Args)]
pub struct Args {
    /// Show one run in full, with its flow's rejected rows
    run: Option<RunId>,
    /// Only this flow's runs
    #[arg(long, conflicts_with = "run")]
    flow: Option<String>,
    /// How many runs to show
    #[arg(long, value_name = "N", default_value_t = RunFilter::DEFAULT_LIMIT, conflicts_with = "run")]
    limit: u32,
}

pub fn run(Args { run, flow, limit }: Args, invocation: &Invocation) -> Result<Exit> {
    let backend = invocation.backend()?;
    let zone = || invocation.settings().map_or_else(|_| TimeZone::system(), |settings| settings.timezone);
    if let Some(run) = run {
        return invocation.show(&backend.run_detail(run)?, |detail| print_one(detail, &zone()));
    }
    let none = flow.as_ref().map_or_else(|| "no runs yet".into(), |flow| format!("the log has no runs of {flow}"));
    invocation.list(&backend.runs(flow, limit)?, &none, |runs| {
        let (zone, headings) =
            (zone(), [">RUN", "STARTED", "FLOW", "MODE", "STATUS", ">TOOK", "RESULT", "REASON", "BY"]);
        output::table(&headings, runs.iter().map(|run| row(run, &zone)));
    })
}

fn started(run: &Run, zone: &TimeZone) -> String {
    zone.to_datetime(run.started_at).strftime("%Y-%m-%d %H:%M:%S").to_string()
}

fn took(run: &Run) -> String {
    if run.status == RunStatus::Running { "-".into() } else { wording::seconds(run.seconds) }
}

fn row(run: &Run, zone: &TimeZone) -> Vec<String> {
    let mut result = wording::changes(run);
    if result.is_empty() {
        result = excerpt(run.message.as_deref().and_then(|message| message.lines().next()).unwrap_or_default(), 60);
    }
    let (mode, status) = (run.mode.to_string(), run.status.to_string());
    vec![
        run.run.to_string(),
        started(run, zone),
        run.flow.clone(),
        mode,
        status,
        took(run),
        result,
        excerpt(&run.reason, 60),
        excerpt(run.started_by.as_deref().unwrap_or_default(), 30),
    ]
}

fn print_one(RunDetail { run, rejects, unavailable, .. }: &RunDetail, zone: &TimeZone) {
    let facts = [
        ("run", run.run.to_string()),
        ("flow", run.flow.clone()),
        ("mode", run.mode.to_string()),
        ("status", run.status.to_string()),
        ("started", started(run, zone)),
        ("took", took(run)),
        ("schedule", run.schedule.clone().unwrap_or_default()),
        ("reason", run.reason.clone()),
        ("by", run.started_by.clone().unwrap_or_default()),
        ("result", wording::changes(run)),
    ];
    for (label, fact) in facts.iter().filter(|(_, fact)| !fact.is_empty()) {
        output::line(format_args!("{label:10}{fact}"));
    }
    let unavailable = unavailable.iter().map(|why| format!("rejected rows are unavailable: {why}"));
    output::paragraph(wording::remarks(run).into_iter().chain(unavailable));
    if let Some(rejects) = rejects.as_ref().filter(|rejects| !rejects.is_empty()) {
        output::line(format_args!("\nRows of {} that stand rejected (all are in _mirrorpond.rejects):", run.flow));
        let cell = |text: &Option<String>| excerpt(text.as_deref().unwrap_or("-"), 60);
        let rows = rejects.iter().map(|reject| {
            vec![
                reject.run.to_string(),
                cell(&reject.key),
                cell(&reject.column),
                cell(&reject.value),
                reject.reason.clone(),
            ]
        });
        output::table(&[">RUN", "KEY", "COLUMN", "VALUE", "REASON"], rows);
    }
}
