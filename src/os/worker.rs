//! A worker process, which runs this same program around a driver that may do anything.

use std::fs::File;
use std::io;
use std::process::{Child, Command, Stdio};

/// Whether a driver's narrow calls can carry UTF-8. On Windows they pass through a code page.
pub const NARROW_CALLS_CARRY_UTF8: bool = !cfg!(windows);
/// A larger pipe means fewer switches between the processes.
#[cfg(any(windows, target_os = "linux"))]
pub(super) const PIPE_BYTES: u32 = 1 << 20;

/// One side's ends of the pipes between a worker and its parent.
pub struct Pipes {
    pub input: File,
    pub output: File,
}

fn command() -> io::Result<Command> {
    // On Linux this is the running program even after an upgrade has replaced its file. On Windows the name is
    // anybody's to take, and under Wine it is Wine's loader.
    let running = std::path::Path::new("/proc/self/exe");
    let is_there = cfg!(unix) && running.exists();
    let mut command = Command::new(if is_there { running.to_owned() } else { std::env::current_exe()? });
    // What a driver prints may hold secrets.
    command.arg("worker").stdin(Stdio::piped()).stderr(Stdio::null());
    Ok(command)
}

#[cfg(unix)]
pub fn start() -> io::Result<(Child, Pipes)> {
    use std::os::fd::OwnedFd;
    use std::os::unix::process::CommandExt;

    // A group of its own keeps the terminal's Ctrl-C from looking like a crash.
    let mut child = command()?.arg0("mirrorpond").process_group(0).stdout(Stdio::piped()).spawn()?;
    let (input, output) = child.stdout.take().zip(child.stdin.take()).ok_or(io::ErrorKind::BrokenPipe)?;
    Ok((child, Pipes { input: OwnedFd::from(input).into(), output: OwnedFd::from(output).into() }))
}

#[cfg(windows)]
pub fn start() -> io::Result<(Child, Pipes)> {
    use std::os::windows::process::CommandExt;

    use windows_sys::Win32::System::Threading::DETACHED_PROCESS;

    // Without a console it gets no Ctrl-C, which would look like a crash.
    let mut child = command()?.creation_flags(DETACHED_PROCESS).stdout(Stdio::null()).spawn()?;
    let pipes = super::windows::pipes::hand_to(&mut child)?;
    Ok((child, pipes))
}

/// Readies the worker itself. Its pipes are not stdin and stdout, which a driver may use for its own ends.
#[cfg(unix)]
pub fn settle_in() -> io::Result<Pipes> {
    use std::os::fd::{AsFd, AsRawFd};

    let input = File::from(io::stdin().as_fd().try_clone_to_owned()?);
    let output = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    let nothing = File::options().read(true).write(true).open("/dev/null")?;
    // SAFETY: the descriptors are open, and the name is a C string.
    unsafe {
        if libc::dup2(nothing.as_raw_fd(), 0) < 0 || libc::dup2(nothing.as_raw_fd(), 1) < 0 {
            return Err(io::Error::last_os_error());
        }
        // The name is what `ps` shows.
        #[cfg(target_os = "linux")]
        {
            libc::fcntl(output.as_raw_fd(), libc::F_SETPIPE_SZ, PIPE_BYTES);
            libc::prctl(libc::PR_SET_NAME, c"mirrorpond".as_ptr());
        }
    }
    Ok(Pipes { input, output })
}

#[cfg(windows)]
pub fn settle_in() -> io::Result<Pipes> {
    use windows_sys::Win32::System::Diagnostics::Debug::{SEM_FAILCRITICALERRORS, SEM_NOGPFAULTERRORBOX, SetErrorMode};

    // SAFETY: it sets flags of this process. A driver that crashes would else wait at a dialog that nobody sees.
    unsafe { SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX) };
    super::windows::pipes::take_over()
}

/// Skips the exit handlers, in which a driver could hang.
pub fn exit_now() -> ! {
    // SAFETY: ending the process at once breaks no invariant of ours.
    #[cfg(unix)]
    unsafe {
        libc::_exit(0)
    }
    // SAFETY: as above.
    #[cfg(windows)]
    unsafe {
        use windows_sys::Win32::System::Threading::{GetCurrentProcess, TerminateProcess};
        TerminateProcess(GetCurrentProcess(), 0);
        std::process::abort()
    }
}
