//! A connection of a pool, as it is put to rest and woken.

use std::time::Instant;

use crate::config::Source;
use crate::model::{Cancel, Result};
use crate::source::database::connection::Connection;

pub struct Member {
    pub connection: Connection,
    pub source: Source,
    pub generation: u64,
    pub opened: Instant,
}

impl Member {
    pub fn open(source: &Source, generation: u64, cancel: &Cancel) -> Result<Self> {
        let opened = Instant::now();
        Ok(Self { connection: Connection::open(source, cancel)?, source: source.clone(), generation, opened })
    }

    /// Closes it if the server has let go of it, or if its session has changed.
    pub fn woken(mut self, cancel: &Cancel) -> Option<Self> {
        self.connection.session.set_cancel(cancel);
        self.connection.session.is_unchanged().then_some(self)
    }

    pub fn reset(mut self) -> Option<Self> {
        let Connection { session, dialect } = &mut self.connection;
        if session.is_broken() || !session.reset() {
            return None;
        }
        session.set_cancel(&Cancel::default());
        dialect.forget();
        Some(self)
    }
}
