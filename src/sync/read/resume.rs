//! A read of everything that outlasts a cut link or a kill.
//!
//! Each batch also goes to a spool. The next attempt asks for the rows whose keys the spool lacks, and adds them. It
//! then compares the whole spool with the source by summaries, and stages it with the rows that differ read anew.
//! Only that comparison vouches for a kept row, so no harm comes of a spool that is old or lacks some rows.

use arrow::record_batch::RecordBatch;

use super::extractor::Extractor;
use super::spooled::{Level, Spooled};
use crate::config::{Origin, SourceKind};
use crate::model::digest::{Algorithm, Digest};
use crate::model::summary::Grouping;
use crate::model::words::count;
use crate::model::{ColumnType, Error, ErrorKind, Result, TypeSpec};
use crate::source::{Filter, Read, Summary, Wanted};
use crate::sync::plan::narrowing::Extent;
use crate::sync::plan::{Field, wanted};
use crate::warehouse::summaries::KeptRows;
use crate::warehouse::{Encryption, Spool};

/// So many kept rows are tried first. If more than one in eight differs, the rest is not worth asking for.
const SAMPLE: u64 = 128;
/// A Bloom filter holds back a few of the rows that it should let through. After so many, those are more than
/// summaries find cheaply, and another filter is sent.
const ROWS_A_FILTER: u64 = 20_000_000;

const MOST_FRUITLESS: u64 = 3;

/// Whether a source's value surely becomes the kept one, if their texts are equal.
fn is_told_by_text(Wanted { column, shape }: &Wanted) -> bool {
    use ColumnType::{Date, Integer, Json, Text, Uuid};
    match (&column.shape, shape) {
        (TypeSpec::Any, _) | (_, TypeSpec::Any | TypeSpec::Formatted(_)) => false,
        // Kept as text, 1.5 is not 1.50.
        (own, TypeSpec::Fixed(Text | Json)) => {
            matches!(own, TypeSpec::Fixed(Text | Json | Uuid | Date | Integer { .. }))
        }
        _ => true,
    }
}

impl<'a> Extractor<'a> {
    /// Lets a read of everything go on from an earlier attempt at a flow with this fingerprint.
    pub fn allow_resuming(&mut self, fingerprint: &str) -> Result<()> {
        let (settings, flow) = (self.run.context.settings, self.run.flow);
        let source = if let Origin::Source { source, .. } = &flow.origin { settings.sources.get(source) } else { None };
        let encoding = match source.map(|source| &source.kind) {
            Some(SourceKind::Odbc(odbc)) => odbc.encoding.as_deref(),
            _ => None,
        };
        let (fields, key) = (wanted(&self.layout.fields), self.layout.key_names());
        let mut subject =
            serde_json::json!([env!("CARGO_PKG_VERSION"), fingerprint, encoding, fields, key]).to_string();
        let encryption = self.layout.mask_key(settings, flow).map(|key| {
            // A batch starts with its problems, which quote values, and may end with its rows' hashes.
            let open = (1..).zip(&fields).filter(|(_, wanted)| flow.mask_of(&wanted.column.name).is_none());
            Encryption { key: key.clone(), open: open.map(|(at, _)| at).collect() }
        });
        subject.extend(
            encryption.iter().map(|Encryption { key, open }| serde_json::json!([key.check(), open]).to_string()),
        );
        // A spool has the rows as the source gave them.
        let would_expose = self.run.erased.get().is_some() || (encryption.is_none() && self.layout.is_masked(flow));
        // A group is tried again whole.
        match would_expose || self.run.context.group.is_some() {
            _ if self.run.task.is_dry() => {}
            true => drop(Spool::discard(&settings.data_dir, &flow.name)?),
            false => self.spool = Some(Spool::open(&settings.data_dir, &flow.name, &subject, encryption)?),
        }
        Ok(())
    }

    /// Begins a read of everything.
    pub(super) fn use_spool(&mut self) -> Result<Spooled> {
        let Some(mut spool) = self.spool.take() else { return Ok(Spooled::Not) };
        let digest = self.spool_digest()?;
        let mut level = None;
        if let Some(digest) = digest.as_ref().filter(|_| spool.exists()) {
            match self.level(&mut spool, digest) {
                Ok(None) => self.run.say("the rows of an earlier attempt differ too much to go on from"),
                // A source may refuse these statements, or take too long over them, and yet give all its rows.
                Err(error) if error.kind == ErrorKind::Failed && !error.unreachable => {
                    self.run.warn(format!("the load started again, since it could not be resumed: {}", error.message));
                }
                found => level = found?,
            }
        }
        if level.is_none() {
            spool.clear()?;
        }
        self.spool = Some(spool);
        Ok(level.map(Box::new).map_or(if digest.is_some() { Spooled::Afresh } else { Spooled::Not }, Spooled::Resumed))
    }

