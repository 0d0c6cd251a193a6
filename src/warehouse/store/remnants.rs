//! The note that the files may still hold what a mask or a purge took from some flows. It is written before that change
//! commits and removed once the files are rewritten, so a kill in between leaves the work to the next job.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use super::files::file_error;
use crate::model::Result;

fn path(data_dir: &Path) -> PathBuf {
    data_dir.join("remnants")
}

pub fn note(data_dir: &Path, flow: &str) -> Result<()> {
    let path = path(data_dir);
    let file = File::options().create(true).append(true).open(&path);
    file.and_then(|mut file| file.write_all(format!("\n{flow}").as_bytes()).and_then(|()| file.sync_all()))
        .map_err(|error| file_error("write", &path, &error))
}

pub fn flows(data_dir: &Path) -> Result<Vec<String>> {
    match fs::read(path(data_dir)) {
        Ok(bytes) => Ok(String::from_utf8_lossy(&bytes).lines().skip(1).map(str::to_owned).collect()),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        Err(error) => Err(file_error("read", &path(data_dir), &error)),
    }
}

pub fn clear(data_dir: &Path) -> Result<()> {
    fs::remove_file(path(data_dir)).map_err(|error| file_error("remove", &path(data_dir), &error))
}
