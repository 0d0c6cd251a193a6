//! `mirrorpond manual`, which writes the manual pages for a package.

use std::path::PathBuf;

use crate::cli::invocation::Exit;
use crate::model::{Error, Result};

#[derive(clap::Args)]
pub struct Args {
    dir: PathBuf,
}

pub fn run(args: Args, command: clap::Command) -> Result<Exit> {
    (std::fs::create_dir_all(&args.dir).and_then(|()| clap_mangen::generate_to(command, &args.dir)))
        .map_err(|error| Error::failed(format!("cannot write in {}: {error}", args.dir.display())))?;
    Ok(Exit::Success)
}
