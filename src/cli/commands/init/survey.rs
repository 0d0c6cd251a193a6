//! What the source's catalog suggests for each table.

use std::collections::HashMap;

use crate::config::{Glob, unquoted};
use crate::model::{Error, Result, TableName, words};
use crate::source::{Catalog, CatalogTable, DeleteFlag, Suggestion, delete_flag, suggest};

#[derive(Default)]
pub struct Survey {
    pub flows: Vec<Proposal>,
    /// The tables that could not be read.
    pub skipped: Vec<(String, Error)>,
}

pub struct Proposal {
    pub name: String,
    pub table: String,
    pub bare_name: String,
    pub suggestion: Suggestion,
    pub flag: Option<DeleteFlag>,
}

pub fn survey(catalog: &mut Catalog, globs: &[String]) -> Result<Survey> {
    let tables = chosen(catalog.tables()?, globs)?;
    let mut survey = Survey::default();
    for (table, name) in tables.iter().zip(flow_names(&tables)) {
        match suggest(catalog, &table.name) {
            Ok(suggestion) => {
                let flag = delete_flag(catalog, &table.name, &suggestion.readable);
                let (table, bare_name) = (table.name.clone(), table.bare_name.clone());
                survey.flows.push(Proposal { name, table, bare_name, suggestion, flag });
            }
            Err(error) => survey.skipped.push((table.name.clone(), error)),
        }
    }
    match survey.skipped.first() {
        Some((table, error)) if survey.flows.is_empty() => Err(error.clone().context(table)),
        _ => Ok(survey),
    }
}

/// A view is taken only when it is asked for: it usually repeats what the tables hold.
fn chosen(mut tables: Vec<CatalogTable>, globs: &[String]) -> Result<Vec<CatalogTable>> {
    let matches = |glob: &String, table: &CatalogTable| Glob::new(glob).matches_table(&table.name, &table.bare_name);
    if let Some(glob) = globs.iter().find(|glob| !tables.iter().any(|table| matches(glob, table))) {
        let names: Vec<&str> = tables.iter().map(|table| table.bare_name.as_str()).collect();
        return Err(Error::usage(format!("--tables: no table matches {glob}")).hint(
            match words::closest(glob, &names) {
                Some(close) => format!("did you mean {close}?"),
                None if names.is_empty() => "this login sees no tables at all".to_owned(),
                None => format!("there are: {}", words::sample(&names, 30)),
            },
        ));
    }
    tables
        .retain(|table| if globs.is_empty() { !table.is_view } else { globs.iter().any(|glob| matches(glob, table)) });
    if tables.is_empty() {
        return Err(Error::failed("the source has no tables that this login can see")
            .hint("check the database's name and the login's rights; for views, name them with --tables"));
    }
    Ok(tables)
}

/// Each table's bare name, unless the warehouse could not tell it from another's.
fn flow_names(tables: &[CatalogTable]) -> Vec<String> {
    let mut counts: HashMap<String, usize> = HashMap::new();
    tables.iter().for_each(|table| *counts.entry(table.bare_name.to_ascii_lowercase()).or_default() += 1);
    let count = |name: &str| counts.get(&name.to_ascii_lowercase()).copied().unwrap_or(0);
    let mut names: Vec<String> = Vec::new();
    for table in tables {
        let stem = if count(&table.bare_name) == 1 {
            table.bare_name.clone()
        } else {
            unquoted(&table.name).replace('.', "_")
        };
        let stem = stem.replace(char::is_control, "_");
        let (mut name, mut number) = (stem.clone(), 1);
        while name.trim().is_empty()
            || name == "<<"
            || name.to_ascii_lowercase().ends_with(TableName::ALL_SUFFIX)
            || names.iter().any(|taken| taken.eq_ignore_ascii_case(&name))
            || (!name.eq_ignore_ascii_case(&table.bare_name) && count(&name) > 0)
        {
            number += 1;
            name = format!("{stem}_{number}");
        }
        names.push(name);
    }
    names
}
