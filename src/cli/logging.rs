//! Logs on stderr.

use std::io::{self, IsTerminal};

use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::layer::SubscriberExt;

use crate::model::{Error, Result};

const VARIABLE: &str = "MIRRORPOND_LOG";
/// They log errors that are handled, and answers and headers that hold keys.
const SILENCED: [&str; 5] = ["delta_kernel", "object_store", "reqwest", "hyper", "h2"];

/// `-v` counts before the environment. A one-off command prints its runs itself, so it does not log them.
pub fn start(verbose: u8, serving: bool) -> Result<()> {
    let filter = match (verbose + u8::from(serving), std::env::var(VARIABLE)) {
        (_, Ok(filter)) if verbose == 0 && !filter.is_empty() => filter,
        (0, _) => "warn,runs=off".into(),
        (1, _) => "warn,mirrorpond=info,runs=info".into(),
        _ => "warn,mirrorpond=debug,runs=debug".into(),
    };
    let targets: Targets = filter.parse().map_err(|error| {
        Error::usage(format!("{VARIABLE} is not understood: {error}")).hint("set it to off, error, warn, info or debug")
    })?;
    let format = tracing_subscriber::fmt::layer()
        .with_writer(io::stderr)
        // The older console of Windows would show the codes.
        .with_ansi(cfg!(unix) && io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none())
        .with_target(false)
        .log_internal_errors(false);
    let targets = targets.with_targets(SILENCED.map(|library| (library, LevelFilter::OFF)));
    // Unlike `init`, this does not take in what libraries tell the `log` crate, which includes requests whole.
    tracing::subscriber::set_global_default(tracing_subscriber::registry().with(targets).with(format))
        .map_err(|error| Error::failed(format!("cannot start the log: {error}")))
}
