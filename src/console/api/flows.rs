//! Adding a flow from a source's catalog.

use axum::Json;
use axum::extract::Path;
use axum::http::StatusCode;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::config::{Flow, Origin, Relation, Role, Settings, unquoted};
use crate::console::app::{App, Shared};
use crate::console::error::{ApiError, ApiResult};
use crate::model::{Cancel, Error, ErrorKind, Result, find_name, quote_name};
use crate::scheduler::{AddedFlow, FlowEdit, redacted};
use crate::source::{Catalog, CatalogTable, Sources, delete_flag, suggest};
use crate::sync::{self, Preview};
use crate::warehouse::query::Query;

const PREVIEW_ROWS: usize = 20;
const MOST_PREVIEW_ROWS: usize = 1_000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NewFlow {
    name: String,
    definition: Value,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PreviewRequest {
    definition: Value,
    limit: Option<usize>,
}

pub async fn tables(app: Shared, Path(source): Path<String>) -> ApiResult<Json<Vec<Value>>> {
    app.while_client_waits(move |app, cancel| {
        let settings = app.settings();
        let read = tables_read(&settings, &source);
        let describe = |table: CatalogTable| {
            let flows: Vec<&String> = flows_of(&table, &read).map(|flow| &flow.name).collect();
            json!({"table": table.name, "bare_name": table.bare_name, "is_view": table.is_view, "flows": flows})
        };
        Ok(Json(ask(&settings, &source, cancel, Catalog::tables)?.into_iter().map(describe).collect()))
    })
    .await
}

/// Each flow that reads a table of the source, with that table's name.
fn tables_read<'s>(settings: &'s Settings, source: &str) -> Vec<(&'s Flow, String)> {
    let read = settings.flows.values().filter_map(|flow| match &flow.origin {
        Origin::Source { source: own, relation: Relation::Table { name, .. } } if own == source => {
            Some((flow, unquoted(name)))
        }
        _ => None,
    });
    read.collect()
}

fn flows_of<'r>(table: &'r CatalogTable, read: &'r [(&Flow, String)]) -> impl Iterator<Item = &'r Flow> {
    let whole = unquoted(&table.name);
    let is_it = move |read: &str| {
        read.eq_ignore_ascii_case(&whole) || (table.is_near && read.eq_ignore_ascii_case(&table.bare_name))
    };
    read.iter().filter(move |(_, read)| is_it(read)).map(|(flow, _)| *flow)
}

pub async fn suggestion(app: Shared, Path((source, table)): Path<(String, String)>) -> ApiResult<Json<Value>> {
    app.while_client_waits(move |app, cancel| {
        let settings = app.settings();
        let suggested = ask(&settings, &source, cancel, |catalog| {
            let listed = catalog.tables()?;
            let find = |names: Vec<&String>| find_name("table", &table, &names);
            let place = find(listed.iter().map(|table| &table.name).collect())
                .or_else(|_| find(listed.iter().map(|table| &table.bare_name).collect()));
            let found @ CatalogTable { name, bare_name, .. } = match place {
                Ok(place) => &listed[place],
                Err(error) => return Ok(Err(Error { kind: ErrorKind::Usage, ..error })),
            };
            let mut definition = Map::from_iter([("source".into(), json!(source)), ("table".into(), json!(name))]);
            let suggestion = suggest(catalog, name)?;
            definition.extend(suggestion.flow_keys());
            let flag = delete_flag(catalog, name, &suggestion.readable);
            definition.extend(flag.map(|flag| ("deleted_when".into(), json!(flag.condition))));
            let (columns, read) = (catalog.columns(name)?, tables_read(&settings, &source));
            // A second flow of a table must not undo what the first one's masks are for.
            let mask_of = |column: &str| flows_of(found, &read).find_map(|flow| flow.mask_of(column));
            let masks = columns.iter().filter_map(|column| Some((column.name.clone(), json!(mask_of(&column.name)?))));
            let masks: Map<String, Value> = masks.collect();
            definition.extend((!masks.is_empty()).then(|| ("mask".into(), masks.into())));
            let columns: Value =
                columns.iter().map(|column| json!({"name": column.name, "type": column.native})).collect();
            let namesakes = listed.iter().filter(|other| other.bare_name.eq_ignore_ascii_case(bare_name)).count();
            let stem = if namesakes > 1 { unquoted(name).replace('.', "_") } else { bare_name.clone() };
            let is_taken = settings.flows.contains_key(&stem) || settings.mirrors.contains_key(&stem);
            let flow = if is_taken { format!("{source}_{stem}") } else { stem };
            Ok(Ok(json!({"name": flow, "definition": definition, "columns": columns})))
        })?;
        suggested.map(Json).map_err(ApiError::not_found)
    })
    .await
}

