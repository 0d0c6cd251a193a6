//! A connection on loan, and what decides whether it is lent again.

use std::ops::{Deref, DerefMut};

use super::idle::Pool;
use super::member::Member;
use crate::config::Source;
use crate::model::{Cancel, Result};
use crate::source::database::connection::Connection;

/// Dropping it resets the connection and gives it back, or else closes it.
pub struct Lease {
    pool: Pool,
    /// `None` only during the drop.
    member: Option<Member>,
    is_last: bool,
}

impl Pool {
    pub fn lend(&self, source: &Source, cancel: &Cancel) -> Result<Lease> {
        Ok(Lease { pool: self.clone(), member: Some(self.take(source, cancel)?), is_last: false })
    }
}

impl Lease {
    /// The session may keep something that a reset doesn't undo.
    pub fn never_lend_again(&mut self) {
        self.is_last = true;
    }

    /// Closes the connection, and takes another in its place.
    pub fn renew(&mut self, source: &Source, cancel: &Cancel) -> Result<()> {
        self.session.close();
        let is_last = std::mem::replace(&mut self.is_last, true);
        *self = self.pool.lend(source, cancel)?;
        // The borrower may well go on with the SQL that was the reason.
        self.is_last = is_last;
        Ok(())
    }
}

impl Deref for Lease {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        &self.member.as_ref().expect("a lease has its connection").connection
    }
}

impl DerefMut for Lease {
    fn deref_mut(&mut self) -> &mut Connection {
        &mut self.member.as_mut().expect("a lease has its connection").connection
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let is_sound = !self.is_last && !std::thread::panicking();
        if let Some(member) = self.member.take().filter(|_| is_sound).and_then(Member::reset) {
            self.pool.take_back(member);
        }
    }
}
