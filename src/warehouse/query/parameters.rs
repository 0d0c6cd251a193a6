//! The types of parameters for which the client named none.

use std::collections::HashMap;

use super::connection::Query;
use super::guard;
use super::tree::Node;
use crate::model::{ColumnType, Result};
use crate::warehouse::Warehouse;

impl Warehouse {
    /// By the parameter's number. Those whose type DuckDB cannot tell are left out.
    pub fn parameter_types(&self, query: Query<'_>) -> Result<HashMap<usize, ColumnType>> {
        self.with_connection(query, |connection, query| {
            guard::check(self, connection, query.sql, query.role)?;
            // The duckdb crate does not offer these types, but the plan holds them.
            let plan: String =
                connection.query_row("SELECT json_serialize_plan(?::VARCHAR)", [query.sql], |row| row.get(0))?;
            let mut types = HashMap::new();
            Node::parse(&plan)?.visit(|node| {
                if node.text("expression_class") == "BOUND_PARAMETER"
                    && let Ok(number) = node.text("identifier").parse()
                {
                    types.insert(number, ColumnType::parse(&type_name(&node.child("return_type"))));
                }
                Ok(())
            })?;
            Ok(types)
        })
    }
}

/// Near enough to tell a client.
fn type_name(ty: &Node<'_>) -> String {
    match ty.text("id").as_str() {
        "DECIMAL" => "DECIMAL(38)".to_owned(),
        "LIST" => type_name(&ty.child("type_info").child("child_type")) + "[]",
        name => name.to_owned(),
    }
}
