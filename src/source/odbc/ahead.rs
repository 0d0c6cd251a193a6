//! Taking packed rows from a driver. A second thread converts them, so that the server can be at
//! work on the next piece meanwhile.

use std::sync::mpsc::{self, Receiver, Sender};

use super::decode::Decoder;
use super::fetch::Taker;
use super::packed::{self, Packed};
use super::protocol::Reply;
use super::statement::{Buffer, Codec, Got, Statement};
use super::worker::Output;
use crate::model::{Error, Result};
use crate::source::Summary;
use crate::source::session::Plan;

/// Large enough that the threads seldom wake each other.
const PARCEL_BYTES: usize = 256 << 10;
/// How far the driver may be ahead: a whole piece of a result, as a rule.
const AHEAD_BYTES: usize = 4 << 20;

/// Cells as the driver gave them.
struct Parcel {
    bytes: Vec<u8>,
    lengths: Vec<usize>,
    codec: Codec,
}

enum Message {
    Parcel(Parcel),
    Progress,
}

pub struct Ahead {
    buffer: Buffer,
    parcel: Option<Parcel>,
    messages: Sender<Message>,
    /// The size of each parcel that has been converted.
    receipts: Receiver<usize>,
    unconverted: usize,
}

/// Converts and sends the rows that `read` takes, and gives their number.
pub fn convert(
    plan: &Plan,
    output: &mut Output,
    read: impl FnOnce(&mut Ahead) -> Result<()>,
) -> Result<(u64, Summary)> {
    let ((messages, inbox), (outbox, receipts)) = (mpsc::channel(), mpsc::channel());
    std::thread::scope(|scope| {
        let converting = std::thread::Builder::new()
            .spawn_scoped(scope, move || unpack(plan, &inbox, &outbox, output))
            .map_err(|error| Error::failed(format!("the worker process cannot start a thread: {error}")))?;
        let mut ahead = Ahead { buffer: Buffer::default(), parcel: None, messages, receipts, unconverted: 0 };
        let read = read(&mut ahead).and_then(|()| ahead.hand_over());
        drop(ahead);
        // The converter's error comes first, since it is then also why the read stopped.
        let converted = converting.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        read.map(|()| converted)
    })
}

fn unpack(
    plan: &Plan,
    inbox: &Receiver<Message>,
    receipts: &Sender<usize>,
    output: &mut Output,
) -> Result<(u64, Summary)> {
    let (mut decoder, mut packed, mut rows) = (Decoder::new(&plan.fields)?, Packed::new(plan), 0);
    for message in inbox {
        let Message::Parcel(Parcel { bytes, lengths, codec }) = message else {
            output.send(&Reply::Progress)?;
            continue;
        };
        let mut rest = bytes.as_slice();
        for (at, length) in lengths.iter().enumerate() {
            let cell;
            (cell, rest) = rest.split_at(*length);
            rows += packed.push(cell, plan)?;
            if packed.is_full() || at + 1 == lengths.len() {
                decoder.push_packed(&mut packed, codec, &mut |batch| output.send_batch(&batch))?;
            }
        }
        // The reader does not wait for the last ones.
        receipts.send(bytes.len()).ok();
    }
    Ok((rows, decoder.finish(&mut |batch| output.send_batch(&batch))?))
}

impl Ahead {
    fn hand_over(&mut self) -> Result<()> {
        let Some(parcel) = self.parcel.take() else { return Ok(()) };
        self.unconverted += parcel.bytes.len();
        self.messages.send(Message::Parcel(parcel)).map_err(|_| Error::cancelled())?;
        while self.unconverted > AHEAD_BYTES {
            self.unconverted -= self.receipts.recv().map_err(|_| Error::cancelled())?;
        }
        Ok(())
    }
}

impl Taker for Ahead {
    fn take(&mut self, statement: &mut Statement<'_>) -> Result<usize> {
        let codec = statement.codec;
        let Got::Whole(cell) = statement.text(1, &mut self.buffer, usize::MAX)? else { return Err(packed::garbled()) };
        let (length, empty) =
            (cell.len(), || Parcel { bytes: Vec::with_capacity(PARCEL_BYTES), lengths: Vec::new(), codec });
        let parcel = self.parcel.get_or_insert_with(empty);
        parcel.bytes.extend_from_slice(cell);
        parcel.lengths.push(length);
        // Stopping short of the capacity spares the next cell a move of all the others.
        if parcel.bytes.len() + length * 2 > PARCEL_BYTES {
            self.hand_over()?;
        }
        Ok(length)
    }

    fn report(&mut self) -> Result<()> {
        self.messages.send(Message::Progress).map_err(|_| Error::cancelled())
    }
}
