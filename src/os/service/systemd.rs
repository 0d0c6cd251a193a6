//! A unit in `/etc/systemd/system`.

use std::fs::{self, File};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;

use super::{DESCRIPTION, Holder, SECONDS_BEFORE_RESTART, Service, this_program};
use crate::model::{Cancel, Error, Result};
use crate::os::files::unless_missing;
use crate::os::run_command;

const UNITS: &str = "/etc/systemd/system";
const FIRST_LINE: &str = "# Written by `mirrorpond service install`. Put changes in a drop-in: systemctl edit";
/// Longer than systemd waits for a unit to stop.
const PATIENCE: Duration = Duration::from_secs(120);

pub fn holder(service: &Service) -> Result<Holder> {
    let path = unit_path(service);
    match fs::read_to_string(&path) {
        Ok(unit) if !unit.starts_with(FIRST_LINE) => Ok(Holder::Stranger),
        Ok(unit) if unit.contains(&arguments(service)?) => Ok(Holder::ThisConfig),
        Ok(_) => Ok(Holder::OtherConfig),
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(refused("read", &path, &error)),
        Err(_) if is_running(service)? => Ok(Holder::Stranger),
        // This would hide a package's unit, which is fine only for that of mirrorpond's own package.
        Err(_) => {
            let packaged = ["/usr/lib", "/lib"].map(|lib| Path::new(lib).join("systemd/system").join(unit(service)));
            let is_taken = service.name != "mirrorpond" && packaged.iter().any(|unit| unit.exists());
            Ok(if is_taken { Holder::Stranger } else { Holder::Nobody })
        }
    }
}

/// Gives the user that it will run as.
pub fn install(service: &Service, user: Option<&str>) -> Result<String> {
    if !Path::new(UNITS).is_dir() {
        return Err(Error::failed(format!("this system has no systemd: there is no {UNITS}"))
            .hint("have its own service manager run `mirrorpond serve --config FILE`"));
    }
    let user = user_name(service, user)?;
    let (path, link) = (unit_path(service), link_path(service));
    fs::write(&path, unit_text(service, &user)?).map_err(|error| refused("write", &path, &error))?;
    // As `systemctl enable` does, but this also works while an image is built.
    remove(&link)?;
    (link.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| symlink(&path, &link)))
        .map_err(|error| refused("write", &link, &error))?;
    systemctl(&["daemon-reload"]).map(|_| user)
}

pub fn uninstall(service: &Service) -> Result<()> {
    remove(&link_path(service))?;
    remove(&unit_path(service))?;
    systemctl(&["daemon-reload"]).map(drop)
}

/// False if systemd is not running.
pub fn start(service: &Service) -> Result<bool> {
    systemctl(&["start", &unit(service)]).map(|printed| printed.is_some())
}

pub fn stop(service: &Service) -> Result<()> {
    systemctl(&["stop", &unit(service)]).map(drop)
}

pub fn is_running(service: &Service) -> Result<bool> {
    Ok(systemctl(&["show", "--property=ActiveState", "--value", &unit(service)])?.as_deref() == Some("active"))
}

/// Where its log is, in words for the user.
pub fn log(service: &Service) -> String {
    format!("journalctl -u {}", service.name)
}

/// Gives a way to read what it logs from now on, if that can be had.
pub fn follow_log(service: &Service) -> impl FnOnce() -> String {
    let (only_its_own, since) =
        (format!("_SYSTEMD_UNIT={}", unit(service)), format!("--since=@{}", Timestamp::now().as_second()));
    move || run(&["journalctl", &since, "--output=cat", &only_its_own]).unwrap_or_default()
}

/// Whether stdout is systemd's journal. A shell may have inherited the variable, so the file itself is compared.
pub fn prints_to_log() -> bool {
    let stdout = io::stdout().as_fd().try_clone_to_owned().and_then(|stdout| File::from(stdout).metadata());
    stdout.is_ok_and(|file| std::env::var("JOURNAL_STREAM") == Ok(format!("{}:{}", file.dev(), file.ino())))
}

