//! A schedule's change probe.

use std::time::Duration;

use super::values;
use crate::config::node::At;
use crate::config::written::{self, Rule};
use crate::config::{Probe, ProbeRule, Settings, SourceKind};
use crate::model::Result;
use crate::model::sql::lexer;

const DEFAULT_EVERY: Duration = Duration::from_secs(10);

pub fn probe(written: written::Probe, at: &At<'_>, settings: &Settings) -> Result<Probe> {
    let source = values::named("source", &written.source, &settings.sources, &at.key("source"))?;
    let is_folder = matches!(source.kind, SourceKind::Files(_));
    let implied = if is_folder { Some(Rule::Files) } else { written.query.as_ref().map(|_| Rule::Query) };
    let rule = written.rule.or(implied).ok_or_else(|| {
        at.error("`rule` is missing", "add one of: count_max, count, max, pg_counters, change_tracking, query")
    })?;
    let (name, takes, database): (_, &[&str], _) = match rule {
        Rule::CountMax => ("count_max", &["table", "column"], None),
        Rule::Count => ("count", &["table"], None),
        Rule::Max => ("max", &["table", "column"], None),
        Rule::PgCounters => ("pg_counters", &["table", "tables"], Some("PostgreSQL")),
        Rule::ChangeTracking => ("change_tracking", &[], Some("SQL Server")),
        Rule::Query => ("query", &["query"], None),
        Rule::Files => ("files", &[], None),
    };
    match (&source.kind, database) {
        (SourceKind::Http(_), _) => {
            let cause = format!("a probe runs SQL, and {} is an HTTP source", source.name);
            return Err(at.key("source").error(cause, "use `every` or `cron` in place of the probe"));
        }
        _ if is_folder != matches!(rule, Rule::Files) => {
            let (kind, fix) = if is_folder { ("a folder", "use files") } else { ("a database", "use count_max") };
            return Err(at.key("rule").error(format!("{name} does not work on {kind}, as {} is", source.name), fix));
        }
        (SourceKind::Sqlite(_), Some(database)) => {
            let cause = format!("{name} works only on {database}, and {} is a SQLite file", source.name);
            return Err(at.key("rule").error(cause, "use count_max"));
        }
        _ => {}
    }
    let needer = format!("the rule {name}");
    let unused: Vec<&str> =
        ["table", "tables", "column", "query"].into_iter().filter(|key| !takes.contains(key)).collect();
    values::refuse(at, &unused, &format!("{needer} does not use this key"), "remove it, or choose another rule")?;
    values::at_most_one(at, &["table", "tables"])?;
    let mut tables = values::names(written.table.or(written.tables), &at.key("table"))?;
    if tables.len() > 1 && !takes.contains(&"tables") {
        return Err(at
            .key("table")
            .error(format!("{needer} watches one table"), "use pg_counters or `query` for more"));
    }
    let table = || values::required(tables.first().cloned(), at, "table", &needer);
    let column = || values::required(written.column, at, "column", &needer);
    let rule = match rule {
        Rule::CountMax => ProbeRule::CountMax { table: table()?, column: column()? },
        Rule::Count => ProbeRule::Count { table: table()? },
        Rule::Max => ProbeRule::Max { table: table()?, column: column()? },
        Rule::PgCounters => {
            table()?;
            ProbeRule::PgCounters { tables: std::mem::take(&mut tables) }
        }
        Rule::ChangeTracking => ProbeRule::ChangeTracking,
        Rule::Files => ProbeRule::Files { patterns: Vec::new() },
        Rule::Query => {
            ProbeRule::Query(select(values::required(written.query, at, "query", &needer)?, &at.key("query"))?)
        }
    };
    let every = values::duration(written.every.as_deref(), &at.key("every"))?.unwrap_or(DEFAULT_EVERY);
    Ok(Probe { source: written.source, rule, every })
}

fn select(sql: String, at: &At<'_>) -> Result<String> {
    if lexer::readings(&sql).iter().any(|tokens| lexer::is_one_select(tokens)) {
        return Ok(sql);
    }
    Err(at.error("a probe's query must be one SELECT or WITH statement", "write one that gives a single row"))
}
