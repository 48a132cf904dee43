//! Who set each field of a live object, by its `managedFields`.

use jiff::Timestamp;
use serde_json::{Map, Value};

use crate::object::{Field, Object};

/// Where client-side apply records the manifest that it was given.
pub(super) const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// How the managers of deployment tools begin. Any other is known for one by owning most of a manifest.
const TOOLS: &str = "argocd helm kapp kubectl-client-side-apply kubectl-create kubectl-replace kustomize-controller \
    pulumi Terraform terraform";
/// How those of the tools that people edit with begin.
const EDITORS: &str = "Mozilla headlamp k9s kubectl node-fetch oc-";

/// One entry of `managedFields`.
#[derive(Clone, Copy, Debug)]
pub(super) struct FieldManager<'a>(&'a Value);

impl<'a> FieldManager<'a> {
    pub fn all(object: Object<'a>) -> Vec<Self> {
        let entries = object.metadata()["managedFields"].items().iter();
        entries.filter(|entry| entry["subresource"] != "status").map(Self).collect()
    }

    pub fn name(self) -> &'a str {
        self.0["manager"].text()
    }

    /// When it last changed one of its fields.
    pub fn time(self) -> Option<Timestamp> {
        self.0["time"].time()
    }

    /// Whether it applies server-side. Only then are its fields just those that it asked for, with no default.
    pub fn applies(self) -> bool {
        self.0["operation"] == "Apply"
    }

    pub fn scales(self) -> bool {
        self.0["subresource"] == "scale"
    }

    pub fn is_deployment_tool(self) -> bool {
        !self.scales() && (self.is_among(TOOLS) || self.applies() && self.name() == "kubectl")
    }

    pub fn is_person(self) -> bool {
        !self.is_deployment_tool() && (self.is_among(EDITORS) || self.name() == "oc")
    }

    /// Whether it may be an operator that updates whole objects through Go's types, which add and drop zeros.
    pub fn writes_back(self) -> bool {
        !self.applies() && !self.records() && !self.is_deployment_tool() && !self.is_person()
    }

    /// Whether it is `kubectl rollout undo`, which has no name of its own.
    pub fn undoes(self) -> bool {
        self.is_person() && !self.scales() && self.name() == "kubectl"
    }

    /// Whether it wrote [`LAST_APPLIED`].
    pub fn records(self) -> bool {
        self.0["fieldsV1"]["f:metadata"]["f:annotations"].get(format!("f:{LAST_APPLIED}")).is_some()
    }

    fn is_among(self, names: &str) -> bool {
        names.split(' ').any(|name| self.name().starts_with(name))
    }
}

/// The manager that applies a manifest, given how many of its values each one owns.
///
/// Owning the most is not enough: an operator that writes a custom resource back takes each list that it has respelt.
pub(super) fn applier(managers: &[FieldManager<'_>], shares: &[usize], is_custom: bool) -> Option<usize> {
    let candidates = managers.iter().zip(shares).enumerate().filter_map(|(at, (manager, &share))| {
        let is_tool = manager.is_deployment_tool() || manager.records();
        let deploys = (is_tool || manager.applies()) && share > 0 || is_tool && is_custom;
        let may_deploy = is_tool || manager.applies() || !manager.scales() && share > 0;
        may_deploy.then_some(((deploys, share, share == 0 && is_tool, manager.time(), manager.applies()), at))
    });
    candidates.max().map(|(_, at)| at)
}

/// The managers that own some part of one value, by their position.
#[derive(Clone, Debug, Default)]
pub(super) struct Owners<'a> {
    claims: Vec<(usize, &'a Value)>,
    /// The value is owned in one piece, or is inside one that is. Defaults within it belong to its owner too.
    pub is_atomic: bool,
}

impl<'a> Owners<'a> {
    pub fn of(managers: &[FieldManager<'a>]) -> Self {
        Self { claims: managers.iter().map(|manager| &manager.0["fieldsV1"]).enumerate().collect(), is_atomic: false }
    }

    pub fn managers(&self) -> impl Iterator<Item = usize> {
        self.claims.iter().map(|(manager, _)| *manager)
    }

    pub fn is_empty(&self) -> bool {
        self.claims.is_empty()
    }

    /// Takes the value as one piece if nobody claims a part of it.
    pub fn closed(self) -> Self {
        let has_parts = self.claims.iter().any(|(_, fields)| parts(fields).next().is_some());
        Self { is_atomic: self.is_atomic || !has_parts && !self.is_empty(), ..self }
    }

    pub fn field(&self, name: &str) -> Self {
        let key = format!("f:{name}");
        let owners = self.descend(|fields| fields.get(&key));
        if name != "data" || self.is_atomic {
            return owners;
        }
        // Server-side apply owns a Secret's keys under the name that it was given.
        Self { claims: [owners.claims, self.field("stringData").claims].concat(), ..owners }
    }

    /// The owners of an item of a list, which is filed under its key fields, or its value in a set.
    pub fn item(&self, item: &Value) -> Self {
        self.descend(|fields| match parts(fields).next()?.strip_prefix("k:") {
            Some(sample) => {
                let names = serde_json::from_str::<Map<_, _>>(sample).ok()?.into_iter().map(|(name, _)| name);
                let key: Value = names.map(|name| (name.clone(), item[name].clone())).collect();
                fields.get(format!("k:{key}"))
            }
            None => fields.get(format!("v:{item}")),
        })
    }

    fn descend(&self, step: impl Fn(&'a Value) -> Option<&'a Value>) -> Self {
        if self.is_atomic {
            return self.clone();
        }
        let claims = self.claims.iter().filter_map(|(manager, fields)| Some((*manager, step(fields)?)));
        Self { claims: claims.collect(), is_atomic: false }
    }
}

fn parts(fields: &Value) -> impl Iterator<Item = &String> {
    fields.as_object().into_iter().flat_map(Map::keys).filter(|key| *key != ".")
}
