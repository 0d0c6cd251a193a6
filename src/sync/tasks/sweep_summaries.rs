//! Narrowing a sweep to the keys of the buckets in which source and warehouse differ.

use crate::model::digest::Digest;
use crate::model::summary::Buckets;
use crate::model::{ColumnType, Result};
use crate::sync::apply::TableWriter;
use crate::sync::plan::Field;
use crate::sync::plan::narrowing::Extent;
use crate::sync::read::Extractor;
use crate::sync::stage::Staged;
use crate::warehouse::summaries::{HashedKeys, KeySurvey};

/// A smaller table's key list costs less than the extra round trips.
const FEWEST_KEYS: u64 = 20_000;
/// About what a column of a key takes on the link.
const COLUMN_BYTES: u64 = 24;
/// How many sweeps do without summaries once those were of no use.
const PAUSE: u32 = 15;
const OBSERVATION: &str = "sweeps_by_list";

pub struct Narrowing {
    /// How many sweeps, this one included, are still to read the key list.
    pause: u32,
    gave_up: bool,
}

impl Narrowing {
    pub fn stored(writer: &TableWriter<'_>) -> Self {
        Self { pause: writer.observations.get(OBSERVATION).unwrap_or(0), gave_up: false }
    }

    /// The source's keys where it differs, and its number of keys in all. `None` if the whole list must be read.
    pub fn keys<'a>(
        &mut self,
        writer: &TableWriter<'a>,
        extractor: &mut Extractor<'a>,
    ) -> Result<Option<(Staged<'a>, u64)>> {
        let (table, stored) = (&writer.table, writer.table.key_columns());
        let is_alike = extractor.layout.key.iter().zip(&stored).all(|(field, column)| is_spelled_as(field, &column.ty));
        if self.pause > 0 || table.size()? < FEWEST_KEYS || !is_alike {
            return Ok(None);
        }
        let survey = KeySurvey::of(table)?;
        let digest = if survey.rows < FEWEST_KEYS { None } else { extractor.key_digest(&stored, &survey)? };
        let Some(digest @ Digest::Keys { hash, by_first_column }) = &digest else { return Ok(None) };
        let erased = writer.run.erased.get().map(|erased| erased.keys_at_source(table)).transpose()?;
        let ours = HashedKeys::expected(table, erased.as_ref(), hash, *by_first_column)?;
        let (rows, row_bytes) = (survey.rows, COLUMN_BYTES * stored.len() as u64);
        let extent = Extent { rows, places_a_row: survey.places_a_row(), row_bytes, locates: digest.locates() };
        let Some(found) = extractor.differing(digest, &ours, extent)? else {
            self.gave_up = true;
            return Ok(None);
        };
        let filled: Buckets = found.buckets.iter().filter(|(width, at)| !found.emptied.has(*width, *at)).collect();
        let mut listed = if filled.is_empty() {
            extractor.no_rows(&extractor.layout.key)
        } else {
            extractor.keys_in(digest.clone(), filled)
        }?;
        listed.asked = Some(ours.keys_in(&found.buckets)?);
        Ok(Some((listed, found.total)))
    }

    /// Where much differed and the sweep changed little, as under a window flow that left out history, as much will
    /// differ the next time.
    pub fn store(self, writer: &mut TableWriter<'_>, live: u64) {
        let was_in_vain = self.gave_up && writer.run.outcome().counts.changed() * 1000 < live;
        match if was_in_vain { PAUSE } else { self.pause.saturating_sub(1) } {
            0 => drop(writer.observations.remove(OBSERVATION)),
            pause => writer.observations.set(OBSERVATION, pause),
        }
    }
}

/// Whether the source's values print as the stored ones do.
fn is_spelled_as(field: &Field, stored: &ColumnType) -> bool {
    let is_own = field.wanted.shape == field.wanted.column.shape;
    is_own && field.fixed_type().map_or(stored.is_number(), |ty| ty == stored)
}
