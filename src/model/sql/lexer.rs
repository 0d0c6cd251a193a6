//! Cuts SQL into tokens that keep their place in the text, whether or not it is valid or complete.
//! What a client's statement may do is never decided here, but by DuckDB's own parser.

use super::syntax::Syntax;

const ODBC_ESCAPES: [&str; 9] = ["d", "t", "ts", "fn", "oj", "call", "escape", "guid", "interval"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A keyword, a bare name or the digits of a number.
    Word,
    QuotedName,
    Text,
    /// `$1`
    Parameter,
    /// `{Name}`
    Variable,
    /// One character of punctuation.
    Symbol,
    /// A string, name or comment that runs past the end.
    Unclosed,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub start: usize,
}

impl<'a> Token<'a> {
    /// Its line in the `sql` that it was cut from, counted from 1.
    pub fn line_in(&self, sql: &str) -> usize {
        sql[..self.start].matches('\n').count() + 1
    }

    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    /// Whether this is that keyword or symbol.
    pub fn is(&self, text: &str) -> bool {
        self.text.eq_ignore_ascii_case(text)
    }

    pub fn is_any(&self, texts: &[&str]) -> bool {
        texts.iter().any(|text| self.is(text))
    }

    /// What stands between a string's quotes, as it is written.
    pub fn string(&self) -> Option<&'a str> {
        let text = (self.kind == Kind::Text).then_some(self.text)?;
        let quote = text.find(['\'', '$'])?;
        let width = match text[..quote].ends_with(['q', 'Q']) {
            true => 1 + text[quote + 1..].chars().next()?.len_utf8(),
            false => text.strip_prefix('$').and_then(|rest| rest.find('$')).map_or(1, |tag| tag + 2),
        };
        text.get(quote + width..text.len() - width)
    }

    /// A bare or quoted name, without its quotes.
    pub fn name(&self) -> Option<String> {
        if self.kind != Kind::QuotedName {
            return (self.kind == Kind::Word).then(|| self.text.to_owned());
        }
        let (inside, quote) = self.text[1..].split_at(self.text.len() - 2);
        Some(inside.replace(&quote.repeat(2), quote))
    }

    /// What the token adds to the depth of parentheses.
    pub fn nesting(&self) -> i32 {
        i32::from(self.is("(")) - i32::from(self.is(")"))
    }
}

/// The tokens of a client's SQL.
pub fn tokens(sql: &str) -> Vec<Token<'_>> {
    tokens_in(sql, Syntax { template: false, ..Syntax::DUCKDB })
}

/// The tokens of `sql`, without spaces and comments.
pub fn tokens_in(sql: &str, syntax: Syntax) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut start = 0;
    while let Some(first) = sql[start..].chars().next() {
        let rest = &sql[start..];
        let next = next_token(rest, first, tokens.last(), syntax);
        let (kind, length) = next.unwrap_or((Some(Kind::Unclosed), rest.len()));
        tokens.extend(kind.map(|kind| Token { kind, text: &rest[..length], start }));
        start += length;
    }
    tokens
}

/// For SQL of an unknown dialect: its tokens in each syntax under which its quotes and parentheses
/// close, or else in those that come nearest. There is at least one.
pub fn readings(sql: &str) -> Vec<Vec<Token<'_>>> {
    // PostgreSQL's `#>` and `#>>` are far likelier than comments that all start so.
    let may_comment = sql.split('#').skip(1).any(|after| !after.starts_with('>'));
    let read = |syntax: Syntax| tokens_in(sql, Syntax { hash_comments: syntax.hash_comments && may_comment, ..syntax });
    let faults = |tokens: &[Token]| {
        (tokens.iter().any(|token| token.kind == Kind::Unclosed), tokens.iter().map(Token::nesting).sum::<i32>() != 0)
    };
    let readings = Syntax::ALL.map(read);
    let fewest = readings.iter().map(|tokens| faults(tokens)).min();
    readings.into_iter().filter(|tokens| Some(faults(tokens)) == fewest).collect()
}

/// The statements of a client's SQL, without their semicolons.
pub fn statements(sql: &str) -> Vec<&str> {
    tokens(sql)
        .split(|token| token.is(";"))
        .filter_map(|tokens| Some(&sql[tokens.first()?.start..tokens.last()?.end()]))
        .collect()
}

pub fn is_one_select(tokens: &[Token]) -> bool {
    tokens.split(|token| token.is(";")).filter(|statement| !statement.is_empty()).count() == 1
        && tokens.iter().find(|token| !token.is("(")).is_some_and(|first| first.is_any(&["SELECT", "WITH"]))
}

/// The position after the parenthesis that closes the one at `open`.
pub fn after_group(tokens: &[Token], open: usize) -> usize {
    let mut depth = 0;
    let close = tokens[open..].iter().position(|token| {
        depth += token.nesting();
        depth == 0
    });
    close.map_or(tokens.len(), |close| open + close + 1)
}

/// Whether `name` needs no quotes, keywords aside.
pub fn is_bare_name(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(is_word)
}

/// The name in the `{Name}` that `text` starts with.
pub fn variable_at(text: &str) -> Option<&str> {
    let rest = text.strip_prefix('{')?;
    let (name, after) = rest.split_at(rest.find(|c: char| !c.is_alphanumeric() && c != '_')?);
    (after.starts_with('}') && name.starts_with(|c: char| c.is_alphabetic() || c == '_')).then_some(name)
}

