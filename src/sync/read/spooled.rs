//! A read of everything that fills a spool, or that takes most of its rows from one.

use std::sync::mpsc;

use arrow::array::{ArrayRef, AsArray, BooleanArray};
use arrow::compute::filter_record_batch;
use arrow::record_batch::RecordBatch;

use crate::model::digest::Digest;
use crate::model::summary::Buckets;
use crate::model::{Error, ErrorKind, Result, batch_bytes};
use crate::source::{Filter, Read, Reader, Sink, Summary, Wanted, type_of_numbers};
use crate::warehouse::Spool;

/// Less than this is read again sooner than compared.
const FEWEST_BYTES: usize = 128 << 10;

/// What a read does with the spool.
pub enum Spooled {
    Not,
    Afresh,
    Resumed(Box<Level>),
}

/// What makes the spool level with the source.
pub struct Level {
    pub rows: u64,
    /// The numbers of its rows to leave out, in order.
    pub outdated: Vec<u64>,
    /// The rows to read in their place.
    pub digest: Digest,
    pub buckets: Buckets,
    /// Of the rows that this attempt added.
    pub summary: Summary,
}

impl Spooled {
    /// As [`Reader::read`].
    pub fn read(
        self,
        spool: Option<&mut Spool>,
        reader: &mut dyn Reader,
        read: &Read<'_>,
        sink: Sink<'_>,
    ) -> Result<Summary> {
        let Some(spool) = spool.filter(|_| !matches!(self, Self::Not)) else { return reader.read(read, sink) };
        // Another attempt would meet the same bad row, or need the room.
        let mut is_refused = false;
        let mut sink = |batch| sink(batch).inspect_err(|error| is_refused = error.kind != ErrorKind::Cancelled);
        let resumes = matches!(self, Self::Resumed(_));
        let outcome = match self {
            Self::Resumed(level) => level.read(spool, reader, read, &mut sink),
            _ => read_afresh(spool, reader, read, &mut sink),
        };
        spool.is_spent =
            is_refused || outcome.as_ref().map_or_else(|error| resumes && error.kind == ErrorKind::Failed, |_| true);
        outcome
    }
}

/// Another thread writes the spool, since this one sets the pace of a load. Without room for it, the read goes on.
fn read_afresh(spool: &mut Spool, reader: &mut dyn Reader, read: &Read<'_>, sink: Sink<'_>) -> Result<Summary> {
    std::thread::scope(|scope| {
        let (copies, batches) = mpsc::sync_channel::<RecordBatch>(1);
        let mut unstarted = Some(move || {
            let written = batches.into_iter().try_for_each(|batch| spool.append(&batch));
            written.unwrap_or_else(|why| tracing::debug!("no spool: {why}"));
        });
        reader.read(read, &mut |batch| {
            if let Some(write) = unstarted.take_if(|_| batch_bytes(&batch) >= FEWEST_BYTES) {
                scope.spawn(write);
            }
            if unstarted.is_none() {
                copies.send(batch.clone()).ok();
            }
            sink(batch)
        })
    })
}

impl Level {
    fn read(self, spool: &mut Spool, reader: &mut dyn Reader, read: &Read<'_>, sink: Sink<'_>) -> Result<Summary> {
        let Self { rows, outdated, digest, buckets, mut summary } = self;
        let (mut outdated, mut next) = (outdated.into_iter().peekable(), 0);
        spool.replay(&mut |batch| {
            let numbers = next..next + batch.num_rows() as u64;
            next = numbers.end;
            let stands: Vec<bool> = numbers.map(|number| outdated.next_if_eq(&number).is_none()).collect();
            let batch = filter_record_batch(&batch, &BooleanArray::from(stands));
            let batch = batch.map_err(|error| Error::failed(format!("cannot stage the kept rows: {error}")))?;
            let type_of = |(wanted, values): (&Wanted, &ArrayRef)| match wanted.shape.fixed_type() {
                Some(ty) => Some(ty.clone()),
                None => values.as_string_opt().and_then(type_of_numbers),
            };
            let types = read.columns.iter().zip(&batch.columns()[1..]).map(type_of).collect();
            summary = std::mem::take(&mut summary).merged(Summary { types, ..Summary::default() });
            sink(batch)
        })?;
        if next != rows {
            return Err(Error::transient("the file of the kept rows changed during the run"));
        } else if buckets.is_empty() {
            return Ok(summary);
        }
        Ok(summary.merged(reader.read(&Read { filter: &Filter::Buckets { digest, buckets }, ..*read }, sink)?))
    }
}
