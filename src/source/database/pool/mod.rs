//! Reusing connections, since each costs a worker process and a login.

mod idle;
mod lease;
mod member;

pub use idle::{Pool, Terms};
pub use lease::Lease;
