//! What a reader sees of a history: the view `__history`, and the table macro `__as_of`.
//!
//! Both are stored parsed, and DuckDB 1.4 must run them. It knows no `if()` in that form.

use super::coverage;
use crate::model::{Column, Error, Result, TableName, quote_text};
use crate::warehouse::sql::{is_of, list, names};
use crate::warehouse::transaction::Transaction;

pub fn require_free_names(tx: &Transaction, view: &TableName) -> Result<()> {
    let is_named = is_of(&view.history());
    if tx.any(&format!("information_schema.tables WHERE table_catalog = current_database() AND {is_named}"))? {
        return Err(Error::failed(format!("the history of {view} needs the name {}, which is taken", view.history()))
            .hint("give one of the two another `into`, or do without `history`"));
    }
    Ok(())
}

/// `versions` is a relation that has `_valid_to` too.
pub fn define(tx: &Transaction, view: &TableName, versions: &str, columns: &[Column]) -> Result<()> {
    let (history, columns) = (view.history().sql(), list(&names(columns)));
    let select = format!("SELECT {columns}, _valid_from, _valid_to, _run, _flow FROM {versions}");
    tx.write(&format!("CREATE OR REPLACE VIEW {history} AS {select}"))?;

    let (spans, at) = (coverage::spans(view), "__mp_moment::TIMESTAMPTZ");
    let is_covered = format!("EXISTS (FROM {spans} AND covered_from <= {at} AND coalesce({at} < covered_to, true))");
    let span = "'from ' || covered_from || coalesce(' to ' || covered_to, ' on')";
    let refusal = format!(
        "error({} || coalesce({at}::VARCHAR, 'NULL') || '; it covers ' || coalesce((
            SELECT string_agg({span}, ', and ' ORDER BY covered_from)
            FROM {spans} AND covered_from IS DISTINCT FROM covered_to), 'no moment'))",
        quote_text(&format!("the history of {view} does not cover "))
    );
    let rows = format!("SELECT * EXCLUDE (_valid_from, _valid_to, _run, _flow) FROM {history}");
    // The refusal is a branch of its own, since a filter on no rows is never tried. It stands in each column too,
    // or DuckDB would drop the branch for a reader's filter that NULLs cannot meet.
    tx.write(&format!(
        "CREATE OR REPLACE MACRO {}(__mp_moment) AS TABLE
        SELECT unnest(CASE WHEN __mp_refusal IS NULL THEN __mp_row ELSE error(__mp_refusal) END) FROM (
            SELECT (SELECT __mp_none FROM ({rows} LIMIT 0) __mp_none) AS __mp_row, {refusal}::VARCHAR AS __mp_refusal
            WHERE CASE WHEN {is_covered} THEN false ELSE {refusal} END)
        UNION ALL {rows} WHERE _valid_from <= {at} AND coalesce({at} < _valid_to, true) AND {is_covered}",
        view.as_of().sql()
    ))?;
    Ok(())
}

pub fn remove(tx: &Transaction, view: &TableName) -> Result<()> {
    tx.write(&format!("DROP MACRO TABLE IF EXISTS {}", view.as_of().sql()))?;
    tx.write(&format!("DROP VIEW IF EXISTS {}", view.history().sql())).map(drop)
}
