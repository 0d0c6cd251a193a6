//! A flow's query, kept in a file of its own.

use super::values;
use crate::config::node::{At, Node};
use crate::config::{Settings, encoding, written};
use crate::model::Result;

/// Makes the file's text the flow's `query`, and gives the file's name as written.
pub fn take_in(written: &mut written::Flow, at: &At<'_>, settings: &mut Settings) -> Result<Option<String>> {
    let Some(name) = written.query_file.take() else { return Ok(None) };
    values::at_most_one(at, &["table", "query", "request", "query_file"])?;
    let at = at.key("query_file");
    let path = values::path(name.clone(), &at, &settings.dir)?;
    let bytes = std::fs::read(&path).map_err(|error| {
        at.error(format!("cannot read {}: {error}", path.display()), "a relative path starts at the config file")
    })?;
    let text = encoding::decode(&bytes).map_err(|error| error.context(&name))?;
    let start = Node::on_line(1);
    written.query = values::sql(Some(text), &At::root(Some(&name), &start))?;
    settings.query_files.push(path);
    Ok(Some(name))
}
