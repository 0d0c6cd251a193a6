//! The lines that a feed's files have gained since they were last read.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::places::Place;
use crate::config::FeedFormat;
use crate::model::{Cancel, Error, MaskKey, Result, name_within};

/// How many bytes at each end of what was read go into its signature.
const SIGNED: u64 = 4096;
const LONGEST_LINE: u64 = 256 << 20;
const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

pub struct Files<'a> {
    pub pattern: &'a Path,
    /// Files are named from here, so that a project can move.
    pub base: &'a Path,
    pub format: FeedFormat,
    pub only: Option<&'a str>,
    pub bookmarks: &'a [Bookmark],
    /// The highest position of earlier reads.
    pub highest: Option<&'a str>,
    pub memory: &'a Memory,
    /// Set if the lines have masked columns, of which no unkeyed digest may be kept.
    pub key: Option<&'a MaskKey>,
    pub cancel: &'a Cancel,
}

/// What reads have learned of a feed. It is stored.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Memory {
    /// The table that its events are about.
    pub table: Option<String>,
    /// The source's clock each time that its positions started again, and at its highest position.
    pub restarts: Vec<i64>,
    pub latest: Option<i64>,
    /// When this memory began, in microseconds since 1970. It has yet to, if an earlier version read the feed.
    pub since: Option<i64>,
    /// The places in a binlog at which files ended.
    pub places: Vec<Place>,
    /// By column: whether its decimals are base64.
    pub is_base64: BTreeMap<String, bool>,
}

/// Where a read left off.
#[derive(Default)]
pub struct Passage {
    /// Every file that matches, in the order of reading.
    pub names: Vec<String>,
    /// Those that moved.
    pub bookmarks: Vec<Bookmark>,
    /// The files that no longer hold what was read from them.
    pub replaced: Vec<String>,
    pub highest: Option<String>,
    pub memory: Memory,
    /// Some event has a `__mp_behind`.
    pub has_behind: bool,
    pub warnings: Vec<String>,
}

/// How far a file has been read.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Bookmark {
    pub path: String,
    pub bytes: u64,
    /// The line ends in those bytes.
    pub lines: u64,
    /// A hash of the first line's start, then one of the bytes at both ends.
    pub signature: String,
}

pub struct Line<'a> {
    /// Its file's name, and that name's place in [`Passage::names`].
    pub name: &'a str,
    pub file: usize,
    pub number: u64,
    pub bytes: &'a [u8],
}

impl fmt::Display for Line<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, line {}", self.name, self.number)
    }
}

type Each<'e> = &'e mut dyn FnMut(&Line<'_>) -> Result<()>;

pub fn read(feed: &Files<'_>, each: Each<'_>) -> Result<Passage> {
    let named = |path: &Path| name_within(feed.base, path);
    let paths = matching(feed.pattern)?;
    let mut passage = Passage { names: paths.iter().map(|path| named(path)).collect(), ..Passage::default() };
    if paths.is_empty() {
        passage.warnings.push(format!("no file matches {}", named(feed.pattern)));
    }
    let known: HashMap<&str, &Bookmark> =
        feed.bookmarks.iter().map(|bookmark| (bookmark.path.as_str(), bookmark)).collect();
    for (index, (path, name)) in paths.iter().zip(&passage.names).enumerate() {
        feed.cancel.check()?;
        let mut opened = FeedFile::open(path, name, feed.key)?;
        let own = known.get(name.as_str()).copied();
        let mut start = opened.furthest(own.into_iter())?;
        if start.is_none() {
            if own.is_some_and(|own| own.bytes > 0) {
                passage.warnings.push(format!("{name} no longer holds what was read from it, so it was read again"));
                passage.replaced.push(name.clone());
            }
            // A file that was renamed or copied is known by its content.
            start = opened.furthest(feed.bookmarks.iter())?;
        }
        let mut bookmark = Bookmark { path: name.clone(), ..start.cloned().unwrap_or_default() };
        if !opened.read(feed, index, &mut bookmark, each)? {
            passage.warnings.push(format!("{name}, line {}: it is not complete, and waits", bookmark.lines + 1));
        }
        if own != Some(&bookmark) {
            passage.bookmarks.push(bookmark);
        }
    }
    Ok(passage)
}

/// Goes over the lines that were read before, as far as files still hold them.
pub fn read_again(feed: &Files<'_>, each: Each<'_>) -> Result<()> {
    for (index, path) in matching(feed.pattern)?.iter().enumerate() {
        let name = name_within(feed.base, path);
        let mut opened = FeedFile::open(path, &name, feed.key)?;
        opened.length = opened.furthest(feed.bookmarks.iter())?.map_or(0, |bookmark| bookmark.bytes);
        opened.read(feed, index, &mut Bookmark::default(), each)?;
    }
    Ok(())
}

pub fn matching(pattern: &Path) -> Result<Vec<PathBuf>> {
    let options = glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
    let found = glob::glob_with(&pattern.to_string_lossy(), options)
        .map_err(|error| Error::usage(format!("{} is not a glob: {error}", pattern.display())))?;
    let mut paths = found.collect::<Result<Vec<_>, _>>().map_err(|error| Error::failed(error.to_string()))?;
    paths.retain(|path| path.is_file());
    paths.sort();
    Ok(paths)
}

/// An open file. What is written to it from now on is left for the next run.
struct FeedFile<'a> {
    name: &'a str,
    file: File,
    length: u64,
    key: Option<&'a MaskKey>,
}

