//! Keeps an adopted set adopted, whatever its chart or manifest says.
//!
//! Fields are given to their managers before admission, so a chart goes on owning a strategy that a policy rewrites, and
//! meets no conflict. The validating policies refuse what cannot be rewritten, or all of it where the server has no
//! mutating ones.

use serde_json::{Value, json};

use super::{AdmissionPolicy, mutating, rule, validating};
use crate::{
    HOLDING_PARTITION,
    names::{ADOPTED, EARLIER_STRATEGY, MANAGER},
};

/// An update that drops `replicas`, or makes it null, resets it to 1. By the time of admission the default has been
/// filled in, and nothing tells it from a 1 that is meant. That has to come as a scale.
const KEEPS_ITS_PODS: &str = "oldObject.spec.replicas <= 1 || object.spec.replicas != 1";

/// Whether the StatefulRollout in `params` claims the set.
const IS_CLAIMED: &str = "!has(params.metadata.deletionTimestamp) && (has(params.spec.selector) ? \
    params.spec.selector.?matchLabels.orValue({}).all(key, \
        object.metadata.?labels[?key] == optional.of(params.spec.selector.matchLabels[key])) && \
    params.spec.selector.?matchExpressions.orValue([]).all(it, (it.operator in ['In', 'Exists']) == \
        (object.metadata.?labels[?it.key].hasValue() && \
            (it.operator in ['Exists', 'DoesNotExist'] || object.metadata.labels[it.key] in it.values))) : \
    object.metadata.name in params.spec.?statefulSets.orValue([]))";

const ON_A_RESET: &str = "'this would take StatefulSet ' + object.metadata.name + ' from ' + \
    string(oldObject.spec.replicas) + ' pods to 1 with no drain, as happens when replicas is left out or empty. \
    To keep the count, state it in the StatefulSet, or leave it out with a server-side apply (Helm 4 with \
    --server-side=true; Helm 3 cannot). If you mean 1, first give its StatefulRollout replicas: 1, and wait for that \
    to drain the others'";

const ON_A_LOWER_COUNT: &str = "'StatefulRollout ' + params.metadata.name + ' has the count of StatefulSet ' + \
    object.metadata.name + ', and this would take pods with no drain. Make its replicas ' + \
    string(oldObject.spec.replicas) + ' or leave that out, and scale it by the rollout'";

const ON_A_PARTITION: &str = "'trueup rolls StatefulSet ' + object.metadata.name + ', so its partition belongs in its \
    StatefulRollout. Set spec.partition there, and take it out of updateStrategy'";

const ON_ANOTHER_STRATEGY: &str = "'this would take StatefulSet ' + object.metadata.name + ' off OnDelete, and \
    Kubernetes would replace its pods with no drain. Make its updateStrategy just type: OnDelete, which in most charts \
    is the value updateStrategy.type=OnDelete. To give it back to Kubernetes, first run: trueup release -n ' + \
    request.namespace + ";

/// What a set's status says until the operator has finished with its latest generation.
pub const UNFINISHED: &str = "trueup has yet to finish this change, and `trueup status` says why. If trueup no longer \
    rolls this set, nothing will update its pods until you run `trueup release`";

/// `trueup release` has checked that no old pod is left. This guards against mistakes, so its name is proof enough.
fn is_by_trueup() -> String {
    format!("request.options.?fieldManager.orValue('') == '{MANAGER}'")
}

fn partition(object: &str) -> String {
    format!("{object}.spec.updateStrategy.?rollingUpdate.?partition.orValue(0)")
}

/// As [`crate::is_on_delete`].
fn is_on_delete(object: &str) -> String {
    format!("({object}.spec.updateStrategy.type == 'OnDelete' || {} == {HOLDING_PARTITION})", partition(object))
}

/// Rewriting a partition away would update the very pods that it is there to keep.
fn has_no_partition() -> String {
    format!("{} in [0, {HOLDING_PARTITION}]", partition("object"))
}

fn holding() -> String {
    format!("{{'type': dyn('RollingUpdate'), 'rollingUpdate': dyn({{'partition': {HOLDING_PARTITION}}})}}")
}

fn observed_generation(object: &str) -> String {
    format!("{object}.status.?observedGeneration.orValue(0)")
}

fn labelled(resource: &str, operations: &[&str]) -> Value {
    // It selects by the old labels too.
    json!({"resourceRules": rule("apps", resource, operations), "objectSelector": {"matchLabels": {ADOPTED: "true"}}})
}

fn conditions(all: &[(&str, &str)]) -> Value {
    all.iter().map(|(name, expression)| json!({"name": name, "expression": expression})).collect()
}

/// Refuses the edits after which Kubernetes would take an adopted set's pods with no drain.
pub fn adopted_set_policy() -> AdmissionPolicy {
    let unless_ours = |check: &str| format!("{check} || {}", is_by_trueup());
    let on_another_strategy = format!("{ON_ANOTHER_STRATEGY}' sts/' + object.metadata.name");
    let spec = json!({
        "matchConstraints": labelled("statefulsets", &["UPDATE"]),
        "matchConditions": conditions(&[("on-delete", &is_on_delete("oldObject"))]),
        "validations": [
            {"expression": KEEPS_ITS_PODS, "messageExpression": ON_A_RESET},
            {"expression": unless_ours(&has_no_partition()), "messageExpression": ON_A_PARTITION},
            {"expression": unless_ours(&is_on_delete("object")), "messageExpression": on_another_strategy},
        ],
    });
    validating("adopted-sets", &spec)
}

