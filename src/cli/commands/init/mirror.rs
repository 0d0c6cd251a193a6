//! The mirror that `init --mirror` writes.

use indexmap::IndexMap;

use super::survey::{Proposal, Survey};
use super::text::{FLAG_COMMENT, list, scalar, value};
use crate::config::Glob;
use crate::model::quote_name;
use crate::source::DeleteFlag;

/// The source's, unless a table has that.
pub fn name(source: &str, survey: &Survey) -> String {
    let mut name = source.to_owned();
    while survey.flows.iter().any(|flow| flow.bare_name.eq_ignore_ascii_case(&name)) {
        name.push_str("_mirror");
    }
    name
}

pub fn body(source: &str, globs: &[String], survey: &Survey) -> String {
    let mut keys = format!("    sources: [{}]  # add the other branches here\n", value(source));
    if !globs.is_empty() {
        keys += &format!("    tables: [{}]\n", list(globs));
    }
    if !survey.skipped.is_empty() {
        let skipped: Vec<String> = survey.skipped.iter().map(|(table, _)| only(table)).collect();
        keys += &format!("    except: [{}]  # these could not be read\n", list(&skipped));
    }
    let usual = usual_flag(survey);
    if let Some(flag) = usual {
        keys += &format!("    each:\n      deleted_when: {}  {FLAG_COMMENT}\n", value(&flag.condition));
    }
    let overrides: String = survey.flows.iter().filter_map(|flow| table_override(flow, usual)).collect();
    if !overrides.is_empty() {
        keys += &format!("    override:\n{overrides}");
    }
    let name = value(&name(source, survey));
    let sweep = match survey.flows.iter().any(|flow| !flow.suggestion.key.is_empty()) {
        true => format!("      - {{ flow: {name}, mode: sweep }}\n"),
        false => String::new(),
    };
    format!(
        "\n# Each table's key and load are chosen when it is first seen. `mirrorpond check` shows them.\n\
         mirrors:\n  {name}:\n{keys}\nschedules:\n  \
         # Tables without a cursor are scanned at each run. Go faster if the source can bear that.\n  \
         fresh:\n    every: 1h\n    steps: {name}\n\n  \
         # An incremental load needs a sweep to see deleted rows.\n  \
         nightly:\n    cron: \"0 3 * * *\"\n    steps:\n      - {{ flow: {name}, continue_on_error: true }}\n{sweep}"
    )
}

/// The commonest flag that means the same in every table with its column, since `each` applies to all those.
fn usual_flag(survey: &Survey) -> Option<&DeleteFlag> {
    let mut uses: IndexMap<&DeleteFlag, usize> = IndexMap::new();
    survey.flows.iter().filter_map(|flow| flow.flag.as_ref()).for_each(|flag| *uses.entry(flag).or_default() += 1);
    let having = |flag: &DeleteFlag| {
        let has_it = |flow: &&Proposal| {
            flow.suggestion.readable.iter().any(|column| column.name.to_lowercase() == flag.column.to_lowercase())
        };
        survey.flows.iter().filter(has_it).count()
    };
    uses.into_iter().filter(|(flag, uses)| having(flag) == *uses).max_by_key(|(_, uses)| *uses).map(|(flag, _)| flag)
}

fn table_override(flow: &Proposal, usual: Option<&DeleteFlag>) -> Option<String> {
    let into = (flow.name != flow.bare_name).then(|| format!("into: {}", value(&quote_name(&flow.name))));
    let flag = flow.flag.as_ref().filter(|flag| Some(*flag) != usual);
    let keys =
        Vec::from_iter(into.into_iter().chain(flag.map(|flag| format!("deleted_when: {}", value(&flag.condition)))));
    (!keys.is_empty()).then(|| format!("      {}: {{ {} }}\n", scalar(&only(&flow.table)), keys.join(", ")))
}

/// The glob that matches this table alone.
fn only(table: &str) -> String {
    if Glob::has_wildcards(table) { glob::Pattern::escape(table) } else { table.to_owned() }
}
