//! The libraries that sort text, which come with the image.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum OnCollationChange {
    #[default]
    Refuse,
    Reindex,
    Manual,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Collations {
    /// Some of those that indexes were last seen to be sorted by.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub in_use: Vec<Collation>,

    /// The ID of the primary's image, if that had their versions. A member then starts only with the same versions.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proven_image: Option<String>,

    /// A digest of the new image that they were last listed for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub listed_for: Option<String>,

    /// The new image, once members may have it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub passed: Option<String>,

    /// A digest of the last primary that was asked whether it has their versions.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub asked: Option<String>,

    /// The image of a primary that had not, until the cluster is ready. The one before is then no way back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub written_under: Option<String>,

    /// A digest of the members' images and of the primary, once those were seen to sort as the indexes do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checked: Option<String>,

    /// The same digest, while the indexes are being rebuilt.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reindexing: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Collation {
    /// Whose it is.
    pub provider: CollationProvider,

    /// Its name there.
    pub locale: String,

    /// The version that PostgreSQL has recorded, if the library has any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum CollationProvider {
    Libc,
    Icu,
}
