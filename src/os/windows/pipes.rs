//! A worker's pipes. Each C runtime in a process keeps its own note of the standard handles, so these can't be taken
//! away from a driver that prints. The worker is handed two others, and reads their numbers from stdin.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::windows::io::{AsRawHandle, FromRawHandle, RawHandle};
use std::process::Child;
use std::ptr::{null, null_mut};

use windows_sys::Win32::Foundation::{DUPLICATE_SAME_ACCESS, DuplicateHandle};
use windows_sys::Win32::System::Pipes::CreatePipe;
use windows_sys::Win32::System::Threading::GetCurrentProcess;

use super::checked;
use crate::os::worker::{PIPE_BYTES, Pipes};

/// The parent's side.
pub fn hand_to(child: &mut Child) -> io::Result<Pipes> {
    let ((its_input, output), (input, its_output)) = (pipe()?, pipe()?);
    let mut stdin = child.stdin.take().ok_or(io::ErrorKind::BrokenPipe)?;
    for end in [its_input, its_output] {
        let (end, worker, mut copy) = (end.as_raw_handle(), child.as_raw_handle(), null_mut());
        // SAFETY: the handles are open, and the copy is the worker's to close.
        checked(unsafe {
            DuplicateHandle(GetCurrentProcess(), end, worker, &raw mut copy, 0, 0, DUPLICATE_SAME_ACCESS)
        })?;
        stdin.write_all(&(copy as usize).to_ne_bytes())?;
    }
    Ok(Pipes { input, output })
}

/// The worker's side.
pub fn take_over() -> io::Result<Pipes> {
    let next = || {
        let mut number = [0; size_of::<usize>()];
        io::stdin().read_exact(&mut number)?;
        // SAFETY: the parent has made this handle for this process, and nothing else here knows of it.
        io::Result::Ok(unsafe { File::from_raw_handle(usize::from_ne_bytes(number) as RawHandle) })
    };
    Ok(Pipes { input: next()?, output: next()? })
}

/// The ends to read and to write. No child inherits them, so each closes with its one process.
fn pipe() -> io::Result<(File, File)> {
    let (mut read, mut write) = (null_mut(), null_mut());
    // SAFETY: the pointers are to locals, and the handles are new.
    unsafe {
        checked(CreatePipe(&raw mut read, &raw mut write, null(), PIPE_BYTES))?;
        Ok((File::from_raw_handle(read), File::from_raw_handle(write)))
    }
}
