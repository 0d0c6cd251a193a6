//! Who may use the HTTP port, and for what.

pub mod browsers;
pub mod caller;
pub mod login;
pub mod routes;
mod sessions;
pub mod tokens;
