//! Behind a pooler each transaction may get another server connection, which applications use before and
//! after it. So every setting is made anew in each transaction, and is rolled back with it.

use super::Postgres;
use crate::config::DialectName;
use crate::model::sql::Syntax;
use crate::model::{Result, Value};
use crate::os::worker::NARROW_CALLS_CARRY_UTF8;
use crate::source::dialect::{Literals, Profile, Setup};
use crate::source::session::{Charset, Session};

const READ_ONLY: &str = "SET TRANSACTION ISOLATION LEVEL READ COMMITTED, READ ONLY";
/// psqlODBC sets this for the session as it connects, and poolers don't keep it apart for each client.
const UNDO_DRIVER_SETTING: &str =
    "CASE current_setting('extra_float_digits') WHEN '2' THEN set_config('extra_float_digits', NULL, false) END";

impl Setup for Postgres {
    fn profile(&self) -> Profile {
        Profile {
            name: DialectName::Postgres,
            takes_limit: true,
            reads_snapshots: true,
            syntax: Syntax::POSTGRES,
            // The dialect has its own cursors. The protocol setting stops savepoints, under which no snapshot can be shared.
            options: &[
                ("UseDeclareFetch", "0"),
                ("Protocol", "7.4-0"),
                ("UseServerSidePrepare", "1"),
                ("LFConversion", "0"),
            ],
            foreign_options: Some(&[
                ("UseDeclareFetch", "1"),
                ("Fetch", "2000"),
                ("BoolsAsChar", "0"),
                ("LFConversion", "0"),
            ]),
            before_read: Some(READ_ONLY),
            clock: Some("SELECT (now() AT TIME ZONE 'UTC')::text, localtimestamp::text"),
            // A partition is left out, since its parent has its rows.
            tables: Some(
                "SELECT nspname::text, relname::text, (relkind IN ('v', 'm'))::int, pg_table_is_visible(c.oid)::int \
                 FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace \
                 WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT relispartition \
                 AND nspname !~ '^(pg_|information_schema$)' \
                 AND has_schema_privilege(n.oid, 'USAGE') AND has_any_column_privilege(c.oid, 'SELECT') ORDER BY 1, 2",
            ),
            needs_subqueries: true,
            takes_one_statement: true,
            ..Profile::STANDARD
        }
    }

    /// The zone stays as it is: an instant's text carries its offset, and a pooler keeps each client's own.
    fn start(&mut self, session: &mut dyn Session, has_encoding: bool) -> Result<Option<Charset>> {
        let server = session.ask_row(&format!(
            "SELECT current_setting('server_encoding'), current_setting('server_version_num'), \
             current_setting('TimeZone'), current_setting('search_path'), set_config('search_path', NULL, true), \
             {UNDO_DRIVER_SETTING}"
        ))?;
        self.is_untranslated = server.text(0) == "SQL_ASCII";
        self.keeps_lengths = (self.is_untranslated || server.text(0) == "UTF8") && NARROW_CALLS_CARRY_UTF8;
        self.scans_blocks = server.number::<u32>(1) >= Some(140_000);
        let text = |text: &str| self.literal(&Value::Text(text.to_owned()));
        let mut kept = format!("SET LOCAL TimeZone = {}", text(server.text(2))?);
        // The pooler itself may have set the path that was found, so it is searched after the login's own.
        if server.text(3) != server.text(4) {
            let path = text(&format!("{}, {}", server.text(4), server.text(3)))?;
            let schemas = session.attempt(&format!(
                "SELECT quote_ident(name) FROM set_config('search_path', {path}, true) path, \
                 unnest(CASE WHEN path IS NOT NULL THEN current_schemas(false) END) name"
            ))?;
            let schemas: Vec<&str> = schemas.iter().map(|row| row.text(0)).collect();
            if !schemas.is_empty() {
                kept += &format!("; SET LOCAL search_path = {}", schemas.join(", "));
            }
        }
        self.kept_settings = kept;
        Ok((NARROW_CALLS_CARRY_UTF8 && !(self.is_untranslated && has_encoding)).then_some(Charset::Utf8))
    }

    fn openings(&self, resets: bool) -> Vec<String> {
        let formats = format!(
            "SET LOCAL client_encoding = '{}'; SET LOCAL DateStyle = ISO; SET LOCAL extra_float_digits = 3; \
             SET LOCAL cursor_tuple_fraction = 1",
            if self.is_untranslated { "SQL_ASCII" } else { "UTF8" }
        );
        let reset = if resets { format!("RESET ALL; RESET ROLE; {}; ", self.kept_settings) } else { String::new() };
        let usual = format!("{READ_ONLY}; {reset}{formats}");
        // Ends a query whose worker was killed. Older servers and some systems lack it.
        let watchful = format!("{usual}; SET LOCAL client_connection_check_interval = 1000");
        vec![watchful, usual, format!("{READ_ONLY}; {formats}")]
    }
}