fn unreadable(name: &str) -> impl Fn(io::Error) -> Error {
    move |error| Error::failed(format!("cannot read {name}: {error}"))
}

fn digest(bytes: &[u8], key: Option<&MaskKey>) -> String {
    let digest = hex::encode(&Sha256::digest(bytes)[..8]);
    key.map(|key| key.key_digest(&digest)).unwrap_or(digest)
}

impl<'a> FeedFile<'a> {
    fn open(path: &Path, name: &'a str, key: Option<&'a MaskKey>) -> Result<Self> {
        let file = File::open(path).map_err(unreadable(name))?;
        let mut opened = Self { name, length: file.metadata().map_err(unreadable(name))?.len(), file, key };
        let (kind, fix) = match opened.bytes(0, 2)?[..] {
            [0xFF, 0xFE] | [0xFE, 0xFF] => ("UTF-16 text", "save it as UTF-8"),
            [0x1F, 0x8B] => ("compressed", "unpack it, or leave it out of `files`"),
            _ => return Ok(opened),
        };
        Err(Error::failed(format!("{name} is {kind}")).hint(fix))
    }

    fn bytes(&mut self, from: u64, most: u64) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.file.seek(SeekFrom::Start(from)).map_err(unreadable(self.name))?;
        (&self.file).take(most).read_to_end(&mut bytes).map_err(unreadable(self.name))?;
        Ok(bytes)
    }

    fn opening(&mut self) -> Result<String> {
        let start = self.bytes(0, SIGNED)?;
        Ok(digest(start.split(|byte| b"\r\n".contains(byte)).next().unwrap_or_default(), self.key))
    }

    fn signature(&mut self, length: u64) -> Result<String> {
        let signed = length.min(SIGNED);
        let ends = [self.bytes(0, signed)?, self.bytes(length - signed, signed)?].concat();
        Ok(self.opening()? + &digest(&ends, self.key))
    }

    /// The furthest of the `bookmarks` whose bytes the file starts with.
    fn furthest<'b>(&mut self, bookmarks: impl Iterator<Item = &'b Bookmark>) -> Result<Option<&'b Bookmark>> {
        let opening = self.opening()?;
        let mut furthest: Option<&Bookmark> = None;
        for bookmark in bookmarks.filter(|bookmark| bookmark.signature.starts_with(&opening)) {
            let gains = bookmark.bytes > furthest.map_or(0, |other| other.bytes) && bookmark.bytes <= self.length;
            if gains && self.signature(bookmark.bytes)? == bookmark.signature {
                furthest = Some(bookmark);
            }
        }
        Ok(furthest)
    }

    /// Moves `bookmark` over the complete lines, and says whether that is all of them.
    fn read(&mut self, feed: &Files<'_>, file: usize, bookmark: &mut Bookmark, each: Each<'_>) -> Result<bool> {
        let (name, start) = (self.name, bookmark.bytes);
        self.file.seek(SeekFrom::Start(start)).map_err(unreadable(name))?;
        let mut reader = BufReader::with_capacity(1 << 16, (&self.file).take(self.length - start));
        let mut buffer = Vec::new();
        while reader.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut buffer).map_err(unreadable(name))? > 0 {
            let bytes = buffer.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&buffer).trim_ascii();
            let line = Line { name, file, number: bookmark.lines + 1, bytes };
            let is_ended = buffer.ends_with(b"\n");
            if !is_ended && buffer.len() as u64 == LONGEST_LINE {
                return Err(Error::failed(format!("{line}: it is longer than 256 MB")).hint("write one event a line"));
            }
            if !is_ended && is_unfinished(bytes) {
                break;
            }
            if !bytes.is_empty() {
                each(&line)?;
            }
            bookmark.bytes += buffer.len() as u64;
            bookmark.lines += u64::from(is_ended);
            buffer.clear();
            feed.cancel.check()?;
        }
        if bookmark.bytes > start {
            bookmark.signature = self.signature(bookmark.bytes)?;
        }
        Ok(buffer.is_empty())
    }
}

/// Whether a last line with no line end may still become an event.
fn is_unfinished(bytes: &[u8]) -> bool {
    matches!(serde_json::Deserializer::from_slice(bytes).into_iter::<IgnoredAny>().next(), Some(Err(_)))
}
