//! `mirrorpond publish`

use super::job;
use crate::cli::invocation::{Exit, Invocation};
use crate::model::Result;
use crate::scheduler::Job;

#[derive(clap::Args)]
pub struct Args {
    /// The lakes to publish to; all of them if none is named
    #[arg(value_name = "LAKE")]
    lakes: Vec<String>,
    /// Take the site's name over from another warehouse, or go on though a table or the lake's folder was lost
    #[arg(long)]
    force: bool,
    /// Start again each table in which a column has another type. The other sites refill it as they publish
    #[arg(long)]
    rebuild: bool,
}

pub fn run(Args { lakes, force, rebuild }: Args, invocation: &Invocation) -> Result<Exit> {
    job::command(&Job::Publish { lakes, force, rebuild }, invocation)
}
