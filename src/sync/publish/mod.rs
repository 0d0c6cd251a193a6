//! Publishing the views to a lake: read how it stands, write what differs, then send and commit each table.

mod parcel;
mod report;
mod rounds;
mod slices;
mod targets;
mod tenure;
mod threads;
mod trial;

pub use report::Published;
pub use rounds::Publication;
pub use trial::try_lake;
