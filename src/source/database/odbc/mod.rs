//! ODBC, in a worker process: only a kill ends a driver that hangs.

mod address;
mod blocks;
mod cells;
mod decode;
mod fault;
mod fetch;
mod held;
mod link;
mod manager;
mod packed;
mod prefetch;
mod process;
mod protocol;
#[cfg(windows)]
mod registry;
mod statement;
mod text_trials;
mod worker;

pub use address::Address;
pub use process::OdbcSession;
pub use protocol::{Calls, Identity, SessionOptions};
pub use worker::run_worker;
