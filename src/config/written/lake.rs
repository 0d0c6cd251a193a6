//! A lake as written.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{List, Loose};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Lake {
    /// Where the Delta tables are: s3://bucket/prefix, or a folder.
    pub delta: String,
    /// This warehouse's name in the column `_site`. No two sites of a lake may share it.
    pub site: Loose,
    /// The views to publish: names or globs, such as raw.*. Default: all.
    pub tables: Option<List<String>>,
    /// For S3: `access_key_id`, `secret_access_key`, `region`, `endpoint`, and the other options of `object_store`.
    pub options: Option<IndexMap<String, Loose>>,
    /// How long earlier versions of the tables can be read. Default: 7d.
    pub retain: Option<String>,
}
