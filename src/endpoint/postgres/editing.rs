//! Changes SQL token by token, and leaves the rest of its text as it is.

use std::ops::Range;

use crate::model::sql::lexer::{self, Token};

/// Bytes of the text, and what takes their place.
pub type Edit = (Range<usize>, String);

/// The words that start a clause of a query.
const CLAUSES: &[&str] = &["select", "from", "where", "group", "having", "window", "qualify", "order", "limit"];

pub struct Sql<'a> {
    pub tokens: Vec<Token<'a>>,
    /// For a bracket, the position of the other one.
    partners: Vec<Option<usize>>,
    /// For each token, the clause that it stands in, with no bracket between.
    clauses: Vec<&'static str>,
}

/// `rule` is shown each position. An edit that starts within an earlier one is dropped.
pub fn edit(text: &str, rule: impl Fn(&Sql<'_>, usize) -> Option<Vec<Edit>>) -> String {
    let sql = Sql::new(text);
    let mut edits: Vec<Edit> = (0..sql.tokens.len()).filter_map(|at| rule(&sql, at)).flatten().collect();
    edits.sort_by_key(|(bytes, _)| (bytes.start, bytes.end));
    let (mut edited, mut copied) = (String::new(), 0);
    for (bytes, replacement) in edits {
        if bytes.start >= copied {
            edited.extend([&text[copied..bytes.start], &replacement]);
            copied = bytes.end;
        }
    }
    edited + &text[copied..]
}

impl<'a> Sql<'a> {
    fn new(text: &'a str) -> Self {
        let tokens = lexer::tokens(text);
        let (mut partners, mut clauses) = (vec![None; tokens.len()], Vec::new());
        let (mut open, mut clause) = (Vec::new(), "");
        for (at, token) in tokens.iter().enumerate() {
            clauses.push(clause);
            if token.is_any(&["(", "[", "{"]) {
                open.push((at, std::mem::take(&mut clause)));
            } else if token.is_any(&[")", "]", "}"])
                && let Some((start, outer)) = open.pop()
            {
                (partners[start], partners[at], clause) = (Some(at), Some(start), outer);
            } else if let Some(word) = CLAUSES.iter().find(|word| token.is(word)) {
                // FROM also stands in IS DISTINCT FROM, and in calls such as trim(… FROM …).
                let starts = *word != "from" || (clause == "select" && !tokens[at - 1].is("distinct"));
                clause = if starts { word } else { clause };
            }
        }
        Self { tokens, partners, clauses }
    }

    /// Whether those keywords or symbols stand in a row from `at`.
    pub fn has(&self, at: usize, texts: &[&str]) -> bool {
        texts.iter().zip(at..).all(|(text, at)| self.tokens.get(at).is_some_and(|token| token.is(text)))
    }

    pub fn has_any(&self, at: usize, texts: &[&str]) -> bool {
        self.tokens.get(at).is_some_and(|token| token.is_any(texts))
    }

    pub fn follows(&self, at: usize, texts: &[&str]) -> bool {
        at > 0 && self.has_any(at - 1, texts)
    }

    pub fn partner(&self, at: usize) -> Option<usize> {
        *self.partners.get(at)?
    }

    pub fn is_in_from(&self, at: usize) -> bool {
        self.clauses[at] == "from"
    }

    /// The closing parenthesis, if that function is called at `at`.
    pub fn call(&self, at: usize, function: &str) -> Option<usize> {
        self.partner(at + 1).filter(|_| self.has(at, &[function, "("]) && !self.follows(at, &["."]))
    }

    /// Where `separator` stands directly within the bracket at `open`.
    pub fn separators(&self, open: usize, separator: &str) -> Vec<usize> {
        let next = |at: &usize| Some(self.partner(*at).unwrap_or(*at).max(*at) + 1);
        let inside = std::iter::successors(Some(open + 1), next).take_while(|at| Some(*at) < self.partner(open));
        inside.filter(|at| self.has(*at, &[separator])).collect()
    }

    /// The string at `at`, bare or in the parentheses that a parameter gets, and the position after it.
    pub fn string(&self, at: usize) -> Option<(String, usize)> {
        let (inner, after) =
            if self.has(at, &["("]) && self.has(at + 2, &[")"]) { (at + 1, at + 3) } else { (at, at + 1) };
        Some((string_value(self.tokens.get(inner)?)?, after))
    }

    pub fn replace(&self, tokens: Range<usize>, text: impl Into<String>) -> Edit {
        (self.tokens[tokens.start].start..self.tokens[tokens.end - 1].end(), text.into())
    }

    pub fn before(&self, at: usize, text: impl Into<String>) -> Edit {
        (self.tokens[at].start..self.tokens[at].start, text.into())
    }

    pub fn after(&self, at: usize, text: impl Into<String>) -> Edit {
        (self.tokens[at].end()..self.tokens[at].end(), text.into())
    }
}

/// What a string stands for. `None` for any other token, and for an escape that is no ASCII character.
pub fn string_value(token: &Token<'_>) -> Option<String> {
    let mut rest = token.string()?;
    if !token.text.starts_with(['e', 'E']) {
        return Some(if token.text.starts_with('$') { rest.to_owned() } else { rest.replace("''", "'") });
    }
    let mut value = String::new();
    while let Some(at) = rest.find(['\\', '\'']) {
        value.push_str(&rest[..at]);
        let escape = &rest[at + 1..];
        let code = |from: usize, most: usize, radix: u32| {
            let end = from + escape[from..].chars().take(most).take_while(|c| c.is_digit(radix)).count();
            u8::from_str_radix(&escape[from..end], radix).ok().filter(u8::is_ascii).map(|code| (code.into(), end))
        };
        let (character, length) = match escape.chars().next()? {
            'b' => ('\x08', 1),
            'f' => ('\x0c', 1),
            'n' => ('\n', 1),
            'r' => ('\r', 1),
            't' => ('\t', 1),
            '0'..='7' => code(0, 3, 8)?,
            'x' => code(1, 2, 16)?,
            'u' => code(1, 4, 16)?,
            'U' => code(1, 8, 16)?,
            other => (other, other.len_utf8()),
        };
        value.push(character);
        rest = &escape[length..];
    }
    Some(value + rest)
}
