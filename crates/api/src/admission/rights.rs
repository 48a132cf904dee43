//! The operator acts with its own rights, so a resource's author must have those that the resource lends.

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition as Crd;
use serde_json::{Value, json};

use super::{AdmissionPolicy, rule, validating};
use crate::{journal::RECORD_DEPTH, postgres::RequestKind};

/// An expression can afford two questions to the authorizer and a policy 28, so there is no loop over names.
const MAX_NAMES: usize = 8;
/// As a list of names: every object of the kind.
const ALL: &str = "['']";

/// A right that a request's author must have in the namespace.
struct Need {
    verb: &'static str,
    group: &'static str,
    resource: &'static str,
    /// CEL: whether this request calls for it.
    when: String,
    /// CEL: the objects that it must cover.
    names: String,
    why: &'static str,
}

pub fn rollout_policy(crd: &Crd) -> AdmissionPolicy {
    let sets = Need {
        verb: "patch",
        group: "apps",
        resource: "statefulsets",
        when: changes(&["spec"]),
        names: format!("has(object.spec.selector) ? {ALL} : object.spec.?statefulSets.orValue([])"),
        why: "a StatefulRollout replaces and scales the pods of its sets",
    };
    // Each of these decides which pod is sent the Secret.
    let when = changes(&["spec.driver", "spec.statefulSets", "spec.selector"]);
    let commands = commands(format!("object.?spec.?driver.?exec.hasValue() && ({when})"));
    requiring(crd, &[sets, secrets(when, named_secrets(crd), "the driver sends it to a pod"), commands])
}

/// The operator undoes what a journal records, so to write a debt there is to make its calls, with the Secrets that it
/// names. The operator's own debts name only those of the spec, whose author could read them.
pub fn journal_policy(rollout_crd: &Crd) -> AdmissionPolicy {
    let steps = |object: &str| format!("{object}.?status.?journal.?steps.orValue([])");
    // A replacement can inherit its pod's debts. That makes new calls, with no new Secret.
    let (for_this_pod, for_any_pod) = ("old.uid == step.uid", "true");
    let some_new_debt = |whose: &str, test: &str| {
        let (now, before) = (steps("object"), steps("oldObject"));
        let is_old = format!("{before}.exists(old, {whose} && debt in old.?debts.orValue([]))");
        format!("{now}.exists(step, step.?debts.orValue([]).exists(debt, !{is_old} && {test}))")
    };
    let calls = Need {
        verb: "patch",
        group: "",
        resource: "pods",
        when: "true".into(),
        names: ALL.into(),
        why: "the undo of a debt in a journal calls them",
    };
    let borrows = some_new_debt(for_any_pod, &names_another_secret("debt.?record.orValue({})", RECORD_DEPTH));
    let secrets = secrets(borrows, ALL.into(), "this journal names one that the spec does not");
    let resources = [
        ("trueup.dev", "statefulrollouts"),
        ("trueup.dev", "postgresclusters"),
        ("zalando.org", "elasticsearchdatasets"),
    ];
    let rules = resources.map(|(group, plural)| rule(group, &format!("{plural}/status"), &["UPDATE"])[0].take());
    let commands = commands(some_new_debt(for_this_pod, "debt.driver == 'exec'"));
    let mut spec = checking(&rules.into(), &[commands, calls, secrets]);
    spec["matchConditions"] = json!([{"name": "records-a-debt", "expression": some_new_debt(for_this_pod, "true")}]);
    let of_the_spec = json!({"name": "of_the_spec", "expression": named_secrets(rollout_crd)});
    spec["variables"].as_array_mut().expect("it is a list").insert(0, of_the_spec);
    validating("journals", &spec)
}

