//! The log of a Windows service, which has no console. It takes the place of stdout and stderr, so panics reach it too.

use std::fs::{self, File};
use std::io;
use std::os::windows::io::AsRawHandle;
use std::path::{Path, PathBuf};
use std::time::Duration;

use windows_sys::Win32::System::Console::{STD_ERROR_HANDLE, STD_OUTPUT_HANDLE, SetStdHandle};

use super::Service;
use crate::os::windows::checked;

/// Past this the log is set aside, in place of the one before it.
const MOST_BYTES: u64 = 10_000_000;
const CHECK_EVERY: Duration = Duration::from_secs(10);

pub fn path(service: &Service) -> PathBuf {
    service.folder().join(format!("{}.log", service.name))
}

pub fn start(service: &Service) -> io::Result<()> {
    let path = path(service);
    let mut log = print_to(&path)?;
    std::thread::spawn(move || {
        loop {
            // A reader that has it open may forbid the rename, which is then tried again later.
            if log.metadata().is_ok_and(|log| log.len() > MOST_BYTES) {
                drop(fs::rename(&path, path.with_extension("old.log")));
            }
            if !path.exists() {
                // Nobody writes to the old handle while it is closed.
                let _locks = (io::stdout().lock(), io::stderr().lock());
                log = print_to(&path).unwrap_or(log);
            }
            std::thread::sleep(CHECK_EVERY);
        }
    });
    Ok(())
}

fn print_to(path: &Path) -> io::Result<File> {
    let log = File::options().create(true).append(true).read(true).open(path)?;
    for stream in [STD_OUTPUT_HANDLE, STD_ERROR_HANDLE] {
        // SAFETY: the caller keeps the file open until another has taken its place.
        checked(unsafe { SetStdHandle(stream, log.as_raw_handle()) })?;
    }
    Ok(log)
}
