//! Reading a source, a feed or the warehouse itself into staging. Nothing here changes what is stored.

mod configure;
mod extractor;
mod feed;
mod inputs;
mod keys;
mod link;
mod query_file;
mod resume;
mod serialized;
mod spooled;
mod summaries;

pub use extractor::Extractor;
pub use feed::FeedReader;
pub use inputs::Inputs;
