//! A flow as written.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{List, Loose, Period};
use crate::config::{FeedFormat, Mask, MissingUpdate, OnBadRow, Write};

/// Reads one of `table`, `query`, `request` and `file` into a table of the warehouse.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Flow {
    /// A name under `sources`, or `warehouse` for a transform that runs inside DuckDB.
    pub source: Option<String>,
    /// A table or view of the source, such as public.orders.
    pub table: Option<String>,
    /// A SELECT in the source's SQL. It may use {StartDate}, {EndDate} and {LastDataPoint}.
    pub query: Option<String>,
    /// A file that holds the `query`, such as models/margin.sql.
    pub query_file: Option<String>,
    /// What to ask of an HTTP source.
    pub request: Option<Request>,
    /// The files to read in the source's folder: a name, or a glob such as till-*.csv.
    pub file: Option<String>,
    /// The sheet of each workbook. Default: the first that is visible and has cells.
    pub sheet: Option<Loose>,
    /// The encoding of text files that have no BOM, such as windows-1252. Default: UTF-8.
    pub encoding: Option<String>,
    /// The decimal mark of numbers that files hold as text. Default: the one that each file shows.
    pub decimal: Option<crate::config::DecimalMark>,
    /// The header's line or row in each file, from 1. Default: found.
    pub header_row: Option<u32>,
    /// A condition on `table`, in the source's SQL.
    #[serde(rename = "where")]
    pub filter: Option<String>,
    /// The only columns to read.
    pub columns: Option<List<String>>,
    /// Columns that are never read.
    pub exclude: Option<List<String>>,
    /// DuckDB types for columns, in place of their own. A date may have a format, as in DATE %Y%m%d or TIMESTAMP epoch.
    pub types: Option<IndexMap<String, String>>,
    /// Columns that are stored only masked: as a keyed hash, or as their last four characters.
    pub mask: Option<IndexMap<String, Mask>>,
    /// Columns with one value in every row, beside those of its source. null leaves one of those out.
    pub constants: Option<IndexMap<String, Option<Loose>>>,
    /// The view in the warehouse, as name or schema.name. Default: the flow's name.
    pub into: Option<String>,
    /// The columns that identify a row. Without a key, the table keeps duplicates.
    pub key: Option<List<String>>,
    /// Which rows a run reads. Default: full.
    pub load: Option<Load>,
    /// A column that rises whenever a row changes, or several that do so in order, such as [day, time].
    pub cursor: Option<List<String>>,
    /// How far below the watermark a run starts: a duration, or a number for a numeric cursor.
    /// Default: 5m for timestamps, else 0.
    pub lookback: Option<Loose>,
    /// The date or timestamp column that a period applies to.
    pub window_column: Option<String>,
    /// The period of a window run that names none. Default: the past 30 days.
    pub window: Option<Period>,
    /// How rows are written. Default: replace for full, replace_window for window, and else upsert, or
    /// append without a key.
    pub write: Option<Write>,
    /// The source's own logical delete: a DuckDB condition over the row.
    pub deleted_when: Option<String>,
    /// A DuckDB condition that picks the rows that leave before the insert.
    pub delete_where: Option<String>,
    /// The most rows that may leave in one run: a share such as 25%, or a number. Default: 25%, or 100
    /// rows if that is more.
    pub max_deleted: Option<Loose>,
    /// What a row that can't be converted does to the run. Default: fail.
    pub on_bad_row: Option<OnBadRow>,
    /// Options of the key sweep.
    pub sweep: Option<Sweep>,
    /// Keep every version of each row, for NAME__history and NAME__as_of(moment). It needs a key. Default: false.
    pub history: Option<bool>,
    /// A program and its arguments. It runs first and prints a JSON object of {Name} values.
    pub configure: Option<List<Loose>>,
    /// The time limit of `configure`. Default: 1m.
    pub configure_timeout: Option<String>,
    /// The flow's earlier names, whose rows it adopts.
    pub renamed_from: Option<List<String>>,
    /// How long the table may go without being known to be current before it is stale, such as 1h.
    pub fresh_within: Option<String>,
    /// The feed of `load: changes`.
    pub changes: Option<Changes>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Load {
    Full,
    Window,
    Incremental,
    Diff,
    Changes,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Sweep {
    /// A SELECT of every key that exists. Default: derived from the flow.
    pub query: Option<String>,
    /// Also fetch the rows that the warehouse lacks. Default: true.
    pub heal: Option<bool>,
    /// Let rows be soft-deleted as they age out of a filter on the clock or a `configure` value. Default: false.
    pub rolling: Option<bool>,
}

/// Has one of `table`, `query` and `files`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Changes {
    /// A table of events: the row's columns, `op` and `position`.
    pub table: Option<String>,
    /// A SELECT of events, in place of `table`.
    pub query: Option<String>,
    /// The column that says I, U or D, or insert, update or delete.
    pub op: Option<String>,
    /// The column that orders events.
    pub position: Option<String>,
    /// The feed's own codes, such as { A: insert, R: delete }.
    pub ops: Option<IndexMap<String, List<Loose>>>,
    /// A glob of JSON Lines files.
    pub files: Option<String>,
    /// Who wrote the files.
    pub format: Option<FeedFormat>,
    /// The one table to take from files that hold several.
    pub only: Option<String>,
    /// What an update does when its row is missing. Default: fail.
    pub missing_update: Option<MissingUpdate>,
}

/// Pages by one of `next`, `token`, `page` and `offset`, or else by a Link header.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Request {
    /// Default: GET, or POST with a `body`.
    pub method: Option<Method>,
    /// Follows the source's URL.
    pub path: Option<String>,
    /// Query parameters. A list repeats the parameter.
    pub query: Option<IndexMap<String, List<Loose>>>,
    /// Sent as JSON.
    pub body: Option<serde_json::Value>,
    /// A JSON pointer to the array of rows, such as /data. Default: the response is the array.
    pub rows: Option<String>,
    /// A JSON pointer to the next page's link.
    pub next: Option<String>,
    /// Pages by a token that each response gives.
    pub token: Option<Token>,
    /// Pages by number, until a page is empty.
    pub page: Option<Page>,
    /// Pages by the number of rows read, until a page is empty.
    pub offset: Option<Offset>,
    /// A JSON pointer to the number of rows on all pages, or false to heed none. Default: a member such as total.
    pub total: Option<Loose>,
    /// A JSON pointer to the flag that says whether more pages follow.
    pub more: Option<String>,
    /// Columns from inside a row, each by its JSON pointer, such as { id: /attributes/id }.
    pub fields: Option<IndexMap<String, String>>,
}

#[derive(PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum Method {
    Get,
    Post,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Token {
    /// A JSON pointer to the token in the response.
    pub from: String,
    /// The query parameter that sends it back, or a JSON pointer into the body.
    pub param: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Page {
    /// The query parameter that holds the number, or a JSON pointer into the body.
    pub param: String,
    /// The number of the first page. Default: 1.
    pub start: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Offset {
    /// The query parameter that holds the offset, or a JSON pointer into the body.
    pub param: String,
    /// The offset of the first row. Default: 0.
    pub start: Option<u32>,
}
