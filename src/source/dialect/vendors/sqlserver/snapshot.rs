//! One snapshot for several reads, in a database that has `ALLOW_SNAPSHOT_ISOLATION` on.

use crate::model::{Error, Result, Value};
use crate::source::dialect::Snapshot;
use crate::source::session::Session;

pub const LOWEST_OPEN_VERSION: &str = "SELECT CAST(MIN_ACTIVE_ROWVERSION() AS bigint)";

/// The row version below the one that `question` selects.
pub fn version_below(session: &mut dyn Session, question: &str) -> Result<Value> {
    let open: Option<i64> = session.ask_row(question)?.number(0);
    let open = open.ok_or_else(|| Error::failed("the source gave no value for MIN_ACTIVE_ROWVERSION()"))?;
    Ok(Value::Number(open.saturating_sub(1).to_string()))
}

pub fn take(session: &mut dyn Session) -> Result<Option<Snapshot>> {
    let allowed = "SELECT 1 FROM sys.databases WHERE database_id = DB_ID() AND snapshot_isolation_state = 1";
    if session.attempt(allowed)?.is_empty() {
        return Ok(None);
    }
    let committed_up_to = Some(version_below(session, LOWEST_OPEN_VERSION)?);
    session.ask("SET TRANSACTION ISOLATION LEVEL SNAPSHOT")?;
    // Some errors end the transaction, and then there is no savepoint to go back to.
    let (begin, undo) = ("BEGIN TRANSACTION; SAVE TRANSACTION mirrorpond", "ROLLBACK TRANSACTION mirrorpond");
    Ok(Snapshot::by(session, &[begin], Some(undo))?.map(|snapshot| Snapshot { committed_up_to, ..snapshot }))
}
