//! Each database's dialect, and how to tell which it is.

mod figures;
mod firebird;
mod generic;
mod hashing;
mod informix;
mod iris;
mod mysql;
mod oracle;
mod postgres;
mod sqlite;
mod sqlserver;

pub use firebird::firebird_charset;
pub use generic::Quirks;
pub use sqlite::Sqlite;

use super::Dialect;
use crate::config::DialectName;
use crate::source::session::TextHabits;

/// `quote` is the driver's character for quoting names.
pub fn named(name: DialectName, quote: Option<char>) -> Box<dyn Dialect> {
    match name {
        DialectName::Postgres => Box::<postgres::Postgres>::default(),
        DialectName::Mysql => Box::new(mysql::Mysql),
        DialectName::Sqlite => Box::<Sqlite>::default(),
        DialectName::SqlServer => Box::new(sqlserver::SqlServer),
        DialectName::Oracle => Box::new(oracle::Oracle),
        DialectName::Firebird => Box::<firebird::Firebird>::default(),
        DialectName::Informix => Box::new(informix::Informix { quote }),
        DialectName::Iris => Box::new(iris::Iris),
        DialectName::Generic => generic_over(name, quote, TextHabits::default(), Quirks::Unknown),
    }
}

pub fn generic_over(product: DialectName, quote: Option<char>, habits: TextHabits, quirks: Quirks) -> Box<dyn Dialect> {
    let alters_values =
        matches!(product, DialectName::Postgres | DialectName::Mysql | DialectName::Sqlite | DialectName::Firebird);
    let own = alters_values.then(|| named(product, quote));
    let quotes = quote.zip(quote);
    Box::new(generic::Generic { quotes, named_quotes: quotes, habits, quirks, own, ..generic::Generic::default() })
}

/// Each dialect's name for people, and the words that give its database or driver away.
const KNOWN: [(DialectName, &str, &[&str]); 8] = [
    (DialectName::Postgres, "PostgreSQL", &["postgres", "psqlodbc"]),
    (DialectName::Mysql, "MySQL or MariaDB", &["mysql", "mariadb", "libmaodbc", "libmyodbc"]),
    (DialectName::Sqlite, "SQLite", &["sqlite"]),
    (DialectName::SqlServer, "SQL Server", &["microsoft sql server"]),
    (DialectName::Oracle, "Oracle", &["oracle"]),
    (DialectName::Firebird, "Firebird", &["firebird", "odbcfb"]),
    (DialectName::Informix, "Informix", &["informix"]),
    (DialectName::Iris, "InterSystems IRIS", &["intersystems", "iris"]),
];

/// From the name of a database product or of its driver.
pub fn detect(name: &str) -> DialectName {
    let name = name.to_lowercase();
    let known = KNOWN.iter().find(|(_, _, words)| words.iter().any(|word| name.contains(word)));
    known.map_or(DialectName::Generic, |(dialect, ..)| *dialect)
}

pub fn title(name: DialectName) -> &'static str {
    KNOWN.iter().find(|(dialect, ..)| *dialect == name).map_or("generic SQL", |(_, title, _)| title)
}
