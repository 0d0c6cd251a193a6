//! `mirrorpond test`

use crate::cli::backend::Backend;
use crate::cli::invocation::{Exit, Invocation};
use crate::cli::output;
use crate::model::{Result, Status};

#[derive(clap::Args)]
pub struct Args {
    /// The checks or globs to run; all of them if none is named
    #[arg(value_name = "CHECK")]
    checks: Vec<String>,
}

pub fn run(Args { checks }: Args, invocation: &Invocation) -> Result<Exit> {
    let settings = invocation.settings()?;
    let checks = settings.checks_named(&checks)?;
    let mut statuses = Vec::new();
    Backend::for_flows(settings)?.test(&checks, &mut |tested| {
        output::checks::print(&tested, invocation.json);
        statuses.push(tested.result.status);
    })?;
    Ok(match (statuses.contains(&Status::Failed), statuses.contains(&Status::Held)) {
        (true, _) => Exit::Failed,
        (false, true) => Exit::Attention,
        (false, false) => Exit::Success,
    })
}
