//! Queries, exports and backups through the API.

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, Write};
use std::path::PathBuf;

use axum::body::Body;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use serde::{Deserialize, Serialize};

use crate::config::ExportFormat;
use crate::console::app::{App, Shared};
use crate::console::auth::caller::Caller;
use crate::console::error::{ApiError, ApiResult};
use crate::model::{Error, ErrorKind, Result, require_local};
use crate::warehouse::query::{Exported, Format, Listing, Query};

const GRID_ROWS: usize = 1_000;
const CHUNK_BYTES: u64 = 1 << 18;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct QueryRequest {
    pub(super) sql: String,
    pub(super) format: Option<Format>,
    pub(super) limit: Option<usize>,
}

impl QueryRequest {
    pub(super) fn check(&self) -> Result<()> {
        if self.format.is_some() && self.limit.is_some() {
            return Err(
                Error::usage("a result in a format is always whole").hint("leave out limit, or write LIMIT in the SQL")
            );
        }
        Ok(())
    }
}

#[derive(Serialize, Deserialize)]
pub struct Tables {
    pub tables: Vec<Listing>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ExportRequest {
    pub dir: PathBuf,
    pub format: Option<ExportFormat>,
}

pub async fn query(app: Shared, caller: Extension<Caller>, Json(request): Json<QueryRequest>) -> ApiResult<Response> {
    request.check()?;
    app.while_client_waits(move |app, cancel| {
        let time_limit = Some(app.settings().serve.query_timeout);
        let query = Query { sql: &request.sql, cancel, time_limit, setup: None, role: caller.role };
        let Some(format) = request.format else {
            let grid = app.warehouse.grid(query, request.limit.unwrap_or(GRID_ROWS)).map_err(clients_fault)?;
            return Ok(Json(grid).into_response());
        };
        let (content_type, name) = match format {
            Format::Table => ("text/plain; charset=utf-8", "result.txt"),
            Format::Csv | Format::Spreadsheet => ("text/csv; charset=utf-8", "result.csv"),
            Format::Json => ("application/json", "result.json"),
            Format::Parquet => ("application/vnd.apache.parquet", "result.parquet"),
        };
        download(app, content_type, name, |out| app.warehouse.write_result(query, format, out)).map_err(clients_fault)
    })
    .await
}

/// A query that fails is not a fault of the server.
fn clients_fault(error: Error) -> ApiError {
    if error.kind == ErrorKind::Failed { ApiError { status: StatusCode::BAD_REQUEST, error } } else { error.into() }
}

pub async fn tables(app: Shared) -> ApiResult<Json<Tables>> {
    app.blocking(|app| Ok(Json(Tables { tables: app.warehouse.listings()? }))).await
}

pub async fn export(app: Shared, Json(request): Json<ExportRequest>) -> ApiResult<Json<Exported>> {
    app.while_client_waits(move |app, cancel| {
        require_local(&request.dir)?;
        let dir = app.settings().dir.join(request.dir);
        Ok(Json(app.warehouse.export(&dir, request.format.unwrap_or(ExportFormat::Parquet), cancel)?))
    })
    .await
}

pub async fn backup(app: Shared) -> ApiResult<Response> {
    app.while_client_waits(|app, cancel| {
        let write = |out: &mut (dyn Write + Send)| app.warehouse.back_up(|path| app.state.copy_to(path), out, cancel);
        Ok(download(app, "application/x-tar", "mirrorpond-backup.tar", write)?)
    })
    .await
}

/// Writes the whole body to disk before answering. So a failure at the last row still gets an error
/// status, a cut transfer shows in the length, and a slow client holds nothing in the warehouse.
fn download(
    app: &App,
    content_type: &str,
    name: &str,
    produce: impl FnOnce(&mut (dyn Write + Send)) -> Result<()>,
) -> Result<Response> {
    let failed = |error: io::Error| Error::failed(format!("cannot keep the result in data_dir: {error}"));
    let folder = app.warehouse.scratch()?;
    let mut writer = BufWriter::new(tempfile::tempfile_in(folder.path()).map_err(failed)?);
    produce(&mut writer)?;
    let mut file: File = writer.into_inner().map_err(|error| failed(error.into_error()))?;
    let length = file.stream_position().and_then(|length| file.rewind().map(|()| length)).map_err(failed)?;
    let chunks = futures::stream::try_unfold((file, folder), async |(file, folder)| {
        let read = move || {
            let mut chunk = Vec::new();
            (&file).take(CHUNK_BYTES).read_to_end(&mut chunk)?;
            io::Result::Ok((!chunk.is_empty()).then_some((chunk, (file, folder))))
        };
        tokio::task::spawn_blocking(read).await?
    });
    let headers = [
        (header::CONTENT_TYPE, content_type.to_owned()),
        (header::CONTENT_LENGTH, length.to_string()),
        (header::CONTENT_DISPOSITION, format!("attachment; filename=\"{name}\"")),
    ];
    Ok((headers, Body::from_stream(chunks)).into_response())
}
