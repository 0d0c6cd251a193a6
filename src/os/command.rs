//! Running a program that the config names: no shell, and a time limit.

use std::io::{Read, Seek, Write};
use std::path::Path;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use wait_timeout::ChildExt;

use crate::model::words::excerpt;
use crate::model::{Cancel, Error, Result};

const MAX_OUTPUT: u64 = 64 << 20;
const POLL: Duration = Duration::from_millis(50);

/// Runs `command` in `dir`, and gives what it printed if it succeeded.
pub fn run_command(
    command: &[String],
    dir: &Path,
    stdin: &[u8],
    env: &[(&str, &str)],
    timeout: Duration,
    cancel: &Cancel,
) -> Result<Vec<u8>> {
    let Some((program, arguments)) = command.split_first() else {
        return Err(Error::usage("the command is empty"));
    };
    let failed = |error: std::io::Error| Error::failed(format!("cannot run {program}: {error}"));
    // Files, unlike pipes, cannot block on a program that doesn't read or on a child that it leaves.
    let file = || tempfile::tempfile().map_err(failed);
    let (mut input, mut output, mut errors) = (file()?, file()?, file()?);
    input.write_all(stdin).and_then(|()| input.rewind()).map_err(failed)?;

    let path = if program.contains(std::path::is_separator) { dir.join(program) } else { program.into() };
    let mut process = Command::new(path);
    process.args(arguments).current_dir(dir).envs(env.iter().copied()).stdin(input);
    process.stdout(output.try_clone().map_err(failed)?).stderr(errors.try_clone().map_err(failed)?);
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut process, 0);
    let mut child = process.spawn().map_err(|error| {
        failed(error).hint(if !program.contains(std::path::is_separator) && dir.join(program).is_file() {
            format!("a bare name is looked for on the PATH: for the file beside the config, write ./{program}")
        } else {
            "no shell is used: give the program and each argument as items of a list, and make a script executable"
                .into()
        })
    })?;

    #[cfg(windows)]
    let job = super::windows::job::Job::around(&child);

    let started = Instant::now();
    let size = |file: &std::fs::File| file.metadata().map_or(0, |metadata| metadata.len());
    let status = loop {
        let stop = match child.wait_timeout(POLL) {
            Ok(_) if size(&output) + size(&errors) > MAX_OUTPUT => {
                Error::failed(format!("{program} printed more than 64 MB"))
            }
            Ok(Some(status)) => break status,
            Ok(None) if cancel.is_cancelled() => Error::cancelled(),
            Ok(None) if started.elapsed() > timeout => {
                Error::failed(format!("{program} did not finish within {timeout:?}"))
            }
            Ok(None) => continue,
            Err(error) => failed(error),
        };
        #[cfg(windows)]
        job.iter().for_each(super::windows::job::Job::kill);
        kill(&mut child);
        return Err(stop);
    };

    let mut printed = Vec::new();
    let stream = if status.success() { &mut output } else { &mut errors };
    stream.rewind().and_then(|()| stream.read_to_end(&mut printed)).map_err(failed)?;
    if status.success() {
        return Ok(printed);
    }
    let error = Error::failed(format!("{program} failed ({status})"));
    Err(match String::from_utf8_lossy(&printed).trim().lines().last() {
        Some(line) => error.hint(format!("it said: {}", excerpt(line, 300))),
        None => error,
    })
}

fn kill(child: &mut Child) {
    #[cfg(unix)]
    if let (Ok(None), Ok(group)) = (child.try_wait(), libc::pid_t::try_from(child.id())) {
        // SAFETY: a plain system call. The child is not yet reaped, so the group is still its own.
        unsafe { libc::killpg(group, libc::SIGKILL) };
    }
    let _ = child.kill();
    let _ = child.wait();
}
