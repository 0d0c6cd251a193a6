//! The config: YAML as written, resolved into validated settings.
//!
//! The file's bytes become a tree of `node`s that know their lines, then the types of `written`,
//! which the JSON Schema describes, and last, through `resolve`, the types that this module exports.

mod checks;
pub mod connection;
mod deserialize;
mod encoding;
pub mod environment;
mod file_set;
mod flow;
mod lake;
mod mask;
mod mirror;
mod names;
mod node;
mod reads;
mod resolve;
mod rolling;
mod schedule;
mod settings;
mod source;
mod stored;
mod together;
mod units;
mod user;
mod written;
mod yaml;

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

pub use file_set::{DecimalMark, FileSet};
pub use flow::*;
pub use lake::{Lake, LakeAddress};
pub use mask::Mask;
pub use mirror::{Mirror, Mirrored, Takers};
pub use names::{Glob, Named, named, unquoted};
pub use schedule::*;
pub use settings::*;
pub use source::*;
pub use stored::{SeenTable, Stored, Unlisted};
pub use units::parse_duration;
pub use user::{Role, User};

use crate::model::{Error, Result};
use environment::Environment;
use node::{At, Content, Node};

/// Reads and validates the config file at `path`. Every error is a usage error.
pub fn load(path: &Path) -> Result<Settings> {
    let file = path.display();
    let bytes = std::fs::read(path).map_err(|error| match error.kind() {
        ErrorKind::NotFound => Error::usage(format!("there is no config file {file}"))
            .hint("name one with --config FILE, write one with `mirrorpond init`, or try `mirrorpond demo`"),
        _ => Error::usage(format!("cannot read the config file {file}: {error}"))
            .hint("--config takes the path of a readable YAML file"),
    })?;
    let text = encoding::decode(&bytes).map_err(|error| error.context(&file))?;
    parse(&text, path, &Environment::beside(path))
}

/// Validates `text` as the config file at `path`.
pub fn parse(text: &str, path: &Path, environment: &Environment) -> Result<Settings> {
    let file = path.display().to_string();
    let mut root = yaml::parse(text, &file)?;
    if let Content::Map(entries) = &mut root.content {
        // These only hold anchors.
        entries.retain(|key, _| !key.starts_with("x-"));
    }
    let root = environment.expand(&At::root(Some(&file), &root))?;
    let absolute = std::path::absolute(path).map_err(|error| Error::usage(format!("cannot locate {file}: {error}")))?;
    let at = At::root(Some(&file), &root);
    resolve::settings(at.read()?, &at, absolute)
}

/// The `data_dir` of a config file that does not load, and may not even be YAML any more.
pub fn likely_data_dir(path: &Path) -> Option<PathBuf> {
    let text = std::fs::read(path).ok().and_then(|bytes| encoding::decode(&bytes).ok()).unwrap_or_default();
    let top_level = text.lines().filter(|line| !line.starts_with(char::is_whitespace));
    let mut parts = std::iter::once(text.as_str()).chain(top_level).filter_map(|part| yaml::parse(part, "").ok());
    let root = parts.find(|root| At::root(None, root).key("data_dir").is_given());
    let root = root.unwrap_or(Node::on_line(0));
    let value = Environment::beside(path).expand(&At::root(None, &root).key("data_dir")).ok()?;
    let at = At::root(None, &value);
    resolve::data_dir(at.read().ok()?, &at, path.parent()?).ok()
}

impl Settings {
    /// Validates a schedule in the config's own shape that was made outside the file. `${NAME}`
    /// stays as it is: a client of the API must not read the server's environment.
    pub fn resolve_schedule(&self, name: &str, written: &serde_json::Value) -> Result<Schedule> {
        let root = Node::from_json(&serde_json::json!({ "schedules": { name: written } }));
        let at = At::root(None, &root).key("schedules").key(name);
        resolve::schedule(name, at.read()?, &at, self)
    }
}

#[cfg(test)]
mod tests;
