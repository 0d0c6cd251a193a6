//! Which columns a flow carries, and their types.

use indexmap::IndexMap;

use super::values;
use crate::config::node::At;
use crate::config::written::List;
use crate::config::{Flow, Origin, Selection};
use crate::model::{ColumnType, Result, TimeFormat, TypeSpec};

pub fn selection(columns: Option<List<String>>, exclude: Option<List<String>>, at: &At<'_>) -> Result<Selection> {
    values::at_most_one(at, &["columns", "exclude"])?;
    if columns.is_none() {
        return Ok(Selection::AllBut(values::names(exclude, &at.key("exclude"))?));
    }
    match values::names(columns, &at.key("columns"))? {
        names if names.is_empty() => {
            Err(at.key("columns").error("the list is empty", "name columns or remove the key"))
        }
        names => Ok(Selection::Only(names)),
    }
}

pub fn types(written: IndexMap<String, String>, at: &At<'_>, origin: &Origin) -> Result<Vec<(String, TypeSpec)>> {
    let resolved = written.into_iter().map(|(column, name)| {
        let at = at.key(&column);
        let name = values::text(name, &at)?;
        if let Some(format) = TimeFormat::parse(&name) {
            if matches!(origin, Origin::Warehouse { .. }) {
                return Err(
                    at.error("a transform's types take no format", "convert the column in the query, as with strptime")
                );
            }
            return Ok((
                column,
                TypeSpec::Formatted(format.map_err(|fix| at.is_not("a format of dates or times", fix))?),
            ));
        }
        match ColumnType::parse(&name) {
            ColumnType::Other(_) if !matches!(origin, Origin::Warehouse { .. }) => Err(at.is_not(
                "a type that a source's column can have",
                "choose from: BOOLEAN, TINYINT, SMALLINT, INTEGER, BIGINT (each also with a U in front), FLOAT, \
                 DOUBLE, \"DECIMAL(18,2)\" with up to 38 digits, VARCHAR, BLOB, DATE, TIME, TIMESTAMP, \
                 TIMESTAMP_NS, TIMESTAMPTZ, UUID, JSON; or give a format, as in \"DATE %Y%m%d\" or TIMESTAMP epoch",
            )),
            ty => Ok((column, TypeSpec::Fixed(ty))),
        }
    });
    resolved.collect()
}

/// Refuses a selection that leaves out a column that the flow depends on.
pub fn check_needed(flow: &Flow, at: &At<'_>) -> Result<()> {
    let needed = (flow.key.iter().map(|name| ("key", name)))
        .chain(flow.cursor.iter().chain(&flow.tiebreakers).map(|name| ("cursor", name)))
        .chain(flow.window_column.iter().map(|name| ("window_column", name)))
        .chain(flow.types.iter().map(|(name, _)| ("types", name)))
        .chain(flow.masks.iter().map(|(name, _)| ("mask", name)));
    for (role, name) in needed {
        let listed = |names: &[String]| names.iter().any(|listed| listed.to_lowercase() == name.to_lowercase());
        let (key, fix) = match &flow.selection {
            Selection::Only(names) if !listed(names) => ("columns", format!("add {name} to `columns`")),
            Selection::AllBut(names) if listed(names) => ("exclude", format!("remove {name} from `exclude`")),
            _ => continue,
        };
        return Err(at.key(key).error(format!("this leaves out the column {name}, which `{role}` names"), fix));
    }
    Ok(())
}
