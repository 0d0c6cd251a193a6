//! Names, column types, values, tasks and outcomes. Nothing here does I/O.

mod batch;
pub mod bloom;
mod bounds;
mod cancel;
pub mod digest;
mod error;
mod mask_key;
mod names;
mod outcome;
mod paths;
mod period;
mod secret;
pub mod sql;
pub mod summary;
mod task;
mod time_format;
mod types;
mod value;
pub mod words;

pub use batch::batch_bytes;
pub use bounds::Bounds;
pub use cancel::{Cancel, CancelHook, StopOnDrop};
pub use error::{Error, ErrorKind, Result};
pub use mask_key::MaskKey;
pub use names::{TableName, find_name, quote_name, quote_text};
pub use outcome::{Counts, Differences, Mode, Outcome, RunId, Status};
pub use paths::{name_within, require_local};
pub use period::{Period, PeriodSpec};
pub use secret::{Redactor, Secret};
pub use sql::template;
pub use task::{Purged, Scope, Task};
pub use time_format::{Notation, TimeFormat};
pub use types::{Column, ColumnType, TypeSpec};
pub use value::{Constant, Value, Variables};
