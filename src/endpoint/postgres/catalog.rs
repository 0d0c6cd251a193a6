//! Stand-ins for `pg_catalog` and `information_schema` that show the views alone. Each statement gets
//! those that it names, as temporary objects of its own connection.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use serde_json::{Value, json};

use super::types::{PgType, Scalar};
use super::variables::Variables;
use crate::model::sql::lexer::{self, Kind};
use crate::model::{Result, TableName};
use crate::warehouse::Warehouse;

/// The name under which clients know the warehouse.
pub const DATABASE: &str = "warehouse";
/// PostgreSQL keeps the numbers below this for itself.
const FIRST_OID: u64 = 16_384;

struct Definition {
    name: String,
    sql: &'static str,
    uses: HashSet<String>,
}

static DEFINITIONS: LazyLock<Vec<Definition>> = LazyLock::new(|| {
    let scripts =
        [include_str!("pg_catalog.sql"), include_str!("functions.sql"), include_str!("information_schema.sql")];
    let define = |sql| {
        let name = lexer::tokens(sql).get(3)?.text.to_owned();
        Some(Definition { name, sql, uses: names_in(sql) })
    };
    scripts.into_iter().flat_map(lexer::statements).filter_map(define).collect()
});

/// How a statement must spell that member of `information_schema`, if there is a stand-in.
pub fn information_schema_name(name: &str) -> Option<String> {
    let quoted = format!("\"{name}\"");
    DEFINITIONS.iter().any(|definition| definition.name == quoted).then(|| format!("temp.{quoted}"))
}

/// A name keeps its quotes only after `temp.`, so that a user's table called `columns` calls up nothing.
fn names_in(sql: &str) -> HashSet<String> {
    let tokens = lexer::tokens(sql);
    let name = |at: usize| match tokens[at].kind {
        Kind::QuotedName if at >= 2 && tokens[at - 2].is("temp") => Some(tokens[at].text.to_owned()),
        Kind::QuotedName | Kind::Word => Some(tokens[at].text.trim_matches('"').to_lowercase()),
        _ => None,
    };
    (0..tokens.len()).filter_map(name).collect()
}

/// The statements that make the stand-ins which `sql` names, each with the facts that fill it.
pub fn definitions_for(
    sql: &str,
    warehouse: &Warehouse,
    variables: &Variables,
    process_id: i32,
) -> Result<Vec<(&'static str, Option<String>)>> {
    let mut wanted = names_in(sql);
    let mut needed = Vec::new();
    // A definition uses only those above it.
    for definition in DEFINITIONS.iter().rev() {
        if !wanted.contains(&definition.name) {
            continue;
        }
        wanted.extend(definition.uses.iter().cloned());
        let user = variables.get("session_authorization");
        let facts = match definition.name.as_str() {
            "_pg_session" => Some(json!([{ "user_name": user, "process_id": process_id, "database": DATABASE }])),
            "_pg_variables" => {
                Some(variables.all().map(|(name, value)| json!({ "name": name, "setting": value })).collect())
            }
            "_pg_types" => Some(Scalar::ALL.iter().map(|scalar| json!(scalar.entry())).collect()),
            "_pg_columns" => Some(columns(warehouse)?),
            _ => None,
        };
        needed.insert(0, (definition.sql, facts.as_ref().map(Value::to_string)));
    }
    Ok(needed)
}

fn columns(warehouse: &Warehouse) -> Result<Value> {
    // DuckDB's own numbers change whenever a load replaces a view, and a client may look a number up
    // in one statement and use it in the next. So they are made from the names.
    let mut taken = HashSet::new();
    let mut number = |name: &TableName| {
        let mut hasher = DefaultHasher::new();
        name.hash(&mut hasher);
        (FIRST_OID + hasher.finish() % (1 << 30)..).find(|oid| taken.insert(*oid))
    };
    let (mut rows, mut schema) = (Vec::new(), (String::new(), None));
    for view in warehouse.views()? {
        if schema.0 != view.name.schema {
            schema = (view.name.schema.clone(), number(&TableName::new(&view.name.schema, "")));
        }
        let view_oid = number(&view.name);
        rows.extend(view.columns.iter().zip(1..).map(|(column, position)| {
            json!({
                "schema_oid": schema.1,
                "schema_name": view.name.schema,
                "view_oid": view_oid,
                "view_name": view.name.name,
                "position": position,
                "name": column.name,
                "type_oid": PgType::of(&column.ty).oid(),
                "modifier": PgType::modifier(&column.ty),
            })
        }));
    }
    Ok(rows.into())
}
