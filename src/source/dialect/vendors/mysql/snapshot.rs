//! One snapshot for the pages of a read, or for several reads. It covers only the engines that have transactions.

use super::Mysql;
use crate::model::Result;
use crate::model::sql::Syntax;
use crate::source::dialect::{Snapshot, catalog};
use crate::source::session::{Session, Step};

/// Of a row of `information_schema.tables`. It is not true of a view.
pub const LACKS_TRANSACTIONS: &str =
    "engine NOT IN (SELECT engine FROM information_schema.engines WHERE transactions = 'YES')";

/// From here on, each statement sees the same rows and the same `NOW()`. Gives the steps that end that.
pub fn begin(session: &mut dyn Session) -> Result<Vec<Step>> {
    session.ask("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")?;
    session.ask("START TRANSACTION WITH CONSISTENT SNAPSHOT")?;
    let mut closing = vec![Step::Execute("COMMIT".into())];
    if session.ask("SET timestamp = UNIX_TIMESTAMP(NOW(6))").is_ok() {
        closing.push(Step::Execute("SET timestamp = DEFAULT".into()));
    }
    Ok(closing)
}

pub fn take(session: &mut dyn Session, statements: &[String]) -> Result<Snapshot> {
    let names = statements.iter().flat_map(|sql| catalog::names_in(sql, Syntax::MYSQL, str::to_owned));
    let names = names.map(|(schema, name)| Mysql.is_table(schema.as_deref(), &name));
    let left_out = session.attempt(&format!(
        "SELECT table_name FROM information_schema.tables WHERE ({}) AND {LACKS_TRANSACTIONS} ORDER BY 1",
        names.collect::<Result<Vec<_>>>()?.join(" OR ")
    ))?;
    session.hold(None)?;
    begin(session)?;
    Ok(Snapshot { left_out: left_out.iter().map(|row| row.text(0).to_owned()).collect(), ..Snapshot::default() })
}
