//! A text file as UTF-8, of which the part that is being parsed stays at hand.

use std::fs::File;
use std::io::{self, Read, Take};

use encoding_rs::{Decoder, DecoderResult};

use crate::config::FileSet;
use crate::model::{Error, Result};
use crate::source::files::listing::Listed;

const CHUNK_BYTES: u64 = 256 << 10;
const LONGEST_ROW: usize = 32 << 20;

pub struct Text {
    file: Take<File>,
    decoder: Decoder,
    chunk: Vec<u8>,
    window: String,
    /// Offsets in the whole text: of the window, of the first byte that is still needed, and of the next to give.
    start: u64,
    needed: u64,
    given: u64,
    is_at_end: bool,
    /// What follows the window is not in the encoding.
    is_malformed: bool,
}

impl Text {
    pub fn open(file: &Listed, set: &FileSet) -> Result<Self> {
        let mut text = Self {
            file: file.open()?.take(file.stamp.size),
            decoder: set.encoding.new_decoder(),
            chunk: Vec::new(),
            window: String::new(),
            start: 0,
            needed: 0,
            given: 0,
            is_at_end: false,
            is_malformed: false,
        };
        text.decode_more().map_err(|error| fault(error, 1))?;
        if text.window.lines().next().is_some_and(|line| line.contains('\0')) {
            return Err(Error::failed(format!(
                "it is not {} text: it has NUL characters",
                text.decoder.encoding().name()
            ))
            .hint("if it is UTF-16 without a BOM, set encoding: utf-16le"));
        }
        Ok(text)
    }

    /// The first whole lines. Only before anything is read.
    pub fn opening(&self) -> &str {
        let last_end = self.window.rfind(['\n', '\r']).filter(|_| !self.is_at_end);
        &self.window[..last_end.unwrap_or(self.window.len())]
    }

    /// The text from the last call up to the offset `end`.
    pub fn take_up_to(&mut self, end: u64) -> &[u8] {
        let from = std::mem::replace(&mut self.needed, end);
        &self.window.as_bytes()[(from - self.start) as usize..(end - self.start) as usize]
    }

    fn decode_more(&mut self) -> io::Result<()> {
        if self.is_malformed {
            let error = Error::failed(format!("it is not {} text", self.decoder.encoding().name()))
                .hint("set the flow's `encoding` to the one that it was saved in, such as windows-1252");
            return Err(io::Error::other(error));
        }
        let spent = self.window.floor_char_boundary((self.needed - self.start) as usize);
        self.window.drain(..spent);
        self.start += spent as u64;
        if self.window.len() > LONGEST_ROW {
            let error = Error::failed("the row is longer than 32 MB, the most that a row of a text file may be")
                .hint("look for a quote that is never closed");
            return Err(io::Error::other(error));
        }
        self.chunk.clear();
        let size = self.file.by_ref().take(CHUNK_BYTES).read_to_end(&mut self.chunk)?;
        let is_last = (size as u64) < CHUNK_BYTES;
        self.window.reserve(self.decoder.max_utf8_buffer_length_without_replacement(size).unwrap_or_default());
        let (result, _) = self.decoder.decode_to_string_without_replacement(&self.chunk, &mut self.window, is_last);
        self.is_malformed = result != DecoderResult::InputEmpty;
        self.is_at_end = is_last && !self.is_malformed;
        Ok(())
    }
}

impl Read for Text {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.given == self.start + self.window.len() as u64 && !self.is_at_end {
            self.decode_more()?;
        }
        let size = (&self.window.as_bytes()[(self.given - self.start) as usize..]).read(buffer)?;
        self.given += size as u64;
        Ok(size)
    }
}

/// Why a [`Text`] could not be read at this line.
pub fn fault(error: io::Error, line: u64) -> Error {
    let error = error.downcast().unwrap_or_else(|error| Error::failed(format!("cannot read it: {error}")));
    error.context(format!("line {line}"))
}
