//! How a run works. A row goes plan → read → stage → compare → apply → commit.
//!
//! `read` and `apply` know nothing of each other: `tasks` joins them.

mod apply;
mod check;
mod commit;
mod compare;
mod group;
mod plan;
mod publish;
mod read;
mod run;
mod stage;
mod tasks;

pub use apply::masks::lacks_masks;
pub use check::{Finding, Preview, check, preview};
pub use commit::{execute, mask_stored_rows};
pub use plan::fingerprint::relation_facts;
pub use plan::load::{aging_filter, mode_of};
pub use plan::mending::{Loss, Mending};
pub use plan::recall::{Recalled, recall};
pub use publish::{Publication, Published, try_lake};
pub use run::{Context, Member, Progress};
