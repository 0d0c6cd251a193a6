//! Which of the warehouse's views a piece of DuckDB SQL reads.

use std::ops::ControlFlow;

use sqlparser::ast::{ObjectName, Query, Visit, Visitor};
use sqlparser::dialect::DuckDbDialect;
use sqlparser::parser::Parser;

use crate::model::TableName;
use crate::model::sql::lexer::{self, Token};
use crate::model::sql::{Syntax, template};

/// The parser's tree of `1 + 1 + …` is as deep as it is long, and is walked by recursion.
pub const MOST_PARSED_TOKENS: usize = 10_000;

/// A table's name, cut at its dots.
type Parts = Vec<String>;

/// Those of `views` that `sql` reads, directly or through their `__all` tables or their histories.
pub fn views_read(sql: &str, views: &[TableName]) -> Vec<TableName> {
    let tokens = lexer::tokens_in(sql, Syntax::DUCKDB);
    let mut names =
        (tokens.len() <= MOST_PARSED_TOKENS).then(|| parsed(sql)).flatten().unwrap_or_else(|| scanned(&tokens));
    names.extend(tokens.windows(3).filter_map(|call| match call {
        [function, _, name] if function.is("query_table") => {
            Some(name.string()?.split('.').map(str::to_owned).collect())
        }
        _ => None,
    }));
    // The parser takes a call after LATERAL for no relation.
    let starts = (0..tokens.len()).filter(|&at| at == 0 || !tokens[at - 1].is("."));
    let is_as_of = |name: &String| name.to_ascii_lowercase().ends_with(TableName::AS_OF_SUFFIX);
    names.extend(starts.map(|at| dotted(&tokens[at..])).filter(|parts| parts.last().is_some_and(is_as_of)));
    let mut read = Vec::new();
    for table in names.iter().filter_map(|parts| table_name(parts)) {
        let suffixes = [TableName::ALL_SUFFIX, TableName::HISTORY_SUFFIX, TableName::AS_OF_SUFFIX];
        let behind = suffixes.into_iter().find_map(|suffix| table.without_suffix(suffix));
        let view = [Some(table), behind].iter().flatten().find_map(|name| views.iter().find(|view| *view == name));
        read.extend(view.filter(|view| !read.contains(*view)).cloned());
    }
    read
}

fn table_name(parts: &[String]) -> Option<TableName> {
    match parts {
        [catalog, rest @ ..] if !rest.is_empty() && catalog.eq_ignore_ascii_case("warehouse") => table_name(rest),
        [name] => Some(TableName::new(TableName::DEFAULT_SCHEMA, name)),
        [schema, name] => Some(TableName::new(schema, name)),
        _ => None,
    }
}

fn parsed(sql: &str) -> Option<Vec<Parts>> {
    let sql = template::substitute(sql, Syntax::DUCKDB, |_| Some(Ok("NULL".to_owned()))).ok()?;
    let mut relations = Relations::default();
    let _ = Parser::parse_sql(&DuckDbDialect, &sql).ok()?.visit(&mut relations);
    Some(relations.found)
}

#[derive(Default)]
struct Relations {
    /// For each enclosing query: the names of its CTEs, and how many of them are in scope so far.
    scopes: Vec<(Vec<String>, usize)>,
    found: Vec<Parts>,
}

impl Visitor for Relations {
    type Break = ();

    fn pre_visit_query(&mut self, query: &Query) -> ControlFlow<()> {
        let ctes = query.with.iter().flat_map(|with| &with.cte_tables);
        let names: Vec<String> = ctes.map(|cte| cte.alias.name.value.clone()).collect();
        let in_scope = if query.with.as_ref().is_some_and(|with| with.recursive) { names.len() } else { 0 };
        self.scopes.push((names, in_scope));
        ControlFlow::Continue(())
    }

    /// A query's first subqueries are its CTEs. In `WITH t AS (FROM t)`, the inner `t` is the view.
    fn post_visit_query(&mut self, _: &Query) -> ControlFlow<()> {
        self.scopes.pop();
        if let Some((_, in_scope)) = self.scopes.last_mut() {
            *in_scope += 1;
        }
        ControlFlow::Continue(())
    }

    fn pre_visit_relation(&mut self, name: &ObjectName) -> ControlFlow<()> {
        let parts: Parts = name.0.iter().filter_map(|part| Some(part.as_ident()?.value.clone())).collect();
        let mut ctes = self.scopes.iter().flat_map(|(names, in_scope)| names.iter().take(*in_scope));
        if !matches!(&parts[..], [name] if ctes.any(|cte| cte.eq_ignore_ascii_case(name))) {
            self.found.push(parts);
        }
        ControlFlow::Continue(())
    }
}

