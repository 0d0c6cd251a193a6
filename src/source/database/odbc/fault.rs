//! Drivers' errors, and which of them are worth a retry.

use odbc_api::handles::{Diagnostics, Record, slice_to_cow_utf8};

use super::manager::{installed_drivers, unloadable_driver};
use crate::model::{Error, ErrorKind};

/// What Microsoft's own clients try again: no lock to be had, a database that is not yet open, and
/// Azure's limits and failovers.
const PASSING_IN_SQL_SERVER: [i32; 19] = [
    233, 997, 1204, 1205, 1222, 4060, 4221, 10928, 10929, 40143, 40197, 40501, 40540, 40613, 42108, 42109, 49918,
    49919, 49920,
];
/// A connection that could not be read, written or made, or that ended.
const PASSING_IN_FREETDS: [i32; 5] = [20004, 20006, 20009, 20017, 20047];

/// The error that a handle holds after a failed call.
pub fn of_handle(handle: &impl Diagnostics) -> Error {
    let mut records = Vec::new();
    let mut record = Record::with_capacity(1024);
    while records.len() < 16 && record.fill_from(handle, records.len() as i16 + 1) {
        records.push(std::mem::replace(&mut record, Record::with_capacity(1024)));
    }
    // Notices may stand before the error itself.
    let is_error = |record: &&Record| !matches!(record.state.0, [b'0', b'0' | b'1', ..]);
    // A server may say that the login failed before it says that its database is only starting.
    let cause =
        records.iter().find(|record| passes_in_sql_server(record.native_error, &slice_to_cow_utf8(&record.message)));
    cause.or_else(|| records.iter().find(is_error)).or(records.first()).map_or_else(unexplained, of_record)
}

pub fn of_api(error: odbc_api::Error) -> Error {
    match error {
        odbc_api::Error::Diagnostics { record, .. } => of_record(&record),
        other => Error::failed(other.to_string()),
    }
}

/// Whether the driver lacks the call, or cannot make it yet.
pub fn is_unsupported(error: &Error) -> bool {
    ["IM001)", "HYC00)", "HY010)"].iter().any(|state| error.message.ends_with(state))
}

/// Microsoft's driver reports a server that is down as a timeout. Later, that state means a slow query.
pub fn while_connecting(error: Error) -> Error {
    if error.message.ends_with("HYT00)") { Error { kind: ErrorKind::Transient, ..error } } else { error }
}

fn unexplained() -> Error {
    Error::failed("the ODBC driver failed and gave no reason")
}

fn of_record(record: &Record) -> Error {
    let state = String::from_utf8_lossy(&record.state.0);
    let text = slice_to_cow_utf8(&record.message);
    let message = tidied(&text);
    let passes = passes_in_sql_server(record.native_error, &text);
    let kind = if passes { ErrorKind::Transient } else { kind(&state, record.native_error, &message) };
    let error = Error::new(kind, format!("{message} (SQLSTATE {state})"));
    match &*state {
        // Windows translates the driver manager's name.
        "IM002" | "IM003" | "01000" if text.contains("Driver Manager") || cfg!(windows) && state != "01000" => {
            if let Some(error) = unloadable_driver(&text) {
                return error;
            }
            let drivers = installed_drivers();
            let mut error = error.context("the ODBC driver or DSN was not found");
            error.hints.extend(cfg!(windows).then(|| "a service sees only System DSNs, not a user's own".to_owned()));
            error.hint(if drivers.is_empty() {
                "no ODBC driver is installed; install the one for your database".to_owned()
            } else {
                format!("the installed drivers are: {}", drivers.join(", "))
            })
        }
        "IM014" => {
            error.hint("its driver is 32-bit, and mirrorpond is 64-bit: make the DSN again with the 64-bit driver")
        }
        "07002" => {
            error.hint("ODBC takes a ? outside quotes for a parameter; use a function in place of such an operator")
        }
        "HY000" if text.contains("Cannot transliterate") => error.hint(
            "if the source's `encoding` lacks a character of this table, read it through a second source that has none",
        ),
        "25006" => error.hint("sources are only read: take the write out of the query"),
        _ => error,
    }
}

/// Without the `[vendor][driver]` tags, and on one line.
fn tidied(mut text: &str) -> String {
    while let Some((_, rest)) = text.strip_prefix('[').and_then(|tag| tag.split_once(']')) {
        text = rest;
    }
    let text = text.trim_end_matches('\0');
    let is_filler = |line: &&str| line.starts_with("Error while ") || line.starts_with("No query has been executed");
    let lines: Vec<&str> = text.lines().map(str::trim).filter(|line| !is_filler(line)).collect();
    lines.join(" ").trim_start_matches("ERROR: ").trim_end_matches([';', ' ']).to_owned()
}

/// The number alone tells nothing, since other databases use it too. `text` still has its tags.
fn passes_in_sql_server(native: i32, text: &str) -> bool {
    (text.contains("[SQL Server]") && PASSING_IN_SQL_SERVER.contains(&native))
        || (text.contains("[FreeTDS]") && PASSING_IN_FREETDS.contains(&native))
}

/// A lost or refused connection and a deadlock may pass.
fn kind(state: &str, native: i32, message: &str) -> ErrorKind {
    // psqlodbc gives one state for every refusal at login, and only its text tells a wrong
    // password from a server that is starting.
    let busy = ["the database system is", "too many", "connection slots"].iter().any(|words| message.contains(words));
    let turned_away = state == "08001" && (message.contains("FATAL:") && !busy || message.contains("no password"));
    let transient = match state {
        "40001" | "40P01" | "53300" | "57P01" | "57P02" | "57P03" => true,
        // MySQL's number for a table that was truncated or rebuilt after the snapshot was taken.
        "HY000" if native == 1412 => true,
        // MySQL's numbers for a server that is full, stopping, out of reach or gone.
        "HY000" | "70100" => matches!(native, 1040 | 1053 | 1927 | 2002 | 2003 | 2006 | 2013),
        _ => state.starts_with("08") && !turned_away,
    };
    if transient { ErrorKind::Transient } else { ErrorKind::Failed }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_faults_that_may_pass_are_retried() {
        for (state, native, message, expected) in [
            ("08001", 101, "connection to server failed: Connection refused", ErrorKind::Transient),
            ("08001", 101, "failed: FATAL:  the database system is starting up", ErrorKind::Transient),
            ("08001", 101, "failed: FATAL:  password authentication failed", ErrorKind::Failed),
            ("HY000", 2013, "Lost connection to server during query", ErrorKind::Transient),
            ("40001", 1213, "Deadlock found", ErrorKind::Transient),
            ("HYT00", 0, "Timeout expired", ErrorKind::Failed),
            ("42P01", 1, "relation does not exist", ErrorKind::Failed),
        ] {
            assert_eq!(kind(state, native, message), expected, "{message}");
        }
    }

    #[test]
    fn a_number_of_sql_server_means_nothing_elsewhere() {
        assert!(passes_in_sql_server(1222, "[FreeTDS][SQL Server]Lock request time out period exceeded."));
        assert!(!passes_in_sql_server(
            1222,
            "[ma-3.1.15]The used SELECT statements have a different number of columns"
        ));
    }
}
