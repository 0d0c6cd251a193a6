//! What every command is given, and how it ends.

use std::path::PathBuf;

use super::backend::Backend;
use super::output;
use crate::config::{self, Settings};
use crate::model::{ErrorKind, Result};

/// The flags that every command takes.
#[derive(clap::Args)]
#[command(next_help_heading = "Options of every command")]
pub struct Invocation {
    /// The config file
    #[arg(long, global = true, value_name = "FILE", default_value = "mirrorpond.yaml")]
    pub config: PathBuf,
    /// Print results as JSON
    #[arg(long, global = true)]
    pub json: bool,
    /// Log more on stderr; twice for details
    #[arg(short, long, global = true, action = clap::ArgAction::Count)]
    pub verbose: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Success = 0,
    Failed = 1,
    Usage = 2,
    /// Partial, held, differences that were not repaired, or a flow that is not ok.
    Attention = 3,
}

impl Exit {
    /// Prints the error, if there is one.
    pub fn of(result: Result<Self>) -> Self {
        result.unwrap_or_else(|error| {
            output::note(format_args!("error: {error}"));
            if error.kind == ErrorKind::Usage { Self::Usage } else { Self::Failed }
        })
    }
}

impl Invocation {
    pub fn settings(&self) -> Result<Settings> {
        config::load(&self.config)
    }

    pub fn backend(&self) -> Result<Backend> {
        Backend::find(&self.config)
    }

    /// Ends a command with its result, as JSON or as `print` words it.
    pub fn show<T: serde::Serialize>(&self, result: &T, print: impl FnOnce(&T)) -> Result<Exit> {
        if self.json {
            output::json(result)
        } else {
            print(result)
        }
        Ok(Exit::Success)
    }

    /// Like [`Invocation::show`], with a line of JSON for each item, or a note if there is none.
    pub fn list<T: serde::Serialize>(&self, items: &[T], none: &str, print: impl FnOnce(&[T])) -> Result<Exit> {
        match items {
            _ if self.json => items.iter().for_each(output::json),
            [] => output::note(none),
            _ => print(items),
        }
        Ok(Exit::Success)
    }
}
