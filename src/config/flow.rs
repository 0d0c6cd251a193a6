//! A validated flow. Its column names are as the user spelled them.

use std::path::PathBuf;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Mask, Mirrored};
use crate::model::{Constant, Error, PeriodSpec, TableName, TypeSpec};

#[derive(Clone, Debug, PartialEq)]
pub struct Flow {
    pub name: String,
    pub origin: Origin,
    /// The file that its query comes from, as written.
    pub query_file: Option<String>,
    pub selection: Selection,
    /// Each is fixed or formatted. Only a transform may name any of DuckDB's types, and it takes no format.
    pub types: Vec<(String, TypeSpec)>,
    pub masks: Vec<(String, Mask)>,
    /// Its source's and its own.
    pub constants: Vec<Constant>,
    pub into: TableName,
    /// Empty for a keyless flow.
    pub key: Vec<String>,
    pub load: Load,
    pub write: Write,
    /// The config says `write`, which then also holds in a window run.
    pub states_write: bool,
    /// Always there in an incremental flow. In others it only decides between rows of one key.
    pub cursor: Option<String>,
    /// The further columns of `cursor: [day, time]`, which order the rows that agree in the first.
    pub tiebreakers: Vec<String>,
    /// `None` takes the default of the cursor's type. A change feed's position has it too.
    pub lookback: Option<Lookback>,
    /// Always there in a window flow.
    pub window_column: Option<String>,
    /// The period of a window run that names none.
    pub window: PeriodSpec,
    pub deleted_when: Option<String>,
    pub delete_where: Option<String>,
    pub max_deleted: Option<MaxDeleted>,
    pub on_bad_row: OnBadRow,
    pub sweep: Sweep,
    /// Only a keyed flow has it.
    pub history: bool,
    pub configure: Option<Configure>,
    pub renamed_from: Vec<String>,
    pub fresh_within: Option<Duration>,
    /// The views of other flows that its query or `delete_where` reads, and that load before it.
    pub inputs: Vec<TableName>,
    /// Columns of `exclude`, `types` and `mask` that its table need not have.
    pub optional_columns: Vec<String>,
    /// Flows that may have rows in its table without being configured. One that ends in `@` stands for
    /// all that start so.
    pub neighbours: Vec<String>,
    pub mirror: Option<Mirrored>,
    /// Why it cannot run. Only a flow that is not in the file has one.
    pub fault: Option<Error>,
}

impl Flow {
    pub fn is_neighbour(&self, flow: &str) -> bool {
        let starts_with = |stem: &str| stem.ends_with('@') && flow.to_lowercase().starts_with(&stem.to_lowercase());
        self.neighbours.iter().any(|name| name == flow || starts_with(name))
    }

    /// Whether the column is optional, and not among `columns`.
    pub fn does_without(&self, column: &str, columns: &[&str]) -> bool {
        self.optional_columns.iter().any(|name| name == column)
            && !columns.iter().any(|name| name.to_lowercase() == column.to_lowercase())
    }
}

impl Flow {
    /// All of the cursor's columns. Fingerprints hash this text.
    pub fn cursor_text(&self) -> Option<String> {
        self.cursor.clone().map(|first| self.tiebreakers.iter().fold(first, |text, name| text + ", " + name))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Origin {
    Source {
        source: String,
        relation: Relation,
    },
    /// A transform. `reads` lists the views of configured flows that its SQL reads.
    Warehouse {
        query: String,
        reads: Vec<TableName>,
    },
    /// A change feed with no table behind it. A feed that is itself a table has its `source`.
    FeedOnly {
        source: Option<String>,
    },
}

/// Rows at a source.
#[derive(Clone, Debug, PartialEq)]
pub enum Relation {
    /// `name` is as written, with its dots and any quotes. `filter` is the source's SQL.
    Table {
        name: String,
        filter: Option<String>,
    },
    Query(String),
    Request(Box<Request>),
    Files(Box<super::FileSet>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    /// `GET` or `POST`.
    pub method: String,
    pub path: String,
    pub query: Vec<(String, String)>,
    pub body: Option<serde_json::Value>,
    /// A JSON pointer to the array of rows. It is empty when the response is the array.
    pub rows: String,
    pub paging: Paging,
    pub total: Total,
    /// A JSON pointer to what says whether more pages follow.
    pub more: Option<String>,
    /// Columns from inside a row: each name, and its JSON pointer.
    pub fields: Vec<(String, String)>,
}

/// Where a response says how many rows there are.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Total {
    /// Under one of the usual names, if anywhere.
    Found,
    At(String),
    Ignored,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Paging {
    /// Follows a `Link: rel="next"` header, if there is one.
    LinkHeader,
    /// `next:` is a JSON pointer to the next page's link.
    NextLink(String),
    /// `token: { from, param }`: the value at the JSON pointer `from` goes into a parameter.
    Token { from: String, param: String },
    /// `page: { param, start }`: counts up until a page is empty.
    Page { param: String, start: u64 },
    /// `offset: { param, start }`: advances by the rows read until a page is empty.
    Offset { param: String, start: u64 },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Selection {
    Only(Vec<String>),
    AllBut(Vec<String>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Load {
    Full,
    Window,
    Incremental,
    Diff,
    Changes(Changes),
}

impl Load {
    /// Whether each run accounts for every row of the source.
    pub fn is_whole(&self) -> bool {
        matches!(self, Self::Full | Self::Diff)
    }

    /// As the config spells it.
    pub fn word(&self) -> &'static str {
        match self {
            Self::Full => "full",
            Self::Window => "window",
            Self::Incremental => "incremental",
            Self::Diff => "diff",
            Self::Changes(_) => "changes",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Write {
    Replace,
    ReplaceWindow,
    Upsert,
    Append,
}

impl Write {
    /// As the config spells it.
    pub fn word(self) -> &'static str {
        match self {
            Self::Replace => "replace",
            Self::ReplaceWindow => "replace_window",
            Self::Upsert => "upsert",
            Self::Append => "append",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lookback {
    Time(Duration),
    Amount(u64),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MaxDeleted {
    Percent(f64),
    Rows(u64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum OnBadRow {
    Fail,
    Reject,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sweep {
    /// A hand-written key query.
    pub query: Option<String>,
    pub heal: bool,
    pub rolling: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Configure {
    /// The program and its arguments; never empty.
    pub command: Vec<String>,
    pub timeout: Duration,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Changes {
    pub feed: Feed,
    pub missing_update: MissingUpdate,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Feed {
    /// `ops` adds the source's own codes to the usual ones.
    Table { relation: Relation, op: String, position: String, ops: Vec<(String, Op)> },
    /// `pattern` is a glob.
    Files { pattern: PathBuf, format: FeedFormat, only: Option<String> },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    Insert,
    Update,
    Delete,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum FeedFormat {
    GoldenGate,
    Debezium,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum MissingUpdate {
    Fail,
    Insert,
    Fetch,
    Reject,
}
