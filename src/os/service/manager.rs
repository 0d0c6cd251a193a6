//! Asking the service manager of Windows.

use std::ffi::OsStr;
use std::time::{Duration, Instant};

use windows_service::service::{
    self as scm, ServiceAccess, ServiceAction, ServiceActionType, ServiceErrorControl, ServiceFailureActions,
    ServiceFailureResetPeriod, ServiceInfo, ServiceStartType, ServiceState, ServiceType,
};
use windows_service::service_manager::{ServiceManager, ServiceManagerAccess};
use windows_sys::Win32::Foundation::{
    ERROR_ACCESS_DENIED, ERROR_INVALID_SERVICE_ACCOUNT, ERROR_SERVICE_DOES_NOT_EXIST, ERROR_SERVICE_LOGON_FAILED,
    ERROR_SERVICE_MARKED_FOR_DELETE,
};

use super::{DESCRIPTION, Holder, SECONDS_BEFORE_RESTART, Service, log_file, this_program};
use crate::model::{Error, Result};

const PATIENCE: Duration = Duration::from_secs(120);

pub fn holder(service: &Service) -> Result<Holder> {
    let command = match open(service, ServiceAccess::QUERY_CONFIG).and_then(|found| found.query_config()) {
        Err(error) if code(&error) == Some(ERROR_SERVICE_DOES_NOT_EXIST) => return Ok(Holder::Nobody),
        config => config.map_err(refused("look up"))?.executable_path.to_string_lossy().to_lowercase(),
    };
    let config = command.split_once(" service run --name ").and_then(|(_, rest)| rest.split_once(" --config "));
    Ok(match config.map(|(_, config)| config.trim_matches('"')) {
        Some(config) if config == service.config.to_string_lossy().to_lowercase() => Holder::ThisConfig,
        Some(_) => Holder::OtherConfig,
        None => Holder::Stranger,
    })
}

/// Gives the account that it will run as. One that is there keeps its account and password, unless `user` names another.
pub fn install(service: &Service, user: Option<&str>) -> Result<String> {
    let words = ["service", "run", "--name", &service.name, "--config"].map(OsStr::new);
    let info = ServiceInfo {
        name: (&service.name).into(),
        display_name: (&service.name).into(),
        service_type: ServiceType::OWN_PROCESS,
        start_type: ServiceStartType::AutoStart,
        error_control: ServiceErrorControl::Normal,
        executable_path: this_program()?,
        launch_arguments: words.into_iter().chain([service.config.as_os_str()]).map(OsStr::to_owned).collect(),
        dependencies: Vec::new(),
        account_name: user.map(Into::into),
        account_password: None,
    };
    let access = ServiceAccess::CHANGE_CONFIG | ServiceAccess::QUERY_CONFIG | ServiceAccess::START;
    let installed = match open(service, access) {
        Err(error) if code(&error) == Some(ERROR_SERVICE_DOES_NOT_EXIST) => {
            manager(ServiceManagerAccess::CREATE_SERVICE).and_then(|manager| manager.create_service(&info, access))
        }
        found => found.and_then(|found| found.change_config(&info).map(|()| found)),
    };
    let installed = installed.map_err(refused("install"))?;
    installed.set_description(DESCRIPTION).map_err(refused("describe"))?;
    if let Err(error) = restart_after_failures(&installed).map_err(refused("set the recovery of")) {
        tracing::warn!("{error}");
    }
    let account = installed.query_config().map_err(refused("look up"))?.account_name;
    Ok(account.map_or("LocalSystem".into(), |account| account.to_string_lossy().into_owned()))
}

fn restart_after_failures(installed: &scm::Service) -> windows_service::Result<()> {
    let delay = Duration::from_secs(SECONDS_BEFORE_RESTART);
    installed.update_failure_actions(ServiceFailureActions {
        reset_period: ServiceFailureResetPeriod::Never,
        reboot_msg: None,
        command: None,
        // The last action repeats.
        actions: Some(vec![ServiceAction { action_type: ServiceActionType::Restart, delay }]),
    })?;
    installed.set_failure_actions_on_non_crash_failures(true)
}

pub fn uninstall(service: &Service) -> Result<()> {
    open(service, ServiceAccess::DELETE).and_then(|found| found.delete()).map_err(refused("remove"))
}

pub fn start(service: &Service) -> Result<bool> {
    open(service, ServiceAccess::START).and_then(|found| found.start::<&str>(&[])).map_err(refused("start"))?;
    Ok(true)
}

pub fn stop(service: &Service) -> Result<()> {
    let found = open(service, ServiceAccess::STOP | ServiceAccess::QUERY_STATUS).map_err(refused("stop"))?;
    let began = Instant::now();
    while is_running(service)? {
        if began.elapsed() > PATIENCE {
            return Err(Error::failed("the service does not stop").hint(format!("see {}", log(service))));
        }
        // One that is starting or already stopping refuses, and is asked again.
        drop(found.stop());
        std::thread::sleep(Duration::from_millis(100));
    }
    Ok(())
}

pub fn is_running(service: &Service) -> Result<bool> {
    let status = open(service, ServiceAccess::QUERY_STATUS).and_then(|found| found.query_status());
    Ok(status.map_err(refused("look up"))?.current_state != ServiceState::Stopped)
}

/// Where its log is, in words for the user.
pub fn log(service: &Service) -> String {
    log_file::path(service).display().to_string()
}

/// Gives a way to read what it logs from now on, if that can be had.
pub fn follow_log(service: &Service) -> impl FnOnce() -> String {
    let path = log_file::path(service);
    let read = move || std::fs::read_to_string(&path).unwrap_or_default();
    let earlier = read();
    move || {
        let log = read();
        log.strip_prefix(&earlier).unwrap_or(&log).to_owned()
    }
}

fn manager(access: ServiceManagerAccess) -> windows_service::Result<ServiceManager> {
    ServiceManager::local_computer(None::<&str>, ServiceManagerAccess::CONNECT | access)
}

fn open(service: &Service, access: ServiceAccess) -> windows_service::Result<scm::Service> {
    manager(ServiceManagerAccess::empty())?.open_service(&service.name, access)
}

fn code(error: &windows_service::Error) -> Option<u32> {
    let windows_service::Error::Winapi(cause) = error else { return None };
    cause.raw_os_error().map(i32::cast_unsigned)
}

pub(super) fn refused(verb: &str) -> impl Fn(windows_service::Error) -> Error {
    move |error| {
        let cause = std::error::Error::source(&error).unwrap_or(&error);
        let failure = Error::failed(format!("cannot {verb} the service: {cause}"));
        match code(&error) {
            Some(ERROR_ACCESS_DENIED) => failure
                .hint("open the terminal with \"Run as administrator\"; the service's account must be able to read mirrorpond.exe"),
            Some(ERROR_INVALID_SERVICE_ACCOUNT | ERROR_SERVICE_LOGON_FAILED) => {
                failure.hint("--user takes an account with no password; set any other in services.msc, under Log On")
            }
            Some(ERROR_SERVICE_MARKED_FOR_DELETE) => failure.hint("close services.msc, and try again"),
            _ => failure,
        }
    }
}
