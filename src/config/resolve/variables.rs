//! Refuses a `{Name}` that no run could give a value.

use crate::config::node::{At, Node};
use crate::config::{Changes, Feed, Flow, Load, Origin, Relation};
use crate::model::sql::lexer::{self, Kind, Token};
use crate::model::template::{self, BUILT_IN, END_DATE, LAST_DATA_POINT, START_DATE};
use crate::model::{Result, words};

pub fn check(flow: &Flow, at: &At<'_>) -> Result<()> {
    let scope = Scope { flow, has_cursor: flow.cursor.is_some(), file: None };
    let own = Scope { file: flow.query_file.as_deref(), ..scope };
    match &flow.origin {
        Origin::Source { relation, .. } => own.relation(relation, at)?,
        Origin::Warehouse { query, .. } => own.sql(query, &at.key("query"))?,
        Origin::FeedOnly { .. } => {}
    }
    if let Load::Changes(Changes { feed: Feed::Table { relation, .. }, .. }) = &flow.load {
        // The position is the feed's cursor.
        Scope { has_cursor: true, ..scope }.relation(relation, &at.key("changes"))?;
    }
    [(&flow.sweep.query, at.key("sweep").key("query")), (&flow.delete_where, at.key("delete_where"))]
        .iter()
        .try_for_each(|(sql, at)| sql.iter().try_for_each(|sql| scope.sql(sql, at)))
}

struct Scope<'a> {
    flow: &'a Flow,
    has_cursor: bool,
    /// The file that the SQL stands in, unless that is the config.
    file: Option<&'a str>,
}

impl Scope<'_> {
    fn relation(&self, relation: &Relation, at: &At<'_>) -> Result<()> {
        match relation {
            Relation::Table { filter, .. } => filter.iter().try_for_each(|sql| self.sql(sql, &at.key("where"))),
            Relation::Query(sql) => self.sql(sql, &at.key("query")),
            Relation::Files(_) => Ok(()),
            Relation::Request(request) => {
                let at = at.key("request");
                // In a body's longer text braces may be the API's own, as GraphQL's are.
                let meant = request.variables().into_iter().filter(|(name, sure)| *sure || looks_built_in(name));
                meant.into_iter().try_for_each(|(name, _)| self.variable(name, &at))
            }
        }
    }

    /// The dialect is unknown, so SQL that is right in any of them passes.
    fn sql(&self, sql: &str, at: &At<'_>) -> Result<()> {
        let check = |token: &Token| match template::variable_of(token) {
            // In quotes it may be a PostgreSQL array, such as '{red}'.
            Some(name) if token.kind == Kind::Variable || looks_built_in(name) => {
                let line = Node::on_line(token.line_in(sql));
                self.variable(name, &self.file.map_or_else(|| at.clone(), |file| At::root(Some(file), &line)))
            }
            _ => Ok(()),
        };
        lexer::readings(sql).iter().map(|tokens| tokens.iter().try_for_each(check)).reduce(Result::or).unwrap_or(Ok(()))
    }

    fn variable(&self, name: &str, at: &At<'_>) -> Result<()> {
        let lacks = |key: &str| Err(at.error(format!("{{{name}}} needs `{key}`"), format!("add `{key}` to the flow")));
        match name {
            START_DATE | END_DATE if self.flow.window_column.is_none() => lacks("window_column"),
            LAST_DATA_POINT if !self.has_cursor => lacks("cursor"),
            _ if BUILT_IN.contains(&name) || self.flow.configure.is_some() => Ok(()),
            _ => Err(at.error(
                format!("nothing gives {{{name}}} a value"),
                match words::closest(name, &BUILT_IN) {
                    Some(close) => format!("did you mean {{{close}}}?"),
                    None => {
                        format!("add a `configure` command that prints it, or write ${{{name}}} in the config file for the environment")
                    }
                },
            )),
        }
    }
}

fn looks_built_in(name: &str) -> bool {
    BUILT_IN.iter().any(|built_in| strsim::damerau_levenshtein(&built_in.to_lowercase(), &name.to_lowercase()) <= 1)
}
