//! From a new socket to a session: TLS, SCRAM, and cancel requests.

use std::collections::HashMap;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use futures::{SinkExt, StreamExt};
use pgwire::api::auth::sasl::SASLAuthStartupHandler;
use pgwire::api::auth::sasl::scram::ScramAuth;
use pgwire::api::auth::{ServerParameterProvider, StartupHandler};
use pgwire::api::{ClientInfo, PgWireConnectionState};
use pgwire::error::{ErrorInfo, PgWireError, PgWireResult};
use pgwire::messages::startup::Startup;
use pgwire::messages::{PgWireBackendMessage as Reply, PgWireFrontendMessage as Request};
use pgwire::tokio::server::negotiate_tls;
use tokio::net::TcpStream;
use tokio::sync::Notify;

use super::fault::{PROTOCOL_VIOLATION, report};
use super::postgres::{DATABASE, Variables};
use super::server::{Password, Server};
use super::session::Session;
use super::wire::{Socket, Wire};
use crate::users::Account;

const LOGIN_TIME: Duration = Duration::from_secs(30);
const MOST_LOGIN_BYTES: usize = 1 << 16;
const MOST_SESSIONS: usize = 100;
/// The client proves its password after the startup message and SCRAM's first.
const PROOF_STEP: u32 = 2;
const WRONG_PASSWORD: &str = "password authentication failed: the password is the user's in serve.users, \
    or else the token of `mirrorpond serve`";

struct Reported(HashMap<String, String>);

impl ServerParameterProvider for Reported {
    fn server_parameters<C: ClientInfo>(&self, _client: &C) -> Option<HashMap<String, String>> {
        Some(self.0.clone())
    }
}

/// Keeps a session open to cancel requests.
struct Registration<'a>(&'a Server, i32);

impl Drop for Registration<'_> {
    fn drop(&mut self) {
        self.0.sessions().remove(&self.1);
    }
}

pub async fn admit(server: Arc<Server>, socket: TcpStream) {
    let login = async {
        let mut socket = negotiate_tls::<()>(socket, server.options.tls.clone().map(Into::into)).await.ok()??;
        match log_in(&server, &mut socket, |socket| socket.read_buffer().len()).await {
            Ok(admitted) => Some((socket, admitted?)),
            Err(mut refusal) => {
                refusal.severity = "FATAL".to_owned();
                socket.send(Reply::ErrorResponse((*refusal).into())).await.ok().and(None)
            }
        }
    };
    let Ok(Some((socket, (variables, account)))) = tokio::time::timeout(LOGIN_TIME, login).await else { return };
    let (process_id, key) = socket.pid_and_secret_key();
    let cancel_requests = Arc::new(Notify::new());
    server.sessions().insert(process_id, (key, cancel_requests.clone()));
    let _registration = Registration(&server, process_id);
    let session = Session::new(server.clone(), Wire::new(socket, cancel_requests), variables, process_id, account.role);
    server.options.users.while_valid(&account, session.run()).await;
}

fn refusal(code: &str, message: impl Into<String>) -> Box<ErrorInfo> {
    Box::new(report("FATAL", code, message))
}

/// `None` if the connection ends without wanting a session.
async fn log_in<S: Socket + ClientInfo>(
    server: &Server,
    socket: &mut S,
    buffered: fn(&S) -> usize,
) -> Result<Option<(Variables, Account)>, Box<ErrorInfo>> {
    let startup = match next_small(socket, buffered).await {
        Some(Ok(Request::Startup(startup))) => startup,
        Some(Ok(Request::CancelRequest(request))) => {
            if let Some((key, session)) = server.sessions().get(&request.pid)
                && key.eq_value(&request.secret_key)
            {
                session.notify_one();
            }
            return Ok(None);
        }
        _ => return Ok(None),
    };
    check(server, &startup, socket.is_secure())?;
    let variables = Variables::at_login(&server.options.warehouse, &startup.parameters)
        .map_err(|error| refusal("58000", error.to_string()))?;
    let (account, password) = look_up(server, &startup).await?;
    let handler = SASLAuthStartupHandler::new(Arc::new(Reported(variables.reported())))
        .with_scram(ScramAuth::new(Arc::new(password)))
        .with_pid_secret_key_generator(server.keys.clone());
    let mut request = Request::Startup(startup);
    let (client, mut step) = (socket.socket_addr().ip(), 0);
    loop {
        let answer = handler.on_startup(socket, request);
        let answered = match step {
            PROOF_STEP => server.options.users.try_password(&account, client, answer).await,
            _ => answer.await,
        };
        step += 1;
        answered.map_err(|error| match error {
            PgWireError::InvalidPassword(_) => refusal("28P01", WRONG_PASSWORD),
            other => Box::new(other.into()),
        })?;
        if matches!(socket.state(), PgWireConnectionState::ReadyForQuery) {
            return Ok(Some((variables, account)));
        }
        request = match next_small(socket, buffered).await {
            Some(Ok(password @ Request::PasswordMessageFamily(_))) => password,
            Some(Ok(_)) => return Err(refusal(PROTOCOL_VIOLATION, "expected a password")),
            _ => return Ok(None),
        };
    }
}

async fn look_up(server: &Server, startup: &Startup) -> Result<(Account, Password), Box<ErrorInfo>> {
    let (users, name) = (server.options.users.clone(), startup.parameters.get("user").cloned().unwrap_or_default());
    let salted = tokio::task::spawn_blocking(move || {
        users.refresh();
        let account = users.account(&name);
        Password::new(&account.password).map(|password| (account, password))
    });
    let failed = |error: &dyn std::fmt::Display| refusal("58000", error.to_string());
    salted.await.map_err(|error| failed(&error))?.map_err(|error| failed(&error))
}

/// The protocol allows messages of a gigabyte, which only those who have logged in may make us hold.
async fn next_small<S: Socket>(socket: &mut S, buffered: fn(&S) -> usize) -> Option<PgWireResult<Request>> {
    std::future::poll_fn(|context| match buffered(socket) {
        ..=MOST_LOGIN_BYTES => socket.poll_next_unpin(context),
        _ => Poll::Ready(None),
    })
    .await
}

fn check(server: &Server, startup: &Startup, is_secure: bool) -> Result<(), Box<ErrorInfo>> {
    if server.options.tls.is_some() && !is_secure {
        return Err(refusal("28000", "this server needs TLS: connect with sslmode=require"));
    }
    if let Some(database) = startup.parameters.get("database").filter(|database| *database != DATABASE) {
        return Err(refusal(
            "3D000",
            format!("database \"{database}\" does not exist: the only one is \"{DATABASE}\""),
        ));
    }
    if server.sessions().len() >= MOST_SESSIONS {
        return Err(refusal("53300", format!("too many clients: {MOST_SESSIONS} are connected")));
    }
    Ok(())
}
