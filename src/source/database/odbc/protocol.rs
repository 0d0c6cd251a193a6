//! What passes between a worker and its parent: a line of JSON each, and Arrow IPC after a `Batch`.

use std::io::{self, BufRead, BufWriter, Write};

use arrow::ipc::writer::StreamWriter;
use arrow::record_batch::RecordBatch;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::model::{Error, Result, Secret};
use crate::source::session::{CatalogQuestion, Charset, FetchPlan};

#[derive(Serialize, Deserialize)]
pub enum Request {
    NameDriver(DriverChoice),
    ReadDataSource { name: String, key: String },
    Connect(Secret, Calls),
    TryText(Charset),
    Adopt(SessionOptions),
    Ask { sql: String, most: usize },
    Begin(String),
    Hold { undo: Option<String> },
    Describe(String),
    Catalog(CatalogQuestion),
    Fetch(FetchPlan),
    RollBack,
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    /// Rows are coming, though not yet a batch of them.
    Progress,
    Batch,
    /// The result, whose type the request decides.
    Done(Box<RawValue>),
    Failed(Error),
}

impl Reply {
    pub fn done(result: impl Serialize) -> Result<Self> {
        serde_json::value::to_raw_value(&result).map(Self::Done).map_err(unsendable)
    }
}

/// The attributes by which a connection string picks its driver.
#[derive(Serialize, Deserialize)]
pub struct DriverChoice {
    pub driver: Option<String>,
    pub data_source: Option<String>,
}

/// How a connection string gets to the driver.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Calls {
    /// As UTF-8, in a locale that has it.
    Narrow,
    /// In the user's own locale, on which the source's `encoding` may depend.
    Legacy,
    Wide,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Identity {
    /// The database's name for itself.
    pub product: String,
    pub version: String,
    /// With its version. Empty if it doesn't tell.
    pub driver: String,
    pub quote: Option<char>,
}

/// How a worker treats its connection.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct SessionOptions {
    pub charset: Charset,
    /// Of wide columns, where a trial has shown it.
    pub wide: Option<Charset>,
    pub tries_blocks: bool,
    /// The driver cuts a text at about this many bytes, and doesn't say so.
    pub longest_text: Option<usize>,
    /// Nothing is ever committed. It stands in where a database has no read-only sessions.
    pub rolls_back: bool,
    /// The statements that each transaction starts with. They need `rolls_back`.
    pub opening: Option<String>,
}

pub fn send(pipe: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    pipe.write_all(&line)?;
    pipe.flush()
}

pub fn receive<T: DeserializeOwned>(pipe: &mut impl BufRead) -> io::Result<T> {
    let mut line = Vec::new();
    pipe.read_until(b'\n', &mut line)?;
    Ok(serde_json::from_slice(&line)?)
}

pub struct Output(pub BufWriter<std::fs::File>);

impl Output {
    pub fn send(&mut self, reply: &Reply) -> Result<()> {
        send(&mut self.0, reply).map_err(unsendable)
    }

    pub fn send_batch(&mut self, batch: &RecordBatch) -> Result<()> {
        self.send(&Reply::Batch)?;
        let mut writer = StreamWriter::try_new(&mut self.0, batch.schema_ref()).map_err(unsendable)?;
        writer.write(batch).and_then(|()| writer.finish()).map_err(unsendable)?;
        self.0.flush().map_err(unsendable)
    }
}

fn unsendable(error: impl std::fmt::Display) -> Error {
    Error::failed(format!("the worker process cannot send its rows: {error}"))
}
