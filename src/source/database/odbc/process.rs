//! The parent's side of a worker.

use std::io::{self, BufReader};
use std::process::Child;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::time::{Duration, Instant};

use arrow::ipc::reader::StreamReader;
use arrow::record_batch::RecordBatch;
use serde::de::DeserializeOwned;
use wait_timeout::ChildExt;

use super::address::Address;
use super::protocol::{self, Calls, Identity, Reply, Request, SessionOptions};
use crate::model::{Cancel, Error, ErrorKind, Redactor, Result};
use crate::os::worker::{self, Pipes};
use crate::source::reader::{Sink, Summary};
use crate::source::session::{
    Answer, CatalogQuestion, Charset, Driver, DriverColumn, FetchPlan, Row, Session, TextHabits, timed_out,
};

const CHECK_EVERY: Duration = Duration::from_millis(50);
/// How long an idle worker gets to log off before it is killed.
const GRACE: Duration = Duration::from_millis(500);
/// A firewall drops an idle link without a word, and a new login is quicker than finding that out.
const IDLE_PATIENCE: Duration = Duration::from_secs(3);

pub struct OdbcSession {
    child: Child,
    /// `None` once the worker is gone.
    requests: Option<Sender<Request>>,
    events: Receiver<Event>,
    timeout: Duration,
    cancel: Cancel,
    redactor: Redactor,
    driver: Driver,
    /// A query that changes nothing, and what it gave once the session was set up.
    pulse: Option<(&'static str, Vec<Row>)>,
    /// A fetch failed, and may have left a cursor or a setting.
    is_in_doubt: bool,
}

enum Event {
    Batch(RecordBatch),
    Reply(Reply),
}

impl OdbcSession {
    /// Starts a worker, which is not yet connected.
    pub fn start(address: &Address, timeout: Duration, cancel: &Cancel) -> Result<Self> {
        cancel.check()?;
        let unstartable = |error: io::Error| Error::failed(format!("cannot start a worker process: {error}"));
        let (child, pipes) = worker::start().map_err(unstartable)?;
        let (requests, queue) = mpsc::channel();
        let (outbox, events) = mpsc::sync_channel(1);
        let (requests, redactor) = (Some(requests), address.redactor());
        let (cancel, driver) = (cancel.clone(), Driver::default());
        let session =
            Self { child, requests, events, timeout, cancel, redactor, driver, pulse: None, is_in_doubt: false };
        let relay = move || relay(pipes, &queue, &outbox);
        std::thread::Builder::new().name("odbc".into()).spawn(relay).map_err(unstartable)?;
        Ok(session)
    }

    /// The driver's name and file, as far as they are known before connecting.
    pub fn name_driver(&mut self, address: &Address) -> Result<String> {
        self.call(Request::NameDriver(address.route()))
    }

    pub fn connect(&mut self, address: &Address, options: &[(&str, &str)], calls: Calls) -> Result<Identity> {
        let connected = self.call(Request::Connect(address.with(options), calls));
        #[cfg(windows)]
        let connected = connected.map_err(|error| super::registry::only_for_32_bits(&address.route()).unwrap_or(error));
        let identity: Identity = connected.map_err(super::fault::while_connecting)?;
        self.driver.database = format!("{} {}", identity.product, identity.version).trim().to_owned();
        self.driver.name.clone_from(&identity.driver);
        Ok(identity)
    }

    /// Whether the user may have given psqlODBC statements to begin each session with.
    pub fn may_have_settings(&mut self, address: &Address) -> Result<bool> {
        const KEY: &str = "ConnSettings";
        // The second is its short name.
        if [KEY, "A6", "FileDSN"].iter().any(|key| address.get(key).is_some_and(|value| !value.is_empty())) {
            return Ok(true);
        }
        let Some(name) = address.route().data_source else { return Ok(false) };
        Ok(self.call::<Option<bool>>(Request::ReadDataSource { name, key: KEY.into() })?.unwrap_or(true))
    }

    /// `narrow` is the charset to stay with, unless wide calls carry more.
    pub fn try_text(&mut self, narrow: Charset) -> Result<TextHabits> {
        self.call(Request::TryText(narrow))
    }

    pub fn adopt(&mut self, options: SessionOptions) -> Result<()> {
        (self.driver.charset, self.driver.wide) = (options.charset.clone(), options.wide.clone());
        self.call(Request::Adopt(options))
    }

