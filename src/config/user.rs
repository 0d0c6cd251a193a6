//! Who may log in to `serve`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::Secret;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct User {
    pub password: Secret,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    #[default]
    Reader,
    Admin,
}
