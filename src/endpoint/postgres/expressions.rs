//! Expressions that BI tools generate, and that DuckDB would refuse or, worse, read in another way.

use super::editing::{Edit, Sql};
use super::variables::Variables;
use crate::model::quote_text;

/// For a `numeric` of no size, which in DuckDB has three places and in PostgreSQL all that it needs.
const WIDE_DECIMAL: &str = "DECIMAL(38, 10)";

pub fn respelled(sql: &Sql<'_>, at: usize) -> Option<Vec<Edit>> {
    [substring, to_timestamp, json_path, function_in_from, relation_number].iter().find_map(|rule| rule(sql, at))
}

/// These have a meaning in DuckDB too, which a person's SQL keeps.
pub fn respelled_for_tools(sql: &Sql<'_>, at: usize) -> Option<Vec<Edit>> {
    like(sql, at).or_else(|| unsized_cast(sql, at))
}

/// In PostgreSQL a backslash escapes by default. A pattern with any other backslash was not written for that.
fn like(sql: &Sql<'_>, at: usize) -> Option<Vec<Edit>> {
    let (pattern, after) = sql.has_any(at, &["like", "ilike"]).then(|| sql.string(at + 1))??;
    let only_escapes = pattern.replace("\\\\", "").split('\\').skip(1).all(|rest| rest.starts_with(['_', '%']));
    let is_whole = !sql.has_any(after, &["escape", "collate", "|", ":"]);
    (pattern.contains('\\') && only_escapes && is_whole).then(|| vec![sql.after(after - 1, " ESCAPE '\\' ")])
}

/// `substring(text FROM 'pattern')` gives the pattern's first group, or else all of the match.
fn substring(sql: &Sql<'_>, at: usize) -> Option<Vec<Edit>> {
    let close = sql.call(at, "substring")?;
    let from = *sql.separators(at + 1, "from").first()?;
    // So stands a parameter while its statement is described.
    let null = sql.has(from + 1, &["(", "null", ":", ":", "varchar", ")"]).then(|| (String::new(), from + 7));
    let (pattern, after) = sql.string(from + 1).or(null)?;
    (after == close && pattern.parse::<i64>().is_err()).then(|| {
        vec![
            sql.replace(at..at + 1, "regexp_extract_all"),
            sql.replace(from..from + 1, ","),
            sql.replace(close..close + 1, format!(", {})[1]", u8::from(has_group(&pattern)))),
        ]
    })
}

fn has_group(pattern: &str) -> bool {
    let (mut characters, mut in_class) = (pattern.chars().peekable(), false);
    while let Some(character) = characters.next() {
        match character {
            '\\' => drop(characters.next()),
            '[' | ']' => in_class = character == '[',
            '(' if !in_class && characters.peek() != Some(&'?') => return true,
            _ => {}
        }
    }
    false
}

/// With a template of numbers, such as `YYYYMMDDHH24MISS`.
fn to_timestamp(sql: &Sql<'_>, at: usize) -> Option<Vec<Edit>> {
    let close = sql.call(at, "to_timestamp")?;
    let start = sql.separators(at + 1, ",").first()? + 1;
    let (template, _) = sql.string(start).filter(|(_, after)| *after == close)?;
    let codes = [("YYYY", "%Y"), ("MM", "%m"), ("DD", "%d"), ("HH24", "%H"), ("MI", "%M"), ("SS", "%S")];
    let template = codes.iter().fold(template, |template, (theirs, ours)| template.replace(theirs, ours));
    let end = format!("{})::TIMESTAMPTZ", quote_text(&template));
    Some(vec![sql.replace(at..at + 1, "strptime"), sql.replace(start..close + 1, end)])
}

