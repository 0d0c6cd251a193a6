//! Decides from DuckDB's own parse tree whether a statement only reads. Nothing is bound or run
//! before that, since some table functions act as soon as they are bound.

use duckdb::Connection;

use super::files;
use super::mistakes::syntax_error;
use super::tree::Node;
use crate::config::Role;
use crate::model::sql::lexer::{self, Token};
use crate::model::sql::limits;
use crate::model::{Error, Result, TableName};
use crate::warehouse::Warehouse;

const QUERY_NODES: &[&str] = &["SELECT_NODE", "SET_OPERATION_NODE", "RECURSIVE_CTE_NODE", "CTE_NODE"];

/// Table functions are let in by name: among the rest are checkpoints, logging switches and ways to
/// run SQL from a string, and each DuckDB release adds more.
const TABLE_FUNCTIONS: &str = "generate_series range repeat repeat_row unnest json_each json_tree \
    duckdb_columns duckdb_constraints duckdb_databases duckdb_dependencies duckdb_functions duckdb_indexes \
    duckdb_keywords duckdb_memory duckdb_schemas duckdb_sequences duckdb_settings duckdb_tables \
    duckdb_temporary_files duckdb_types duckdb_views icu_calendar_names pg_timezone_names pragma_collations \
    pragma_database_size pragma_platform pragma_show pragma_storage_info pragma_table_info pragma_version \
    duckdb_connection_count pg_get_keywords test_all_types";

/// These take their files as the first argument.
const FILE_FUNCTIONS: &str = "glob parquet_file_metadata parquet_kv_metadata parquet_metadata parquet_scan \
    parquet_schema read_blob read_csv read_csv_auto read_json read_json_auto read_json_objects \
    read_json_objects_auto read_ndjson read_ndjson_auto read_ndjson_objects read_parquet read_text sniff_csv";

/// `json_serialize_plan` binds the SQL in its argument.
const SCALARS_WITH_EFFECTS: &str = "nextval setval write_log json_serialize_plan";

/// How every refusal of a write begins.
pub const READ_ONLY: &str = "the warehouse is read-only";

pub fn refusal(what: impl std::fmt::Display) -> Error {
    Error::failed(format!("{READ_ONLY}: {what} is not allowed"))
        .hint("you can run SELECT, FROM, WITH, PIVOT, DESCRIBE, SHOW, SUMMARIZE and EXPLAIN")
}

pub fn check(warehouse: &Warehouse, connection: &Connection, sql: &str, role: Role) -> Result<()> {
    limits::check_size(&lexer::tokens(sql))?;
    let parsed = with_fixed_pivots(sql);
    let tree: String = connection.query_row(
        "SELECT json_serialize_sql(?::VARCHAR, skip_null := true, skip_empty := true, skip_default := true)",
        [&parsed],
        |row| row.get(0),
    )?;
    let root = Node::parse(&tree)?;
    if root.text("error_type") == "parser" {
        return Err(syntax_error(&parsed, &root.text("error_message"), root.text("position").parse().ok()));
    }
    // DuckDB gives a tree for nothing but a SELECT.
    if root.children("statements").len() != 1 {
        let verb = lexer::tokens(sql).first().map(|token| token.text.to_uppercase()).unwrap_or_default();
        let reads_at_first = ["WITH", "SELECT", "FROM", "PIVOT", "("].contains(&verb.as_str());
        return Err(refusal(if reads_at_first { "this statement" } else { &verb }));
    }
    root.visit(|node| check_node(warehouse, connection, node, role))
}

fn check_node(warehouse: &Warehouse, connection: &Connection, node: &Node<'_>, role: Role) -> Result<()> {
    let listed = |list: &str, name: &str| list.split(' ').any(|item| item == name);
    match node.text("type").as_str() {
        kind if kind.ends_with("_NODE") && !QUERY_NODES.contains(&kind) => {
            Err(refusal(kind.split('_').next().unwrap_or(kind)))
        }
        "FUNCTION" => match node.text("function_name").to_lowercase() {
            name if listed(SCALARS_WITH_EFFECTS, &name) => Err(refusal(format!("{name}()"))),
            _ => Ok(()),
        },
        "TABLE_FUNCTION" => {
            let function = node.child("function");
            match function.text("function_name").to_lowercase() {
                name if listed(TABLE_FUNCTIONS, &name) || name.ends_with(TableName::AS_OF_SUFFIX) => Ok(()),
                name if listed(FILE_FUNCTIONS, &name) && role != Role::Admin => Err(files::closed_to_readers()),
                name if listed(FILE_FUNCTIONS, &name) => {
                    let paths = function.arguments().first().and_then(written_paths).ok_or_else(|| {
                        Error::failed(format!("{name}() needs its file as a plain string, or a list of them"))
                    })?;
                    paths.iter().try_for_each(|path| files::check(warehouse, path))
                }
                name => Err(refusal(format!("the table function {name}()"))),
            }
        }
        "BASE_TABLE" if role != Role::Admin => files::require_table(connection, &node.name_parts()),
        "BASE_TABLE" => {
            // DuckDB reads a file where it finds no table of that name.
            let name = node.name_parts().join(".");
            let is_path = name.contains('.') && name.contains(['/', '\\', '*', '?', '[']);
            if is_path { files::check(warehouse, &name) } else { Ok(()) }
        }
        _ => Ok(()),
    }
}

fn written_paths(argument: &Node<'_>) -> Option<Vec<String>> {
    if argument.text("function_name") == "list_value" {
        argument.arguments().iter().map(Node::string).collect()
    } else {
        argument.string().map(|path| vec![path])
    }
}

/// A PIVOT that finds its columns in the data is several statements to DuckDB, and has no tree. This
/// stand-in gives each of them a fixed list; it only adds to the text, so nothing escapes the check.
fn with_fixed_pivots(sql: &str) -> String {
    let tokens = lexer::tokens(sql);
    let mut places: Vec<usize> = (0..tokens.len())
        .filter(|&at| tokens[at].is_any(&["pivot", "pivot_wider"]))
        .filter(|&at| at == 0 || tokens[at - 1].is_any(&["(", ")"]))
        .flat_map(|at| unlisted_pivot_columns(&tokens[at + 1..]))
        .collect();
    places.sort_unstable();
    let mut fixed = sql.to_owned();
    for place in places.into_iter().rev() {
        fixed.insert_str(place, " IN (0)");
    }
    fixed
}

/// Where each item of a PIVOT's `ON` ends, unless it has an `IN`.
fn unlisted_pivot_columns(tokens: &[Token<'_>]) -> Vec<usize> {
    let mut places = Vec::new();
    let (mut depth, mut joins, mut within, mut has_list, mut end) = (0, 0, false, false, 0);
    for token in tokens {
        match token {
            _ if token.is_any(&["(", "[", "{"]) => depth += 1,
            _ if depth > 0 => depth -= i32::from(token.is_any(&[")", "]", "}"])),
            _ if token.is(")") || (within && token.is_any(&["using", "group", "order", "limit"])) => break,
            _ if token.is("join") => joins += 1,
            _ if joins > 0 && token.is_any(&["on", "using"]) => joins -= 1,
            _ if token.is("on") => within = true,
            _ if within && token.is("in") => has_list = true,
            _ if within && token.is(",") => places.extend((!std::mem::take(&mut has_list)).then_some(end)),
            _ => {}
        }
        end = token.end();
    }
    places.extend((within && !has_list).then_some(end));
    places
}
