//! `format` has `%s`, `%I` and `%L` in PostgreSQL, and `{}` in DuckDB, which would hand back the former unfilled.
//! A template with a placeholder of DuckDB's stays DuckDB's.

use super::editing::{Edit, Sql};
use crate::model::quote_text;

pub fn respelled(sql: &Sql<'_>, at: usize) -> Option<Vec<Edit>> {
    let close = sql.call(at, "format")?;
    let commas = sql.separators(at + 1, ",");
    let first = *commas.first()?;
    let Some((template, _)) = sql.string(at + 2).filter(|(_, after)| *after == first) else {
        return Some(vec![sql.after(at + 1, "_pg_computed_template("), sql.replace(first..first + 1, "),")]);
    };
    if !template.contains('%') || has_braces(&template) {
        return None;
    }
    let (template, functions) = match translate(&template, commas.len()) {
        Ok(translated) => translated,
        Err(problem) => {
            return Some(vec![sql.replace(at + 2..first, format!("error({})::VARCHAR", quote_text(problem)))]);
        }
    };
    let mut edits = vec![sql.replace(at + 2..first, quote_text(&template))];
    for ((comma, end), function) in commas.iter().zip(commas[1..].iter().chain([&close])).zip(functions) {
        edits.push(sql.replace(*comma..comma + 1, format!(", {}(", function.unwrap_or("concat"))));
        edits.push(sql.before(*end, ")"));
    }
    Some(edits)
}

/// Whether it has `{}`, `{1}` or `{:…}`.
fn has_braces(template: &str) -> bool {
    let is_placeholder = |rest: &str| rest.trim_start_matches(|c: char| c.is_ascii_digit()).starts_with(['}', ':']);
    template.split('{').skip(1).any(is_placeholder)
}

/// DuckDB's template, and the function that spells each argument that it uses.
fn translate(template: &str, arguments: usize) -> Result<(String, Vec<Option<&'static str>>), &'static str> {
    let template = template.replace('{', "{{").replace('}', "}}");
    let (mut translated, mut functions) = (String::new(), vec![None; arguments]);
    let (mut rest, mut position) = (template.as_str(), 0_usize);
    while let Some((text, after)) = rest.split_once('%') {
        translated.push_str(text);
        let (options, after) = after.split_at(after.find(|c| !"0123456789$-".contains(c)).unwrap_or(after.len()));
        let function = match after.chars().next() {
            Some('%') if options.is_empty() => None,
            Some('s') => Some("concat"),
            Some('I') => Some("_pg_identifier"),
            Some('L') => Some("quote_nullable"),
            _ => return Err("format() knows %s, %I, %L and %%; for numbers there is printf()"),
        };
        rest = &after[1..];
        let Some(function) = function else {
            translated.push('%');
            continue;
        };
        let (number, width) = options.split_once('$').map_or((None, options), |(number, width)| (Some(number), width));
        position = number.map_or(position + 1, |number| number.parse().unwrap_or(0));
        let used = position.checked_sub(1).and_then(|index| functions.get_mut(index));
        if used.ok_or("too few arguments for format()")?.replace(function).is_some_and(|other| other != function) {
            return Err("format() spells an argument in one way only; pass it twice");
        }
        let padding = match width.strip_prefix('-') {
            Some(width) => format!(":<{width}"),
            None => format!(":>{width}"),
        };
        translated.push_str(&format!("{{{}{padding}}}", position - 1));
    }
    Ok((translated + rest, functions))
}
