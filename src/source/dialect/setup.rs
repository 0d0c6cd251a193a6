//! The plain facts about a dialect, and how it sets a session up.

use jiff::civil::Date;

use super::grammar::Grammar;
use crate::config::DialectName;
use crate::model::sql::Syntax;
use crate::model::{Error, Result};
use crate::source::session::{Charset, Session};

type DriverOptions = &'static [(&'static str, &'static str)];

pub struct Profile {
    pub name: DialectName,
    pub syntax: Syntax,
    /// What opens and closes a quoted name. A driver that has no quotes has no names that need them.
    pub quotes: Option<(char, char)>,
    pub grammar: Grammar,
    /// What to add to the connection string.
    pub options: DriverOptions,
    /// The same, if it differs when another dialect will do the talking.
    pub foreign_options: Option<DriverOptions>,
    /// The same, if it differs when the source names an `encoding`.
    pub legacy_options: Option<DriverOptions>,
    /// A query or a subquery may end in `LIMIT`.
    pub takes_limit: bool,
    /// A subquery's columns that have no alias must be named after it.
    pub lists_subquery_columns: bool,
    /// The driver's narrow text follows a locale, and loses what that lacks.
    pub needs_utf16: bool,
    /// The statement that makes a session read-only.
    pub read_only: Option<&'static str>,
    /// The statements that set a new session up, and further ones that a server may refuse.
    pub setup: &'static [&'static str],
    pub optional_setup: &'static [&'static str],
    /// The statement that opens a read's transaction.
    pub before_read: Option<&'static str>,
    /// The statements that begin a transaction in which all reads see one moment.
    pub snapshot: &'static [&'static str],
    /// Selects the time in UTC and on the wall, as text. Without it the local clock stands in.
    pub clock: Option<&'static str>,
    /// Queries that show that a session is alive, and any settings that a function could change in it. The first that
    /// the server takes must give the same before each reuse.
    pub pulses: &'static [&'static str],
    /// Selects schema, name, and two flags: is a view, and is found by its name alone. Without it the driver is asked.
    pub tables: Option<&'static str>,
    /// The first day of the calendar.
    pub first_day: Date,
    /// Dates and times are kept as text, in any spelling.
    pub keeps_time_as_text: bool,
    /// What follows a column's name, so that comparing it needs no collation which the connection lacks.
    pub collation: &'static str,
    /// A user's query is always wrapped, because fields or plans depend on that.
    pub needs_subqueries: bool,
    /// Only the transaction is read-only, so a second statement in a user's SQL could end it and then write.
    pub takes_one_statement: bool,
    /// One read is several statements that may see different data.
    pub reads_in_pages: bool,
    /// A read meets every row that is there all along, or says that it has gaps.
    pub reads_snapshots: bool,
}

impl Profile {
    pub const STANDARD: Self = Self {
        name: DialectName::Generic,
        syntax: Syntax::STANDARD,
        quotes: Some(('"', '"')),
        grammar: Grammar::STANDARD,
        options: &[],
        foreign_options: None,
        legacy_options: None,
        takes_limit: false,
        lists_subquery_columns: false,
        needs_utf16: false,
        read_only: None,
        setup: &[],
        optional_setup: &[],
        before_read: None,
        snapshot: &[],
        clock: None,
        pulses: &["SELECT 1", "SELECT 1 FROM DUAL", "SELECT 1 FROM SYSIBM.SYSDUMMY1", "SELECT 1 FROM DUMMY"],
        tables: None,
        first_day: Date::constant(1, 1, 1),
        keeps_time_as_text: false,
        collation: "",
        needs_subqueries: false,
        takes_one_statement: false,
        reads_in_pages: false,
        reads_snapshots: false,
    };

    pub fn driver_options(&self, foreign: bool) -> DriverOptions {
        self.foreign_options.filter(|_| foreign).unwrap_or(self.options)
    }
}

pub trait Setup: Send + Sync {
    fn profile(&self) -> Profile;

    /// Why connecting failed, where the driver's state and number don't tell whether to try again.
    fn refusal(&self, error: Error) -> Error {
        error
    }

    /// Sets a new session up. It gives a charset if the server has agreed to one, whatever `encoding` says.
    fn start(&mut self, session: &mut dyn Session, _has_encoding: bool) -> Result<Option<Charset>> {
        self.profile().setup.iter().try_for_each(|sql| session.ask(sql).map(drop))?;
        self.profile().optional_setup.iter().try_for_each(|sql| session.attempt(sql).map(drop))?;
        Ok(None)
    }

    /// Finds out what SQL the driver takes, if that is not known, on the table of this name. True if its quotes changed.
    fn learn(&mut self, _session: &mut dyn Session, _table: &[String]) -> Result<bool> {
        Ok(false)
    }

    /// Undoes [`Self::learn`], so that how a flow is read doesn't depend on the one before it.
    fn forget(&mut self) {}

    /// Where settings must not outlive a transaction: the statements to start each with, of which the first
    /// that the server takes is used. `resets` says that no setting found in the session is the user's own.
    fn openings(&self, _resets: bool) -> Vec<String> {
        Vec::new()
    }

    fn quote(&self, name: &str) -> String {
        let Some((open, close)) = self.profile().quotes else { return name.to_owned() };
        format!("{open}{}{close}", name.replace(close, &format!("{close}{close}")))
    }
}
