//! `mirrorpond run`

use super::job;
use super::period::PeriodArgs;
use crate::cli::invocation::{Exit, Invocation};
use crate::model::Result;
use crate::scheduler::Job;

#[derive(clap::Args)]
pub struct Args {
    /// The flows, mirrors or globs to load; all of them if none is named
    #[arg(value_name = "FLOW")]
    flows: Vec<String>,
    /// Read everything and replace the table's rows
    #[arg(long, conflicts_with = "period")]
    full: bool,
    /// Read the flows of each source in one snapshot, and commit all of them or none
    #[arg(long)]
    together: bool,
    /// Run the steps of a schedule now
    #[arg(long, value_name = "NAME", conflicts_with_all = ["flows", "full", "together", "period"])]
    schedule: Option<String>,
    /// Go ahead when the source is empty or more than max_deleted would leave
    #[arg(long)]
    force: bool,
    /// Read and count, but change nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    period: PeriodArgs,
}

pub fn run(args: Args, invocation: &Invocation) -> Result<Exit> {
    let Args { flows, full, together, schedule, force, dry_run, period } = args;
    let job = match schedule {
        Some(name) => Job::Schedule { name, force, dry_run },
        None => Job::Run { flows, full, period: period.given(), force, dry_run, together },
    };
    job::command(&job, invocation)
}
