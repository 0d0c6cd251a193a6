//! Portals, and the running query in one. Its thread stays a little ahead of the client and no more.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use bytes::BytesMut;
use tokio::runtime::Handle;
use tokio::sync::{Notify, mpsc};
use tokio::time::Instant;

use super::command::Command;
use super::copy::Lines;
use super::encode::{self, Formats};
use super::fault::{Fault, Result};
use super::postgres::{self, PgType, Variables};
use super::server::Server;
use super::wire::Wire;
use crate::config::Role;
use crate::model::{self, Cancel, Column, ColumnType, Error, ErrorKind, StopOnDrop};
use crate::warehouse::Warehouse;
use crate::warehouse::query::{Batch, Query, Setup, Sink, json_with_leading_zeros};

pub struct Portal {
    pub command: Command,
    pub formats: Formats,
    pub rows: Option<Rows>,
    pub outlives_transaction: bool,
    /// The prepared statement that it was bound from.
    pub statement: Option<String>,
}

impl Portal {
    pub fn new(command: Command, formats: Formats) -> Self {
        Self { command, formats, rows: None, outlives_transaction: false, statement: None }
    }
}

/// All that a statement needs to run.
pub struct PendingQuery {
    pub server: Arc<Server>,
    pub variables: Variables,
    pub process_id: i32,
    pub role: Role,
    pub sql: String,
    pub time_limit: Duration,
}

impl PendingQuery {
    /// Hands the statement to `work` in DuckDB's words.
    fn run<T>(
        &self,
        cancel: &Cancel,
        work: impl FnOnce(&Warehouse, Query<'_>) -> model::Result<T>,
    ) -> model::Result<T> {
        let (warehouse, sql) = (&self.server.options.warehouse, postgres::to_duckdb(&self.sql, &self.variables));
        let schemas = self.variables.get("search_path").split(',');
        let setup = Setup {
            time_zone: self.variables.get("TimeZone").to_owned(),
            search_path: schemas.map(|name| name.trim().trim_matches('"').to_owned()).collect(),
            definitions: postgres::definitions_for(&sql, warehouse, &self.variables, self.process_id)?,
        };
        work(
            warehouse,
            Query { sql: &sql, cancel, time_limit: Some(self.time_limit), setup: Some(&setup), role: self.role },
        )
    }

    /// Puts a question about the statement to the warehouse.
    pub async fn ask<T: Send + 'static>(
        self,
        wire: &mut Wire,
        question: fn(&Warehouse, Query<'_>) -> model::Result<T>,
    ) -> Result<model::Result<T>> {
        let stop = StopOnDrop::default();
        let cancel = stop.cancel();
        let work = tokio::task::spawn_blocking(move || self.run(&cancel, question));
        wire.wait_for(work).await?.map_err(|_| crashed())
    }

    /// Returns once the columns are known. With `lines`, the rows are laid out for a COPY.
    pub async fn start(self, wire: &mut Wire, formats: Formats, lines: Option<Lines>) -> Result<Rows> {
        let (sender, mut events) = mpsc::channel(2);
        let (finish, outcome) = tokio::sync::oneshot::channel();
        let stop = StopOnDrop::default();
        let cancel = stop.cancel();
        let deadline = Instant::now() + self.time_limit;
        let (runtime, stopped) = (Handle::current(), Arc::new(Notify::new()));
        let mut sink = RowSender {
            sender,
            runtime,
            deadline,
            stopped: stopped.clone(),
            formats: formats.clone(),
            types: Vec::new(),
            lines,
        };
        // Not on tokio's pool, which idle cursors could fill.
        std::thread::Builder::new()
            .spawn(move || {
                let _hook = cancel.on_cancel(move || stopped.notify_one());
                finish.send(self.run(&cancel, |warehouse, query| warehouse.stream(query, &mut sink))).is_ok()
            })
            .map_err(|error| Fault::new("53000", format!("cannot start a thread for the query: {error}")))?;
        match wire.wait_for(events.recv()).await? {
            Some(Event::Columns(columns)) => {
                formats.check(columns.len())?;
                let width = encode::width(columns.len())?;
                Ok(Rows {
                    columns,
                    width,
                    formats,
                    ready: VecDeque::new(),
                    events,
                    outcome: Some(outcome),
                    _stop: stop,
                })
            }
            _ => Err(outcome.await.ok().and_then(model::Result::err).map_or_else(crashed, Fault::from)),
        }
    }
}

fn crashed() -> Fault {
    Fault::new("XX000", "the query ended unexpectedly")
}

enum Event {
    Columns(Vec<Column>),
    Rows(VecDeque<BytesMut>),
}

pub struct Rows {
    pub columns: Vec<Column>,
    pub width: i16,
    pub formats: Formats,
    ready: VecDeque<BytesMut>,
    events: mpsc::Receiver<Event>,
    /// Only this tells the end of the rows from a failure.
    outcome: Option<tokio::sync::oneshot::Receiver<model::Result<()>>>,
    _stop: StopOnDrop,
}

impl Rows {
    /// After an error this must be dropped.
    pub async fn next(&mut self, wire: &mut Wire) -> Result<Option<BytesMut>> {
        while self.ready.is_empty() {
            if let Some(Event::Rows(rows)) = wire.wait_for(self.events.recv()).await? {
                self.ready = rows;
            } else {
                if let Some(outcome) = self.outcome.take() {
                    outcome.await.map_err(|_| crashed())??;
                }
                break;
            }
        }
        Ok(self.ready.pop_front())
    }
}

struct RowSender {
    sender: mpsc::Sender<Event>,
    runtime: Handle,
    deadline: Instant,
    stopped: Arc<Notify>,
    formats: Formats,
    types: Vec<PgType>,
    lines: Option<Lines>,
}

impl RowSender {
    /// The deadline, or a cancel, frees the query's snapshot and memory from a client that has stopped reading.
    fn send(&self, event: Event) -> model::Result<()> {
        let sent = self.runtime.block_on(async {
            tokio::select! {
                sent = tokio::time::timeout_at(self.deadline, self.sender.send(event)) => sent.ok(),
                () = self.stopped.notified() => None,
            }
        });
        let unread = || Error::new(ErrorKind::Cancelled, "the rows were not read within the query's time limit");
        sent.and_then(|sent| sent.ok()).ok_or_else(unread)
    }
}

impl Sink for RowSender {
    fn spelling(&self, position: usize, ty: &ColumnType, value: &str) -> String {
        let sent = PgType::of(ty);
        let json = json_with_leading_zeros(ty, value).filter(|_| !sent.is_array);
        sent.spelling(json.as_deref().unwrap_or(value), self.formats.is_binary(position))
    }

    fn start(&mut self, columns: &[Column]) -> model::Result<()> {
        self.types = columns.iter().map(|column| PgType::of(&column.ty)).collect();
        if let Some(lines) = &mut self.lines {
            lines.start(columns)?;
        }
        self.send(Event::Columns(columns.to_vec()))
    }

    fn rows(&mut self, batch: &Batch) -> model::Result<bool> {
        // One buffer holds them all, which spares an allocation for each.
        let (mut out, mut lengths) = (BytesMut::new(), Vec::new());
        for row in batch.rows() {
            let start = out.len();
            match &mut self.lines {
                Some(lines) => lines.row(&mut out, row, &self.types, &self.formats)?,
                None => encode::row(&mut out, row, &self.types, &self.formats)?,
            }
            lengths.push(out.len() - start);
        }
        self.send(Event::Rows(lengths.into_iter().map(|length| out.split_to(length)).collect())).map(|()| true)
    }
}
