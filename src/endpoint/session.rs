//! One client's conversation: the simple protocol, and what each command does.

use std::collections::HashMap;
use std::sync::Arc;

use pgwire::messages::data::DataRow;
use pgwire::messages::extendedquery::PortalSuspended;
use pgwire::messages::response::{CommandComplete, EmptyQueryResponse, ReadyForQuery, TransactionStatus};
use pgwire::messages::startup::ParameterStatus;
use pgwire::messages::{PgWireBackendMessage as Reply, PgWireFrontendMessage as Request};

use super::command::{self, Command};
use super::encode::{self, Formats};
use super::fault::{Fault, PROTOCOL_VIOLATION, Result, TOO_MANY, report};
use super::parameters::Prepared;
use super::portal::{PendingQuery, Portal, Rows};
use super::postgres::Variables;
use super::server::Server;
use super::wire::Wire;
use crate::config::Role;
use crate::model::sql::lexer;
use crate::model::{quote_name, quote_text};

/// Each open cursor or portal may hold a thread and a snapshot.
const MOST_OPEN: usize = 32;

pub struct Session {
    server: Arc<Server>,
    process_id: i32,
    role: Role,
    status: TransactionStatus,
    /// The variables as the client last heard of them.
    reported: HashMap<String, String>,
    pub(super) wire: Wire,
    pub(super) variables: Variables,
    pub(super) prepared: HashMap<String, Prepared>,
    /// Cursors are portals too.
    pub(super) portals: HashMap<String, Portal>,
}

impl Session {
    pub fn new(server: Arc<Server>, wire: Wire, variables: Variables, process_id: i32, role: Role) -> Self {
        let (reported, status) = (variables.reported(), TransactionStatus::Idle);
        Self {
            server,
            process_id,
            role,
            status,
            reported,
            wire,
            variables,
            prepared: HashMap::new(),
            portals: HashMap::new(),
        }
    }

    pub async fn run(mut self) {
        while self.answer_next().await.is_ok() {}
    }

    /// Fails only when the connection is over.
    async fn answer_next(&mut self) -> Result<()> {
        let outcome = match self.wire.receive().await? {
            Request::Query(query) => {
                let outcome = self.simple(&query.query).await;
                self.tell_failure(outcome).await?;
                return self.ready().await;
            }
            Request::Sync(_) => return self.ready().await,
            Request::Flush(_) => return self.wire.flush().await,
            Request::Terminate(_) => return Err(Fault::Gone),
            Request::Parse(parse) => self.parse(parse).await,
            Request::Bind(bind) => self.bind(bind).await,
            Request::Describe(describe) => self.describe(describe).await,
            Request::Execute(execute) => self.execute(execute).await,
            Request::Close(close) => self.close(close).await,
            _ => Err(Fault::new(PROTOCOL_VIOLATION, "unexpected message")),
        };
        if outcome.is_err() {
            self.tell_failure(outcome).await?;
            self.wire.flush().await?;
            while !matches!(self.wire.receive().await?, Request::Sync(_)) {}
            self.ready().await?;
        }
        Ok(())
    }

    async fn tell_failure(&mut self, outcome: Result<()>) -> Result<()> {
        let Err(Fault::Statement(info)) = outcome else { return outcome };
        self.status = self.status.to_error_state();
        self.wire.send(Reply::ErrorResponse((*info).into())).await
    }

    async fn ready(&mut self) -> Result<()> {
        if self.status == TransactionStatus::Idle {
            self.end_transaction();
        }
        for (name, value) in self.variables.reported() {
            if self.reported.insert(name.clone(), value.clone()).as_ref() != Some(&value) {
                self.wire.send(Reply::ParameterStatus(ParameterStatus::new(name, value))).await?;
            }
        }
        self.wire.send(Reply::ReadyForQuery(ReadyForQuery::new(self.status))).await?;
        self.wire.flush().await
    }

    fn end_transaction(&mut self) {
        self.status = TransactionStatus::Idle;
        self.variables.end_transaction();
        self.portals.retain(|_, portal| portal.outlives_transaction);
    }

    async fn simple(&mut self, sql: &str) -> Result<()> {
        let mut statements = lexer::statements(sql);
        if statements.is_empty() {
            statements.push("");
        }
        for sql in statements {
            let mut portal = Portal::new(self.interpret(sql)?, Formats::default());
            if let Some(rows) = self.rows_of(&mut portal).await? {
                let description = encode::description(&rows.columns, &rows.formats);
                self.wire.send(Reply::RowDescription(description)).await?;
            }
            self.perform(&mut portal, None).await?;
        }
        Ok(())
    }

    pub(super) fn interpret(&self, sql: &str) -> Result<Command> {
        let command = command::parse(sql)?;
        let ends_failure = matches!(command, Command::Commit | Command::Rollback | Command::RollbackToSavepoint);
        if self.status == TransactionStatus::Error && !ends_failure {
            return Err(Fault::new(
                "25P02",
                "current transaction is aborted, commands ignored until end of transaction block",
            ));
        }
        let Command::Show(name, sql) = command else { return Ok(command) };
        Ok(Command::Query(match self.variables.show(&name) {
            Some((name, value)) => format!("SELECT {} AS {}", quote_text(value), quote_name(name)),
            None => sql,
        }))
    }

    pub(super) fn pending_query(&self, sql: &str) -> PendingQuery {
        PendingQuery {
            server: self.server.clone(),
            variables: self.variables.clone(),
            process_id: self.process_id,
            role: self.role,
            sql: sql.to_owned(),
            time_limit: self.variables.time_limit(self.server.options.query_timeout),
        }
    }

