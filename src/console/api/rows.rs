//! One flow's columns, rows, soft-deleted rows and versions, a page at a time.

use axum::Json;
use axum::extract::{Path, Query};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::config::Role;
use crate::console::app::{App, Shared};
use crate::console::error::{ApiError, ApiResult};
use crate::model::Error;
use crate::model::words::number;
use crate::warehouse::Browser;
use crate::warehouse::query::{self, Grid, Heading};

const PAGE_ROWS: u32 = 100;
const MOST_PAGE_ROWS: u32 = 1_000;

#[derive(Deserialize)]
pub struct Page {
    limit: Option<u32>,
    offset: Option<u32>,
}

#[derive(Deserialize)]
pub struct Row {
    /// A JSON array.
    key: String,
}

pub async fn columns(app: Shared, Path(flow): Path<String>) -> ApiResult<Json<Value>> {
    app.blocking(move |app| {
        let Browser { table, key, columns, has_history, .. } = open(app, &flow)?;
        let key: Vec<String> = key.into_iter().map(|column| column.name).collect();
        let columns: Vec<Heading> = columns.iter().map(Heading::from).collect();
        Ok(Json(json!({"table": table.to_string(), "key": key, "history": has_history, "columns": columns})))
    })
    .await
}

pub async fn live(app: Shared, Path(flow): Path<String>, Query(page): Query<Page>) -> ApiResult<Json<Grid>> {
    answer(app, flow, page, |browser| Ok(browser.live())).await
}

pub async fn deleted(app: Shared, Path(flow): Path<String>, Query(page): Query<Page>) -> ApiResult<Json<Grid>> {
    answer(app, flow, page, |browser| Ok(browser.deleted())).await
}

pub async fn history(
    app: Shared,
    Path(flow): Path<String>,
    Query(page): Query<Page>,
    Query(row): Query<Row>,
) -> ApiResult<Json<Grid>> {
    let key = serde_json::from_str(&row.key).map_err(|_| {
        Error::usage("`key` is not a JSON array of texts and nulls").hint(r#"write it as in key=["1042"]"#)
    })?;
    answer(app, flow, page, move |browser| {
        if !browser.has_history {
            let error = Error::usage(format!("{} has no history", browser.table));
            return Err(ApiError::not_found(error.hint("set `history: true` on the flow, and run it")));
        }
        Ok(browser.versions(key)?)
    })
    .await
}

fn open(app: &App, flow: &str) -> ApiResult<Browser> {
    let browser = app.warehouse.browse(flow, app.settings().flows.get(flow).map(|flow| &flow.into))?;
    browser.ok_or_else(|| ApiError::not_found(Error::usage(format!("the warehouse holds nothing of {flow}"))))
}

async fn answer(
    app: Shared,
    flow: String,
    Page { limit, offset }: Page,
    select: impl FnOnce(&Browser) -> ApiResult<String> + Send + 'static,
) -> ApiResult<Json<Grid>> {
    let (limit, offset) = (limit.unwrap_or(PAGE_ROWS), offset.unwrap_or(0));
    if limit > MOST_PAGE_ROWS {
        let error = Error::usage(format!("a page has at most {} rows", number(MOST_PAGE_ROWS.into())));
        return Err(error.hint("lower `limit`, and go on with `offset`").into());
    }
    app.while_client_waits(move |app, cancel| {
        // One row more shows whether another page follows.
        let sql = format!("{} LIMIT {} OFFSET {offset}", select(&open(app, &flow)?)?, limit + 1);
        let query = query::Query {
            sql: &sql,
            cancel,
            time_limit: Some(app.settings().serve.query_timeout),
            setup: None,
            role: Role::Reader,
        };
        Ok(Json(app.warehouse.grid(query, limit as usize)?))
    })
    .await
}
