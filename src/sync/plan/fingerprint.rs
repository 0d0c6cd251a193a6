//! Whether a flow is what it was at its last load.

use sha2::{Digest, Sha256};

use super::layout::Layout;
use crate::config::{Feed, Flow, Load, Origin, Paging, Relation, Selection, Settings, Write};
use crate::model::{ColumnType, TypeSpec};
use crate::source::SourceColumn;

/// A hash of all that decides which rows and columns the flow holds. The values that `configure`
/// prints are left out: they change from run to run by design.
///
/// Stored watermarks depend on this text, so a change to it makes every flow read everything again.
pub fn fingerprint(settings: &Settings, flow: &Flow, layout: &Layout) -> String {
    let source = |name: &String| settings.sources.get(name).map(|source| source.identity.as_str());
    let folded = |names: &[String]| sorted(names.iter().map(|name| name.to_lowercase()));
    let origin = match &flow.origin {
        Origin::Source { source: name, relation } => serde_json::json!([source(name), relation_facts(relation)]),
        Origin::Warehouse { query, .. } => serde_json::json!(query.trim()),
        Origin::FeedOnly { source: name } => serde_json::json!([name.as_ref().map(source)]),
    };
    let feed = match &flow.load {
        Load::Changes(changes) => match &changes.feed {
            Feed::Table { relation, op, position, .. } => serde_json::json!([relation_facts(relation), op, position]),
            Feed::Files { only, .. } => serde_json::json!([only]),
        },
        _ => serde_json::Value::Null,
    };
    let columns = sorted(layout.fields.iter().map(|field| match &field.wanted.shape {
        // Its type follows its values, and a wider one changes no row.
        _ if field.wanted.column.native == SourceColumn::IN_FILES && !field.forced => field.name.to_lowercase(),
        // Its mask is of its text, which follows the zone.
        shape
            if shape.fixed_type() == Some(&ColumnType::TimestampTz) && flow.mask_of(field.source_name()).is_some() =>
        {
            let format = shape.format().map(ToString::to_string).unwrap_or_default();
            format!("{} {format} in {}", field.name.to_lowercase(), settings.timezone.iana_name().unwrap_or_default())
        }
        // Rows that were stored without their SRID must be read again.
        TypeSpec::Fixed(ty) if field.wanted.column.native.ends_with(SourceColumn::WITH_SRID) => {
            format!("{} {ty} with srid", field.name.to_lowercase())
        }
        TypeSpec::Fixed(ty) => format!("{} {ty}", field.name.to_lowercase()),
        TypeSpec::Formatted(format) => format!("{} {format}", field.name.to_lowercase()),
        // Its mask is of the text that arrives, and a stored value may have been spelled otherwise.
        _ if flow.mask_of(field.source_name()).is_some() => format!("{} masked", field.name.to_lowercase()),
        // As it was spelled when such a column could have no other type.
        TypeSpec::FineTimestamp { .. } => format!("{} TIMESTAMP_NS", field.name.to_lowercase()),
        _ => field.name.to_lowercase(),
    }));
    let excluded = match (&flow.selection, &layout.discover_except) {
        (Selection::AllBut(names), Some(_)) => folded(names),
        _ => Vec::new(),
    };
    let facts = serde_json::json!([
        origin,
        feed,
        columns,
        excluded,
        folded(&flow.key),
        flow.cursor_text().map(|cursor| cursor.to_lowercase()),
        flow.deleted_when,
        flow.configure.as_ref().map(|configure| &configure.command),
    ]);
    let appends = flow.states_write && flow.write == Write::Append;
    let holding_back =
        (appends || flow.delete_where.is_some()).then(|| serde_json::json!([flow.delete_where, appends]));
    std::iter::once(facts).chain(holding_back).map(|part| hash(part.to_string().as_bytes())).collect()
}

/// `delete_where` and `append` hold rows or changes back, and make a second part of the fingerprint.
/// A flow that takes them up lacks nothing, but one that alters or drops them must catch up.
pub fn has_changed(stored: &str, fingerprint: &str) -> bool {
    !fingerprint.starts_with(stored)
}

fn hash(bytes: &[u8]) -> String {
    hex::encode(&Sha256::digest(bytes)[..16])
}

pub fn relation_facts(relation: &Relation) -> serde_json::Value {
    match relation {
        Relation::Table { name, filter } => serde_json::json!([name, filter]),
        Relation::Query(query) => serde_json::json!(query.trim()),
        Relation::Files(set) => {
            serde_json::json!([set.pattern, set.sheet, set.encoding.name(), set.decimal, set.header_row])
        }
        Relation::Request(request) => {
            let paging = match &request.paging {
                Paging::LinkHeader => String::new(),
                Paging::NextLink(from) | Paging::Token { from, .. } => from.clone(),
                Paging::Page { param, start } => format!("{param}={start}"),
                Paging::Offset { param, start } => format!("{param}+{start}"),
            };
            let mut facts = serde_json::json!([request.path, request.query, request.body, request.rows, paging]);
            if !request.fields.is_empty() {
                let fields = sorted(request.fields.iter().map(|field| serde_json::json!(field).to_string()));
                facts = serde_json::json!([facts, fields]);
            }
            facts
        }
    }
}

fn sorted(items: impl Iterator<Item = String>) -> Vec<String> {
    let mut items: Vec<String> = items.collect();
    items.sort();
    items
}
