//! Which seed, restore or upgrade the cluster's data descends from.
//!
//! Each volume has the same name in a file. Before a member starts, `programs/volumes.py` compares the two, so a volume
//! of an abandoned lineage is never elected and is cloned again, however long it was away.

use serde::{Deserialize, Serialize};

/// It is kept beside Patroni's record of the database, which outlives the resource as the volumes do.
pub const ANNOTATION: &str = "trueup.dev/lineage";

/// A cluster has one from the first time that a job is given a member's volumes. Its form is stable.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Lineage {
    /// Empty, for the data that the cluster began with.
    pub id: String,
    /// The identifier of the database that it was upgraded from, whose archive may go on with this one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub upgraded_from: Option<String>,
}

impl Lineage {
    /// As backups are annotated with it.
    pub fn name(lineage: Option<&Self>) -> &str {
        lineage.map(|lineage| lineage.id.as_str()).filter(|id| !id.is_empty()).unwrap_or("original")
    }
}
