//! `mirrorpond purge`

use super::job;
use crate::cli::invocation::{Exit, Invocation};
use crate::model::{Result, Secret};
use crate::scheduler::Job;

#[derive(clap::Args)]
pub struct Args {
    /// The flows to purge, which need not be configured any more; all that have a key if none is named
    #[arg(value_name = "FLOW")]
    flows: Vec<String>,
    /// Remove the rows soft-deleted at least this long ago, such as 90d
    #[arg(long, value_name = "AGE")]
    older_than: Option<String>,
    /// Remove every row of the named flows, live ones too
    #[arg(long)]
    all: bool,
    /// Erase the rows that meet this DuckDB condition, and pass over their keys from now on
    #[arg(long = "where", value_name = "CONDITION", allow_hyphen_values = true)]
    condition: Option<String>,
    /// With --where: only count the rows, and show their first keys
    #[arg(long)]
    dry_run: bool,
    /// Remove this column, which is excluded or gone from the source
    #[arg(long, value_name = "NAME")]
    column: Option<String>,
    /// Purge only this table, of a flow whose `into` has changed
    #[arg(long)]
    table: Option<String>,
}

pub fn run(args: Args, invocation: &Invocation) -> Result<Exit> {
    let Args { flows, older_than, all, condition, dry_run, column, table } = args;
    let condition = condition.map(Secret::new);
    job::command(&Job::Purge { flows, older_than, all, table, column, condition, dry_run }, invocation)
}
