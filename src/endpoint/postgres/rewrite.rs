//! Respells what DuckDB does not know in the SQL that PostgreSQL's clients send. The result
//! is checked like any other SQL.

use super::editing::{edit, string_value};
use super::variables::Variables;
use super::{catalog, expressions, format};
use crate::model::sql::lexer::{self, Kind, Token};

/// Types that name an entry of the catalog. Their text does as well.
const NAME_TYPES: &[&str] = &["regclass", "regnamespace", "regproc", "regprocedure", "regrole", "regtype"];

/// Columns of `pg_type` that are a function's name and its number at once. Here they hold the name.
const FUNCTION_COLUMNS: &[&str] = &["typinput", "typoutput", "typreceive", "typsend"];

/// What generated SQL has before a dot: Power BI's names for subqueries, and the schemas that drivers search.
const TOOL_QUALIFIERS: &[&str] =
    &["\"_\"", "\"$Table\"", "\"$Outer\"", "\"$Inner\"", "\"rows\"", "pg_catalog", "information_schema"];

pub fn to_duckdb(sql: &str, variables: &Variables) -> String {
    let is_metabase = variables.get("application_name").starts_with("Metabase");
    let is_generated = is_metabase || has_tool_qualifier(sql);
    let mut sql = edit(&edit_starts(sql, unqualified), |sql, at| expressions::split_setting(sql, at, variables));
    if is_metabase {
        sql = edit(&sql, expressions::whole_division);
    }
    if is_generated {
        sql = edit(&sql, expressions::respelled_for_tools);
    }
    let sql = edit(&edit(&sql, format::respelled), expressions::respelled);
    edit_starts(&edit_starts(&sql, function_numbers), respelled)
}

fn has_tool_qualifier(sql: &str) -> bool {
    let is_qualifier = |token: &Token<'_>| TOOL_QUALIFIERS.iter().any(|name| name.eq_ignore_ascii_case(token.text));
    lexer::tokens(sql).windows(2).any(|pair| pair[1].is(".") && is_qualifier(&pair[0]))
}

/// `rule` may replace the first few of the tokens that it is shown.
fn edit_starts(sql: &str, rule: fn(&[Token<'_>]) -> Option<(usize, String)>) -> String {
    edit(sql, |sql, at| rule(&sql.tokens[at..]).map(|(length, text)| vec![sql.replace(at..at + length, text)]))
}

fn names(token: &Token<'_>, name: &str) -> bool {
    token.text.trim_matches('"').eq_ignore_ascii_case(name)
}

/// The stand-ins for the catalog are temporary objects, which DuckDB finds first by their bare names.
fn unqualified(tokens: &[Token<'_>]) -> Option<(usize, String)> {
    match tokens {
        [schema, dot, ..] if dot.is(".") && names(schema, "pg_catalog") => Some((2, String::new())),
        [schema, dot, name, ..] if dot.is(".") && names(schema, "information_schema") => {
            catalog::information_schema_name(&name.text.trim_matches('"').to_lowercase()).map(|name| (3, name))
        }
        _ => None,
    }
}

/// Where one of [`FUNCTION_COLUMNS`] is compared with a number, names are compared instead. That of 0 is `-`.
fn function_numbers(tokens: &[Token<'_>]) -> Option<(usize, String)> {
    let is_function = |token: &Token<'_>| token.is_any(FUNCTION_COLUMNS);
    match tokens {
        [oid, equals, rest @ ..] if oid.is("oid") && equals.is("=") => {
            is_function(rest.get(column_at(rest))?).then(|| (1, "proname".to_owned()))
        }
        [column, rest @ ..] if is_function(column) => {
            let operator = rest.iter().take_while(|token| token.is_any(&["=", "!", "<", ">"])).count();
            let at = operator + column_at(&rest[operator..]);
            let name = match rest.get(at).filter(|_| operator > 0)? {
                number if number.is("0") => "'-'",
                number if number.is("oid") => "proname",
                _ => return None,
            };
            Some((at + 2, tokens[..=at].iter().map(|token| token.text).chain([name]).collect()))
        }
        _ => None,
    }
}

/// The position of a column's name, which may follow its table's.
fn column_at(tokens: &[Token<'_>]) -> usize {
    if tokens.get(1).is_some_and(|dot| dot.is(".")) { 2 } else { 0 }
}

fn respelled(tokens: &[Token<'_>]) -> Option<(usize, String)> {
    let is_cast = |a: &Token<'_>, b: &Token<'_>| a.is(":") && b.is(":");
    match tokens {
        [operator, open, rest @ ..] if operator.is("operator") && open.is("(") => {
            let length = rest.iter().position(|token| token.kind != Kind::Symbol || token.is(")"))?;
            let symbols: String = rest[..length].iter().map(|token| token.text).collect();
            (length > 0 && rest[length].is(")")).then(|| (length + 3, format!(" {symbols} ")))
        }
        [collate, name, ..] if collate.is("collate") && names(name, "default") => Some((2, String::new())),
        [text, a, b, ty, ..] if text.kind == Kind::Text && is_cast(a, b) && ty.is_any(&["regclass", "regtype"]) => {
            Some((4, format!(" to_{}({})", ty.text.to_lowercase(), text.text)))
        }
        [text, a, b, ty, ..] if is_cast(a, b) && ty.is("bytea") => {
            // To DuckDB only the first two digits are hex.
            let digits = string_value(text)?.strip_prefix("\\x").and_then(|digits| hex::decode(digits).ok())?;
            Some((1, format!(" unhex('{}')", hex::encode(digits))))
        }
        [text, a, b, _, bracket, ..] if is_cast(a, b) && bracket.is("[") => {
            // An array of plain words and numbers differs from a list only in its brackets.
            let items = text.text.strip_prefix("'{")?.strip_suffix("}'")?;
            items.chars().all(|c| c.is_alphanumeric() || "_,.- \"".contains(c)).then(|| (1, format!("'[{items}]'")))
        }
        [a, b, ty, ..] if is_cast(a, b) && (ty.is_any(NAME_TYPES) || ty.is("name")) => {
            Some((3, "::VARCHAR".to_owned()))
        }
        [word, ty, close, ..] if word.is("as") && ty.is_any(NAME_TYPES) && close.is(")") => {
            Some((2, "AS VARCHAR".to_owned()))
        }
        [function, open, ..] if function.is("json_build_object") && open.is("(") => Some((1, "json_object".to_owned())),
        [a, b, ty, ..] if is_cast(a, b) && ty.is("jsonb") => Some((3, "::JSON".to_owned())),
        _ => None,
    }
}
