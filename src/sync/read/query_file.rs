//! Points at the line of a `query_file` that an error is about.

use crate::config::{Flow, Origin, Relation};
use crate::model::sql::lexer::{self, Token};
use crate::model::words::excerpt;
use crate::model::{Error, ErrorKind};

/// For an error of the flow's own query.
pub fn locate(flow: &Flow, error: Error) -> Error {
    let (Some(file), Origin::Warehouse { query, .. } | Origin::Source { relation: Relation::Query(query), .. }) =
        (&flow.query_file, &flow.origin)
    else {
        return error;
    };
    if error.kind != ErrorKind::Failed || error.unreachable {
        return error;
    }
    // DuckDB draws the statement that the query was wrapped in.
    let (problem, drawing) = error.message.rsplit_once("\n\nLINE ").unwrap_or((&error.message, ""));
    let tokens = lexer::tokens(query);
    let told = drawing.split_once(':').and_then(|(line, _)| line.trim().parse::<usize>().ok());
    let line = match told.zip(tokens.first().zip(tokens.last())) {
        // What it was given starts at the first token, and ends in a bracket on a line of its own.
        Some((line, (first, last))) => Some((first.line_in(query) + line - 1).min(last.line_in(query))),
        None => line_of_name(problem, query, &tokens),
    };
    let Some((line, text)) = line.and_then(|line| Some((line, query.lines().nth(line.checked_sub(1)?)?))) else {
        return error.context(file);
    };
    let message = format!("{file}:{line}: {problem}\n  {line} | {}", excerpt(text.trim(), 120));
    Error { message, ..error }
}

/// Drivers give no place, but they quote the word that is wrong. That settles it if it stands on one line only.
fn line_of_name(problem: &str, query: &str, tokens: &[Token<'_>]) -> Option<usize> {
    let problem = problem.lines().next()?;
    let quoted = problem.split(['"', '\'', '`']).nth(1).or_else(|| problem.rsplit(": ").next())?;
    let name = quoted.split_whitespace().next()?.rsplit('.').next()?;
    let is_named = |token: &&Token<'_>| token.name().is_some_and(|own| own.eq_ignore_ascii_case(name));
    let (first, last) = (tokens.iter().find(is_named)?, tokens.iter().rfind(is_named)?);
    Some(first.line_in(query)).filter(|line| *line == last.line_in(query))
}
