//! Having the system run `serve`: systemd, or the service manager of Windows. Both modules offer the same functions.

#[cfg(windows)]
mod log_file;
#[cfg(windows)]
mod manager;
#[cfg(windows)]
mod running;
#[cfg(unix)]
mod systemd;

use std::path::{Path, PathBuf};

#[cfg(windows)]
pub use manager::*;
#[cfg(windows)]
pub use running::{Running, prints_to_log};
#[cfg(unix)]
pub use systemd::*;

use crate::model::{Error, Result};

const DESCRIPTION: &str = "Keeps a DuckDB warehouse true to its sources";
const SECONDS_BEFORE_RESTART: u64 = 10;

pub struct Service {
    pub name: String,
    /// An absolute path.
    pub config: PathBuf,
}

/// What has a service's name now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holder {
    Nobody,
    ThisConfig,
    OtherConfig,
    /// A service that `service install` did not make.
    Stranger,
}

impl Service {
    pub fn folder(&self) -> &Path {
        self.config.parent().unwrap_or(&self.config)
    }
}

fn this_program() -> Result<PathBuf> {
    std::env::current_exe().map_err(|error| Error::failed(format!("cannot find this program: {error}")))
}
