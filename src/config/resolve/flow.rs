//! A flow, and the combinations of its keys that make no sense.

use std::time::Duration;

use super::{changes, columns, constants, masks, origin, query_file, values, variables};
use crate::config::node::At;
use crate::config::{
    Changes, Configure, Feed, Flow, Load, Lookback, MaxDeleted, OnBadRow, Origin, Settings, Sweep, Write, units,
    written,
};
use crate::model::sql::lexer::{self, Kind};
use crate::model::{PeriodSpec, Result, TableName};

const DEFAULT_WINDOW_DAYS: u32 = 30;
const DEFAULT_CONFIGURE_TIMEOUT: Duration = Duration::from_secs(60);
const RESERVED_SCHEMAS: [&str; 6] =
    [TableName::BOOKKEEPING_SCHEMA, origin::WAREHOUSE, "temp", "system", "information_schema", "pg_catalog"];

pub fn flow(name: &str, mut written: written::Flow, at: &At<'_>, settings: &mut Settings) -> Result<Flow> {
    values::name(name, at)?;
    if written.load != Some(written::Load::Changes) {
        values::refuse(at, &["changes"], "only a change feed has `changes`", "add `load: changes`")?;
    }
    let query_file = query_file::take_in(&mut written, at, settings)?;
    let origin = origin::origin(&mut written, at, settings)?;
    let key = values::names(written.key, &at.key("key"))?;
    let load = match written.load.unwrap_or(written::Load::Full) {
        written::Load::Full => Load::Full,
        written::Load::Window => Load::Window,
        written::Load::Incremental => Load::Incremental,
        written::Load::Diff => Load::Diff,
        written::Load::Changes => {
            let feed = written.changes.ok_or_else(|| {
                at.key("load").error("a change feed needs `changes`", "add it, with the feed's `table` or `files`")
            })?;
            Load::Changes(changes::changes(feed, &at.key("changes"), &origin, &settings.dir)?)
        }
    };
    let sweep = written.sweep.unwrap_or_default();
    let timeout = values::duration(written.configure_timeout.as_deref(), &at.key("configure_timeout"))?;
    let command = written.configure.map(|command| values::command(command, &at.key("configure"), &settings.dir));
    let window = written.window.map(|period| values::period(period, &at.key("window"))).transpose()?;
    let mut cursor = values::names(written.cursor, &at.key("cursor"))?.into_iter();
    let mut flow = Flow {
        name: name.to_owned(),
        selection: columns::selection(written.columns, written.exclude, at)?,
        types: columns::types(written.types.unwrap_or_default(), &at.key("types"), &origin)?,
        masks: written.mask.into_iter().flatten().collect(),
        constants: constants::constants(
            constants::of_source(&origin, settings),
            written.constants,
            &at.key("constants"),
        )?,
        into: destination(name, written.into, at)?,
        inputs: Vec::new(),
        optional_columns: Vec::new(),
        neighbours: Vec::new(),
        mirror: None,
        fault: None,
        states_write: written.write.is_some(),
        write: written.write.unwrap_or(match load {
            Load::Full | Load::Diff => Write::Replace,
            Load::Window => Write::ReplaceWindow,
            Load::Incremental if key.is_empty() => Write::Append,
            Load::Incremental | Load::Changes(_) => Write::Upsert,
        }),
        cursor: cursor.next(),
        tiebreakers: cursor.collect(),
        lookback: written.lookback.map(|text| lookback(&text.0, &at.key("lookback"))).transpose()?,
        window_column: values::optional(written.window_column, &at.key("window_column"))?,
        window: window
            .filter(|window| !window.is_empty())
            .unwrap_or_else(|| PeriodSpec { past_days: Some(DEFAULT_WINDOW_DAYS), ..PeriodSpec::default() }),
        deleted_when: values::warehouse_sql(written.deleted_when, &at.key("deleted_when"))?,
        delete_where: values::warehouse_sql(written.delete_where, &at.key("delete_where"))?,
        max_deleted: written.max_deleted.map(|text| max_deleted(&text.0, &at.key("max_deleted"))).transpose()?,
        on_bad_row: written.on_bad_row.unwrap_or(OnBadRow::Fail),
        sweep: Sweep {
            query: values::sql(sweep.query, &at.key("sweep").key("query"))?,
            heal: sweep.heal.unwrap_or(true),
            rolling: sweep.rolling.unwrap_or(false),
        },
        history: written.history.unwrap_or(false),
        configure: command
            .transpose()?
            .map(|command| Configure { command, timeout: timeout.unwrap_or(DEFAULT_CONFIGURE_TIMEOUT) }),
        renamed_from: values::names(written.renamed_from, &at.key("renamed_from"))?,
        fresh_within: values::duration(written.fresh_within.as_deref(), &at.key("fresh_within"))?,
        origin,
        query_file,
        key,
        load,
    };
    constants::take_in(&mut flow, at)?;
    check_load(&flow, at)?;
    check_write(&flow, at)?;
    check_options(&flow, at)?;
    columns::check_needed(&flow, at)?;
    masks::check(&flow, at, settings)?;
    variables::check(&flow, at)?;
    Ok(flow)
}

fn check_load(flow: &Flow, at: &At<'_>) -> Result<()> {
    let (cause, fix) = match flow.load {
        Load::Incremental if flow.cursor.is_none() => {
            ("an incremental load needs `cursor`", "add it, with a column that rises whenever a row changes")
        }
        Load::Window if flow.window_column.is_none() => {
            ("a window load needs `window_column`", "add it, with the date column that the period applies to")
        }
        Load::Diff if flow.key.is_empty() => {
            ("a diff load needs `key`", "add it, with the columns that tell the rows apart, or say `load: full`")
        }
        Load::Changes(_) if flow.key.is_empty() => {
            ("a change feed needs `key`", "add it, with the columns that say which row an event is about")
        }
        _ => return Ok(()),
    };
    Err(at.line_of("load").error(cause, fix))
}

