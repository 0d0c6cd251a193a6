//! mirrorpond keeps a DuckDB warehouse true to the databases it pulls from, deletes included.
//!
//! The command line, the config file and the HTTP API are the product's interface; this library
//! offers only the entry point. `docs/architecture.md` maps the code.

mod cli;
mod config;
mod console;
mod endpoint;
mod lake;
mod model;
mod os;
mod scheduler;
mod source;
mod state;
mod sync;
mod users;
mod warehouse;

pub use cli::main;
