//! Comparing staged rows with stored ones, which gives change sets. Nothing here changes what is stored.

mod differences;
mod digests;
mod erasure;
mod exact;
mod keyed;
mod keyless;
mod keys;
mod newest;
mod up_to_date;
mod whole;

pub use differences::{differences, differing_columns, in_flux};
pub use erasure::erasure;
pub(super) use keyed::replacements;
pub use keyed::{keep_newest, newer_upserts, soft_deletes, upserts};
pub use keyless::{MultisetDiff, fill, may_hold};
pub use keys::{absent_from, absent_from_filtered, drop_live_keys, live_among, repeated_keys, shared_with, to_heal};
pub use newest::{ByCursor, Standing};
pub use whole::{all_new, purge, purge_all, undo, written_by};
