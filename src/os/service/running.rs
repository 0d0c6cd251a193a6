//! The side of a process that the service manager of Windows has started.

use std::ffi::OsString;
use std::sync::OnceLock;
use std::sync::mpsc::{self, Sender};
use std::time::Duration;

use windows_service::service::{
    ServiceControl, ServiceControlAccept, ServiceExitCode, ServiceState, ServiceStatus, ServiceType,
};
use windows_service::service_control_handler::{self, ServiceControlHandlerResult, ServiceStatusHandle};
use windows_service::{define_windows_service, service_dispatcher};

use super::manager::refused;
use super::{Service, log_file};
use crate::model::{Error, Result};
use crate::os::signals;

/// How long the manager is asked to wait for a stop.
const STOPPING: Duration = Duration::from_secs(30);

/// The manager calls a plain function, which can reach its caller only through these.
static REGISTERED: OnceLock<Sender<windows_service::Result<ServiceStatusHandle>>> = OnceLock::new();
static STATUS: OnceLock<ServiceStatusHandle> = OnceLock::new();

define_windows_service!(service_main, register);

/// While it lasts, a request to stop counts as Ctrl-C, and what the process prints goes to the service's log.
pub struct Running(ServiceStatusHandle);

impl Running {
    pub fn begin(service: &Service) -> Result<Self> {
        let (sender, registered) = mpsc::channel();
        let (name, sender) = (service.name.clone(), REGISTERED.get_or_init(|| sender));
        std::thread::spawn(move || {
            service_dispatcher::start(name, service_main).map_err(|error| sender.send(Err(error)))
        });
        let status = registered.recv().map_err(|error| Error::failed(error.to_string()))?.map_err(|error| {
            refused("run as")(error).hint("only Windows starts this command; in a terminal, use `mirrorpond serve`")
        })?;
        log_file::start(service).map_err(|error| {
            // With no log to say it in, the system's own event log gets the code.
            let code = ServiceExitCode::Win32(error.raw_os_error().unwrap_or(1).cast_unsigned());
            report(status, ServiceState::Stopped, code);
            Error::failed(format!("cannot write {}: {error}", log_file::path(service).display()))
        })?;
        report(*STATUS.get_or_init(|| status), ServiceState::Running, ServiceExitCode::NO_ERROR);
        Ok(Self(status))
    }

    /// Windows may end the process at any moment after this.
    pub fn end(self, exit_code: u32) {
        let code = if exit_code == 0 { ServiceExitCode::NO_ERROR } else { ServiceExitCode::ServiceSpecific(exit_code) };
        report(self.0, ServiceState::Stopped, code);
    }
}

pub fn prints_to_log() -> bool {
    STATUS.get().is_some()
}

fn register(arguments: Vec<OsString>) {
    let status = service_control_handler::register(arguments.into_iter().next().unwrap_or_default(), obey);
    REGISTERED.get().map(|sender| sender.send(status));
}

fn obey(control: ServiceControl) -> ServiceControlHandlerResult {
    match (control, STATUS.get()) {
        (ServiceControl::Stop | ServiceControl::Preshutdown, Some(status)) => {
            report(*status, ServiceState::StopPending, ServiceExitCode::NO_ERROR);
            // Hooks may block, and the manager waits for this answer.
            std::thread::spawn(|| signals::cancel().cancel());
            ServiceControlHandlerResult::NoError
        }
        (ServiceControl::Interrogate, _) => ServiceControlHandlerResult::NoError,
        _ => ServiceControlHandlerResult::NotImplemented,
    }
}

fn report(status: ServiceStatusHandle, state: ServiceState, exit_code: ServiceExitCode) {
    // The notice before a shutdown leaves more time than the shutdown's own.
    let stops = ServiceControlAccept::STOP | ServiceControlAccept::PRESHUTDOWN;
    let reported = status.set_service_status(ServiceStatus {
        service_type: ServiceType::OWN_PROCESS,
        current_state: state,
        controls_accepted: if state == ServiceState::Running { stops } else { ServiceControlAccept::empty() },
        exit_code,
        checkpoint: 0,
        wait_hint: if state == ServiceState::StopPending { STOPPING } else { Duration::ZERO },
        process_id: None,
    });
    if let Err(error) = reported.map_err(refused("report the state of")) {
        tracing::warn!("{error}");
    }
}
