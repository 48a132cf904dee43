//! The volumes of a member.

use k8s_openapi::api::core::v1::PersistentVolumeClaimSpec;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::schema::undescribed;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TablespaceVolume {
    /// Once the cluster is ready, run CREATE TABLESPACE with the location /tablespaces/NAME/data.
    #[schemars(length(max = 40), regex(pattern = "^[a-z][a-z0-9]*$"))]
    pub name: String,

    /// Only its size can change, and a claim never shrinks. See `kubectl explain pvc.spec`.
    #[schemars(schema_with = "claim_schema")]
    pub data_volume_claim_spec: PersistentVolumeClaimSpec,
}

/// A size that the storage refuses has to be taken back, so the spec's may go down.
pub(super) fn claim_schema(generator: &mut SchemaGenerator) -> Schema {
    let names = ["storageClassName", "volumeMode", "volumeName", "volumeAttributesClassName"];
    let fixed = names.into_iter().chain(["accessModes", "selector", "dataSource", "dataSourceRef"]);
    let same = |field| {
        format!("(has(self.{field}) ? has(oldSelf.{field}) && self.{field} == oldSelf.{field} : !has(oldSelf.{field}))")
    };
    let message = "only a volume's size can change; for anything else, give its set or repository another name";
    let mut schema = undescribed::<PersistentVolumeClaimSpec>(generator);
    schema.insert(
        "x-kubernetes-validations".into(),
        json!([{"rule": fixed.map(same).collect::<Vec<_>>().join(" && "), "message": message}]),
    );
    // The API server prices a comparison by the most that could be compared.
    let properties = schema.ensure_object().entry("properties").or_insert(json!({}));
    for name in names {
        properties[name]["maxLength"] = 253.into();
    }
    properties["accessModes"]["maxItems"] = 8.into();
    schema
}
