//! Finding out what will go wrong, without loading anything.
//!
//! Each flow gets an empty table in a throwaway warehouse, so that transforms and conditions can
//! be tried before the first load, and while `serve` holds the real one.

mod advice;
mod nulls;
mod preview;

use std::collections::HashMap;

use serde::Serialize;

pub use preview::{Preview, preview};

use super::apply::{TableWriter, columns};
use super::commit::in_transaction;
use super::plan::load::asked_mode;
use super::plan::watermark::{check_cursor, check_tiebreaker};
use super::plan::{Field, Layout, ReadRange};
use super::read::Extractor;
use super::run::{Attempt, Context, Run};
use crate::config::{Flow, Load, Origin, Relation, Role, Settings, SourceKind};
use crate::model::digest::Digest;
use crate::model::words::count;
use crate::model::{
    Cancel, Column, ColumnType, Error, Mode, Outcome, Period, Result, Scope, TableName, Task, TypeSpec,
};
use crate::source::{Catalog, DriverReport, Sources, require_folder};
use crate::warehouse::journal::Journal;
use crate::warehouse::query::Query;
use crate::warehouse::{Access, Warehouse};

/// What was found of one source, flow or added schedule.
#[derive(Serialize)]
pub struct Finding {
    /// `source`, `mirror`, `flow`, `check`, `lake` or `schedule`.
    pub kind: &'static str,
    pub name: String,
    pub summary: String,
    pub error: Option<String>,
    pub warnings: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub odbc: Option<DriverReport>,
}

/// `journals` are the tables beside the flows' that a check may read.
pub fn check(
    settings: &Settings,
    journals: Vec<Journal>,
    cancel: &Cancel,
    report: &mut dyn FnMut(Finding),
) -> Result<()> {
    let folder =
        tempfile::tempdir().map_err(|error| Error::failed(format!("cannot make a temporary folder: {error}")))?;
    let warehouse =
        Warehouse::open(&Settings { data_dir: folder.path().to_owned(), ..settings.clone() }, Access::Write)?;
    warehouse.show_journals(journals);
    let sources = Sources::default();
    let mut tell = |kind, name: &str, result: Result<String>, warnings: Vec<String>, odbc| {
        let redact = |text: &str| settings.redactor.redact(text);
        report(Finding {
            kind,
            name: name.to_owned(),
            summary: result.as_deref().unwrap_or("failed").to_owned(),
            error: result.err().map(|error| redact(&error.to_string())),
            warnings: warnings.iter().map(|warning| redact(warning)).collect(),
            odbc,
        });
        cancel.check()
    };

    let mut unreachable = Vec::new();
    let mut catalogs = HashMap::new();
    for (name, source) in &settings.sources {
        let result = match &source.kind {
            SourceKind::Http(_) => Ok("HTTP, tried by its flows".to_owned()),
            SourceKind::Files(folder) => require_folder(folder).map(|()| "a folder, tried by its flows".to_owned()),
            // The catalog's connection must not take the only place from the flow's.
            _ => Sources::default()
                .catalog(source, cancel)
                .map(|catalog| format!("connected, dialect {}", catalogs.entry(name).or_insert(catalog).dialect())),
        };
        unreachable.extend(result.is_err().then_some(name));
        let tables = settings.flows.values().filter_map(|flow| match &flow.origin {
            Origin::Source { source, relation: Relation::Table { name: table, .. }, .. } if source == name => {
                Some(&**table)
            }
            _ => None,
        });
        // What keeps the driver from answering fails the flows too, and is told there.
        let odbc =
            catalogs.get_mut(name).and_then(|catalog| catalog.driver_report(&tables.collect::<Vec<_>>()).ok()?);
        tell("source", name, result, Vec::new(), odbc)?;
    }

    let context =
        Context { settings, warehouse: &warehouse, sources: &sources, run: 1, cancel, progress: &|_| {}, group: None };
    // Views whose columns are not all known, so that SQL over them cannot be judged.
    let mut unknown: Vec<&TableName> = Vec::new();
    for flow in settings.flows.values() {
        let mut warnings = advice::on_settings(settings, flow);
        let mut try_flow = |catalog| {
            let (task, outcome) =
                (Task::Load { scope: Scope::Full, force: false, dry_run: false }, Outcome::new(Mode::Full));
            let (context, task, outcomes) = (&context, &task, [outcome.into()]);
            let made = in_transaction(context, task, &outcomes, |tx| {
                let attempt = Attempt { context, task, tx, outcome: &outcomes[0] };
                make_empty_table(&Run::new(attempt, flow), catalog, &mut warnings)
            });
            made.map(Some)
        };
        let result = match &flow.origin {
            _ if let Some(fault) = &flow.fault => Err(fault.clone()),
            Origin::Source { source, .. } if unreachable.contains(&source) => Ok(None),
            Origin::Warehouse { reads, .. } if reads.iter().any(|view| unknown.contains(&view)) => Ok(None),
            Origin::FeedOnly { .. } => Ok(None),
            Origin::Source { source, .. } => try_flow(catalogs.get_mut(source)),
            Origin::Warehouse { .. } => try_flow(None),
        };
        if !matches!(result, Ok(Some(Tried { typed: true, .. }))) {
            unknown.push(&flow.into);
        }
        tell(
            "flow",
            &flow.name,
            result.map(|tried| summary(flow, tried.and_then(|tried| tried.columns))),
            warnings,
            None,
        )?;
    }
    for (name, sql) in &settings.checks {
        let result = match settings.views_read(sql).iter().find(|view| unknown.contains(view)) {
            Some(view) => Ok(format!("not tried, since the columns of {view} are not yet known")),
            None => (warehouse.describe(Query { sql, cancel, time_limit: None, setup: None, role: Role::Admin }))
                .map(|columns| format!("a query of {}", count(columns.len() as u64, "column"))),
        };
        tell("check", name, result, Vec::new(), None)?;
    }
    Ok(())
}

