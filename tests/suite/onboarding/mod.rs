//! The demo, init and check.

mod init;
mod suggestions;