    /// Keeps the first of `queries` that the server takes, for [`Session::is_unchanged`].
    pub fn find_pulse(&mut self, queries: &[&'static str]) {
        self.pulse = queries.iter().find_map(|sql| Some((*sql, self.ask(sql).ok().filter(|rows| !rows.is_empty())?)));
    }

    fn call_within<T: DeserializeOwned>(&mut self, patience: Duration, request: Request) -> Result<T> {
        let timeout = self.timeout;
        self.timeout = patience.min(timeout);
        let answer = self.call(request);
        self.timeout = timeout;
        answer
    }

    fn call<T: DeserializeOwned>(&mut self, request: Request) -> Result<T> {
        self.stream(request, &mut |_| Err(out_of_turn()))
    }

    fn stream<T: DeserializeOwned>(&mut self, request: Request, sink: Sink<'_>) -> Result<T> {
        match self.exchange(request, sink).inspect_err(|_| self.kill())? {
            Reply::Done(result) => serde_json::from_str(result.get()).map_err(|_| out_of_turn()),
            Reply::Failed(mut error) => {
                if error.kind == ErrorKind::Transient {
                    self.kill();
                }
                error.message = self.redactor.redact(&error.message);
                Err(error)
            }
            Reply::Progress | Reply::Batch => Err(out_of_turn()),
        }
    }

    fn exchange(&mut self, request: Request, sink: Sink<'_>) -> Result<Reply> {
        self.cancel.check()?;
        let requests = self.requests.as_ref().ok_or_else(|| Error::transient("the connection was lost"))?;
        // If the worker is gone, the wait below finds that out.
        requests.send(request).ok();
        // Counted in waits, not by the clock, so that time spent in the sink or suspended is left out.
        let mut waited = Duration::ZERO;
        loop {
            let start = Instant::now();
            let event = self.events.recv_timeout(CHECK_EVERY);
            waited += start.elapsed().min(CHECK_EVERY * 4);
            self.cancel.check()?;
            match event {
                Ok(Event::Batch(batch)) => sink(batch)?,
                Ok(Event::Reply(Reply::Progress)) => {}
                Ok(Event::Reply(reply)) => return Ok(reply),
                Err(RecvTimeoutError::Timeout) if waited < self.timeout => continue,
                Err(RecvTimeoutError::Timeout) => return Err(timed_out(self.timeout)),
                Err(RecvTimeoutError::Disconnected) => return Err(self.crashed()),
            }
            waited = Duration::ZERO;
        }
    }

    fn crashed(&mut self) -> Error {
        let status = self.child.wait_timeout(GRACE).ok().flatten();
        let status = status.map(|status| format!(" ({status})")).unwrap_or_default();
        Error::failed(format!("the ODBC driver crashed{status}"))
            .hint("if it happens again, try a newer driver, or `exclude` columns of unusual types")
    }

    fn kill(&mut self) {
        self.requests = None;
        // Neither fails unless the worker has already been reaped.
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}

impl Drop for OdbcSession {
    fn drop(&mut self) {
        if self.requests.take().is_some() {
            // The events end when the worker closes its pipe.
            self.events.recv_timeout(GRACE).ok();
        }
        self.kill();
    }
}

impl Session for OdbcSession {
    fn ask_at_most(&mut self, sql: &str, most: usize) -> Result<Answer> {
        self.call(Request::Ask { sql: sql.to_owned(), most })
    }

    fn describe(&mut self, sql: &str) -> Result<Vec<DriverColumn>> {
        self.call(Request::Describe(sql.to_owned()))
    }

    fn catalog(&mut self, question: CatalogQuestion) -> Result<Answer> {
        match self.call(Request::Catalog(question)) {
            Err(_) if !self.is_broken() => Ok(Answer::default()),
            answer => answer,
        }
    }

    fn fetch(&mut self, plan: &FetchPlan, sink: Sink<'_>) -> Result<Summary> {
        self.stream(Request::Fetch(plan.clone()), sink).inspect_err(|_| self.is_in_doubt = true)
    }

    fn begin(&mut self, sql: &str, patience: Option<Duration>) -> Result<()> {
        self.call_within(patience.unwrap_or(Duration::MAX), Request::Begin(sql.to_owned()))
    }

    fn hold(&mut self, undo: Option<&str>) -> Result<()> {
        self.call(Request::Hold { undo: undo.map(str::to_owned) })
    }

    fn driver(&self) -> Option<&Driver> {
        Some(&self.driver)
    }

    fn is_broken(&self) -> bool {
        self.requests.is_none()
    }

    fn close(&mut self) {
        self.kill();
    }

    fn reset(&mut self) -> bool {
        !self.is_in_doubt
            && !self.cancel.is_cancelled()
            && self.call_within::<()>(IDLE_PATIENCE, Request::RollBack).is_ok()
    }

    fn has_pulse(&self) -> bool {
        self.pulse.is_some()
    }

    fn is_unchanged(&mut self) -> bool {
        let Some((sql, at_login)) = self.pulse.clone() else { return !self.is_broken() };
        let answer = self.call_within::<Answer>(IDLE_PATIENCE, Request::Ask { sql: sql.to_owned(), most: usize::MAX });
        answer.is_ok_and(|answer| answer.rows == at_login)
    }

    fn set_cancel(&mut self, cancel: &Cancel) {
        self.cancel = cancel.clone();
    }
}

fn out_of_turn() -> Error {
    Error::failed("the worker process answered out of turn")
}

/// Does all the blocking on the pipes, so that the caller can always give up.
fn relay(pipes: Pipes, queue: &Receiver<Request>, outbox: &SyncSender<Event>) -> Option<()> {
    let (mut input, mut output) = (BufReader::new(pipes.input), pipes.output);
    for request in queue {
        protocol::send(&mut output, &request).ok()?;
        loop {
            let reply = protocol::receive(&mut input).ok()?;
            if let Reply::Batch = reply {
                for batch in StreamReader::try_new(&mut input, None).ok()? {
                    outbox.send(Event::Batch(batch.ok()?)).ok()?;
                }
                continue;
            }
            let more = matches!(reply, Reply::Progress);
            outbox.send(Event::Reply(reply)).ok()?;
            if !more {
                break;
            }
        }
    }
    drop(output);
    io::copy(&mut input, &mut io::sink()).ok().map(drop)
}
