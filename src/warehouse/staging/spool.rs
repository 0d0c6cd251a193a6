//! A file of the batches that a long read has received, for the next attempt if this one is cut off.
//!
//! It lies beside the warehouse, where no query and no backup reaches it. It is never synced: each frame has a
//! checksum, and the file counts up to the first one that fails.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use arrow::record_batch::RecordBatch;
use sha2::{Digest, Sha256};

use super::packing::{Encryption, pack, unpack};
use crate::model::Result;
use crate::os::files::{create_private_dir, free_bytes};
use crate::warehouse::store::file_error;

const FOLDER: &str = "spool";
/// After this long nobody is coming back for it.
const LIFETIME: Duration = Duration::from_secs(7 * 24 * 3600);
/// A frame starts with its length in 8 bytes, and its CRC-32 in 4.
const HEAD: usize = 12;
const ATTEMPT: &[u8] = b"attempt";

pub struct Spool {
    path: PathBuf,
    /// The first frame: a hash of what the rows are of.
    subject: Vec<u8>,
    /// Where the last sound frame ends, or 0 while there is no file.
    end: u64,
    frame: Vec<u8>,
    encryption: Option<Encryption>,
    /// Once set, the file goes when this is dropped. Until then it outlasts a kill.
    pub is_spent: bool,
}

impl Drop for Spool {
    fn drop(&mut self) {
        if self.is_spent {
            // One that stays is compared with the source before any use.
            self.clear().ok();
        }
    }
}

fn path(data_dir: &Path, flow: &str) -> PathBuf {
    data_dir.join(FOLDER).join(hex::encode(&Sha256::digest(flow)[..16]))
}

impl Spool {
    /// Drops what was kept of another `subject`, and any flow's spool that has expired.
    pub fn open(data_dir: &Path, flow: &str, subject: &str, encryption: Option<Encryption>) -> Result<Self> {
        for entry in fs::read_dir(data_dir.join(FOLDER)).into_iter().flatten().flatten() {
            let age = entry.metadata().and_then(|file| file.modified()).ok().and_then(|time| time.elapsed().ok());
            if age > Some(LIFETIME) {
                remove(&entry.path())?;
            }
        }
        let subject = Sha256::digest(subject).to_vec();
        let mut spool =
            Self { path: path(data_dir, flow), subject, end: 0, frame: Vec::new(), encryption, is_spent: false };
        match Frames::of(&spool.path).map(|mut frames| (frames.next(&mut spool.frame), frames.at)) {
            Some((true, end)) if spool.frame == spool.subject => spool.end = end,
            _ => spool.clear()?,
        }
        Ok(spool)
    }

    /// Drops the flow's spool, and says whether it had one.
    pub fn discard(data_dir: &Path, flow: &str) -> Result<bool> {
        remove(&path(data_dir, flow))
    }

    pub fn exists(&self) -> bool {
        self.end > 0
    }

    pub fn size(&self) -> u64 {
        fs::metadata(&self.path).map_or(0, |file| file.len())
    }

    pub fn clear(&mut self) -> Result<()> {
        self.end = 0;
        remove(&self.path).map(drop)
    }

    /// Gives each batch to `sink`, in the order that they came. What is appended next follows the last of them.
    ///
    /// It returns how many attempts were noted since the last batch.
    pub fn replay(&mut self, sink: &mut dyn FnMut(RecordBatch) -> Result<()>) -> Result<u64> {
        let Some(mut frames) = Frames::of(&self.path) else { return self.clear().map(|()| 0) };
        frames.next(&mut self.frame);
        let mut attempts = 0;
        while frames.next(&mut self.frame) {
            if self.frame == ATTEMPT {
                attempts += 1;
                continue;
            }
            attempts = 0;
            let batch = unpack(&self.frame, self.encryption.as_ref());
            sink(batch.map_err(|error| file_error("read", &self.path, &error))?)?;
        }
        self.end = frames.at;
        Ok(attempts)
    }

    pub fn note_attempt(&mut self) -> Result<()> {
        self.frame = [&[0; HEAD], ATTEMPT].concat();
        self.write_frame().map_err(|error| file_error("write", &self.path, &error))
    }

    /// Fails rather than grow past half the room that is left on the disk, which the warehouse is about to need.
    /// A failure drops the file.
    pub fn append(&mut self, batch: &RecordBatch) -> Result<()> {
        self.write(batch).or_else(|error| self.clear().and(Err(file_error("write", &self.path, &error))))
    }

    fn write(&mut self, batch: &RecordBatch) -> io::Result<()> {
        if !self.exists() {
            self.path.parent().map(create_private_dir).transpose()?;
            self.frame = [&[0; HEAD], self.subject.as_slice()].concat();
            self.write_frame()?;
        }
        self.frame.resize(HEAD, 0);
        pack(batch, self.encryption.as_ref(), &mut self.frame)?;
        if free_bytes(&self.path)? < 2 * (self.end + self.frame.len() as u64) {
            return Err(io::ErrorKind::StorageFull.into());
        }
        self.write_frame()
    }

    fn write_frame(&mut self) -> io::Result<()> {
        let (head, body) = self.frame.split_at_mut(HEAD);
        head.copy_from_slice(&head_of(body));
        let mut file = File::options().write(true).truncate(false).create(!self.exists()).open(&self.path)?;
        // A kill may have left part of a frame there.
        if file.metadata()?.len() > self.end {
            file.set_len(self.end)?;
        }
        io::Seek::seek(&mut file, io::SeekFrom::Start(self.end))?;
        file.write_all(&self.frame)?;
        self.end += self.frame.len() as u64;
        Ok(())
    }
}

fn head_of(body: &[u8]) -> Vec<u8> {
    let mut crc = flate2::Crc::new();
    crc.update(body);
    [&(body.len() as u64).to_le_bytes()[..], &crc.sum().to_le_bytes()].concat()
}

fn remove(path: &Path) -> Result<bool> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
        removed => removed.map(|()| true).map_err(|error| file_error("remove", path, &error)),
    }
}

struct Frames {
    file: File,
    /// Where the last sound one ended.
    at: u64,
}

impl Frames {
    fn of(path: &Path) -> Option<Self> {
        File::open(path).ok().map(|file| Self { file, at: 0 })
    }

    /// Says whether a sound frame followed, whose content is then in `body`.
    fn next(&mut self, body: &mut Vec<u8>) -> bool {
        let (mut length, mut crc) = ([0; 8], [0; 4]);
        body.clear();
        let read = (self.file.read_exact(&mut length))
            .and_then(|()| self.file.read_exact(&mut crc))
            .and_then(|()| (&self.file).take(u64::from_le_bytes(length)).read_to_end(body));
        let is_sound = read.is_ok() && !body.is_empty() && head_of(body) == [&length[..], &crc].concat();
        self.at += if is_sound { (HEAD + body.len()) as u64 } else { 0 };
        is_sound
    }
}
