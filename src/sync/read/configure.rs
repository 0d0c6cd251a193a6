//! A flow's `configure` command, which supplies variables and perhaps a delete predicate.

use indexmap::IndexMap;
use serde_json::value::RawValue;

use crate::config::Flow;
use crate::model::template::BUILT_IN;
use crate::model::{Error, Result, Value, Variables};
use crate::os::run_command;
use crate::sync::run::Context;

const PREDICATE: &str = "DeletePredicate";

#[derive(Default)]
pub struct Configured {
    pub variables: Variables,
    /// `DeletePredicate`, or else the flow's `delete_where`.
    pub predicate: Option<String>,
}

impl Configured {
    /// The variables for describing a relation, when the types of the built-in ones are not yet known.
    pub fn untyped_variables(&self) -> Variables {
        BUILT_IN.iter().map(|name| ((*name).to_owned(), Value::Null)).chain(self.variables.clone()).collect()
    }
}

pub fn configure(Context { settings, sources, cancel, .. }: &Context<'_>, flow: &Flow) -> Result<Configured> {
    let mut configured = match &flow.configure {
        Some(hook) => {
            run_command(&hook.command, &settings.dir, b"", &[("MIRRORPOND_FLOW", &flow.name)], hook.timeout, cancel)
                // It may have put a new file in a source's place, which an open connection would not see.
                .inspect(|_| sources.retire_connections())
                .and_then(|printed| read(&printed))
                .map_err(|error| error.context("configure"))?
        }
        None => Configured::default(),
    };
    configured.predicate = configured.predicate.or_else(|| flow.delete_where.clone());
    Ok(configured)
}

fn read(printed: &[u8]) -> Result<Configured> {
    // PowerShell starts its output with a byte order mark.
    let (text, _, malformed) = encoding_rs::UTF_8.decode(printed);
    if malformed {
        return Err(Error::failed("the command printed text that is not UTF-8"));
    }
    // What it printed is not repeated: it may hold a secret.
    let members: IndexMap<String, &RawValue> = serde_json::from_str(&text).map_err(|error| {
        Error::failed(format!(
            "the command must print one JSON object, but its output is something else at line {}",
            error.line()
        ))
        .hint(r#"print only an object such as {"Branch": 3}, and send other text to stderr"#)
    })?;
    let mut configured = Configured::default();
    for (name, raw) in members {
        match (name.as_str(), value(raw, true)) {
            (PREDICATE, Some(Value::Null)) => {}
            (PREDICATE, Some(Value::Text(sql))) if !sql.trim().is_empty() => configured.predicate = Some(sql),
            (PREDICATE, _) => {
                return Err(Error::failed(format!("{PREDICATE} must be a DuckDB condition in a string"))
                    .hint("to remove nothing, give \"false\""));
            }
            (name, _) if BUILT_IN.contains(&name) => {
                return Err(
                    Error::failed(format!("{{{name}}} is set by the run itself")).hint("give the member another name")
                );
            }
            (_, Some(value)) => drop(configured.variables.insert(name, value)),
            (_, None) => {
                return Err(Error::failed(format!("the member {name} cannot be a variable"))
                    .hint("give a string, a number, a boolean, null, or a list of these"));
            }
        }
    }
    Ok(configured)
}

/// Numbers are taken from their text, so that no digit is lost.
fn value(raw: &RawValue, may_be_list: bool) -> Option<Value> {
    match raw.get() {
        "null" => Some(Value::Null),
        "true" | "false" => Some(Value::Boolean(raw.get() == "true")),
        text if text.starts_with('"') => serde_json::from_str(text).ok().map(Value::Text),
        text if text.starts_with('[') && may_be_list => {
            let items: Vec<&RawValue> = serde_json::from_str(text).ok()?;
            items.into_iter().map(|item| value(item, false)).collect::<Option<_>>().map(Value::List)
        }
        text => Value::number(text),
    }
}