/// `json #>> path`, and `#>`.
fn json_path(sql: &Sql<'_>, at: usize) -> Option<Vec<Edit>> {
    let is_text = sql.has(at, &["#", ">"]).then(|| sql.has(at + 2, &[">"]))?;
    let (start, arrow) = if is_text { (at + 3, " ->> _pg_pointer(") } else { (at + 2, " -> _pg_pointer(") };
    let mut edits = vec![sql.replace(at..start, arrow)];
    let mut after = match sql.string(start) {
        Some((array, after)) => {
            let items = array.strip_prefix('{')?.strip_suffix('}')?;
            edits.push(sql.replace(start..after, format!("{}::VARCHAR[]", quote_text(&format!("[{items}]")))));
            after
        }
        None => sql.partner(start + usize::from(sql.has(start, &["array"]))).filter(|close| *close > start)? + 1,
    };
    // DuckDB would make numbers of the keys beside an index.
    let array = start + usize::from(sql.has(start, &["("]));
    if sql.has(array, &["array", "["]) {
        let items = sql.separators(array + 1, ",").into_iter().chain([array + 1]).map(|before| before + 1);
        let indexes = items.filter(|item| sql.tokens.get(*item).is_some_and(|item| item.text.parse::<u32>().is_ok()));
        edits.extend(indexes.map(|index| sql.after(index, "::VARCHAR")));
    }
    after += if sql.has(after, &[":", ":", "text", "[", "]"]) { 5 } else { 0 };
    edits.push(sql.after(after - 1, ")"));
    if sql.has(after, &[")", ":", ":", "decimal"]) && !sql.has(after + 4, &["("]) {
        edits.push(sql.replace(after + 3..after + 4, WIDE_DECIMAL));
    }
    Some(edits)
}

/// In PostgreSQL any function can stand for a table of one row. These are the ones that clients put there.
fn function_in_from(sql: &Sql<'_>, at: usize) -> Option<Vec<Edit>> {
    let functions = ["string_to_array", "parse_ident", "current_schemas"];
    let close = functions.iter().find_map(|function| sql.call(at, function))?;
    (sql.is_in_from(at) && sql.follows(at, &["from", ",", "join", "lateral"]))
        .then(|| vec![sql.before(at, " unnest(["), sql.after(close, "])")])
}

/// Grafana splits the search path within a table function, where the stand-in's subquery may not stand.
pub fn split_setting(sql: &Sql<'_>, at: usize, variables: &Variables) -> Option<Vec<Edit>> {
    let close = sql.call(at + 2, "current_setting").filter(|_| sql.has(at, &["string_to_array", "("]))?;
    let (name, _) = sql.string(at + 4).filter(|(_, after)| *after == close)?;
    Some(vec![sql.replace(at + 2..close + 1, quote_text(variables.show(&name)?.1))])
}

/// `$1::regclass::oid`
fn relation_number(sql: &Sql<'_>, at: usize) -> Option<Vec<Edit>> {
    let is_parameter = sql.has(at, &["("]) && sql.follows(at, &["=", "(", ",", "select"]);
    let after = if is_parameter { sql.partner(at)? + 1 } else { sql.tokens[at].string().map(|_| at + 1)? };
    (sql.has(after, &[":", ":", "regclass", ":", ":", "oid"]))
        .then(|| vec![sql.before(at, " _pg_relation("), sql.replace(after..after + 6, ")")])
}

/// Tools write these casts to gain precision, and DuckDB's types of those names would lose it.
fn unsized_cast(sql: &Sql<'_>, at: usize) -> Option<Vec<Edit>> {
    let close = sql.call(at, "cast").filter(|close| sql.follows(close - 1, &["as"]))?;
    let ty = match sql.tokens[close - 1] {
        ty if ty.is("float") => "DOUBLE",
        ty if ty.is_any(&["decimal", "numeric"]) => WIDE_DECIMAL,
        _ => return None,
    };
    Some(vec![sql.replace(close - 1..close, ty)])
}

/// Metabase counts quarters, weeks, hours and minutes by dividing an integer, or a difference of dates.
pub fn whole_division(sql: &Sql<'_>, at: usize) -> Option<Vec<Edit>> {
    let dividends: [&[&str]; 2] = [&["as", "integer", ")", "/"], &["as", "date", ")", ")", "/"]];
    let divisor = at + dividends.iter().find(|end| sql.has(at, end))?.len();
    sql.has_any(divisor, &["3", "7", "60", "3600"]).then(|| vec![sql.after(divisor - 1, "/")])
}