/// The kind and length of what `rest` starts with; no kind for a space or a comment, and nothing at
/// all if it is never closed.
fn next_token(rest: &str, first: char, previous: Option<&Token>, syntax: Syntax) -> Option<(Option<Kind>, usize)> {
    let span =
        |from: usize, inside: fn(char) -> bool| rest[from..].find(|c| !inside(c)).map_or(rest.len(), |n| from + n);
    let through = |from: usize, end: &str| rest[from..].find(end).map(|n| from + n + end.len());
    let word = || span(0, |c| is_word(c) || c == '$');
    let (bytes, second) = (rest.as_bytes(), rest[first.len_utf8()..].chars().next());
    Some(match (first, second) {
        ('-', Some('-')) => (None, span(0, |c| c != '\n' && c != '\r')),
        ('#', _) if syntax.hash_comments => (None, span(0, |c| c != '\n')),
        ('/', Some('*')) => {
            let flat = || syntax.template.then(|| through(2, "*/").unwrap_or(rest.len()));
            (None, syntax.nested_comments.then(|| nested_length(bytes)).flatten().or_else(flat)?)
        }
        ('{', _) if let Some(name) = variable_at(rest).filter(|_| syntax.template) => {
            (Some(Kind::Variable), name.len() + 2)
        }
        ('{', _) if syntax.brace_comments && !opens_code(rest, previous) => (None, through(1, "}")?),
        ('\'', _) => (Some(Kind::Text), quoted_length(bytes, b'\'', syntax.backslashes)?),
        ('e' | 'E', Some('\'')) => (Some(Kind::Text), 1 + quoted_length(&bytes[1..], b'\'', true)?),
        ('"', _) => (Some(Kind::QuotedName), quoted_length(bytes, b'"', syntax.backslashes)?),
        ('`', _) if syntax.template => (Some(Kind::QuotedName), quoted_length(bytes, b'`', false)?),
        ('[', _) if syntax.brackets => (Some(Kind::QuotedName), quoted_length(bytes, b']', false)?),
        ('$', Some('0'..='9')) => (Some(Kind::Parameter), span(1, |c| c.is_ascii_digit())),
        ('$', _) if let Some(tag) = rest.get(..=span(1, is_word)).filter(|tag| tag[1..].ends_with('$')) => {
            // Where there are no such strings, `$a$b` is a name.
            let name = syntax.template.then(|| (Some(Kind::Word), word()));
            through(tag.len(), tag).map(|length| (Some(Kind::Text), length)).or(name)?
        }
        _ if syntax.q_strings
            && ["q'", "nq'"].iter().any(|q| q.eq_ignore_ascii_case(&rest[..rest.ceil_char_boundary(q.len())])) =>
        {
            let open = rest[word() + 1..].chars().next()?;
            let close = "[{(<".find(open).map_or(open, |pair| char::from(b"]})>"[pair]));
            (Some(Kind::Text), through(word() + 1 + open.len_utf8(), &format!("{close}'"))?)
        }
        _ if is_space(first) => (None, first.len_utf8()),
        _ if is_word(first) || first == '$' && syntax.template => (Some(Kind::Word), word()),
        _ => (Some(Kind::Symbol), first.len_utf8()),
    })
}

/// Whether the brace that `rest` starts with opens an escape of ODBC or a collection of Informix.
fn opens_code(rest: &str, previous: Option<&Token>) -> bool {
    let word = rest[1..].trim_start().split(|c| !is_word(c)).next().unwrap_or_default();
    ODBC_ESCAPES.iter().any(|escape| escape.eq_ignore_ascii_case(word))
        || previous.is_some_and(|token| token.is_any(&["SET", "MULTISET", "LIST"]))
}

fn is_space(c: char) -> bool {
    c.is_whitespace() || c == '\u{feff}'
}

fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || !(c.is_ascii() || is_space(c))
}

fn quoted_length(bytes: &[u8], close: u8, backslashes: bool) -> Option<usize> {
    let mut at = 1;
    loop {
        at += match *bytes.get(at)? {
            b'\\' if backslashes => 2,
            byte if byte != close => 1,
            _ if bytes.get(at + 1) == Some(&close) => 2,
            _ => return Some(at + 1),
        };
    }
}

fn nested_length(bytes: &[u8]) -> Option<usize> {
    let (mut at, mut depth) = (2, 1);
    while depth > 0 {
        (at, depth) = match bytes.get(at..at + 2)? {
            b"/*" => (at + 2, depth + 1),
            b"*/" => (at + 2, depth - 1),
            _ => (at + 1, depth),
        };
    }
    Some(at)
}

#[cfg(test)]
proptest::proptest! {
    #[test]
    fn every_closed_quote_has_an_inside(sql in r#"([qne'"`$\[\]{}#\\1é\u{a0}]|/\*|\*/|q'){0,9}"#) {
        for token in Syntax::ALL.into_iter().flat_map(|syntax| tokens_in(&sql, syntax)).chain(tokens(&sql)) {
            assert_eq!(token.string().is_some(), token.kind == Kind::Text);
            assert_eq!(token.name().is_some(), matches!(token.kind, Kind::Word | Kind::QuotedName));
        }
    }
}
