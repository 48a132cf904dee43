//! A data set as typed values, and which operator looks after it.

use std::collections::BTreeMap;

use kube_core::{DynamicObject, ResourceExt};
use serde::Deserialize;
use trueup_api::{ElasticsearchDataSet, ElasticsearchDataSetSpec};

pub const KIND: &str = "ElasticsearchDataSet";
/// On each pod: the name of its data set. It is the only selector of all the children.
pub(crate) const DATA_SET_LABEL: &str = "es-operator-dataset";

/// What es-operator's flags say.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub operator_id: String,
    pub preferred_nodes: BTreeMap<String, String>,
    /// One URL for all data sets, instead of each one's Service.
    pub endpoint: Option<String>,
}

/// The `--operator-id` of the operator that looks after this data set.
pub fn operator_id(data_set: &DynamicObject) -> &str {
    data_set.annotations().get("es-operator.zalando.org/operator").map_or("", String::as_str)
}

/// Fails with why the data set cannot be read.
pub fn typed(object: &DynamicObject) -> Result<ElasticsearchDataSet, String> {
    Ok(ElasticsearchDataSet {
        metadata: object.metadata.clone(),
        spec: ElasticsearchDataSetSpec::deserialize(&object.data["spec"]).map_err(|error| error.to_string())?,
        status: Option::deserialize(&object.data["status"]).map_err(|error| error.to_string())?,
    })
}
