//! The worker's side: one connection, and a request at a time.

use std::io::{BufReader, BufWriter};
use std::process::ExitCode;
use std::sync::mpsc;
use std::time::Duration;

use super::link::Link;
use super::protocol::{self, Output, Reply, Request, SessionOptions};
use super::statement::{Codec, Statement};
use super::{fault, fetch, manager, text_trials};
use crate::model::sql::lexer;
use crate::model::{Error, ErrorKind, Result};
use crate::os::worker::{Pipes, exit_now, settle_in};
use crate::source::session::{Answer, DriverColumn};

/// How long a worker outlives its parent, at most.
const LAST_WORDS: Duration = Duration::from_millis(200);

/// The hidden `worker` command: answers its parent's ODBC requests.
pub fn run_worker() -> ExitCode {
    let Ok(Pipes { input, output }) = settle_in() else { return ExitCode::FAILURE };
    let (inbox, requests) = mpsc::channel();
    // The pipe closes however the parent ends, and this thread sees it even if the driver hangs.
    std::thread::spawn(move || {
        let mut input = BufReader::new(input);
        while protocol::receive(&mut input).is_ok_and(|request| inbox.send(request).is_ok()) {}
        drop(inbox);
        std::thread::sleep(LAST_WORDS);
        exit_now();
    });
    let mut worker = Worker { connection: None, options: SessionOptions::default(), is_begun: false, held: None };
    let mut output = Output(BufWriter::new(output));
    for request in requests {
        let reply = worker.answer(request, &mut output).unwrap_or_else(Reply::Failed);
        if output.send(&reply).is_err() {
            break;
        }
    }
    drop(worker);
    exit_now()
}

struct Worker {
    connection: Option<Link>,
    options: SessionOptions,
    /// The transaction outlasts a request.
    is_begun: bool,
    held: Option<Held>,
}

/// A transaction that lasts as long as the connection.
struct Held {
    undo: Option<String>,
}

impl Worker {
    fn answer(&mut self, request: Request, output: &mut Output) -> Result<Reply> {
        let stays_open = match request {
            Request::Begin(_) => true,
            Request::Fetch(_) | Request::RollBack => false,
            _ => self.is_begun,
        };
        let reply = match request {
            Request::NameDriver(route) => return Reply::done(manager::driver(route)),
            Request::ReadDataSource { name, key } => return Reply::done(manager::data_source_has(&name, &key)),
            Request::Connect(address, calls) => {
                return Reply::done(self.connection.insert(Link::open(address.expose(), calls)?).identity());
            }
            Request::Hold { undo } => {
                self.held = Some(Held { undo });
                return Reply::done(());
            }
            Request::TryText(narrow) => Reply::done(text_trials::run(&narrow, &|| self.statement())),
            Request::Adopt(options) => self.adopt(options).and_then(Reply::done),
            Request::Ask { sql, most } => self.ask(&sql, most, stays_open).and_then(Reply::done),
            Request::Begin(sql) => self.ask(&sql, 0, stays_open).map(drop).and_then(Reply::done),
            Request::Catalog(question) => self.open().and_then(|()| {
                let mut statement = self.statement()?;
                statement.catalog(&question, &self.connection()?.database(statement.codec))?;
                statement.answer(usize::MAX).and_then(Reply::done)
            }),
            // Even where the driver commits each statement, SQL may have begun a transaction.
            Request::RollBack => match self.connection()?.roll_back() {
                Err(error) if !fault::is_unsupported(&error) => Err(error),
                _ => Reply::done(()),
            },
            Request::Describe(sql) => self.open().and_then(|()| self.describe(&sql)).and_then(Reply::done),
            Request::Fetch(plan) => self
                .open()
                .and_then(|()| fetch::run(&plan, &self.options, &|| self.statement(), output))
                .and_then(Reply::done),
        };
        if let Some(Held { undo }) = &self.held {
            if let Some(undo) = undo.as_ref().filter(|_| !stays_open || reply.is_err())
                && let Err(lost) = self.statement().and_then(|mut statement| statement.execute(undo))
            {
                return Err(Error { kind: ErrorKind::Transient, ..reply.err().unwrap_or(lost) });
            }
            return reply;
        }
        self.is_begun = stays_open && reply.is_ok();
        let rolls_back = self.options.rolls_back && !self.is_begun;
        let ended = if rolls_back { self.connection()?.roll_back() } else { Ok(()) };
        reply.and_then(|reply| ended.map(|()| reply))
    }

    /// Fails if the server refuses the opening.
    fn adopt(&mut self, options: SessionOptions) -> Result<()> {
        let manual = options.rolls_back.then_some(self.connection()?).map(Link::stop_committing);
        // A database without transactions refuses that, and has nothing to roll back.
        self.options = SessionOptions { rolls_back: matches!(manual, Some(Ok(()))), ..options };
        if self.options.opening.is_none() {
            return Ok(());
        }
        manual.transpose()?;
        self.ask("", 0, false).map(drop)
    }

    /// The opening, unless the transaction has had it.
    fn opening(&self) -> Option<&str> {
        self.options.opening.as_deref().filter(|_| !self.is_begun)
    }

    fn open(&self) -> Result<()> {
        self.opening().map_or(Ok(()), |sql| self.statement()?.execute(sql))
    }

    fn ask(&self, sql: &str, most: usize, stays_open: bool) -> Result<Answer> {
        let mut statement = self.statement()?;
        match self.opening() {
            // One round trip. Other text must wait until the opening has set its encoding.
            Some(opening) if sql.is_ascii() => {
                statement.execute(&format!("{opening}; {sql}{}", if stays_open { "" } else { "\n; ROLLBACK" }))?;
            }
            _ => self.open().and_then(|()| statement.execute(sql))?,
        }
        if self.options.opening.is_some() && !statement.skip_to_rows()? {
            return Ok(Answer::default());
        }
        statement.answer(most)
    }

    fn connection(&self) -> Result<&Link> {
        self.connection.as_ref().ok_or_else(|| Error::failed("the worker process is not connected"))
    }

    fn statement(&self) -> Result<Statement<'_>> {
        let SessionOptions { charset, wide, .. } = &self.options;
        Ok(Statement::new(self.connection()?.statement()?, Codec::of(charset), wide.as_ref().map(Codec::of)))
    }

    fn describe(&self, sql: &str) -> Result<Vec<DriverColumn>> {
        let mut statement = self.statement()?;
        // MySQL's driver reads the names of types from memory that it freed while its list of columns grew.
        // The second time that list is long enough.
        if self.connection()?.product() == "MySQL" {
            statement.prepare(sql).and_then(|()| statement.width())?;
        }
        let prepared = statement.prepare(sql).and_then(|()| statement.columns());
        let only_reads = lexer::tokens(sql).iter().find(|token| !token.is("(")).is_some_and(|first| first.is("SELECT"));
        match &prepared {
            Ok(columns) if !columns.is_empty() => return prepared,
            Err(error) if !fault::is_unsupported(error) => return prepared,
            _ if !only_reads => return prepared,
            _ => drop(statement),
        }
        // Some drivers know a query's columns only once it has run.
        let mut statement = self.statement()?;
        statement.execute(sql)?;
        statement.columns()
    }
}