    /// By which kept rows can be compared with the source, if they can.
    fn spool_digest(&mut self) -> Result<Option<Digest>> {
        let fields = || self.layout.fields.iter().map(|field| &field.wanted);
        // Of the open types, only that of numbers is worked out anew from the kept rows.
        let is_open = |wanted: &Wanted| matches!(wanted.shape, TypeSpec::Any | TypeSpec::FineTimestamp { .. });
        if self.layout.key.is_empty() || fields().any(is_open) {
            return Ok(None);
        } else if fields().any(|wanted| wanted.column.is_computed()) {
            return Ok(Some(Digest::Rows));
        } else if !fields().all(is_told_by_text) {
            return Ok(None);
        }
        for digest in [Algorithm::Lookup3, Algorithm::Md5, Algorithm::Sha256].map(Digest::Texts) {
            if self.cannot_hash(&digest)?.is_none() {
                return Ok(Some(digest));
            }
        }
        Ok(None)
    }

    /// Adds the rest of the rows to the spool, and compares it. `None` where starting again is better.
    fn level(&mut self, spool: &mut Spool, digest: &Digest) -> Result<Option<Level>> {
        let (run, fields) = (self.run, &self.layout.fields);
        run.progress("resuming", 0, None);
        let position = |key: &Field| fields.iter().position(|field| field.name == key.name);
        let key: Vec<usize> = self.layout.key.iter().filter_map(position).collect();
        let types: Vec<_> = fields.iter().map(Field::fixed_type).collect();
        let mut kept =
            KeptRows::new(run.tx, digest, &types, &key, self.layout.mask_key(run.context.settings, run.flow))?;
        let fruitless = spool.replay(&mut |batch| match batch.num_columns() == 1 + fields.len() {
            true => kept.add(&batch),
            false => Err(Error::failed("the flow has taken up or dropped load: diff")),
        })?;
        // A statement that always ends the connection must not keep the table from loading.
        if fruitless >= MOST_FRUITLESS {
            return Err(Error::failed(format!("{} got no further", count(fruitless, "attempt"))));
        }
        spool.note_attempt()?;
        let earlier = kept.count;
        if earlier == 0 || !self.is_mostly_level(&kept, digest)? {
            return Ok(None);
        }
        let summary = self.read_rest(spool, &mut kept, digest)?;
        let (rows, places_a_row) = (kept.count, kept.hashed.places_a_row(kept.count)?);
        let extent = Extent { rows, places_a_row, row_bytes: spool.size() / rows, locates: true };
        let Some(found) = self.differing(digest, &kept.hashed, extent)? else { return Ok(None) };
        run.say(format!("went on from the {} of an earlier attempt", count(earlier, "row")));
        let outdated = kept.numbers_in(&found.buckets)?;
        Ok(Some(Level { rows, outdated, digest: digest.clone(), buckets: found.buckets, summary }))
    }

    /// This also fails where the two sides spell a column's values differently.
    fn is_mostly_level(&mut self, kept: &KeptRows<'_>, digest: &Digest) -> Result<bool> {
        let grouping = Grouping { width: 1, locates: false, within: Some(kept.sample(SAMPLE)?), checks: Vec::new() };
        let answer = self.ask(digest, |reader, read| reader.summarise(read, digest, &grouping))?;
        let theirs = answer.transpose().map_err(Error::failed)?.unwrap_or_default().buckets;
        let ours = kept.hashed.summarise(&grouping)?.buckets;
        Ok(ours.iter().filter(|(place, sums)| theirs.get(place) != Some(sums)).count() * 8 <= ours.len())
    }

    fn read_rest(&mut self, spool: &mut Spool, kept: &mut KeptRows<'_>, digest: &Digest) -> Result<Summary> {
        let (run, expected) = (self.run, Some(self.stored()?).filter(|rows| *rows > 0));
        let mut summary = Summary { types: vec![None; self.layout.fields.len()], ..Summary::default() };
        loop {
            let (before, filter) = (kept.count, &Filter::Besides { digest: digest.clone(), held: kept.places()? });
            let mut sink = |batch: RecordBatch| {
                run.progress("reading", kept.count, expected);
                spool.append(&batch).and_then(|()| kept.add(&batch))
            };
            let part = self.ask(digest, |reader, read| reader.read(&Read { filter, ..*read }, &mut sink));
            let part = part.map_err(|error| match error.kind {
                // Rows came, so the statement is sound, and the next try will get further.
                ErrorKind::Failed if kept.count > before && spool.exists() => {
                    Error { kind: ErrorKind::Transient, ..error }
                }
                _ => error,
            })?;
            // The comparison finds what gaps left out.
            summary = summary.merged(Summary { gaps: None, ..part.unwrap_or_default() });
            if kept.count - before < ROWS_A_FILTER.max(before / 2) {
                return Ok(summary);
            }
        }
    }
}
