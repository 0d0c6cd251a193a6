//! The options of a COPY, in parentheses or in the older form without, and PostgreSQL's rules for them.

use std::collections::HashMap;

use crate::endpoint::fault::{Fault, INVALID_VALUE, Result, SYNTAX_ERROR, UNSUPPORTED};
use crate::endpoint::postgres::string_value;
use crate::model::sql::lexer::{self, Token};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Text,
    Csv,
    Binary,
}

#[derive(Clone)]
pub struct Options {
    pub format: Format,
    pub header: bool,
    pub delimiter: u8,
    pub null: String,
    pub quote: u8,
    pub escape: u8,
    /// The columns that are always quoted. With `None`, all of them.
    pub force_quote: Option<Vec<String>>,
    /// DuckDB's postgres extension, unlike other clients, writes `FORMAT "binary"`.
    pub is_from_duckdb: bool,
}

/// Each option's name, and the tokens of its value.
type Written<'a> = Vec<(String, &'a [Token<'a>])>;

impl Options {
    pub fn parse<'a>(tokens: &'a [Token<'a>]) -> Result<Self> {
        let written = match &tokens[usize::from(tokens.first().is_some_and(|first| first.is("with")))..] {
            [open, list @ .., close] if open.is("(") && close.is(")") => listed(list)?,
            words => unlisted(words),
        };
        let mut given = HashMap::new();
        for (name, value) in &written {
            if given.insert(name.as_str(), *value).is_some() {
                return Err(Fault::new(SYNTAX_ERROR, format!("the COPY option {name} is given twice")));
            }
        }
        let format = given.remove("format");
        let mut options = Self::of(match format.map(|value| word("format", value)).transpose()?.as_deref() {
            None | Some("text") => Format::Text,
            Some("csv") => Format::Csv,
            Some("binary") => Format::Binary,
            Some(other) => return Err(invalid(format!("COPY has no format {other}: use text, csv or binary"))),
        });
        options.is_from_duckdb = matches!(format, Some([name]) if name.text == "\"binary\"");
        for (name, value) in written.iter().filter(|(name, _)| name != "format") {
            options.set(name, value)?;
        }
        if !given.contains_key("escape") {
            options.escape = options.quote;
        }
        options.conflict().map_or(Ok(options), |conflict| Err(invalid(conflict)))
    }

    pub fn is_binary(&self) -> bool {
        self.format == Format::Binary
    }

    fn of(format: Format) -> Self {
        let (delimiter, null) = if format == Format::Csv { (b',', String::new()) } else { (b'\t', "\\N".to_owned()) };
        let force_quote = Some(Vec::new());
        Self { format, header: false, delimiter, null, quote: b'"', escape: b'"', force_quote, is_from_duckdb: false }
    }

    fn set(&mut self, name: &str, value: &[Token<'_>]) -> Result<()> {
        match name {
            "delimiter" | "null" if self.is_binary() => return Err(invalid(format!("a binary COPY has no {name}"))),
            "quote" | "escape" | "force_quote" if self.format != Format::Csv => {
                return Err(invalid(format!("the COPY option {name} needs FORMAT csv")));
            }
            "delimiter" => self.delimiter = byte(name, value)?,
            "quote" => self.quote = byte(name, value)?,
            "escape" => self.escape = byte(name, value)?,
            "null" => self.null = text(name, value)?,
            "force_quote" => self.force_quote = columns(value)?,
            "header" if value.is_empty() => self.header = true,
            "header" => match word(name, value)?.as_str() {
                "true" | "on" | "1" => self.header = true,
                "false" | "off" | "0" => self.header = false,
                _ => return Err(invalid("the COPY option header is true or false")),
            },
            "encoding" if ["utf8", "utf-8", "unicode"].contains(&word(name, value)?.as_str()) => {}
            "encoding" => return Err(Fault::new(UNSUPPORTED, "the encoding of a COPY can only be UTF8")),
            _ => {
                let known = "format, header, delimiter, null, quote, escape, force_quote and encoding";
                return Err(Fault::new(SYNTAX_ERROR, format!("COPY has no option {name}: it takes {known}")));
            }
        }
        Ok(())
    }

    /// Why what is written could not be read back.
    fn conflict(&self) -> Option<&'static str> {
        let (delimiter, null) = (self.delimiter, self.null.as_bytes());
        let follows_backslash = matches!(delimiter, b'\\' | b'.' | b'a'..=b'z' | b'0'..=b'9');
        Some(match self.format {
            Format::Binary if self.header => "a binary COPY has no header",
            _ if null.iter().chain([&delimiter]).any(|byte| b"\r\n".contains(byte)) => {
                "the delimiter and the null of a COPY cannot hold a line break"
            }
            _ if null.contains(&delimiter) => "the null of a COPY cannot hold its delimiter",
            Format::Text if follows_backslash => {
                "the delimiter of a text COPY cannot be a backslash, a point, a small letter or a digit"
            }
            Format::Csv if delimiter == self.quote || null.contains(&self.quote) => {
                "the delimiter and the null of a COPY cannot hold its quote"
            }
            _ => return None,
        })
    }
}

/// `FORMAT csv, HEADER, FORCE_QUOTE (a, b)`
fn listed<'a>(list: &'a [Token<'a>]) -> Result<Written<'a>> {
    let mut depth = 0;
    let items = list.split(|token| {
        depth += token.nesting();
        depth == 0 && token.is(",")
    });
    let option = |item: &'a [Token<'a>]| Some((item.first()?.name()?.to_lowercase(), &item[1..]));
    let written: Option<_> = items.map(option).collect();
    written.ok_or_else(|| Fault::new(SYNTAX_ERROR, "write the options of a COPY as in (FORMAT csv, HEADER)"))
}

/// `CSV HEADER DELIMITER AS ';' FORCE QUOTE a, b`
fn unlisted<'a>(mut rest: &'a [Token<'a>]) -> Written<'a> {
    let mut written = Vec::new();
    while let [first, after @ ..] = rest {
        let name = first.text.to_lowercase();
        let (name, (value, left)) = match after {
            _ if first.is_any(&["csv", "binary"]) => ("format".to_owned(), rest.split_at(1)),
            _ if first.is("header") => (name, after.split_at(0)),
            [quote, names @ ..] if first.is("force") && quote.is("quote") => {
                let commas = names.iter().skip(1).step_by(2).take_while(|token| token.is(",")).count();
                ("force_quote".to_owned(), names.split_at(names.len().min(2 * commas + 1)))
            }
            [word, value @ ..] if word.is("as") => (name, value.split_at(value.len().min(1))),
            _ => (name, after.split_at(after.len().min(1))),
        };
        written.push((name, value));
        rest = left;
    }
    written
}

fn invalid(message: impl Into<String>) -> Fault {
    Fault::new(INVALID_VALUE, message)
}

fn text(option: &str, value: &[Token<'_>]) -> Result<String> {
    let text = if let [only] = value { string_value(only).or_else(|| only.name()) } else { None };
    text.ok_or_else(|| Fault::new(SYNTAX_ERROR, format!("the COPY option {option} needs one value")))
}

fn word(option: &str, value: &[Token<'_>]) -> Result<String> {
    Ok(text(option, value)?.to_lowercase())
}

fn byte(option: &str, value: &[Token<'_>]) -> Result<u8> {
    match text(option, value)?.as_bytes() {
        [only] => Ok(*only),
        _ => Err(invalid(format!("the {option} of a COPY must be one ASCII character; a tab is E'\\t'"))),
    }
}

fn columns(value: &[Token<'_>]) -> Result<Option<Vec<String>>> {
    let names = match value {
        [all] if all.is("*") => return Ok(None),
        [open, names @ .., _] if open.is("(") && lexer::after_group(value, 0) == value.len() => names,
        names => names,
    };
    let name = |item: &[Token<'_>]| match item {
        [name] => name.name().or_else(|| string_value(name)),
        _ => None,
    };
    let names: Option<_> = names.split(|token| token.is(",")).map(name).collect();
    names.map(Some).ok_or_else(|| Fault::new(SYNTAX_ERROR, "the COPY option force_quote takes * or a list of columns"))
}
