//! The config as a tree that remembers its lines, and places in it for errors to name.

use std::fmt::Display;

use indexmap::IndexMap;

use crate::model::{Error, words};

#[derive(Clone, Debug)]
pub struct Node {
    /// In a mapping, the line of the key.
    pub line: usize,
    pub content: Content,
}

#[derive(Clone, Debug)]
pub enum Content {
    /// A key with nothing after it, which is more often a slip than a choice.
    Blank,
    Null,
    Scalar(Scalar),
    List(Vec<Node>),
    Map(IndexMap<String, Node>),
}

#[derive(Clone, Debug)]
pub struct Scalar {
    pub text: String,
    /// With `${NAME}` still in it, so that a message can show it.
    pub written: String,
    /// Unquoted, so that it may be a number or a boolean.
    pub plain: bool,
}

static ABSENT: Node = Node { line: 0, content: Content::Null };

impl Content {
    pub fn scalar(text: String, plain: bool) -> Self {
        Self::Scalar(Scalar { written: text.clone(), text, plain })
    }
}

impl Node {
    /// Only a place, for an error to name.
    pub fn on_line(line: usize) -> Self {
        Self { line, content: Content::Null }
    }

    pub fn from_json(value: &serde_json::Value) -> Self {
        use serde_json::Value;
        let content = match value {
            Value::Null => Content::Null,
            Value::String(text) => Content::scalar(text.clone(), false),
            Value::Bool(_) | Value::Number(_) => Content::scalar(value.to_string(), true),
            Value::Array(items) => Content::List(items.iter().map(Self::from_json).collect()),
            Value::Object(members) => {
                Content::Map(members.iter().map(|(key, value)| (key.clone(), Self::from_json(value))).collect())
            }
        };
        Self { line: 0, content }
    }

    /// Puts it and its items on this line.
    pub fn at(mut self, line: usize) -> Self {
        if let Content::List(items) = &mut self.content {
            *items = items.drain(..).map(|item| item.at(line)).collect();
        }
        Self { line, ..self }
    }

    /// A text on this node's line.
    pub fn with(&self, text: &str) -> Self {
        Self { line: self.line, content: Content::scalar(text.to_owned(), false) }
    }

    /// Its text, or those of its items.
    pub fn texts(&self) -> Vec<String> {
        match &self.content {
            Content::Scalar(scalar) => vec![scalar.text.clone()],
            Content::List(items) => items.iter().flat_map(Self::texts).collect(),
            _ => Vec::new(),
        }
    }

    /// Its text as a choice, which any spelling of it shares.
    pub fn word(&self) -> String {
        self.texts().concat().to_lowercase().replace(['_', '-', ' '], "")
    }
}

/// A place in the config. One that is absent has the line of the nearest that is there.
#[derive(Clone)]
pub struct At<'a> {
    file: Option<&'a str>,
    pub node: &'a Node,
    line: usize,
    path: String,
}

impl<'a> At<'a> {
    pub fn root(file: Option<&'a str>, node: &'a Node) -> Self {
        Self::under(file, node, String::new())
    }

    /// A node that was put together, as if it stood at `path`.
    pub fn under(file: Option<&'a str>, node: &'a Node, path: String) -> Self {
        Self { file, node, line: node.line, path }
    }

    pub fn nowhere() -> Self {
        Self::root(None, &ABSENT)
    }

    /// Another node in this place.
    pub fn with(&self, node: &'a Node) -> Self {
        Self { node, ..self.clone() }
    }

    pub fn file(&self) -> Option<&'a str> {
        self.file
    }

    fn child(&self, node: Option<&'a Node>, path: String) -> Self {
        Self { file: self.file, node: node.unwrap_or(&ABSENT), line: node.map_or(self.line, |node| node.line), path }
    }

    pub fn key(&self, key: &str) -> Self {
        let node = match &self.node.content {
            Content::Map(entries) => entries.get(key),
            _ => None,
        };
        self.child(node, if self.path.is_empty() { key.to_owned() } else { format!("{}.{key}", self.path) })
    }

    /// The line of `key` under this place's own name, for a key that must not be shown.
    pub fn line_of(&self, key: &str) -> Self {
        Self { path: self.path.clone(), ..self.key(key) }
    }

    /// One item may stand for a list.
    pub fn item(&self, index: usize) -> Self {
        match &self.node.content {
            Content::List(items) => self.child(items.get(index), format!("{}[{}]", self.path, index + 1)),
            _ => self.clone(),
        }
    }

    pub fn is_given(&self) -> bool {
        !matches!(self.node.content, Content::Null)
    }

    pub fn is_from_environment(&self) -> bool {
        matches!(&self.node.content, Content::Scalar(scalar) if scalar.text != scalar.written)
    }

    /// Whether a value here, or a piece of one, may be a secret.
    pub fn may_be_secret(&self) -> bool {
        ["sources", "serve", "notify"].iter().any(|section| self.path.starts_with(section))
    }

    /// The value for a message. What came from the environment is named, never shown.
    pub fn shown(&self) -> String {
        match &self.node.content {
            Content::Blank | Content::Null => "an empty value".to_owned(),
            Content::Scalar(scalar) if self.is_from_environment() => format!("the value of `{}`", scalar.written),
            Content::Scalar(scalar) => format!("`{}`", words::excerpt(&scalar.written, 60)),
            Content::List(_) => "a list".to_owned(),
            Content::Map(_) => "a mapping".to_owned(),
        }
    }

    pub fn error(&self, cause: impl Display, fix: impl Into<String>) -> Error {
        self.locate(Error::usage(cause.to_string()).hint(fix))
    }

    /// The error for a value that is not what its key takes.
    pub fn is_not(&self, wanted: &str, fix: impl Into<String>) -> Error {
        self.error(format!("{} is not {wanted}", self.shown()), fix)
    }

    pub fn locate(&self, error: Error) -> Error {
        let error = if self.path.is_empty() { error } else { error.context(&self.path) };
        match self.file {
            Some(file) => error.context(format!("{file}:{}", self.line)),
            None => Error { field: Some(self.path.clone()).filter(|path| !path.is_empty()), ..error },
        }
    }
}

/// The fix for a name that is none of `known`.
pub fn suggest(typed: &str, known: &[&str]) -> String {
    match words::closest(typed, known) {
        Some(close) => format!("did you mean `{close}`?"),
        None if known.is_empty() => "there are none yet: add it to the config".to_owned(),
        None => format!("choose from: {}", words::sample(known, 30)),
    }
}