/// The policies by which a chart needs no edit. `mutating_api` is the server's version of MutatingAdmissionPolicy.
pub fn chart_policies(mutating_api: Option<&str>) -> Vec<AdmissionPolicy> {
    let on_another_strategy = format!("{ON_ANOTHER_STRATEGY}' sro/' + params.metadata.name");
    let new_strategy = json!([
        {"expression": has_no_partition(), "messageExpression": ON_A_PARTITION},
        {"expression": is_on_delete("object"), "messageExpression": on_another_strategy},
    ]);
    let lower_count = json!([{"expression": "object.spec.replicas > oldObject.spec.replicas", "messageExpression": ON_A_LOWER_COUNT}]);
    let refusals = [
        validating("claimed-sets", &of_new_sets(json!({"validations": new_strategy}))),
        validating("owned-counts", &of_owned_counts(json!({"validations": lower_count}))),
    ];
    let rewrites = |version| {
        let adopted =
            adoption(&format!("object.spec.updateStrategy.type != 'OnDelete' && {}", has_no_partition()), &holding());
        let kept_count = replace("true", "/spec/replicas", "oldObject.spec.replicas");
        [
            mutating(version, "claimed-sets", of_new_sets(json!({"mutations": adopted}))),
            mutating(version, "owned-counts", of_owned_counts(json!({"mutations": [kept_count]}))),
            mutating(version, "adopted-sets", kept_strategy()),
            mutating(version, "set-progress", progress()),
        ]
    };
    refusals.into_iter().chain(mutating_api.into_iter().flat_map(rewrites)).collect()
}

/// A set that is made anew has no label yet.
fn of_new_sets(spec: Value) -> Value {
    by_rollouts(spec, json!({"resourceRules": rule("apps", "statefulsets", &["CREATE"])}), &[("claimed", IS_CLAIMED)])
}

/// The operator scales through the subresource, as does `kubectl scale`.
fn of_owned_counts(spec: Value) -> Value {
    let differs = "has(params.spec.replicas) && object.spec.replicas != oldObject.spec.replicas";
    by_rollouts(
        spec,
        labelled("statefulsets", &["UPDATE"]),
        &[("changes-an-owned-count", differs), ("claimed", IS_CLAIMED)],
    )
}

/// It is run for each rollout of the namespace. It fails open, or a cluster that had lost the CRD could create no
/// StatefulSet at all.
fn by_rollouts(mut spec: Value, constraints: Value, when: &[(&str, &str)]) -> Value {
    spec["failurePolicy"] = "Ignore".into();
    spec["paramKind"] = json!({"apiVersion": "trueup.dev/v1alpha1", "kind": "StatefulRollout"});
    (spec["matchConstraints"], spec["matchConditions"]) = (constraints, conditions(when));
    spec
}

/// A set that has the label and another strategy is left as it is, until it is adopted.
fn kept_strategy() -> Value {
    let is_adopted =
        format!("{} || oldObject.metadata.?labels[?'{ADOPTED}'] != optional.of('true')", is_on_delete("oldObject"));
    let is_new =
        format!("{} == {HOLDING_PARTITION} && {} == 0", partition("oldObject"), observed_generation("oldObject"));
    let strategy = format!("{is_new} ? dyn({}) : dyn({{'type': 'OnDelete'}})", holding());
    json!({
        "failurePolicy": "Fail",
        "matchConstraints": labelled("statefulsets", &["UPDATE"]),
        "matchConditions": conditions(&[("not-a-release", &format!("!({})", is_by_trueup())), ("adopted", &is_adopted)]),
        "mutations": adoption(&has_no_partition(), &strategy),
    })
}

/// `kubectl replace` drops the label and the annotation, so they are put back too.
fn adoption(when: &str, strategy: &str) -> Value {
    let stated = "'{\"type\":\"' + object.spec.updateStrategy.type + '\"}'";
    let recorded = |object: &str| format!("{object}.metadata.?annotations[?'{EARLIER_STRATEGY}']");
    let (new, old) = (recorded("object"), recorded("oldObject"));
    let earlier = format!("{new}.orValue(oldObject == null ? {stated} : {old}.orValue({stated}))");
    let marks = format!(
        "Object{{metadata: Object.metadata{{labels: {{'{ADOPTED}': 'true'}}, annotations: {{'{EARLIER_STRATEGY}': {earlier}}}}}}}"
    );
    let marks = json!({"patchType": "ApplyConfiguration", "applyConfiguration": {"expression": marks}});
    json!([marks, replace(when, "/spec/updateStrategy", strategy)])
}

fn replace(when: &str, path: &str, value: &str) -> Value {
    let expression = format!("{when} ? [JSONPatch{{op: 'add', path: '{path}', value: {value}}}] : []");
    json!({"patchType": "JSONPatch", "jsonPatch": {"expression": expression}})
}

/// To Helm and Flux an OnDelete set is always done, unless its conditions say otherwise. So each new generation begins
/// as Reconciling, and the set's controller, which would drop them, keeps what the operator has written since.
fn progress() -> Value {
    let [new, old] = ["object", "oldObject"].map(observed_generation);
    let unfinished = json!([{"type": "Reconciling", "status": "True", "reason": "Rolling", "message": UNFINISHED}]);
    let kept = "oldObject.status.?conditions.orValue([]).filter(it, it.type in ['Reconciling', 'Stalled']).map(it, \
        {'type': it.type, 'status': it.status, 'reason': it.?reason.orValue(''), 'message': it.?message.orValue('')})";
    let value = format!("{new} != {old} ? dyn({unfinished}) : dyn({kept})");
    json!({
        "failurePolicy": "Ignore",
        "matchConstraints": labelled("statefulsets/status", &["UPDATE"]),
        "matchConditions": conditions(&[("not-the-operator", &format!("!({})", is_by_trueup())), ("on-delete", &is_on_delete("oldObject"))]),
        "mutations": [replace("true", "/status/conditions", &value)],
    })
}
