//! `mirrorpond init --files`: a flow for each file or sheet of a folder.

use std::collections::HashSet;
use std::path::Path;

use super::{create, next_step, relative_to, source_name, text};
use crate::cli::invocation::{Exit, Invocation};
use crate::cli::output;
use crate::config::{self, environment::Environment};
use crate::model::{Error, Result, words};
use crate::source::{FoundTable, tables_in};

pub fn run(folder: &Path, invocation: &Invocation) -> Result<Exit> {
    let path = &invocation.config;
    let unusable = |cause: &str| Error::usage(format!("--files: {} {cause}", folder.display()));
    let absolute = std::path::absolute(folder).ok().filter(|folder| folder.is_dir());
    let absolute = absolute.ok_or_else(|| unusable("is not a folder"))?;
    let written = relative_to(path, &absolute).ok_or_else(|| unusable("has a name that is not Unicode"))?;
    let mut tables = Vec::new();
    for found in tables_in(&absolute)? {
        match found {
            Ok(table) => tables.push(table),
            Err(error) => output::note(format_args!("warning: left out {error}")),
        }
    }
    if tables.is_empty() {
        return Err(Error::failed(format!("{} has no table to read", folder.display()))
            .hint("put CSV, TSV, xlsx, xls, ods, Parquet or JSON Lines files into it"));
    }
    let (source, mut taken) = (source_name(&absolute.to_string_lossy()), HashSet::new());
    let names: Vec<String> = tables.iter().map(|table| flow_name(table, &mut taken)).collect();
    let head = text::head(&source, &[("files", text::literal(&written))]);
    let config = head + &body(&source, &names, &tables);
    config::parse(&config, path, &Environment::beside(path))?;
    create(path, &config, || Ok(()))?;

    for (name, doubt) in names.iter().zip(&tables).filter_map(|(name, table)| Some((name, table.doubt.as_ref()?))) {
        output::note(format_args!("warning: {name} will not load as it is: {doubt}"));
    }
    let path = path.to_string_lossy();
    let result = serde_json::json!({ "config": path, "env_file": null, "flows": names, "mirror": null });
    invocation.show(&result, |_| {
        output::line(format_args!("Wrote {path} with {}.", words::count(names.len() as u64, "flow")));
        next_step(&path);
    })
}

/// One that SQL takes without quotes.
fn flow_name(table: &FoundTable, taken: &mut HashSet<String>) -> String {
    let stem = table.file.rsplit_once('.').map_or(&*table.file, |(stem, _)| stem);
    let whole = format!("{stem} {}", table.sheet.as_deref().filter(|_| table.is_one_of_several).unwrap_or_default());
    let parts = whole.split(|c: char| !c.is_alphanumeric()).filter(|part| !part.is_empty());
    let base = parts.collect::<Vec<_>>().join("_").to_lowercase();
    let base = if base.starts_with(char::is_alphabetic) { base } else { format!("t_{base}") };
    let mut names = std::iter::once(base.clone()).chain((2..).map(|number| format!("{base}_{number}")));
    names.find(|name| taken.insert(name.clone())).unwrap_or_default()
}

fn body(source: &str, names: &[String], tables: &[FoundTable]) -> String {
    let source = text::value(source);
    let flow = |(name, table): (&String, &FoundTable)| {
        let sheet =
            table.sheet.as_ref().map(|sheet| format!("    sheet: {}\n", text::value(sheet))).unwrap_or_default();
        let doubt = if table.doubt.is_some() {
            "    # It needs another key to load. `mirrorpond check` says which.\n"
        } else {
            ""
        };
        let file = text::value(&glob::Pattern::escape(&table.file));
        format!("  {}:\n    source: {source}\n    file: {file}\n{sheet}{doubt}", text::scalar(name))
    };
    let flows = names.iter().zip(tables).map(flow).collect::<Vec<_>>().join("\n");
    let steps: String = names
        .iter()
        .map(|name| format!("      - {{ flow: {}, continue_on_error: true }}\n", text::value(name)))
        .collect();
    format!(
        "\n# With a glob, as in file: 'till-*.csv', one flow reads many files.\n\
         # With `key: [...]`, deletes are soft, so rows can be restored.\n\
         flows:\n{flows}\nschedules:\n  \
         # It fires when the files have changed, and then stood still for one interval.\n  \
         fresh:\n    probe: {{ source: {source}, rule: files, every: 10s }}\n    steps:\n{steps}"
    )
}
