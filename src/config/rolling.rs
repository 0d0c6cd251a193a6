//! Finds a filter that moves by itself, under which a row can leave a result and still exist.

use std::ops::Range;

use super::{Flow, Origin, Relation, Request};
use crate::model::sql::Syntax;
use crate::model::sql::lexer::{self, Kind, Token};
use crate::model::template::{self, BUILT_IN};

const CLOCK_WORDS: [&str; 14] = [
    "CURRENT_DATE",
    "CURRENT_TIME",
    "CURRENT_TIMESTAMP",
    "LOCALTIME",
    "LOCALTIMESTAMP",
    "SYSDATE",
    "SYSTIMESTAMP",
    "TODAY",
    "UTC_DATE",
    "UTC_TIME",
    "UTC_TIMESTAMP",
    "$H",
    "$HOROLOG",
    "$ZTIMESTAMP",
];
const CLOCK_CALLS: [&str; 16] = [
    "NOW",
    "$NOW",
    "CURDATE",
    "CURTIME",
    "GETDATE",
    "GETUTCDATE",
    "SYSDATETIME",
    "SYSDATETIMEOFFSET",
    "SYSUTCDATETIME",
    "CLOCK_TIMESTAMP",
    "STATEMENT_TIMESTAMP",
    "TRANSACTION_TIMESTAMP",
    "TIMEOFDAY",
    "GET_CURRENT_TIMESTAMP",
    "CURRENT_LOCALTIMESTAMP",
    "CURRENT_LOCALTIME",
];
/// These read the clock when they have no argument.
const CLOCK_IF_EMPTY: [&str; 6] = ["DATE", "DATETIME", "TIME", "JULIANDAY", "UNIXEPOCH", "UNIX_TIMESTAMP"];
/// These read it when they have only one.
const CLOCK_IF_SINGLE: [&str; 2] = ["AGE", "STRFTIME"];
const CLOCK_TEXTS: [&str; 4] = ["now", "today", "yesterday", "tomorrow"];

impl Flow {
    /// The clock function or `configure` variable that decides which rows the flow reads, if any.
    pub fn rolling_filter(&self) -> Option<String> {
        let configured = self.configure.is_some();
        match &self.origin {
            Origin::Source { relation: Relation::Table { filter, .. }, .. } => {
                in_query(&format!("WHERE {}", filter.as_ref()?), configured)
            }
            Origin::Source { relation: Relation::Query(query), .. } => in_query(query, configured),
            Origin::Warehouse { query, .. } => in_tokens(&lexer::tokens_in(query, Syntax::DUCKDB), configured),
            Origin::Source { relation: Relation::Request(request), .. } => {
                let mut names = request.variables().into_iter().map(|(name, _)| name);
                names.find(|name| configured && !BUILT_IN.contains(name)).map(|name| format!("{{{name}}}"))
            }
            Origin::Source { relation: Relation::Files(_), .. } | Origin::FeedOnly { .. } => None,
        }
    }

    /// Whether `deleted_when` asks the clock or a table, and so may judge the same row otherwise later.
    pub fn has_moving_flag(&self) -> bool {
        let tokens = lexer::tokens_in(self.deleted_when.as_deref().unwrap_or_default(), Syntax::DUCKDB);
        let opens_query = |pair: &[Token]| pair[0].is("(") && pair[1].is_any(&["SELECT", "FROM", "WITH", "TABLE"]);
        tokens.windows(2).any(opens_query) || (0..tokens.len()).any(|at| moving(&tokens, at, false).is_some())
    }
}

