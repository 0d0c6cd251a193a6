//! Fragments of SQL that many statements share.
//!
//! Columns that only a statement needs are named `__mp_…`, a prefix that no stored column has.

use crate::model::sql::{Syntax, lexer, limits, template};
use crate::model::{Column, ColumnType, Error, Result, TableName, quote_name, quote_text};

pub fn names(columns: &[Column]) -> Vec<String> {
    columns.iter().map(|column| column.name.clone()).collect()
}

pub fn joined(names: &[String], between: &str, each: impl Fn(&str) -> String) -> String {
    names.iter().map(|name| each(&quote_name(name))).collect::<Vec<_>>().join(between)
}

/// `"a", "b"`
pub fn list(names: &[String]) -> String {
    joined(names, ", ", str::to_owned)
}

/// `s."a", s."b"`
pub fn list_of(alias: &str, names: &[String]) -> String {
    joined(names, ", ", |name| format!("{alias}.{name}"))
}

/// Whether rows `a` and `b` agree in these columns, NULL equal to NULL.
pub fn same(a: &str, b: &str, names: &[String]) -> String {
    format!("({})", joined(names, " AND ", |name| format!("{a}.{name} IS NOT DISTINCT FROM {b}.{name}")))
}

/// Whether a row's `table_schema` and `table_name` are those of `view`.
pub fn is_of(view: &TableName) -> String {
    let (schema, name) = (quote_text(&view.schema), quote_text(&view.name));
    format!("lower(table_schema) = lower({schema}) AND lower(table_name) = lower({name})")
}

/// One value that sorts as a cursor's `cells` do in order. It is NULL if the first is, and a later NULL is lowest.
/// Two such values compare only if their cells have the same types.
pub fn in_order(cells: impl IntoIterator<Item = String>) -> String {
    match &cells.into_iter().collect::<Vec<_>>()[..] {
        [] => "NULL".to_owned(),
        [only] => only.clone(),
        all @ [first, ..] => {
            let keys: Vec<String> = all.iter().map(|cell| format!("{cell}, 'ASC NULLS FIRST'")).collect();
            format!("if({first} IS NULL, NULL, create_sort_key({}))", keys.join(", "))
        }
    }
}

/// The same for a cursor's columns, each after `prefix`, such as `s.`.
pub fn cursor_of(prefix: &str, names: &[String]) -> String {
    in_order(names.iter().map(|name| format!("{prefix}{}", quote_name(name))))
}

/// The bytes of a value, if its type sets no bound to them.
pub fn length_of(column: &Column) -> Option<String> {
    let name = quote_name(&column.name);
    match column.ty {
        ColumnType::Blob => Some(format!("octet_length({name})")),
        ColumnType::Text | ColumnType::Json => Some(format!("strlen({name})")),
        _ => None,
    }
}

/// The bytes of a row's texts and blobs. One long sum would pass DuckDB's limit of depth.
pub fn bytes_of(columns: &[Column]) -> String {
    let lengths: Vec<String> =
        columns.iter().filter_map(length_of).map(|length| format!("coalesce({length}, 0)")).collect();
    lengths.chunks(100).fold("0".to_owned(), |sum, group| format!("{sum} + ({})", group.join(" + ")))
}

/// These columns as text for a message: `7`, or `(7, north)`.
pub fn shown(names: &[String]) -> String {
    let cells = joined(names, ", ", |name| format!("coalesce({name}::VARCHAR, 'NULL')"));
    if names.len() == 1 { cells } else { format!("'(' || concat_ws(', ', {cells}) || ')'") }
}

/// These columns as a JSON object of texts, for bookkeeping tables that serve every flow.
pub fn to_json(names: &[String]) -> String {
    let member = |name: &String| format!("{}, {}::VARCHAR", quote_text(&name.to_ascii_lowercase()), quote_name(name));
    format!("json_object({})", names.iter().map(member).collect::<Vec<_>>().join(", "))
}

/// A column's text in such an object.
pub fn member(json: &str, column: &str) -> String {
    let pointer = format!("/{}", column.to_ascii_lowercase().replace('~', "~0").replace('/', "~1"));
    format!("({json} ->> {})", quote_text(&pointer))
}

/// The typed columns again, from the object of [`to_json`] in `json`.
pub fn from_json(json: &str, columns: &[Column]) -> String {
    let cell =
        |Column { name, ty }: &Column| format!("TRY_CAST({} AS {ty}) AS {}", member(json, name), quote_name(name));
    columns.iter().map(cell).collect::<Vec<_>>().join(", ")
}

/// A user's query or condition in brackets that it cannot leave.
pub fn enclosed(sql: &str) -> Result<String> {
    let sql = template::bare(sql, Syntax::DUCKDB);
    let (tokens, mut depth) = (lexer::tokens(sql), 0);
    limits::check_depth(&tokens)?;
    for token in tokens {
        depth += token.nesting();
        if token.is(";") || depth < 0 {
            return Err(Error::failed(format!("this SQL has a stray `{}`: {sql}", token.text))
                .hint("give one query or condition, with matching brackets"));
        }
    }
    Ok(format!("({sql}\n)"))
}
