//! An open session, with the dialect that it speaks.

use super::login::Login;
use super::odbc::{Address, SessionOptions};
use super::sqlite::SqliteSession;
use crate::config::{DialectName, Odbc, Source, SourceKind};
use crate::model::{Cancel, Error, Result};
use crate::os::worker::NARROW_CALLS_CARRY_UTF8;
use crate::source::dialect::vendors::{self, Quirks, Sqlite};
use crate::source::dialect::{Dialect, Setup};
use crate::source::reads_plainly;
use crate::source::session::{Charset, Session, TextHabits};

/// It has 16 kB for a memo's text, and stops before a character that doesn't fit.
const LONGEST_IN_MDB_TOOLS: usize = 16_380;

pub struct Connection {
    pub session: Box<dyn Session>,
    pub dialect: Box<dyn Dialect>,
}

impl Connection {
    pub fn open(source: &Source, cancel: &Cancel) -> Result<Self> {
        let opened = match &source.kind {
            SourceKind::Odbc(odbc) => Self::through_odbc(source, odbc, cancel),
            SourceKind::Sqlite(path) => SqliteSession::open(path, source.timeout, cancel).and_then(|mut session| {
                let mut dialect = Sqlite::built_in();
                // The file is open read-only, but VACUUM INTO and ATTACH could still write others.
                dialect.profile().read_only.map(|sql| session.ask(sql)).transpose()?;
                dialect.start(&mut session, false)?;
                Ok(Self { session: Box::new(session), dialect: Box::new(dialect) })
            }),
            SourceKind::Http(_) => Err(Error::usage("it is an HTTP source, which has no tables and takes no SQL")),
            SourceKind::Files(_) => Err(Error::usage("it is a folder of files, which has no tables and takes no SQL")),
        };
        cancel.check()?;
        opened
            .map_err(|error| Error { unreachable: true, ..error.context(format!("cannot connect to {}", source.name)) })
    }

    fn through_odbc(source: &Source, odbc: &Odbc, cancel: &Cancel) -> Result<Self> {
        let address = Address::of(odbc);
        let is_foreign = |product| odbc.dialect.is_some_and(|named| named != product);
        let Login { mut session, identity, driver, product, is_db2 } = Login::new(source, odbc, &address, cancel)?;

        // The database keeps its own safeguards, whichever dialect was named.
        let mut own = vendors::named(product, None);
        let read_only = match own.profile().read_only.map(|sql| session.ask(sql)) {
            Some(Err(_)) if is_foreign(product) => false,
            asked => asked.transpose()?.is_some(),
        };
        let has_encoding = odbc.encoding.is_some();
        let settled = match is_foreign(product).then(|| own.start(&mut session, has_encoding)) {
            // It may only pass for that product.
            Some(Err(_)) if !session.is_broken() => None,
            started => started.transpose()?.flatten(),
        };
        let needs_utf16 = !NARROW_CALLS_CARRY_UTF8 || own.profile().needs_utf16 || is_db2;
        let usual = if needs_utf16 { Charset::Utf16 } else { Charset::Utf8 };
        let charset = odbc.encoding.clone().map_or(usual, Charset::Legacy);
        let mut habits = match product {
            DialectName::Generic => session.try_text(charset)?,
            _ => TextHabits { charset, ..TextHabits::default() },
        };
        let quirks = Quirks::of(&identity.product);
        let mut dialect = match odbc.dialect.unwrap_or(product) {
            DialectName::Generic => vendors::generic_over(product, identity.quote, habits.clone(), quirks),
            name => vendors::named(name, identity.quote),
        };
        habits.charset = dialect.start(&mut session, has_encoding)?.or(settled).unwrap_or(habits.charset);
        let options = SessionOptions {
            charset: habits.charset,
            wide: habits.wide,
            tries_blocks: !reads_plainly(),
            longest_text: (quirks == Quirks::MdbTools).then_some(LONGEST_IN_MDB_TOOLS),
            rolls_back: !read_only,
            opening: None,
        };
        let resets = driver.contains("psqlodbc") && !session.may_have_settings(&address)?;
        let openings = if is_foreign(product) { &own } else { &dialect }.openings(resets);
        let does_without = openings.is_empty() || is_foreign(product);
        let mut adopted = Ok(());
        for opening in openings.into_iter().map(Some).chain(does_without.then_some(None)) {
            adopted = session.adopt(SessionOptions { opening, ..options.clone() });
            if adopted.is_ok() || session.is_broken() {
                break;
            }
        }
        adopted?;
        session.find_pulse(own.profile().pulses);
        Ok(Self { session: Box::new(session), dialect })
    }
}
