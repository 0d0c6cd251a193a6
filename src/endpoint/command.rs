//! Tells the statements that concern only the session from those that the warehouse answers.

use super::copy;
use super::fault::{Fault, Result, SYNTAX_ERROR, UNSUPPORTED};
use crate::model::sql::lexer::{self, Kind, Token};

pub enum Command {
    Empty,
    /// Anything not named below. The warehouse refuses what is no query.
    Query(String),
    /// The query whose rows go to the client.
    Copy(String, copy::Options),
    /// A variable's name, and the statement for DuckDB if there is no such variable.
    Show(String, String),
    /// With no value, back to the one at login.
    Set {
        name: String,
        value: Option<String>,
        local: bool,
    },
    ResetAll,
    DiscardAll,
    Begin {
        wants_snapshot: bool,
    },
    /// SET TRANSACTION and SET SESSION CHARACTERISTICS.
    SetTransaction {
        wants_snapshot: bool,
    },
    Commit,
    Rollback,
    RollbackToSavepoint,
    /// There is nothing to do but give this tag.
    Acknowledge(&'static str),
    /// With no name, all of them.
    Deallocate(Option<String>),
    Declare {
        name: String,
        sql: String,
        hold: bool,
    },
    /// With no count, all that are left.
    Fetch {
        name: String,
        count: Option<u64>,
        is_move: bool,
    },
    Close(Option<String>),
}

pub fn parse(sql: &str) -> Result<Command> {
    let sql = match lexer::statements(sql)[..] {
        [] => return Ok(Command::Empty),
        [only] => only,
        _ => return Err(Fault::new(SYNTAX_ERROR, "cannot insert multiple commands into a prepared statement")),
    };
    let tokens = lexer::tokens(sql);
    let Some((verb, rest)) = tokens.split_first() else { return Ok(Command::Empty) };
    let has = |words: &[&str]| rest.iter().any(|token| token.is_any(words));
    let wants_snapshot = has(&["repeatable", "serializable"]);
    let last_name = || rest.last().filter(|token| !token.is("all")).map(name);
    Ok(match (verb.text.to_lowercase().as_str(), rest) {
        ("begin" | "start", _) => Command::Begin { wants_snapshot },
        ("commit" | "end", _) => Command::Commit,
        ("rollback", _) if has(&["to"]) => Command::RollbackToSavepoint,
        ("rollback" | "abort", _) => Command::Rollback,
        ("savepoint", _) => Command::Acknowledge("SAVEPOINT"),
        ("release", _) => Command::Acknowledge("RELEASE"),
        ("unlisten", _) => Command::Acknowledge("UNLISTEN"),
        ("discard", _) if has(&["all"]) => Command::DiscardAll,
        ("discard", _) => Command::Acknowledge("DISCARD"),
        ("deallocate", [_, ..]) => Command::Deallocate(last_name()),
        ("close", [_]) => Command::Close(last_name()),
        ("reset", [all]) if all.is("all") => Command::ResetAll,
        ("reset", [_, ..]) => Command::Set { name: variable(rest), value: None, local: false },
        ("show", [_, ..]) => Command::Show(variable(rest), sql.to_owned()),
        ("set", [first, ..]) if first.is("transaction") || has(&["characteristics"]) => {
            Command::SetTransaction { wants_snapshot }
        }
        ("set", [_, _, ..]) => set(rest),
        ("copy", _) => copy::parse(sql, rest).map(|(query, options)| Command::Copy(query, options))?,
        ("declare", [cursor, options @ ..]) => declare(sql, cursor, options)?,
        ("fetch" | "move", [direction @ .., cursor]) => {
            Command::Fetch { name: name(cursor), count: fetch_count(direction)?, is_move: verb.is("move") }
        }
        _ => Command::Query(sql.to_owned()),
    })
}

/// A name as PostgreSQL folds it, or the content of a string.
fn name(token: &Token<'_>) -> String {
    match token.kind {
        Kind::QuotedName | Kind::Text if token.text.starts_with(['"', '\'']) => {
            let quote = &token.text[..1];
            token.text[1..token.text.len() - 1].replace(&quote.repeat(2), quote)
        }
        _ => token.text.to_lowercase(),
    }
}

fn variable(tokens: &[Token<'_>]) -> String {
    let words = tokens.iter().map(name).collect::<Vec<_>>().join(" ");
    match words.as_str() {
        "time zone" => "timezone",
        "transaction isolation level" => "transaction_isolation",
        "session authorization" | "authorization" => "session_authorization",
        "names" => "client_encoding",
        "schema" => "search_path",
        other => other,
    }
    .to_owned()
}

fn set(tokens: &[Token<'_>]) -> Command {
    let local = tokens[0].is("local");
    let tokens = &tokens[usize::from(local || tokens[0].is("session"))..];
    let (variable_name, value) = match tokens.iter().position(|token| token.is_any(&["to", "="])) {
        Some(at) => (&tokens[..at], &tokens[at + 1..]),
        None => tokens.split_at(if tokens[0].is("time") { tokens.len().min(2) } else { 1 }),
    };
    let is_default = matches!(value, [only] if only.is_any(&["default", "local"]));
    let part = |token: &Token<'_>| match token.kind {
        Kind::Word => token.text.to_owned(),
        _ if token.is(",") => ", ".to_owned(),
        _ => name(token),
    };
    Command::Set {
        name: variable(variable_name),
        value: (!is_default).then(|| value.iter().map(part).collect()),
        local,
    }
}

fn declare(sql: &str, cursor: &Token<'_>, rest: &[Token<'_>]) -> Result<Command> {
    let at = (rest.iter().position(|token| token.is("for")))
        .ok_or_else(|| Fault::new(SYNTAX_ERROR, "write DECLARE name CURSOR FOR query"))?;
    if rest[..at].iter().any(|token| token.is("binary")) {
        return Err(Fault::new(UNSUPPORTED, "binary cursors are not supported"));
    }
    let hold = rest[..at].windows(2).any(|pair| pair[0].is("with") && pair[1].is("hold"));
    Ok(Command::Declare { name: name(cursor), sql: sql[rest[at].end()..].to_owned(), hold })
}

fn fetch_count(direction: &[Token<'_>]) -> Result<Option<u64>> {
    let words: Vec<_> = direction.iter().filter(|token| !token.is_any(&["forward", "next", "from", "in"])).collect();
    match words[..] {
        [] => Ok(Some(1)),
        [all] if all.is("all") => Ok(None),
        [count] if let Ok(count) = count.text.parse() => Ok(Some(count)),
        _ => Err(Fault::new(UNSUPPORTED, "a cursor can only move forward")),
    }
}