fn unit(service: &Service) -> String {
    format!("{}.service", service.name)
}

fn unit_path(service: &Service) -> PathBuf {
    Path::new(UNITS).join(unit(service))
}

fn link_path(service: &Service) -> PathBuf {
    Path::new(UNITS).join("multi-user.target.wants").join(unit(service))
}

/// By default the owner of the config, so that the files keep the owner that they have.
fn user_name(service: &Service, user: Option<&str>) -> Result<String> {
    let owner = || fs::metadata(&service.config).map(|config| config.uid().to_string());
    let user = user.map_or_else(owner, |user| Ok(user.to_owned()));
    let user = user.map_err(|error| refused("read", &service.config, &error))?;
    run(&["id", "-un", "--", &user])
        .map_err(|_| Error::usage(format!("this system has no user {user}")).hint("name one that it has with --user"))
}

fn unit_text(service: &Service, user: &str) -> Result<String> {
    let program = literal(&this_program()?)?;
    if program.contains(['"', '\'', '\\']) {
        return Err(Error::usage(format!(
            "systemd starts no program with a quote or backslash in its path: {program}"
        ))
        .hint("move mirrorpond to a folder such as /opt/mirrorpond"));
    }
    // The closing slash keeps a space or a backslash from being the line's end.
    let (folder, arguments) = (literal(&service.folder().join(""))?, arguments(service)?);
    Ok(format!(
        "{FIRST_LINE} {name}

[Unit]
Description={DESCRIPTION}
Wants=network-online.target
After=network-online.target time-sync.target

[Service]
User={user}
WorkingDirectory={folder}
ExecStart=\"{program}\"{arguments}\
Restart=on-failure
RestartSec={SECONDS_BEFORE_RESTART}
# Exit code 2 is a wrong config, which a restart won't mend.
RestartPreventExitStatus=2
# The main process stops its own workers.
KillMode=mixed
NoNewPrivileges=true

[Install]
WantedBy=multi-user.target
",
        name = service.name,
    ))
}

/// The end of the `ExecStart` line.
fn arguments(service: &Service) -> Result<String> {
    let config = literal(&service.config)?.replace('\\', r"\\").replace('"', "\\\"").replace('$', "$$");
    Ok(format!(" serve --config \"{config}\"\n"))
}

/// With no specifier that systemd would expand.
fn literal(path: &Path) -> Result<String> {
    path.to_str().filter(|text| !text.contains(char::is_control)).map(|text| text.replace('%', "%%")).ok_or_else(|| {
        Error::usage(format!("a unit cannot name {path:?}")).hint("use a path of UTF-8 text with no control character")
    })
}

/// `None` if systemd is not running, as in a container.
fn systemctl(arguments: &[&str]) -> Result<Option<String>> {
    let command = [&["systemctl", "--no-ask-password"], arguments].concat();
    let is_booted = Path::new("/run/systemd/system").is_dir();
    is_booted.then(|| run(&command)).transpose().map_err(|error| error.hint("it takes root: use sudo"))
}

fn run(command: &[&str]) -> Result<String> {
    let command: Vec<String> = command.iter().map(|word| (*word).to_owned()).collect();
    let printed = run_command(&command, Path::new("/"), &[], &[], PATIENCE, &Cancel::default())?;
    Ok(String::from_utf8_lossy(&printed).trim().to_owned())
}

fn remove(path: &Path) -> Result<()> {
    unless_missing(fs::remove_file(path)).map_err(|error| refused("remove", path, &error))
}

fn refused(verb: &str, path: &Path, error: &io::Error) -> Error {
    let failure = Error::failed(format!("cannot {verb} {}: {error}", path.display()));
    if error.kind() == io::ErrorKind::PermissionDenied { failure.hint("it takes root: use sudo") } else { failure }
}