/// CEL has no recursion. [`crate::Debt::secrets`] looks in the same places.
fn names_another_secret(value: &str, depth: usize) -> String {
    let Some(below) = depth.checked_sub(1) else { return "false".into() };
    let (key, field) = (format!("key{depth}"), format!("{value}[key{depth}]"));
    let is_another = format!("!({field} in variables.of_the_spec)");
    let deeper = names_another_secret(&field, below);
    format!("(type({value}) == map && {value}.exists({key}, {key} == 'secretName' ? {is_another} : {deeper}))")
}

fn commands(when: String) -> Need {
    let why = "the exec driver runs commands in pods";
    Need { verb: "create", group: "", resource: "pods/exec", when, names: ALL.into(), why }
}

pub fn postgres_policy(crd: &Crd) -> AdmissionPolicy {
    let named = |object: &str| {
        format!(
            "({object}.spec.?users.orValue([]).map(user, user.?secretName.orValue('')) + \
             {object}.spec.?imagePullSecrets.orValue([]).map(secret, secret.?name.orValue('')))"
        )
    };
    let (now, before) = (named("object"), named("oldObject"));
    let added = format!("{now}.filter(name, name != '' && (oldObject == null || !(name in {before})))");
    let as_members = |resource: &'static str| Need {
        verb: "list",
        group: "",
        resource,
        when: changes(&["spec"]),
        names: ALL.into(),
        why: "the members of a PostgresCluster may",
    };
    // Another image or endpoint would get these, so any edit needs them, and not only one that adds them.
    let lent = format!(
        "((object.spec.?backups.?pgbackrest.?configuration.orValue([]).map(it, it.?secret.?name.orValue('')) + \
           object.spec.?dataSource.?pgbackrest.?configuration.orValue([]).map(it, it.?secret.?name.orValue('')) + \
           [object.spec.?dataSource.?postgres.?secretName.orValue(''), \
            object.spec.?secrets.?customTLSSecret.?name.orValue(''), \
            dyn(object.spec.?dataSource.?postgresCluster.?clusterName.optMap(it, it + '-system').orValue(''))]\
          ).filter(name, name != '') + {added})"
    );
    let additions = ["sidecars", "sidecarVolumes", "volumeMounts", "env", "envFrom"].map(|it| format!("has(set.{it})"));
    let sets = Need {
        verb: "create",
        group: "apps",
        resource: "statefulsets",
        when: format!("object.spec.instances.exists(set, {}) && ({})", additions.join(" || "), changes(&["spec"])),
        names: ALL.into(),
        why: "sidecars, volumes and environment can use any Secret or volume",
    };
    let secrets = secrets(changes(&["spec"]), lent, "the cluster would use it");
    requiring(crd, &[secrets, sets, as_members("pods"), as_members("configmaps")])
}

/// A backup only adds to what its cluster's spec asks for, and has no policy.
pub fn request_policy(kind: RequestKind) -> Option<AdmissionPolicy> {
    let cluster = format!("object.spec.{}", kind.cluster_field());
    let edit = Need {
        verb: "patch",
        group: "trueup.dev",
        resource: "postgresclusters",
        when: changes(&["spec"]),
        names: format!("[{cluster}]"),
        why: "this replaces its data",
    };
    let image = Need {
        verb: "create",
        group: "apps",
        resource: "statefulsets",
        when: changes(&["spec"]),
        names: ALL.into(),
        why: "the new image gets all that the members have",
    };
    match kind {
        RequestKind::Backup => None,
        RequestKind::Restore => Some(requiring(&kind.crd(), &[edit])),
        RequestKind::Upgrade => Some(requiring(&kind.crd(), &[edit, image])),
    }
}

pub fn dataset_policy(crd: &Crd) -> AdmissionPolicy {
    let sets = Need {
        verb: "create",
        group: "apps",
        resource: "statefulsets",
        when: changes(&["spec.template", "spec.volumeClaimTemplates"]),
        names: ALL.into(),
        why: "a data set runs its template with any service account and any Secret",
    };
    requiring(crd, &[sets])
}

pub fn registry_policy(crd: &Crd) -> AdmissionPolicy {
    requiring(crd, &[secrets(changes(&["spec.storage"]), named_secrets(crd), "the registry uses its keys")])
}