    /// The rows that a portal will give, if it is of that kind. Its query starts now if it has not yet.
    pub(super) async fn rows_of<'a>(&'a mut self, portal: &'a mut Portal) -> Result<Option<&'a Rows>> {
        match &portal.command {
            Command::Query(sql) if portal.rows.is_none() => {
                portal.rows = Some(self.pending_query(sql).start(&mut self.wire, portal.formats.clone(), None).await?);
            }
            Command::Fetch { name, is_move: false, .. } => return self.cursor(name).map(Some),
            _ => {}
        }
        Ok(portal.rows.as_ref())
    }

    pub(super) fn cursor(&self, name: &str) -> Result<&Rows> {
        self.portals.get(name).and_then(|portal| portal.rows.as_ref()).ok_or_else(|| no_such_portal(name))
    }

    /// Carries out the portal's command, for a query up to `most` rows.
    pub(super) async fn perform(&mut self, portal: &mut Portal, most: Option<u64>) -> Result<()> {
        self.rows_of(portal).await?;
        let tag = match (&portal.command, &mut portal.rows) {
            (_, Some(rows)) => match send_rows(&mut self.wire, rows, most, true).await? {
                sent if Some(sent) == most => {
                    return self.wire.send(Reply::PortalSuspended(PortalSuspended::new())).await;
                }
                sent => format!("SELECT {sent}"),
            },
            (Command::Empty, _) => return self.wire.send(Reply::EmptyQueryResponse(EmptyQueryResponse::new())).await,
            (Command::Fetch { name, count, is_move }, _) => {
                // Taken out meanwhile, so that a cursor that failed is never read again.
                let mut cursor = self.portals.remove(name).ok_or_else(|| no_such_portal(name))?;
                let rows = cursor.rows.as_mut().ok_or_else(|| no_such_portal(name))?;
                let sent = send_rows(&mut self.wire, rows, *count, !is_move).await?;
                self.portals.insert(name.clone(), cursor);
                format!("{} {sent}", if *is_move { "MOVE" } else { "FETCH" })
            }
            (Command::Copy(sql, options), _) => format!("COPY {}", self.copy(sql, options).await?),
            (Command::Declare { name, sql, hold }, _) => {
                let mut cursor = Portal::new(Command::Query(sql.clone()), Formats::default());
                cursor.outlives_transaction = *hold;
                self.rows_of(&mut cursor).await?;
                self.keep(name.clone(), cursor)?;
                "DECLARE CURSOR".to_owned()
            }
            (command, _) => self.change(command).await?.to_owned(),
        };
        self.wire.send(Reply::CommandComplete(CommandComplete::new(tag))).await
    }

    pub(super) fn keep(&mut self, name: String, portal: Portal) -> Result<()> {
        if !name.is_empty() && self.portals.contains_key(&name) {
            return Err(Fault::new("42P03", format!("cursor \"{name}\" already exists")));
        }
        let running = self.portals.values().filter(|portal| portal.rows.is_some()).count();
        if running >= MOST_OPEN && !name.is_empty() {
            return Err(Fault::new(TOO_MANY, format!("{MOST_OPEN} cursors are open; close some")));
        }
        self.portals.insert(name, portal);
        Ok(())
    }

    /// Carries out a command that concerns only the session, and gives its tag.
    async fn change(&mut self, command: &Command) -> Result<&'static str> {
        if let Command::Begin { wants_snapshot: true } | Command::SetTransaction { wants_snapshot: true } = command {
            let warning = report(
                "WARNING",
                "01000",
                "the isolation level stays READ COMMITTED: each statement sees the latest run",
            );
            self.wire.send(Reply::NoticeResponse(warning.into())).await?;
        }
        Ok(match command {
            Command::Set { name, value, local } => {
                self.variables.set(&self.server.options.warehouse, name, value.as_deref(), *local)?;
                if value.is_some() { "SET" } else { "RESET" }
            }
            Command::ResetAll => {
                self.variables.reset();
                "RESET"
            }
            Command::DiscardAll => {
                self.variables.reset();
                self.prepared.clear();
                self.portals.clear();
                "DISCARD ALL"
            }
            Command::Begin { .. } => {
                self.status = TransactionStatus::Transaction;
                "BEGIN"
            }
            Command::RollbackToSavepoint if self.status != TransactionStatus::Idle => {
                self.status = TransactionStatus::Transaction;
                "ROLLBACK"
            }
            Command::Commit | Command::Rollback | Command::RollbackToSavepoint => {
                let commits = matches!(command, Command::Commit) && self.status != TransactionStatus::Error;
                self.end_transaction();
                if commits { "COMMIT" } else { "ROLLBACK" }
            }
            Command::Deallocate(name) => {
                self.prepared.retain(|kept, _| name.as_ref().is_some_and(|name| name != kept));
                if name.is_some() { "DEALLOCATE" } else { "DEALLOCATE ALL" }
            }
            Command::Close(name) => {
                self.portals.retain(|kept, _| name.as_ref().is_some_and(|name| name != kept));
                "CLOSE CURSOR"
            }
            Command::Acknowledge(tag) => tag,
            _ => "SET",
        })
    }
}

pub fn no_such_portal(name: &str) -> Fault {
    Fault::new("34000", format!("cursor \"{name}\" does not exist"))
}

async fn send_rows(wire: &mut Wire, rows: &mut Rows, most: Option<u64>, deliver: bool) -> Result<u64> {
    let mut sent = 0;
    while Some(sent) != most
        && let Some(row) = rows.next(wire).await?
    {
        if deliver {
            wire.send(Reply::DataRow(DataRow::new(row, rows.width))).await?;
        }
        sent += 1;
    }
    Ok(sent)
}
