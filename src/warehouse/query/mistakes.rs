//! Points at a mistake in the lines of the SQL that the client wrote.

use crate::model::Error;

/// How many characters of a long line are shown on each side of the mistake.
const REACH: usize = 60;

/// `statement`, a part of `sql`, on the lines that it has there.
pub fn on_its_lines(sql: &str, statement: &str) -> String {
    let start = statement.as_ptr().addr() - sql.as_ptr().addr();
    "\n".repeat(sql[..start].matches('\n').count()) + statement
}

/// The client's SQL always starts on the second line of what DuckDB is given.
pub fn in_clients_terms(error: duckdb::Error) -> Error {
    let message = error.to_string();
    let Some((problem, place)) = message.rsplit_once("\n\nLINE ") else {
        return Error::failed(message);
    };
    match place.split_once(':').map(|(line, rest)| (line.parse::<usize>(), line.len(), rest)) {
        Some((Ok(line @ 2..), width, rest)) => {
            Error { line: Some(line - 1), ..Error::failed(format!("{problem}\n\nLINE {:width$}:{rest}", line - 1)) }
        }
        _ => Error::failed(problem),
    }
}

/// The parser gives only a byte's `position`. This draws the line as DuckDB's other errors do.
pub fn syntax_error(sql: &str, problem: &str, position: Option<usize>) -> Error {
    let problem = format!("Parser Error: {problem}");
    let Some((before, after)) = position.and_then(|position| sql.split_at_checked(position)) else {
        return Error::failed(problem);
    };
    let line = before.matches('\n').count() + 1;
    let left: Vec<char> = before.chars().rev().take_while(|c| *c != '\n').take(REACH).collect();
    let right = after.chars().take_while(|c| !matches!(c, '\r' | '\n')).take(REACH);
    let label = format!("LINE {line}: ");
    let indent = " ".repeat(label.len() + left.len());
    let text = left.into_iter().rev().chain(right).collect::<String>().replace('\t', " ");
    Error { line: Some(line), ..Error::failed(format!("{problem}\n\n{label}{text}\n{indent}^")) }
}
