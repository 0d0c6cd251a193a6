//! One moment of a database, which a session keeps for several reads.

use crate::model::{Result, Value};
use crate::source::session::Session;

#[derive(Clone, Default)]
pub struct Snapshot {
    /// By which other sessions can join it.
    pub name: Option<String>,
    /// The row version up to which no open transaction could still commit a row when it was taken.
    pub committed_up_to: Option<Value>,
    /// The tables that it does not cover.
    pub left_out: Vec<String>,
}

impl Snapshot {
    /// Takes one by these statements, of which the first begins the transaction. `None` if there are none.
    pub fn by(session: &mut dyn Session, statements: &[&str], undo: Option<&str>) -> Result<Option<Self>> {
        let [first, others @ ..] = statements else { return Ok(None) };
        session.begin(first, None)?;
        others.iter().try_for_each(|sql| session.ask(sql).map(drop))?;
        session.hold(undo).map(|()| Some(Self::default()))
    }
}