fn ask<T>(
    settings: &Settings,
    name: &str,
    cancel: &Cancel,
    ask: impl FnOnce(&mut Catalog) -> Result<T>,
) -> ApiResult<T> {
    let missing = || ApiError::not_found(Error::usage(format!("there is no source named {name}")));
    let catalog = Sources::default().catalog(settings.sources.get(name).ok_or_else(missing)?, cancel);
    Ok(catalog.and_then(|mut catalog| ask(&mut catalog)).map_err(|error| redacted(settings, &error))?)
}

pub async fn preview(app: Shared, Json(request): Json<PreviewRequest>) -> ApiResult<Json<Preview>> {
    let limit = request.limit.unwrap_or(PREVIEW_ROWS);
    if limit > MOST_PREVIEW_ROWS {
        return Err(Error::usage("a preview has at most 1,000 rows").hint("lower `limit`").into());
    }
    app.while_client_waits(move |app, cancel| {
        // Apart from the other flows, since it is not saved beside them.
        let mut settings =
            Settings { flows: Default::default(), mirrors: Default::default(), ..Settings::clone(&app.settings()) };
        let flow = settings.resolve_added("preview", &request.definition)?;
        let preview = sync::preview(&settings, &flow, limit, cancel);
        let judged = |preview: Preview| try_deleted_when(app, &flow, &preview.columns, cancel).map(|()| Json(preview));
        preview.and_then(judged).map_err(|error| {
            let error = redacted(&settings, &error);
            let is_the_flows = error.kind == ErrorKind::Failed && !error.unreachable;
            if is_the_flows { ApiError { status: StatusCode::BAD_REQUEST, error } } else { error.into() }
        })
    })
    .await
}

/// The columns' types are unknown here, so it refuses only what is wrong whatever they are.
fn try_deleted_when(app: &App, flow: &Flow, columns: &[String], cancel: &Cancel) -> Result<()> {
    let Some(condition) = &flow.deleted_when else { return Ok(()) };
    let row: Vec<String> = columns.iter().map(|name| format!("NULL AS {}", quote_name(name))).collect();
    let sql = format!("SELECT ({condition}\n) FROM (SELECT {})", row.join(", "));
    let tried = app.warehouse.describe(Query { sql: &sql, cancel, time_limit: None, setup: None, role: Role::Admin });
    // An API's first rows need not have every member.
    let knows_columns = matches!(flow.origin, Origin::Source { relation: Relation::Table { .. }, .. });
    match tried.as_ref().err().and_then(|error| error.message.lines().next()?.split_once(": ")) {
        Some((kind, cause)) if kind == "Parser Error" || (knows_columns && cause.starts_with("Referenced column")) => {
            Err(Error::usage(cause).context("deleted_when").in_field("deleted_when"))
        }
        _ => Ok(()),
    }
}

pub async fn list(app: Shared) -> ApiResult<Json<Vec<AddedFlow>>> {
    Ok(Json(AddedFlow::all(&app.settings())?))
}

pub async fn one(app: Shared, Path(name): Path<String>) -> ApiResult<Json<AddedFlow>> {
    AddedFlow::named(&app.settings(), &name).map(Json).map_err(ApiError::not_found)
}

pub async fn add(app: Shared, Json(NewFlow { name, definition }): Json<NewFlow>) -> ApiResult<Json<AddedFlow>> {
    app.blocking(move |app| Ok(Json(app.scheduler.edit_flow(&name, FlowEdit::Add(definition))?))).await
}

pub async fn replace(
    app: Shared,
    Path(name): Path<String>,
    Json(definition): Json<Value>,
) -> ApiResult<Json<AddedFlow>> {
    app.blocking(move |app| Ok(Json(app.scheduler.edit_flow(&name, FlowEdit::AddOrReplace(definition))?))).await
}

pub async fn remove(app: Shared, Path(name): Path<String>) -> ApiResult<Json<AddedFlow>> {
    app.blocking(move |app| app.scheduler.edit_flow(&name, FlowEdit::Remove).map(Json).map_err(ApiError::not_found))
        .await
}
