//! A change of a flow's rows that is found, but not yet written. It only names DuckDB relations.

use super::history::Forget;
use super::rows::Rows;
use crate::model::Counts;

/// Its parts apply in this order.
#[derive(Default)]
pub struct ChangeSet<'t> {
    pub counts: Counts,
    /// What the guards must judge.
    pub leaving: Option<Leaving<'t>>,
    /// How many live rows leave because they meet `deleted_when`.
    pub flagged: u64,
    /// The rows were staged as the table itself. Only `deleted_when` is left to apply.
    pub(super) all_new: bool,
    /// Keys with `_position` and `_deleted_why`, whose rows look as they did.
    pub(super) repositions: Option<String>,
    /// Whole rows with their soft-delete columns and `_position`. Each is new, or replaces the row with its key.
    pub(super) upserts: Option<String>,
    /// Keys of live rows.
    pub(super) soft_deletes: Option<(String, Why)>,
    /// Keys of soft-deleted rows.
    pub(super) restores: Option<String>,
    /// Keys with `_deleted_why` and `_position`.
    pub(super) tombstones: Option<String>,
    pub(super) removals: Option<Removal>,
    /// Whole rows with their bookkeeping: new ones, and those that take the place of removed ones.
    pub(super) inserts: Vec<String>,
    /// Versions that go for good. They must include those of each live row among the `removals`.
    pub(super) forgets: Option<Forget>,
}

pub struct Leaving<'t> {
    /// For a keyless table, its net loss.
    pub count: u64,
    pub rows: Rows<'t>,
    pub manner: Manner,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Manner {
    SoftDelete,
    RemoveCopies,
    RemoveRepeatedKeys,
}

/// Why a row was soft-deleted. Rows soft-deleted `logical` and `event` are written whole, never by key alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Why {
    Absent,
    Predicate,
}

/// Which of the flow's stored rows `t` go for good.
pub(super) enum Removal {
    Where(String),
    /// Those that a row `k` of the relation joins on the condition.
    Joined(String, String),
    /// All, and the table with them.
    Table,
}
