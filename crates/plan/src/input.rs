//! What a controller hands the engine.

use std::collections::BTreeMap;

use trueup_api::StatefulRolloutSpec;

/// A resource of any kind, as the StatefulRollout that it amounts to.
#[derive(Clone, Debug)]
pub struct RolloutInput {
    /// What the resource asks for, or why none of its pods can be looked after.
    pub spec: Result<StatefulRolloutSpec, String>,
    /// The counts that the resource owns, by set, where `spec.replicas` cannot say them as there are several.
    pub replicas: BTreeMap<String, u32>,
    /// Whether nodes are looked at by default, and not because the spec asks. A guard then begins only when it would
    /// move no pod, so that upgrading the operator restarts none.
    pub sees_nodes: bool,
    /// Something else that is at work on the application, and that no serving pod may be taken from.
    pub turn_of: Option<String>,
    pub compat: Compat,
}

impl RolloutInput {
    pub fn new(spec: Result<StatefulRolloutSpec, String>) -> Self {
        Self { spec, replicas: BTreeMap::new(), sees_nodes: false, turn_of: None, compat: Compat::default() }
    }
}

/// Where a resource of another project has to look as it did there.
#[derive(Clone, Debug, Default)]
pub struct Compat {
    pub guard: Option<GuardShape>,
    /// A pod that carries this annotation is replaced.
    pub replace_annotation: Option<&'static str>,
    /// The base URL to call in place of the driver's Service. It must come from the operator's flags.
    pub service_url: Option<String>,
    /// Whether its Events tell how a pod was drained and removed, which only the pass that evicts it knows.
    pub reports_evictions: bool,
}

/// A guard budget of this name, which selects its pods by these labels and not one by one.
#[derive(Clone, Debug)]
pub struct GuardShape {
    pub name: String,
    pub labels: BTreeMap<String, String>,
}
