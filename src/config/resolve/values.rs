//! Checks of single values that several sections share.

use std::path::{Path, PathBuf};
use std::time::Duration;

use indexmap::IndexMap;

use crate::config::node::{At, suggest};
use crate::config::units::{self, DURATION_FIX};
use crate::config::written::{List, Loose, Period};
use crate::model::sql::{Syntax, lexer, limits, template};
use crate::model::{Error, ErrorKind, PeriodSpec, Result, require_local};

/// Refuses the first of `keys` that is given.
pub fn refuse(at: &At<'_>, keys: &[&str], cause: &str, fix: &str) -> Result<()> {
    match keys.iter().map(|key| at.key(key)).find(At::is_given) {
        Some(at) => Err(at.error(cause, fix)),
        None => Ok(()),
    }
}

pub fn at_most_one(at: &At<'_>, keys: &[&str]) -> Result<()> {
    let given: Vec<&str> = keys.iter().copied().filter(|key| at.key(key).is_given()).collect();
    match given[..] {
        [first, second, ..] => {
            Err(at.line_of(second).error(format!("`{first}` and `{second}` are both given"), "keep one of the two"))
        }
        _ => Ok(()),
    }
}

/// Checks the name of a source, flow or schedule.
pub fn name(name: &str, at: &At<'_>) -> Result<()> {
    if name.trim().is_empty() || name.contains(char::is_control) {
        return Err(at.error("the name is empty or holds a control character", "choose another name"));
    }
    Ok(())
}

pub fn named<'a, T>(noun: &str, name: &str, known: &'a IndexMap<String, T>, at: &At<'_>) -> Result<&'a T> {
    known.get(name).ok_or_else(|| {
        let names: Vec<&str> = known.keys().map(String::as_str).collect();
        at.is_not(&format!("a configured {noun}"), suggest(name, &names))
    })
}

pub fn text(written: String, at: &At<'_>) -> Result<String> {
    if written.trim().is_empty() {
        let subject = if at.is_from_environment() { at.shown() } else { "the value".to_owned() };
        return Err(at.error(format!("{subject} is empty"), "give a value or remove the key"));
    }
    Ok(written)
}

pub fn optional(written: Option<String>, at: &At<'_>) -> Result<Option<String>> {
    written.map(|written| text(written, at)).transpose()
}

/// A key that `needer` can't do without.
pub fn required(written: Option<String>, at: &At<'_>, key: &str, needer: &str) -> Result<String> {
    optional(written, &at.key(key))?
        .ok_or_else(|| at.error(format!("{needer} needs `{key}`"), format!("add `{key}: ...`")))
}

/// Text on one line. Control characters in it come from backslashes that YAML took for escapes.
pub fn line(written: String, at: &At<'_>) -> Result<String> {
    let written = text(written, at)?.trim_end_matches('\n').to_owned();
    if written.contains(|c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}')) {
        return Err(at.error(
            "the value holds a line break or another control character",
            r"a backslash in double quotes starts an escape: use single quotes, as in 'C:\new', and one line",
        ));
    }
    Ok(written)
}

pub fn encoding(label: &str, at: &At<'_>) -> Result<&'static encoding_rs::Encoding> {
    encoding_rs::Encoding::for_label(label.as_bytes())
        .ok_or_else(|| at.is_not("a known encoding", "give a label such as windows-1252 or shift_jis"))
}

pub fn path(written: String, at: &At<'_>, dir: &Path) -> Result<PathBuf> {
    let written = line(written, at)?;
    require_local(Path::new(&written)).map_err(|error| at.locate(error))?;
    let path = match (written.strip_prefix("~/"), std::env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => dir.join(written),
    };
    Ok(path.components().collect())
}

/// A time limit or an interval, which can't be zero.
pub fn duration(written: Option<&str>, at: &At<'_>) -> Result<Option<Duration>> {
    match written.map(units::duration) {
        None => Ok(None),
        Some(None) => Err(at.is_not("a duration", DURATION_FIX)),
        Some(Some(Duration::ZERO)) => Err(at.is_not("longer than zero", DURATION_FIX)),
        Some(duration) => Ok(duration),
    }
}

/// A list of names, each given once.
pub fn names(written: Option<List<String>>, at: &At<'_>) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for (index, name) in written.into_iter().flat_map(|list| list.0).enumerate() {
        let at = at.item(index);
        if names.contains(&name) {
            return Err(at.error(format!("{} is listed twice", at.shown()), "remove one of the two"));
        }
        names.push(text(name, &at)?);
    }
    Ok(names)
}

pub fn command(written: List<Loose>, at: &At<'_>, dir: &Path) -> Result<Vec<String>> {
    const FIX: &str = "list the program and each argument, as in [python3, script.py]; no shell is involved";
    let mut command: Vec<String> = written.0.into_iter().map(|word| word.0).collect();
    let alone = command.len() == 1;
    let program = command.first_mut().ok_or_else(|| at.error("the command is empty", FIX))?;
    *program = line(std::mem::take(program), &at.item(0))?;
    if alone && program.contains(' ') && !dir.join(program).exists() {
        return Err(at.error("the command is one piece of text with spaces in it", FIX));
    }
    Ok(command)
}

pub fn period(written: Period, at: &At<'_>) -> Result<PeriodSpec> {
    let day = |key: &str, text: Option<String>| {
        text.map(|text| jiff::civil::Date::strptime("%Y-%m-%d", text.trim()))
            .transpose()
            .map_err(|_| at.key(key).is_not("a date", "write it as 2026-03-31"))
    };
    let spec = PeriodSpec {
        past_days: written.past_days,
        future_days: written.future_days,
        month: written.month,
        year: written.year.map(|year| year.0),
        from: day("from", written.from)?,
        to: day("to", written.to)?,
    };
    // Any day shows whether the period makes sense.
    spec.resolve(jiff::civil::date(2000, 1, 1)).map_err(|error| at.locate(error))?;
    Ok(spec)
}

/// SQL with more in it than comments.
pub fn sql(written: Option<String>, at: &At<'_>) -> Result<Option<String>> {
    match optional(written, at)? {
        Some(sql) if template::bare(&sql, Syntax::STANDARD).is_empty() => {
            Err(at.error("the SQL is all comment", "write it under `|`, so that `--` ends with its line"))
        }
        Some(sql) => within(limits::check_depth, &sql, at).map(|()| Some(sql)),
        None => Ok(None),
    }
}

/// The same for SQL that the warehouse runs.
pub fn warehouse_sql(written: Option<String>, at: &At<'_>) -> Result<Option<String>> {
    let sql = sql(written, at)?;
    sql.iter().try_for_each(|sql| within(limits::check_size, sql, at)).map(|()| sql)
}

fn within(limit: fn(&[lexer::Token<'_>]) -> Result<()>, sql: &str, at: &At<'_>) -> Result<()> {
    limit(&lexer::tokens_in(sql, Syntax::DUCKDB)).map_err(|error| at.locate(Error { kind: ErrorKind::Usage, ..error }))
}

/// An http or https URL. It is never shown, since it may hold a key.
pub fn url(written: String, at: &At<'_>) -> Result<url::Url> {
    url::Url::parse(&text(written, at)?)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"))
        .ok_or_else(|| at.error("the value is not an http or https URL", "write it as https://example.com/path"))
}
