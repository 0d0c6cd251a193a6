//! What differs between operating systems: processes, signals, permissions and services.

mod command;
pub mod failpoint;
pub mod files;
mod memory;
pub mod service;
pub mod signals;
mod thread_priority;
#[cfg(windows)]
mod windows;
pub mod worker;

pub use command::run_command;
pub use memory::release_free_memory;
pub use thread_priority::with_low_priority_threads;