impl Request {
    /// Each `{Name}` in the request, and whether it can be nothing but a variable.
    pub(super) fn variables(&self) -> Vec<(&str, bool)> {
        let in_url = self.query.iter().map(|(_, value)| value).chain([&self.path]);
        let mut found: Vec<_> =
            in_url.flat_map(|text| template::variables_in_text(text)).map(|(_, name)| (name, true)).collect();
        let mut pending: Vec<_> = self.body.iter().collect();
        while let Some(value) = pending.pop() {
            match value {
                serde_json::Value::String(text) => {
                    found.extend(
                        template::variables_in_text(text).map(|(_, name)| (name, name.len() + 2 == text.len())),
                    );
                }
                serde_json::Value::Array(items) => pending.extend(items),
                serde_json::Value::Object(members) => pending.extend(members.values()),
                _ => {}
            }
        }
        found
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Clause {
    Select,
    From,
    Filter,
    Arrangement,
}

/// A query's tokens, by whether they choose rows or only make columns.
#[derive(Default)]
struct Outline {
    choosing: Vec<usize>,
    /// Each item of a select list, and whether that list is a subquery's.
    items: Vec<(Range<usize>, bool)>,
}

fn outline(tokens: &[Token]) -> Outline {
    let mut outline = Outline::default();
    let (mut clause, mut enclosing, mut at) = (Clause::From, Vec::new(), 0);
    while let Some(token) = tokens.get(at) {
        let follows = |words: &[&str]| at > 0 && tokens[at - 1].is_any(words);
        let mut end = at + 1;
        match token.text {
            "(" if clause == Clause::From => enclosing.push(clause),
            ")" => clause = enclosing.pop().unwrap_or(clause),
            _ if token.is_any(&["SELECT"]) || (clause == Clause::Select && token.is(",")) => {
                clause = Clause::Select;
                outline.items.push((end..end, !enclosing.is_empty()));
            }
            _ if token.is_any(&["FROM", "JOIN", "UNION", "EXCEPT", "INTERSECT"]) && !follows(&["DISTINCT"]) => {
                clause = Clause::From;
            }
            _ if token.is_any(&["WHERE", "HAVING", "QUALIFY", "LIMIT", "OFFSET", "FETCH"]) => clause = Clause::Filter,
            _ if token.is_any(&["ON"]) && clause == Clause::From => clause = Clause::Filter,
            _ if token.is_any(&["BY"]) && follows(&["GROUP", "ORDER"]) && clause != Clause::Select => {
                clause = Clause::Arrangement;
            }
            _ => {
                if token.is("(") {
                    end = lexer::after_group(tokens, at);
                }
                match (clause, outline.items.last_mut()) {
                    (Clause::Select, Some((item, _))) if !follows(&["TOP", "FIRST"]) => item.end = end,
                    (Clause::Arrangement, _) => {}
                    _ => outline.choosing.extend(at..end),
                }
            }
        }
        at = end;
    }
    outline
}

/// The dialect is unknown, and a miss costs history, so a filter that moves in any of them counts.
fn in_query(sql: &str, configured: bool) -> Option<String> {
    lexer::readings(sql).iter().find_map(|tokens| in_tokens(tokens, configured))
}

fn in_tokens(tokens: &[Token], configured: bool) -> Option<String> {
    let Outline { choosing, mut items } = outline(tokens);
    // A column made from the clock moves a filter that names it.
    let mut aliases: Vec<(String, String)> = Vec::new();
    loop {
        let cause = |at: usize| {
            let alias =
                aliases.iter().find(|(alias, _)| tokens[at].name().is_some_and(|n| n.eq_ignore_ascii_case(alias)));
            moving(tokens, at, configured).or_else(|| alias.map(|(_, cause)| cause.clone()))
        };
        let next = items.iter().enumerate().find_map(|(index, (item, _))| Some((index, item.clone().find_map(cause)?)));
        let Some((index, cause)) = next else { return choosing.into_iter().find_map(cause) };
        let (item, nested) = items.swap_remove(index);
        match &tokens[item] {
            [.., before, last]
                if let Some(alias) = last.name()
                    && (before.is(")") || before.name().is_some()) =>
            {
                aliases.push((alias, cause));
            }
            // With no name to follow, it may be filtered on under any.
            _ if nested => return Some(cause),
            _ => {}
        }
    }
}

/// How to name the token at `at`, if its value changes from run to run.
fn moving(tokens: &[Token], at: usize, configured: bool) -> Option<String> {
    let (token, after, word) = (&tokens[at], &tokens[at + 1..], tokens[at].text);
    if let Some(name) = template::variable_of(token) {
        return (configured && !BUILT_IN.contains(&name)).then(|| format!("{{{name}}}"));
    }
    if let Some(text) = token.string() {
        return CLOCK_TEXTS.contains(&text.to_lowercase().as_str()).then(|| format!("'{text}'"));
    }
    let follows = |texts: &[&str]| tokens[..at].last().is_some_and(|last| last.is_any(texts));
    let precedes = |texts: &[&str]| after.first().is_some_and(|next| next.is_any(texts));
    if token.kind == Kind::Word && precedes(&["("]) {
        let arguments = &after[1..lexer::after_group(after, 0)];
        let is_clock = token.is_any(&CLOCK_CALLS)
            || token.is_any(&CLOCK_WORDS)
            || (token.is_any(&CLOCK_IF_EMPTY) && arguments.len() == 1)
            || (token.is_any(&CLOCK_IF_SINGLE) && !arguments.iter().any(|token| token.is(",")));
        return is_clock.then(|| format!("{word}()"));
    }
    // Informix and Db2 have this word, but it is also a common name for a column.
    let is_current = token.is("CURRENT")
        && (follows(&["<", ">", "="]) || precedes(&["-", "+", "DATE", "TIME", "TIMESTAMP", "YEAR"]));
    ((is_current || token.is_any(&CLOCK_WORDS)) && !follows(&["."])).then(|| word.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_filter_on_the_clock_or_a_configured_value_is_found() {
        for (sql, cause) in [
            ("SELECT * FROM t WHERE d > now() - interval '7 days'", "now()"),
            ("SELECT * FROM t WHERE d > (SELECT DATEADD(day, -7, GETDATE()))", "GETDATE()"),
            ("SELECT * FROM t JOIN u ON u.d = TRUNC(sysdate)", "sysdate"),
            ("SELECT * FROM t WHERE d >= date('now', '-7 days')", "'now'"),
            ("SELECT * FROM t WHERE d > {fn CURDATE()}", "CURDATE()"),
            ("SELECT * FROM t WHERE d > TODAY - 7", "TODAY"),
            ("SELECT * FROM t WHERE d > CURRENT - 7 UNITS DAY", "CURRENT"),
            ("SELECT * FROM t WHERE age(d) < '7 days'", "age()"),
            ("SELECT * FROM t WHERE at > unix_timestamp() - 60", "unix_timestamp()"),
            ("SELECT * FROM t WHERE day = '{Day}'", "{Day}"),
            ("SELECT TOP {Rows} * FROM t", "{Rows}"),
            ("SELECT * FROM recent(current_date)", "current_date"),
            ("WITH p AS (SELECT current_date - 7 AS since) SELECT t.* FROM t, p WHERE d > p.since", "current_date"),
            ("WITH p(since) AS (SELECT current_date) SELECT t.* FROM t, p WHERE d > since", "current_date"),
            ("SELECT id, datediff(now(), d) days FROM t HAVING days < 7", "now()"),
            ("SELECT * FROM t WHERE a = 1 # don't\n AND d > now() # isn't", "now()"),
            ("SELECT * FROM t WHERE a = 1 # order by day\n AND d > now()", "now()"),
            (r"SELECT * FROM t WHERE a = 'it\'s' AND d > now()", "now()"),
            ("SELECT [o'clock] FROM t WHERE d > GETDATE() AND [o'clock] = 1", "GETDATE()"),
            ("SELECT * FROM t WHERE a = q'[it's]' AND d > sysdate", "sysdate"),
            ("SELECT * FROM t WHERE /* /* */ it's */ a = $x$'$x$ AND d > now() AND b = $x$'$x$", "now()"),
            ("SELECT * FROM t { don't } WHERE d > TODAY", "TODAY"),
            ("SELECT * FROM t WHERE a #> b = c[1] AND d > ANY(ARRAY[now()])", "now()"),
            ("SELECT * FROM t WHERE d > $H - 7", "$H"),
            ("SELECT id FROM a ORDER BY 1 LIMIT 5 UNION SELECT id FROM b WHERE d = current_date", "current_date"),
        ] {
            assert_eq!(in_query(sql, true).as_deref(), Some(cause), "{sql}");
        }
    }

    #[test]
    fn other_uses_of_the_clock_are_not_filters() {
        for sql in [
            "SELECT id, now() AS read_at, {Branch} FROM t WHERE branch = 3",
            "SELECT extract(year FROM current_date), a IS DISTINCT FROM now() FROM t",
            "SELECT * FROM (SELECT id, now() AS read_at FROM t) s WHERE id > 0 ORDER BY now() - d",
            "SELECT * FROM t WHERE note = 'see now()' AND t.today = 1 AND current = 1 -- sysdate",
            "SELECT * FROM t WHERE `today` = $$see now()$$ AND [o'clock] = 'see now()'",
            r"SELECT * FROM t WHERE a = 'it\'s now()'",
            "SELECT * FROM t WHERE a = 1 # now() isn't used",
            r"SELECT * FROM t WHERE a LIKE 'x' ESCAPE '\' AND b = 'see now()'",
            "SELECT * FROM t WHERE doc #>> '{a,b}' = c[1] ORDER BY\n now() - d",
            "WITH c AS (SELECT a # b FROM t)\n SELECT now() FROM c",
            "SELECT * FROM t WHERE date(d) BETWEEN '{StartDate}' AND {EndDate} AND age(a, b) > '1 day'",
        ] {
            assert_eq!(in_query(sql, true), None, "{sql}");
        }
        assert_eq!(in_query("SELECT * FROM t WHERE tags = '{red}'", false), None);
    }
}
