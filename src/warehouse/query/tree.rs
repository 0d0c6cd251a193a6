//! DuckDB's parse tree, as `json_serialize_sql` gives it. Its shape changed between 2.0.0 and 2.0.1,
//! and either may be linked.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::model::{Error, Result};

/// One object of the tree. Its members stay unparsed, as the tree may be deeper than a recursive
/// JSON parser will go.
#[derive(Default, Deserialize)]
pub struct Node<'a>(#[serde(borrow)] HashMap<String, &'a RawValue>);

fn unreadable(error: serde_json::Error) -> Error {
    Error::failed(format!("cannot read DuckDB's parse tree: {error}"))
}

impl<'a> Node<'a> {
    pub fn parse(json: &'a str) -> Result<Self> {
        serde_json::from_str(json).map_err(unreadable)
    }

    /// Shows `look` every object below this one.
    pub fn visit(self, mut look: impl FnMut(&Node<'a>) -> Result<()>) -> Result<()> {
        let mut pending: Vec<&RawValue> = self.0.into_values().collect();
        while let Some(raw) = pending.pop() {
            if raw.get().starts_with('[') {
                pending.extend(serde_json::from_str::<Vec<&RawValue>>(raw.get()).map_err(unreadable)?);
            } else if raw.get().starts_with('{') {
                let node = Self::parse(raw.get())?;
                look(&node)?;
                pending.extend(node.0.into_values());
            }
        }
        Ok(())
    }

    fn value<T: Deserialize<'a> + Default>(&self, name: &str) -> T {
        self.0.get(name).and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default()
    }

    pub fn text(&self, name: &str) -> String {
        self.value(name)
    }

    pub fn child(&self, name: &str) -> Node<'a> {
        self.value(name)
    }

    pub fn children(&self, name: &str) -> Vec<Node<'a>> {
        self.value(name)
    }

    /// A function call's arguments.
    pub fn arguments(&self) -> Vec<Node<'a>> {
        let wrapped = self.children("arguments").into_iter().map(|argument| argument.child("expression"));
        wrapped.chain(self.children("children")).collect()
    }

    /// The content of a string constant, unless it is a named argument.
    pub fn string(&self) -> Option<String> {
        if self.text("class") != "CONSTANT" || !self.text("alias").is_empty() {
            return None;
        }
        self.child("literal").value::<Option<String>>("text").or_else(|| self.child("value").value("value"))
    }

    /// A table's name, after its qualifiers.
    pub fn name_parts(&self) -> Vec<String> {
        let mut parts: Vec<String> = self.child("qualified_name").value("path");
        if parts.is_empty() {
            parts = ["catalog_name", "schema_name", "table_name"].map(|part| self.text(part)).into();
            parts.retain(|part| !part.is_empty());
        }
        parts
    }
}