struct Tried {
    /// `None` where only the rows tell the columns.
    columns: Option<usize>,
    /// Every column's type is known.
    typed: bool,
}

fn summary(flow: &Flow, columns: Option<usize>) -> String {
    let columns = columns.map_or("columns not yet known".to_owned(), |columns| count(columns as u64, "column"));
    let key = if flow.key.is_empty() { "no key".to_owned() } else { format!("key {}", flow.key.join(", ")) };
    format!("{} load into {}, {columns}, {key}", asked_mode(flow, &Scope::Configured), flow.into)
}

fn require_readable(layout: &Layout, forbidden: &[String]) -> Result<()> {
    match forbidden.iter().find(|name| layout.fields.iter().any(|field| field.source_name() == *name)) {
        Some(name) => Err(Error::failed(format!("the login may not read the column {name}"))
            .hint("ask for the right to select it, or name the others under `columns`")),
        None => Ok(()),
    }
}

fn make_empty_table(run: &Run<'_>, catalog: Option<&mut Catalog>, warnings: &mut Vec<String>) -> Result<Tried> {
    let (flow, mut writer) = (run.flow, TableWriter::open(run)?);
    let mut extractor = Extractor::open(run, &writer.table, None)?;
    let layout = extractor.layout.clone();

    if let (Load::Incremental, Some(cursor)) = (&flow.load, &layout.cursor) {
        cursor.fixed_type().map_or(Ok(()), |ty| check_cursor(&cursor.name, ty))?;
        for field in &layout.tiebreakers {
            field.fixed_type().map_or(Ok(()), |ty| check_tiebreaker(&field.name, ty))?;
        }
    }
    if flow.load == Load::Diff
        && let Some(why) = extractor.cannot_hash(&Digest::Rows)?
    {
        warnings.push(format!("each diff load will read everything, since {why}"));
    }
    if layout.window.is_some() {
        let today = Some(run.began.date());
        extractor.condition(&ReadRange::Period(Period { from: today, to: today }))?;
        extractor.check_text_window()?;
    }
    if let Some(query) = &flow.sweep.query {
        extractor.key_fields(&Relation::Query(query.clone()))?;
    }
    match (&flow.origin, catalog) {
        (Origin::Source { relation, .. }, Some(catalog)) => {
            if let Relation::Table { name, .. } = relation {
                require_readable(&layout, &catalog.forbidden_columns(name)?)?;
                let keys = catalog.keys(name)?;
                warnings.extend(advice::on_keys(flow, &layout, &keys));
                if keys.has_children
                    && !flow.key.is_empty()
                    && catalog.repeats(relation, &extractor.variables(&ReadRange::Everything)?, &layout.source_key())?
                {
                    warnings.push(format!(
                        "the key repeats, since {name} includes the rows of tables that inherit from it\n  remove `key`, or use a `query` that selects FROM ONLY {name}"
                    ));
                }
            }
            warnings.extend(nulls::dropped(relation, catalog)?);
        }
        (Origin::Source { .. }, None) => extractor.touch()?,
        _ => {}
    }

    let described = layout.discover_except.is_none();
    let typed = described && layout.fields.iter().all(|field| field.wanted.shape != TypeSpec::Any);
    if typed {
        let column = |field: &Field| match field.wanted.shape {
            TypeSpec::Number => Column { ty: ColumnType::Decimal { precision: 38, scale: 9 }, ..field.staged() },
            TypeSpec::FineTimestamp { .. } => Column { ty: ColumnType::TimestampNs, ..field.staged() },
            _ => field.staged(),
        };
        columns::require(&mut writer, layout.fields.iter().map(column).collect())?;
        writer.table.count_live(&writer.table.deleted_when).map_err(|error| error.context("deleted_when"))?;
        let state = writer.next_state();
        writer.finish(state)?;
    }
    Ok(Tried { columns: described.then_some(layout.fields.len()), typed })
}
