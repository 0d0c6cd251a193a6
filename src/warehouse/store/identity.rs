//! Telling whether the file that a writer has open is still the warehouse. DuckDB would go on
//! committing to a file that has lost its name.

use std::fs::File;
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use super::files::file_error;
use crate::model::{Error, Result};
use crate::os::files::{LOCKS_ARE_BINDING, file_number};

/// A DuckDB file starts with three headers. The first never changes, and names the database. The
/// others are written in turns, and have the number of their checkpoint after a checksum.
const HEADER_BYTES: usize = 4096;

pub struct Identity {
    path: PathBuf,
    number: u64,
    /// The file, and the headers that it had at the last look. Closing it drops this process's lock.
    /// `None` where nothing can write over it.
    open: Option<Mutex<(File, Headers)>>,
}

struct Headers {
    database: Vec<u8>,
    checkpoint: u64,
}

impl Headers {
    fn of(mut file: &File) -> std::io::Result<Self> {
        let mut headers = [[0; HEADER_BYTES]; 3];
        file.rewind().and_then(|()| file.read_exact(headers.as_flattened_mut()))?;
        let number = |header: &[u8]| u64::from_le_bytes(header.as_chunks().0[1]);
        Ok(Self { database: headers[0].to_vec(), checkpoint: number(&headers[1]).max(number(&headers[2])) })
    }
}

impl Identity {
    /// `None` if the system gives the file no number.
    pub fn of(path: &Path) -> Result<Option<Self>> {
        let Some(number) = file_number(path) else { return Ok(None) };
        let open = || File::open(path).and_then(|file| Headers::of(&file).map(|headers| Mutex::new((file, headers))));
        let open = (!LOCKS_ARE_BINDING).then(open).transpose().map_err(|error| file_error("read", path, &error))?;
        Ok(Some(Self { path: path.to_owned(), number, open }))
    }

    /// Fails if another database, or an older copy, was written over the open file.
    pub fn require_own_content(&self) -> Result<()> {
        let Some(open) = &self.open else { return Ok(()) };
        let (file, last) = &mut *open.lock().unwrap_or_else(PoisonError::into_inner);
        let now =
            Headers::of(file).ok().filter(|now| now.database == last.database && now.checkpoint >= last.checkpoint);
        *last = now.ok_or_else(|| self.lost("overwritten"))?;
        Ok(())
    }

    /// Fails unless the next process would find what is committed now.
    pub fn require_in_place(&self) -> Result<()> {
        let what = match file_number(&self.path) {
            Some(number) if number == self.number => return self.require_own_content(),
            Some(_) => "replaced",
            None => "deleted or moved",
        };
        Err(self.lost(what).hint("until then, `mirrorpond backup FILE` saves the warehouse that serve has open"))
    }

    pub fn log_path(&self) -> PathBuf {
        self.path.with_extension("duckdb.wal")
    }

    fn lost(&self, what: &str) -> Error {
        Error::failed(format!("{} was {what} while mirrorpond had it open, so no run can be kept", self.path.display()))
            .hint("restart serve, or repeat the command, to go on with what is there")
    }
}
