//! A connection that runs SQL, whether through a driver or the built-in SQLite.

mod answer;
mod driver;
mod plan;

use std::time::Duration;

pub use answer::{Answer, CatalogQuestion, DriverColumn, Row};
pub use driver::{Charset, Driver, TextHabits};
pub use plan::{FetchPlan, Field, SEPARATOR, Step, WireFormat};

use super::reader::{Sink, Summary};
use crate::model::{Cancel, Error, Result};

pub trait Session: Send {
    /// Runs a statement whose answer is small, or one that has none. Rows past `most` are left out.
    fn ask_at_most(&mut self, sql: &str, most: usize) -> Result<Answer>;

    /// The columns of a query, without running it if that can be helped.
    fn describe(&mut self, sql: &str) -> Result<Vec<DriverColumn>>;

    /// Asks the driver's own catalog.
    fn catalog(&mut self, _question: CatalogQuestion) -> Result<Answer> {
        Ok(Answer::default())
    }

    fn fetch(&mut self, plan: &FetchPlan, sink: Sink<'_>) -> Result<Summary>;

    /// Runs a statement, and keeps its transaction open up to the end of the next fetch, or to a failure.
    /// If it takes longer than `patience`, the session breaks.
    fn begin(&mut self, sql: &str, _patience: Option<Duration>) -> Result<()> {
        self.ask(sql).map(drop)
    }

    /// Keeps the transaction that was begun open for as long as the session lasts. `undo` runs after each fetch and
    /// each failure, and if that fails, the session breaks.
    fn hold(&mut self, _undo: Option<&str>) -> Result<()> {
        Ok(())
    }

    /// `None` without ODBC.
    fn driver(&self) -> Option<&Driver> {
        None
    }

    /// Whether the session can take no more calls.
    fn is_broken(&self) -> bool;

    /// Lets go of the connection ahead of the drop.
    fn close(&mut self) {}

    /// Ends any transaction, with its cursors and locks. False if the session is in doubt, and must be closed.
    fn reset(&mut self) -> bool {
        false
    }

    /// Whether [`Self::is_unchanged`] can tell that the other end is gone.
    fn has_pulse(&self) -> bool {
        false
    }

    /// Whether a session that lay idle is still as it was when it was set up.
    fn is_unchanged(&mut self) -> bool {
        !self.is_broken()
    }

    /// Later calls stop when this does.
    fn set_cancel(&mut self, cancel: &Cancel);

    fn ask(&mut self, sql: &str) -> Result<Vec<Row>> {
        Ok(self.ask_at_most(sql, usize::MAX)?.rows)
    }

    fn ask_row(&mut self, sql: &str) -> Result<Row> {
        Ok(self.ask_at_most(sql, 1)?.rows.pop().unwrap_or_default())
    }

    /// Like [`Self::ask`], where a refusal only means that the server lacks the feature.
    fn attempt(&mut self, sql: &str) -> Result<Vec<Row>> {
        match self.ask(sql) {
            Err(_) if !self.is_broken() => Ok(Vec::new()),
            asked => asked,
        }
    }
}

pub fn timed_out(timeout: Duration) -> Error {
    Error::failed(format!("the source made no progress for {timeout:?}"))
        .hint("if the query is only slow, raise the source's `timeout`")
}