fn secrets(when: String, names: String, why: &'static str) -> Need {
    Need { verb: "get", group: "", resource: "secrets", when, names, why }
}

fn optional(object: &str, path: &str) -> String {
    format!("{object}.?{}", path.replace('.', ".?"))
}

/// What is stored already stays usable, whoever made it.
fn changes(paths: &[&str]) -> String {
    let differs = |path: &&str| format!("{} != {}", optional("object", path), optional("oldObject", path));
    format!("oldObject == null || {}", paths.iter().map(differs).collect::<Vec<_>>().join(" || "))
}

/// From the schema, so that a new driver or back end cannot be forgotten.
fn named_secrets(crd: &Crd) -> String {
    fn paths(schema: &Value, path: &str) -> Vec<String> {
        let fields = schema["properties"].as_object().into_iter().flatten();
        let below = fields.flat_map(|(name, field)| paths(field, &format!("{path}.{name}")));
        below.chain(path.ends_with(".secretName").then(|| path.into())).collect()
    }
    let spec = &json!(crd.spec.versions)[0]["schema"]["openAPIV3Schema"]["properties"]["spec"];
    let values = paths(spec, "spec").into_iter().map(|path| format!("{}.orValue('')", optional("object", &path)));
    format!("[{}].filter(name, name != '')", values.collect::<Vec<_>>().join(", "))
}

fn requiring(crd: &Crd, needs: &[Need]) -> AdmissionPolicy {
    let plural = &crd.spec.names.plural;
    validating(plural, &checking(&rule(&crd.spec.group, plural, &["CREATE", "UPDATE"]), needs))
}

fn checking(rules: &Value, needs: &[Need]) -> Value {
    json!({
        "matchConstraints": {"resourceRules": rules},
        "variables": needs.iter().flat_map(Need::variables).collect::<Vec<_>>(),
        "validations": needs.iter().flat_map(Need::validations).collect::<Vec<_>>(),
    })
}

impl Need {
    fn is_allowed(&self, name: &str) -> String {
        let Self { verb, group, resource, .. } = self;
        let resource = resource.replace('/', "').subresource('");
        let kind = format!("authorizer.group('{group}').resource('{resource}')");
        format!("{kind}.namespace(request.namespace){name}.check('{verb}').allowed()")
    }

    fn variable(&self) -> String {
        self.resource.replace('/', "_")
    }

    /// The names that are left to check, which is none for an author who has the right to all.
    fn variables(&self) -> [Value; 2] {
        let (Self { when, names, .. }, resource) = (self, self.variable());
        let (named, may_all) = (format!("variables.named_{resource}"), self.is_allowed(""));
        [
            json!({"name": format!("named_{resource}"), "expression": format!("({when}) ? dyn({names}) : dyn([])")}),
            json!({"name": resource, "expression": format!("size({named}) == 0 || {may_all} ? dyn([]) : {named}")}),
        ]
    }

    fn validations(&self) -> Vec<Value> {
        let Self { verb, resource, why, .. } = self;
        // A message cannot use a variable that asks the authorizer.
        let (left, named) = (format!("variables.{}", self.variable()), format!("variables.named_{}", self.variable()));
        let most = if self.names == ALL { 0 } else { MAX_NAMES };
        let mut validations = vec![json!({
            "expression": format!("size({left}) <= {most} && !('' in {left})"),
            "message": format!("you need the right to {verb} all {resource} in this namespace, as {why}"),
            "reason": "Forbidden",
        })];
        validations.extend((0..most).map(|at| {
            let check = format!("size({left}) <= {at} || {}", self.is_allowed(&format!(".name({left}[{at}])")));
            let message = format!("'you need the right to {verb} {resource}/' + {named}[{at}] + ', as {why}'");
            json!({"expression": check, "messageExpression": message, "reason": "Forbidden"})
        }));
        validations
    }
}
