//! The rows that `purge --where` erases.

use crate::model::{Counts, Error, ErrorKind, Result, Secret, quote_name, words};
use crate::warehouse::bookkeeping::tombstones::ERASED;
use crate::warehouse::change_set::{ChangeSet, Removal};
use crate::warehouse::history::Forget;
use crate::warehouse::sql::{Condition, enclosed, names};
use crate::warehouse::{FlowTable, Rows, rejects};

pub struct Erasure<'t> {
    pub keys: Rows<'t>,
    /// All that met the condition, with its `__mp_kind`.
    found: String,
}

/// Finds the keys whose rows meet `condition`, soft-deleted ones too. A key with no row is judged by its rejects, if
/// they are of this table. A reject or a version that no key ties to a row is judged alone.
/// A blank row is judged too, to tell whether the condition looks at any value.
pub fn erasure<'t>(table: &FlowTable<'t>, condition: &Secret, has_rejects: bool) -> Result<Erasure<'t>> {
    let (tx, key, stored, on) = (table.tx, table.key_list(), table.stored(), table.same_key("r", "t"));
    let mut judged = format!(
        "SELECT *, 'key' AS __mp_kind, NULL::BIGINT AS __mp_version FROM {stored}
        UNION ALL BY NAME SELECT 'blank' AS __mp_kind
        UNION ALL BY NAME SELECT *, if(__mp_nameless, 'reject', 'key') AS __mp_kind
        FROM {} r ANTI JOIN {stored} t ON {on} AND NOT r.__mp_nameless WHERE {has_rejects}",
        rejects::as_rows(table)
    );
    if let Some(history) = &table.history {
        judged += &format!(
            " UNION ALL BY NAME SELECT *, if(EXISTS (FROM {stored} t WHERE {on}), 'version', 'lone version') AS __mp_kind
            FROM {} r WHERE _flow = {}",
            history.versions(),
            table.flow
        );
    }
    let (found, alias) = (tx.temporary_name(), quote_name(&table.view.name));
    let find = |test: String| {
        let ty = format!("typeof({})", enclosed(condition.expose())?);
        let kept = format!("{key}, __mp_kind, __mp_cells, __mp_version, {ty} AS __mp_type");
        let sql = format!("CREATE TEMP TABLE {found} AS SELECT {kept} FROM ({judged}) {alias} WHERE {test}");
        // Unlike `execute`, this logs no SQL.
        tx.run("finding the rows to erase", || tx.connection.execute(&sql, []))
    };
    Condition::Sql(condition.expose().to_owned()).test().and_then(find).map_err(|error| refusal(table, error))?;
    refuse_slips(table, &found)?;
    Ok(Erasure { keys: table.keys(&format!("SELECT DISTINCT {key} FROM {found} WHERE __mp_kind = 'key'"))?, found })
}

/// DuckDB takes any number but 0 for true, so `42` and `id = 41 OR 42` would erase every row.
fn refuse_slips(table: &FlowTable<'_>, found: &str) -> Result<()> {
    let (tx, stored, on) = (table.tx, table.stored(), table.same_key("t", "k"));
    let cause = if tx.any(&format!("{found} WHERE __mp_type <> 'BOOLEAN'"))? {
        "it gives a value, not true or false"
    } else if tx.any(&format!("{found} WHERE __mp_kind = 'blank'"))?
        && tx.any(&format!("{stored} t"))?
        && !tx.any(&format!("{stored} t ANTI JOIN {found} k ON {on} AND k.__mp_kind = 'key'"))?
    {
        "it is true of every row, even of one with no values"
    } else {
        return Ok(());
    };
    Err(Error::usage(format!("the condition cannot be used: {cause}"))
        .hint("compare a column, as in id = 42 or id IN (41, 42); to remove every row, use --all"))
}

/// DuckDB's message quotes the condition, and the run log would keep it.
fn refusal(table: &FlowTable<'_>, error: Error) -> Error {
    let cause = match error.message.split_once(" Error: ").map(|(kind, _)| kind) {
        _ if error.kind == ErrorKind::Cancelled => return error,
        Some("Binder" | "Catalog") => "it names a column or a function that is not there, or compares unlike types",
        Some("Conversion") => "a value in it, or in a row, does not fit the type that it is compared with",
        Some("Parser") | None => "it is not one condition in DuckDB's SQL",
        Some(kind) => return Error::failed(format!("the condition failed with DuckDB's {kind} Error")),
    };
    Error::usage(format!("the condition cannot be used: {cause}"))
        .hint(format!("the columns are: {}", words::sample(&names(&table.columns), 30)))
        .hint(format!("to see DuckDB's own message, try it in a query of {}", table.view.all()))
}

impl<'t> Erasure<'t> {
    pub fn is_empty(&self) -> Result<bool> {
        Ok(!self.keys.tx.any(&format!("{} WHERE __mp_kind NOT IN ('version', 'blank')", self.found))?)
    }

    /// The keys that stay, since only an earlier version of their row meets the condition.
    pub fn spared(&self, table: &FlowTable<'t>) -> Result<Rows<'t>> {
        let select = format!("SELECT DISTINCT {} FROM {} WHERE __mp_kind = 'version'", table.key_list(), self.found);
        table.keys(&select)?.except(&self.keys)
    }

    /// Removes the rows and their versions, and leaves tombstones of their keys.
    pub fn changes(&self, table: &FlowTable<'t>) -> Result<ChangeSet<'t>> {
        let (keys, on) = (&self.keys.table, table.same_key("t", "k"));
        let deleted = table.tx.count(&format!("{} t SEMI JOIN {keys} k ON {on}", table.stored()))?;
        let lone = format!("SELECT __mp_version FROM {} WHERE __mp_kind = 'lone version'", self.found);
        let test = format!("(EXISTS (FROM {keys} k WHERE {on}) OR t.__mp_version IN ({lone}))");
        Ok(ChangeSet {
            forgets: Some(Forget { test, uncovers: false }),
            counts: Counts { deleted, ..Counts::default() },
            tombstones: Some(format!("(SELECT *, '{ERASED}' AS _deleted_why, NULL AS _position FROM {keys})")),
            removals: Some(Removal::Joined(keys.clone(), on)),
            ..ChangeSet::default()
        })
    }

    /// Gives their number.
    pub fn forget_rejects(&self, table: &FlowTable<'_>) -> Result<u64> {
        let before = rejects::count(table)?;
        rejects::clear_keys(table, &self.keys)?;
        let nameless = format!("SELECT __mp_cells FROM {} WHERE __mp_kind = 'reject'", self.found);
        table.forget("rejects", &format!("key IS NULL AND cells IN ({nameless})"))?;
        Ok(before - rejects::count(table)?)
    }
}
