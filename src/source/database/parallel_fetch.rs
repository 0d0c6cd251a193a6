//! One read over one connection or several, while the warehouse takes what has come.

use std::sync::mpsc;
use std::time::{Duration, Instant};

use arrow::record_batch::RecordBatch;

use crate::model::{Cancel, Error, Result, batch_bytes};
use crate::source::reader::{Sink, Summary};
use crate::source::session::{FetchPlan, Session};

/// Lets the workers read on while the warehouse compresses what it has.
const QUEUED_BATCHES: usize = 8;
/// Only huge values make a batch this large, and no more of them are read until it is stored.
const HUGE_BATCH_BYTES: usize = 32 << 20;
/// A broken link ends every session. Their last rows are awaited this long, since a resumed load can use them.
const LAST_BATCHES: Duration = Duration::from_millis(200);

/// Runs each plan on its session. The first failure stops them all.
pub fn fetch(
    sessions: &mut [&mut dyn Session],
    plans: &[FetchPlan],
    cancel: &Cancel,
    sink: Sink<'_>,
) -> Result<Summary> {
    let stop = Cancel::default();
    let _hook = cancel.pass_on_to(&stop);
    let outcome = std::thread::scope(|scope| {
        let (sender, messages) = mpsc::sync_channel(QUEUED_BATCHES);
        for (session, plan) in sessions.iter_mut().zip(plans) {
            let sender = sender.clone();
            session.set_cancel(&stop);
            scope.spawn(move || {
                let summary = session.fetch(plan, &mut |batch| {
                    let (ticket, stored) = mpsc::channel::<()>();
                    let is_huge = batch_bytes(&batch) > HUGE_BATCH_BYTES;
                    sender.send(Ok((batch, ticket))).map_err(|_| Error::cancelled())?;
                    if is_huge {
                        // Ends when the ticket is dropped.
                        stored.recv().ok();
                    }
                    Ok(())
                });
                // Nobody listens any more if another session has failed.
                sender.send(Err(summary)).ok();
            });
        }
        drop(sender);
        let outcome = take(messages, sink);
        stop.cancel();
        outcome
    });
    sessions.iter_mut().for_each(|session| session.set_cancel(cancel));
    Ok(outcome?.into_iter().reduce(Summary::merged).unwrap_or_default())
}

/// A batch with its ticket, or else how a session ended.
type Message = Result<(RecordBatch, mpsc::Sender<()>), Result<Summary>>;

fn take(messages: mpsc::Receiver<Message>, sink: Sink<'_>) -> Result<Vec<Summary>> {
    let mut summaries = Vec::new();
    for message in &messages {
        match message {
            Ok((batch, _ticket)) => sink(batch)?,
            Err(Ok(summary)) => summaries.push(summary),
            Err(Err(error)) => {
                let end = Instant::now() + LAST_BATCHES;
                let last =
                    std::iter::from_fn(|| messages.recv_timeout(end.checked_duration_since(Instant::now())?).ok());
                last.flatten().try_for_each(|(batch, _ticket)| sink(batch)).ok();
                return Err(error);
            }
        }
    }
    Ok(summaries)
}
