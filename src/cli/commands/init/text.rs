//! The config that `init` writes. It is put together as text, because a serializer drops comments.

use super::survey::{Proposal, Survey};

const HEAD: &str = "\
# Written by `mirrorpond init`, and yours to edit.
#   mirrorpond check   connects, and warns of what will go wrong
#   mirrorpond run     loads every flow
#   mirrorpond serve   runs the schedules, the console and the SQL endpoint

# data_dir: data            # holds warehouse.duckdb and state.sqlite
# timezone: Europe/Lisbon   # for windows and cron; the default is the system's
# memory_limit: 1GB
";

pub const FLAG_COMMENT: &str = "# rows with this flag leave the view";

/// The part up to and with the source, whose values may hold `${NAME}`.
pub fn head(source: &str, keys: &[(&str, String)]) -> String {
    let keys: String = keys.iter().map(|(key, value)| format!("    {key}: {}\n", scalar(value))).collect();
    format!("{HEAD}\nsources:\n  {}:\n{keys}", scalar(source))
}

pub fn body(source: &str, survey: &Survey) -> String {
    let flows: Vec<String> = survey.flows.iter().map(|proposal| flow(source, proposal)).collect();
    let skipped: String = survey
        .skipped
        .iter()
        .map(|(table, _)| format!("# Left out, as it could not be read: {}\n", scalar(table)))
        .collect();
    let step = |flow: &Proposal, mode: &str| {
        format!("      - {{ flow: {}{mode}, continue_on_error: true }}\n", value(&flow.name))
    };
    let incremental = survey.flows.iter().filter(|flow| flow.suggestion.cursor.is_some());
    let mut fresh: String = incremental.map(|flow| step(flow, "")).collect();
    if !fresh.is_empty() {
        fresh = format!("  fresh:\n    every: 10m\n    steps:\n{fresh}\n");
    }
    let diffs: String = survey.flows.iter().filter(|flow| flow.suggestion.diffs).map(|flow| step(flow, "")).collect();
    if !diffs.is_empty() {
        fresh += &format!(
            "  # A diff load sends little, but the source scans the table.\n  diffs:\n    every: 1h\n    steps:\n{diffs}\n"
        );
    }
    let nightly: String = survey
        .flows
        .iter()
        .map(|flow| step(flow, if flow.suggestion.cursor.is_some() { ", mode: sweep" } else { "" }))
        .collect();
    format!(
        "\n{skipped}flows:\n{}\nschedules:\n{fresh}  \
         # A full load sees deleted rows by itself. An incremental one needs a sweep for that.\n  \
         nightly:\n    cron: \"0 3 * * *\"\n    steps:\n{nightly}",
        flows.join("\n")
    )
}

fn flow(source: &str, Proposal { name, table, suggestion: flow, flag, .. }: &Proposal) -> String {
    let key = list(&flow.key);
    let columns = match &flow.columns()[..] {
        [] => String::new(),
        columns => format!("columns: [{}]  # all that this login may read\n    ", list(columns)),
    };
    let load = match &flow.cursor {
        Some(cursor) => format!(
            "key: [{key}]\n    load: incremental\n    cursor: {}  # right only if every change sets this column",
            value(cursor)
        ),
        None if flow.diffs => {
            format!("key: [{key}]\n    load: diff  # large and without a cursor: only the rows that differ are read")
        }
        None if flow.has_children => {
            "# It includes the rows of tables that inherit from it. Set `key` only if those never repeat it.".into()
        }
        None if key.is_empty() => {
            "# No key was found. With `key: [...]`, deletes are soft, so rows can be restored.".into()
        }
        None => format!(
            "key: [{key}]\n    # Read in full each time. With a `cursor` column, `load: incremental` reads less."
        ),
    };
    let flag = flag.as_ref().map(|flag| format!("    deleted_when: {}  {FLAG_COMMENT}\n", value(&flag.condition)));
    let flag = flag.unwrap_or_default();
    format!(
        "  {}:\n    source: {}\n    table: {}\n    {columns}{load}\n{flag}",
        scalar(name),
        value(source),
        value(table)
    )
}

/// `text` with nothing in it taken for a variable.
pub fn literal(text: &str) -> String {
    text.replace("${", "$${")
}

pub fn list(texts: &[String]) -> String {
    texts.iter().map(|text| value(text)).collect::<Vec<_>>().join(", ")
}

pub fn value(text: &str) -> String {
    scalar(&literal(text))
}

/// `text` as YAML that means the same inside and outside of braces.
pub fn scalar(text: &str) -> String {
    let is_word = text.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && text.chars().all(|c| c.is_alphanumeric() || "_./".contains(c))
        && !["null", "true", "false", "yes", "no", "on", "off"].contains(&text.to_ascii_lowercase().as_str());
    let is_hidden = |c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}');
    if is_word {
        text.to_owned()
    } else if text.contains(is_hidden) {
        let escaped =
            |c: char| if is_hidden(c) || "\"\\".contains(c) { format!("\\u{:04x}", c as u32) } else { c.into() };
        format!("\"{}\"", text.chars().map(escaped).collect::<String>())
    } else if text.contains('\'') && !text.contains(['"', '\\']) {
        format!("\"{text}\"")
    } else {
        format!("'{}'", text.replace('\'', "''"))
    }
}
