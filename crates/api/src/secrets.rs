//! Which state of its Secrets a status describes.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// It tells nothing of the Secret's content.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SecretStatus {
    /// The Secret's name.
    pub name: String,
    /// Its resourceVersion; absent if it did not exist.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resource_version: Option<String>,
}
