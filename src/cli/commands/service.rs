//! `mirrorpond service`

use std::time::{Duration, Instant};

use serde_json::json;

use super::serve;
use crate::cli::invocation::{Exit, Invocation};
use crate::cli::output;
use crate::config::Settings;
use crate::console::discovery;
use crate::model::{Error, Result};
use crate::os::service::{self, Holder, Service};
use crate::scheduler::Serving;

/// For the process to start. Opening the warehouse may take longer.
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    /// The service's name; each config on one machine needs its own
    #[arg(long, global = true, default_value = "mirrorpond", value_parser = name)]
    name: String,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Have the system run `serve` for this config, now and whenever the machine starts
    Install {
        /// Who it runs as [default: on Linux the config's owner, on Windows LocalSystem]
        #[arg(long)]
        user: Option<String>,
    },
    /// Stop the service and remove it. The config and the data stay
    Uninstall,
    /// What Windows starts
    #[cfg(windows)]
    #[command(hide = true)]
    Run,
}

impl Args {
    pub fn serves(&self) -> bool {
        !matches!(self.action, Action::Install { .. } | Action::Uninstall)
    }
}

/// It also names a file.
fn name(text: &str) -> Result<String, &'static str> {
    let is_plain = text.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_');
    if is_plain && text.len() <= 64 && text.starts_with(|c: char| c.is_ascii_alphanumeric()) {
        Ok(text.to_owned())
    } else {
        Err("use up to 64 of the letters a to z, digits, `-` and `_`, as in mirrorpond-north")
    }
}

pub fn run(args: Args, invocation: &Invocation) -> Result<Exit> {
    let config = std::path::absolute(&invocation.config)
        .map_err(|error| Error::usage(format!("cannot locate {}: {error}", invocation.config.display())))?;
    let service = Service { name: args.name, config };
    match args.action {
        Action::Install { user } => install(&service, user.as_deref(), invocation),
        Action::Uninstall => uninstall(&service, invocation),
        #[cfg(windows)]
        Action::Run => attend(&service, invocation),
    }
}

fn install(service: &Service, user: Option<&str>, invocation: &Invocation) -> Result<Exit> {
    let (settings, name) = (invocation.settings()?, &service.name);
    let holder = service::holder(service)?;
    match holder {
        Holder::Nobody | Holder::ThisConfig => {}
        Holder::OtherConfig => {
            return Err(Error::usage(format!("the service {name} serves another config"))
                .hint("give this one a name of its own with --name")
                .hint(format!("or remove that one first, in its folder: mirrorpond service uninstall --name {name}")));
        }
        Holder::Stranger => return Err(strangers(name).hint("give this one another name with --name")),
    }
    let is_its_own = holder == Holder::ThisConfig && service::is_running(service)?;
    if !is_its_own && let Some((address, _)) = discovery::find(&settings.data_dir)? {
        return Err(Error::failed(format!("serve is already running on {}", settings.data_dir.display()))
            .hint(format!("stop it first; it is process {}", address.serving.pid)));
    }
    let user = service::install(service, user)?;
    service::stop(service)?;
    let new_lines = service::follow_log(service);
    let serving = service::start(service)?.then(|| await_serving(service, &settings, new_lines)).transpose()?;

    let (config, log) = (service.config.to_string_lossy(), service::log(service));
    invocation.show(&json!({ "name": name, "config": config, "user": user, "log": log, "serving": serving }), |_| {
        output::line(format_args!("installed the service {name}, which runs as {user} whenever the machine starts"));
        match &serving {
            Some(serving) => serve::print_addresses(&settings, serving, None),
            None => output::line("it was not started now, since systemd is not running"),
        }
        output::line(format_args!("Log         {log}"));
    })
}

/// A service that has started may still end at once, for want of a port or a password.
fn await_serving(service: &Service, settings: &Settings, new_lines: impl FnOnce() -> String) -> Result<Serving> {
    let began = Instant::now();
    while service::is_running(service)? && began.elapsed() < PATIENCE {
        if let Some((address, _)) = discovery::find(&settings.data_dir)? {
            return Ok(address.serving);
        }
        std::thread::sleep(Duration::from_millis(100));
    }
    let failure = Error::failed(format!("the service {} is installed, but does not serve", service.name));
    let log = new_lines();
    let cause = log.rfind("error: ").map_or("", |at| &log[at..]);
    Err((cause.lines().fold(failure, |failure, line| failure.hint(format!("> {line}"))))
        .hint(format!("mend the cause, and repeat this command; the log: {}", service::log(service))))
}

fn uninstall(service: &Service, invocation: &Invocation) -> Result<Exit> {
    let name = &service.name;
    let is_there = match service::holder(service)? {
        Holder::Nobody => false,
        Holder::OtherConfig if service.config.exists() => {
            return Err(Error::usage(format!(
                "the service {name} serves another config than {}",
                invocation.config.display()
            ))
            .hint("give this one's name with --name, or that one's config with --config"));
        }
        Holder::ThisConfig | Holder::OtherConfig => true,
        Holder::Stranger => return Err(strangers(name).hint("stop and remove it with the system's own tools")),
    };
    if is_there {
        service::stop(service)?;
        service::uninstall(service)?;
    }
    invocation.show(&json!({ "name": name, "removed": is_there }), |_| {
        output::line(if is_there {
            format!("removed the service {name}; its config and data stay")
        } else {
            format!("there is no service {name} that `mirrorpond service install` made")
        });
    })
}

fn strangers(name: &str) -> Error {
    Error::usage(format!("there is a service {name} that `mirrorpond service install` did not make"))
}

#[cfg(windows)]
fn attend(service: &Service, invocation: &Invocation) -> Result<Exit> {
    let running = service::Running::begin(service)?;
    // A service starts in the system's folder. If this fails, so does reading the config, with a better message.
    drop(std::env::set_current_dir(service.folder()));
    let exit = Exit::of(serve::run(invocation));
    running.end(exit as u32);
    Ok(exit)
}