fn check_write(flow: &Flow, at: &At<'_>) -> Result<()> {
    let (cause, fix) = match (flow.write, &flow.load) {
        (Write::Replace | Write::ReplaceWindow | Write::Append, Load::Changes(_)) => {
            ("a change feed always writes `upsert`", "remove `write`")
        }
        (Write::Replace, Load::Window | Load::Incremental) => {
            ("`replace` goes only with `load: full`: it would drop every row that was not read", "remove `write`")
        }
        (Write::ReplaceWindow, Load::Full | Load::Incremental | Load::Diff) => {
            ("`replace_window` goes only with `load: window`", "say `load: window`, or remove `write`")
        }
        (Write::Append, Load::Diff) => {
            ("a diff load mirrors updates, and `append` never writes one", "remove `write`, or say `load: full`")
        }
        (Write::Upsert, _) if flow.key.is_empty() => ("`upsert` needs a key", "add `key`, or choose another `write`"),
        _ => return Ok(()),
    };
    Err(at.key("write").error(cause, fix))
}

/// Refuses options that would have no effect.
fn check_options(flow: &Flow, at: &At<'_>) -> Result<()> {
    let feed = match &flow.load {
        Load::Changes(Changes { feed, .. }) => Some(feed),
        _ => None,
    };
    let has_watermark = flow.load == Load::Incremental || matches!(feed, Some(Feed::Table { .. }));
    let feed_only = matches!(flow.origin, Origin::FeedOnly { .. });
    let rules = [
        (
            !has_watermark,
            "lookback",
            "only an incremental load or a feed table looks back",
            "change `load`, or remove it",
        ),
        (flow.window_column.is_none(), "window", "a period needs `window_column`", "add it, or remove `window`"),
        (flow.key.is_empty(), "sweep", "a sweep compares keys, and the flow has none", "add `key`, or remove `sweep`"),
        (flow.history && flow.key.is_empty(), "history", "history follows a row by its key", "add `key`, or remove it"),
        (feed_only, "sweep", "the feed has no table to sweep against", "add `source` and `table`, or remove `sweep`"),
        (flow.write == Write::Append, "deleted_when", "`append` never deletes a row", "add a `key` and write `upsert`"),
        (feed.is_some(), "delete_where", "a change feed deletes by its events", "remove it, or use `deleted_when`"),
        (flow.configure.is_none(), "configure_timeout", "there is no `configure` command", "add one, or remove this"),
    ];
    rules.iter().filter(|rule| rule.0).try_for_each(|(_, key, cause, fix)| values::refuse(at, &[key], cause, fix))
}

pub fn destination(flow: &str, written: Option<String>, at: &At<'_>) -> Result<TableName> {
    let at = at.key("into");
    let table = match values::optional(written, &at)? {
        None => TableName::new(TableName::DEFAULT_SCHEMA, flow),
        Some(text) => match name_parts(&text).as_deref() {
            Some([name]) => TableName::new(TableName::DEFAULT_SCHEMA, name),
            Some([schema, name]) => TableName::new(schema, name),
            _ => return Err(at.is_not("a table's name", "write name or schema.name, in double quotes if it has a dot")),
        },
    };
    if RESERVED_SCHEMAS.iter().any(|schema| table.schema.eq_ignore_ascii_case(schema)) {
        return Err(at.error(format!("the schema name {} is reserved", table.schema), "choose another, such as raw"));
    }
    if table.name.to_ascii_lowercase().ends_with(TableName::ALL_SUFFIX) {
        return Err(at.error("names that end in __all are kept for the tables behind views", "give another `into`"));
    }
    if table.schema.eq_ignore_ascii_case(TableName::DEFAULT_SCHEMA) {
        return Ok(TableName::new(TableName::DEFAULT_SCHEMA, table.name));
    }
    Ok(table)
}

/// Cuts at the dots outside double quotes.
fn name_parts(text: &str) -> Option<Vec<String>> {
    let mut quoted = false;
    let parts = text.split(|c| {
        quoted ^= c == '"';
        c == '.' && !quoted
    });
    let parts = parts.map(str::trim).map(|part| match &lexer::tokens(part)[..] {
        [token] if token.kind == Kind::QuotedName && part.ends_with('"') => token.name(),
        _ => (!part.contains('"')).then(|| part.to_owned()),
    });
    parts.map(|part| part.filter(|part| !part.is_empty() && !part.contains(char::is_control))).collect()
}

fn lookback(text: &str, at: &At<'_>) -> Result<Lookback> {
    (text.trim().parse().ok().map(Lookback::Amount))
        .or_else(|| units::duration(text).map(Lookback::Time))
        .ok_or_else(|| at.is_not("a duration or a whole number", "write 10m for a time, or 1000 for a numeric cursor"))
}

fn max_deleted(text: &str, at: &At<'_>) -> Result<MaxDeleted> {
    match text.trim().strip_suffix('%') {
        Some(share) => share.trim().parse().ok().filter(|share| (0.0..=100.0).contains(share)).map(MaxDeleted::Percent),
        None => text.trim().parse().ok().map(MaxDeleted::Rows),
    }
    .ok_or_else(|| at.is_not("a share or a number of rows", "write 0% to 100%, or a whole number such as 500"))
}
