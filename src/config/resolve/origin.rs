//! Where a flow's rows come from.

use super::{files, request, values};
use crate::config::node::At;
use crate::config::written::{self, Load};
use crate::config::{Origin, Relation, Settings, SourceKind};
use crate::model::{Result, words};

pub const WAREHOUSE: &str = "warehouse";

/// Takes the keys that it reads out of `written`.
pub fn origin(written: &mut written::Flow, at: &At<'_>, settings: &mut Settings) -> Result<Origin> {
    values::at_most_one(at, &["table", "query", "request"])?;
    let folder = written
        .source
        .take_if(|name| settings.sources.get(name).is_some_and(|source| matches!(source.kind, SourceKind::Files(_))));
    if let Some(source) = folder {
        return Ok(Origin::Source { relation: Relation::Files(files::file_set(written, &source, at)?.into()), source });
    }
    let is_known = |name: &String| settings.sources.contains_key(name) || name.eq_ignore_ascii_case(WAREHOUSE);
    if written.source.as_ref().is_some_and(is_known) || written.file.is_none() {
        values::refuse(
            at,
            &files::KEYS,
            "this key is for a flow from a folder",
            "remove it, or name a source that has `files`",
        )?;
    }
    let query = values::sql(written.query.take(), &at.key("query"))?;
    let table = values::optional(written.table.take(), &at.key("table"))?;
    let source = values::optional(written.source.take(), &at.key("source"))?;
    if source.as_ref().is_some_and(|source| source.eq_ignore_ascii_case(WAREHOUSE)) {
        return transform(values::warehouse_sql(query, &at.key("query"))?, written, at);
    }
    if table.is_none() {
        values::refuse(at, &["where"], "`where` goes only with `table`", "put the condition into the query itself")?;
    }
    let is_feed = written.load == Some(Load::Changes);
    let has_rows = table.is_some() || query.is_some() || written.request.is_some() || written.file.is_some();
    let reads_files = written.changes.as_ref().is_some_and(|changes| changes.files.is_some());
    let Some(source) = source else {
        if reads_files && !has_rows {
            return Ok(Origin::FeedOnly { source: None });
        }
        let names: Vec<&str> = settings.sources.keys().map(String::as_str).chain([WAREHOUSE]).collect();
        return Err(at.error("`source` is missing", format!("add it, as one of: {}", words::sample(&names, 30))));
    };
    if !settings.sources.contains_key(&source) && words::closest(&source, &[WAREHOUSE]).is_some() {
        return Err(at.key("source").is_not("a configured source", "did you mean `warehouse`?"));
    }
    let kind = &values::named("source", &source, &settings.sources, &at.key("source"))?.kind;
    let is_http = matches!(kind, SourceKind::Http(_));
    if is_http {
        let cause = format!("{source} is an HTTP source, which runs no SQL");
        values::refuse(at, &["table", "query", "query_file"], &cause, "use `request: { path: ... }`")?;
        values::refuse(&at.key("sweep"), &["query"], &cause, "remove it: the sweep repeats the flow's request")?;
        values::refuse(&at.key("changes"), &["table", "query"], &cause, "read the feed from a database or files")?;
    } else {
        values::refuse(at, &["request"], &format!("{source} is not an HTTP source"), "use `table` or `query`")?;
    }
    let relation = match (table, query, written.request.take()) {
        (Some(name), ..) => Relation::Table { name, filter: values::sql(written.filter.take(), &at.key("where"))? },
        (_, Some(query), _) => Relation::Query(query),
        (.., Some(written)) => {
            Relation::Request(request::request(written, &at.key("request"), &mut settings.redactor)?.into())
        }
        _ if is_feed => return Ok(Origin::FeedOnly { source: (!reads_files).then_some(source) }),
        _ => {
            let fix = if is_http { "add `request`" } else { "add `table` or `query`" };
            return Err(at.error("the flow does not say what to read", fix));
        }
    };
    Ok(Origin::Source { source, relation })
}

fn transform(query: Option<String>, written: &written::Flow, at: &At<'_>) -> Result<Origin> {
    const CAUSE: &str = "this key does not apply to a transform";
    values::refuse(at, &["table", "where", "request"], CAUSE, "write it as `query: SELECT ... FROM ... WHERE ...`")?;
    values::refuse(at, &["changes"], CAUSE, "a change feed reads from a source or from files")?;
    if written.on_bad_row == Some(crate::config::OnBadRow::Reject) {
        return Err(at.key("on_bad_row").error(CAUSE, "remove it, and use TRY_CAST in the query"));
    }
    if written.max_deleted.as_ref().is_some_and(|limit| limit.0 != "100%") {
        return Err(at.key("max_deleted").error(CAUSE, "set the limit on the flows that the transform reads"));
    }
    // What it reads is known once every flow is.
    Ok(Origin::Warehouse { query: values::required(query, at, "query", "a transform")?, reads: Vec::new() })
}
