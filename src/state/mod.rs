//! All SQLite state: the run log, ledgers, stored flows, schedules, alerts, saved queries and sessions.

mod alerts;
mod backups;
mod checks;
mod columns;
mod flows;
mod later_runs;
mod ledgers;
mod lock;
mod messages;
mod publisher;
mod queries;
mod runs;
mod schedules;
mod sessions;
mod store;

pub use alerts::Alert;
pub use checks::CheckResult;
pub use ledgers::LedgerChanges;
pub use lock::Lock;
pub use messages::REMOVED_MESSAGE;
pub use publisher::Publisher;
pub use queries::{Overwrite, SavedQuery};
pub use runs::{NewRun, Run, RunFilter, RunStatus};
pub use schedules::{ProbeValue, ScheduleRun, StoredSchedule};
pub use sessions::Session;
pub use store::State;