/// For the DuckDB syntax that the parser doesn't know: the names that stand where a table may.
fn scanned(tokens: &[Token]) -> Vec<Parts> {
    const BEFORE_TABLE: [&str; 7] = ["FROM", "JOIN", "PIVOT", "UNPIVOT", "TABLE", "SUMMARIZE", "DESCRIBE"];
    const AFTER_TABLES: [&str; 8] = ["SELECT", "WHERE", "GROUP", "ORDER", "HAVING", "QUALIFY", "WINDOW", "WITH"];
    let ctes = ctes(tokens);
    let mut found = Vec::new();
    // For each open parenthesis: whether a comma there is followed by a table.
    let mut listing = vec![false];
    let mut expected = false;
    for (at, token) in tokens.iter().enumerate() {
        let was_expected = std::mem::take(&mut expected);
        match token.text {
            "(" | "[" | "{" => {
                listing.push(false);
                expected = was_expected;
            }
            ")" | "]" | "}" => drop(listing.pop()),
            "," => expected = listing.last() == Some(&true),
            // `EXTRACT(year FROM day)` and `a IS DISTINCT FROM b` name no table.
            _ if token.is_any(&["FROM"]) && is_operator(&tokens[..at]) => {}
            _ if token.is_any(&BEFORE_TABLE) || token.is_any(&AFTER_TABLES) => {
                expected = token.is_any(&BEFORE_TABLE);
                listing.pop();
                listing.push(token.is_any(&["FROM", "JOIN"]));
            }
            _ if was_expected => {
                let parts = dotted(&tokens[at..]);
                let is_cte = |name: &str| ctes.iter().any(|(cte, from)| at >= *from && cte.eq_ignore_ascii_case(name));
                if !matches!(&parts[..], [name] if is_cte(name)) {
                    found.push(parts);
                }
            }
            _ => {}
        }
    }
    found
}

fn is_operator(before: &[Token]) -> bool {
    match before {
        [.., is, distinct] if is.is_any(&["IS", "NOT"]) && distinct.is_any(&["DISTINCT"]) => true,
        [.., function, open, _] if open.is("(") => function.is_any(&["EXTRACT", "SUBSTRING", "TRIM"]),
        _ => false,
    }
}

fn dotted(tokens: &[Token]) -> Parts {
    let mut parts = Vec::new();
    for pair in tokens.chunks(2) {
        parts.extend(pair[0].name());
        if !pair.get(1).is_some_and(|next| next.is(".")) {
            break;
        }
    }
    parts
}

/// Each `name [(columns)] AS [MATERIALIZED] (...)`, with the position from which it hides a view.
fn ctes(tokens: &[Token]) -> Vec<(String, usize)> {
    let recursive = tokens.iter().any(|token| token.is_any(&["RECURSIVE"]));
    let opens = |at: usize| tokens.get(at).is_some_and(|token| token.is("("));
    let cte = |at: usize| {
        let name = tokens[at].name()?;
        let mut next = if opens(at + 1) { lexer::after_group(tokens, at + 1) } else { at + 1 };
        tokens.get(next).filter(|token| token.is_any(&["AS"]))?;
        next += tokens[next..].iter().take_while(|token| token.is_any(&["AS", "NOT", "MATERIALIZED"])).count();
        opens(next).then(|| (name, if recursive { at } else { lexer::after_group(tokens, next) }))
    };
    (0..tokens.len()).filter_map(cte).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_parser_and_the_scan_find_the_same_views() {
        let views =
            [("main", "a"), ("main", "b"), ("raw", "a"), ("main", "my table")].map(|(s, n)| TableName::new(s, n));
        for (sql, expected) in [
            ("SELECT b FROM a", "a"),
            ("SELECT a, b FROM RAW.A AS b, \"my table\" ORDER BY 1, a", "raw.a,my table"),
            ("SELECT 'FROM b' FROM warehouse.main.a__all -- JOIN b", "a"),
            ("WITH a AS (SELECT 1) SELECT * FROM a JOIN b ON true, raw.a", "b,raw.a"),
            ("WITH a AS (SELECT * FROM a), b(x) AS (FROM a) SELECT * FROM b", "a"),
            ("WITH RECURSIVE a AS (SELECT 1 UNION SELECT 2 FROM a) SELECT * FROM a", ""),
            ("SELECT extract(year FROM b), 1 IS DISTINCT FROM b FROM a WHERE d > {StartDate}", "a"),
            ("SELECT 1 WHERE id IN (SELECT id FROM (b JOIN a USING (id)))", "b,a"),
            ("FROM query_table('raw.a')", "raw.a"),
            ("FROM b__History, a__as_of(now()), LATERAL raw.a__as_of(_valid_from)", "b,a,raw.a"),
        ] {
            // No parser takes the second form.
            for sql in [sql.to_owned(), format!("?! {sql}")] {
                let read: Vec<String> = views_read(&sql, &views).iter().map(TableName::to_string).collect();
                assert_eq!(read.join(","), expected, "{sql}");
            }
        }
        assert_eq!(views_read("PIVOT a ON x, b USING sum(y)", &views), views[..1]);
    }
}
