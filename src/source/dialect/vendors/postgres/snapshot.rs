//! One snapshot for several reads. It lives on one connection, so it needs no second one from a pooler.

use super::Postgres;
use crate::model::sql::Syntax;
use crate::model::{Result, Value};
use crate::source::dialect::{Literals, Snapshot, catalog};
use crate::source::session::Session;

pub const REPEATABLE_READ: &str = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ";
pub const EXPORT: &str = "SELECT pg_export_snapshot()";

pub fn take(dialect: &Postgres, session: &mut dyn Session, statements: &[String]) -> Result<Snapshot> {
    // The locks come before the snapshot, which would see a table truncated in between as empty.
    let opening = match lockable(dialect, session, statements)? {
        tables if tables.is_empty() => REPEATABLE_READ.to_owned(),
        tables => format!("{REPEATABLE_READ}; LOCK TABLE {} IN ACCESS SHARE MODE", tables.join(", ")),
    };
    session.begin(&opening, None)?;
    let name = session.attempt(EXPORT)?.pop().map(|row| row.text(0).to_owned());
    if name.is_none() {
        // The refusal has ended the transaction.
        session.begin(&opening, None)?;
    }
    // Going back to it clears an error, and the settings and cursors of a read.
    session.ask("SELECT 1; SAVEPOINT mirrorpond")?;
    session.hold(Some("ROLLBACK TO SAVEPOINT mirrorpond"))?;
    Ok(Snapshot { name, ..Snapshot::default() })
}

/// The tables and views that the statements may name, and that the login may lock.
fn lockable(dialect: &Postgres, session: &mut dyn Session, statements: &[String]) -> Result<Vec<String>> {
    let text = |text: String| dialect.literal(&Value::Text(text));
    let names = statements.iter().flat_map(|sql| catalog::names_in(sql, Syntax::POSTGRES, str::to_ascii_lowercase));
    let names = names.map(|(schema, name)| Ok(format!("({}, {})", text(schema.unwrap_or_default())?, text(name)?)));
    let tables = session.attempt(&format!(
        "SELECT DISTINCT c.oid::regclass::text FROM (VALUES {}) written(schema, name) \
         JOIN pg_class c ON relname = name::name JOIN pg_namespace n ON n.oid = relnamespace \
         WHERE (nspname = schema::name OR schema = '' AND pg_table_is_visible(c.oid)) \
         AND (relkind IN ('r', 'p') OR relkind = 'v' AND current_setting('server_version_num')::int >= 110000) \
         AND has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT') ORDER BY 1",
        names.collect::<Result<Vec<_>>>()?.join(", ")
    ))?;
    Ok(tables.iter().map(|row| row.text(0).to_owned()).collect())
}
