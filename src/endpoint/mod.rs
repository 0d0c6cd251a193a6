//! The PostgreSQL wire protocol, read-only.
//!
//! Each statement runs by itself on the last committed state. A client's transaction is only kept
//! track of, so one that stays open holds nothing in the warehouse.

mod command;
mod copy;
mod decode;
mod encode;
mod extended;
mod fault;
mod login;
mod parameters;
mod portal;
mod postgres;
mod server;
mod session;
mod wire;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::net::TcpListener;
use tokio::sync::{Notify, mpsc};
use tokio::task::JoinSet;

use crate::model::{Error, Result};
pub use server::Options;
use server::Server;

/// Those that have not logged in yet count too.
const MOST_CONNECTIONS: usize = 200;

/// Answers clients until `stop`, and returns once their statements have ended.
pub async fn serve(listener: std::net::TcpListener, options: Options, stop: Arc<Notify>) -> Result<()> {
    let failed =
        |error: &dyn std::fmt::Display| Error::failed(format!("the PostgreSQL endpoint cannot start: {error}"));
    let listener = TcpListener::from_std(listener).map_err(|error| failed(&error))?;
    let (_alive, mut all_ended) = mpsc::channel(1);
    let server = Arc::new(Server { options, keys: Arc::default(), sessions: Mutex::default(), _alive });
    let mut connections = JoinSet::new();
    loop {
        tokio::select! {
            () = stop.notified() => break,
            Some(_) = connections.join_next() => {}
            accepted = listener.accept(), if connections.len() < MOST_CONNECTIONS => match accepted {
                Ok((socket, _)) => drop(connections.spawn(login::admit(server.clone(), socket))),
                Err(error) => {
                    tracing::warn!("the PostgreSQL endpoint cannot take a connection: {error}");
                    tokio::time::sleep(Duration::from_millis(200)).await;
                }
            },
        }
    }
    drop((listener, server));
    connections.shutdown().await;
    all_ended.recv().await;
    Ok(())
}
