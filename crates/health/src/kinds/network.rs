use serde_json::Value;

use super::BuiltInKind;
use crate::case::Case;
use crate::index::{Among, EvidenceIndex};
use crate::object::{Field, Object};
use crate::selector::{Selector, pairs};
use crate::{Cause, Judgement, Related, Verdict};

pub(super) const KINDS: &[BuiltInKind] = &[
    BuiltInKind::new(&[""], "Service", judge_service).reading(&[Related::Event]),
    BuiltInKind::new(&["networking.k8s.io", "extensions"], "Ingress", judge_ingress).reading(&[Related::Event]),
];

const NO_PODS: &str = "NoPodsSelected";

/// Whether anything answers behind a Service is its workload's verdict.
fn judge_service<'a>(service: Object<'a>, case: Case<'a>) -> Judgement {
    let is_balanced = service.spec()["type"] == "LoadBalancer";
    let judgement = if is_balanced {
        judge_ingress(service, case)
    } else {
        Judgement::ready("Exists", "it exists, and needs no load balancer")
    };
    // The Service stays Ready, since an operator or a CronJob may make its pods later.
    match selects_nothing(service, case) {
        None => judgement,
        Some(why) if !is_balanced => Judgement::ready(NO_PODS, why),
        Some(why) if judgement.verdict == Verdict::Ready => judgement.overruled(Verdict::Ready, NO_PODS).noting(why),
        Some(why) => judgement.noting(why),
    }
}

/// Whether it is a Service whose pods are not those of any workload in the index.
pub(crate) fn needs_pods_found(object: Object<'_>, index: &EvidenceIndex<'_>) -> bool {
    let is_service = object.kind() == "Service" && object.group().is_empty();
    is_service && misses(object, Among::Templates, index)
}

fn misses(service: Object<'_>, among: Among, index: &EvidenceIndex<'_>) -> bool {
    let selector =
        Selector::of_labels(&service.spec()["selector"]).filter(|_| service.spec()["type"] != "ExternalName");
    selector.is_some_and(|selector| index.selected(among, service.namespace(), &selector).next().is_none())
}

fn selects_nothing(service: Object<'_>, case: Case<'_>) -> Option<String> {
    let (places, namespace) = ([Among::Templates, Among::Pods], service.namespace());
    let is_known =
        places.iter().flat_map(|among| among.kinds()).all(|kind| case.evidence.is_complete(*kind, namespace));
    if !is_known || !places.iter().all(|among| misses(service, *among, case.index())) {
        return None;
    }
    let wanted = &service.spec()["selector"];
    let terms: Vec<_> = pairs(wanted).map(|(key, value)| format!("{key}={value}")).collect();
    let nearest = places.iter().find_map(|among| nearest_miss(wanted, *among, namespace, case.index()));
    Some(format!(
        "its selector {} matches no pod, nor the template of any Deployment, StatefulSet or DaemonSet{}",
        terms.join(","),
        nearest.unwrap_or_default()
    ))
}

fn nearest_miss(wanted: &Value, among: Among, namespace: &str, index: &EvidenceIndex<'_>) -> Option<String> {
    let misses = index.look_alikes(among, namespace, wanted).into_iter().map(|object| {
        let (mut differences, mut distance) = (Vec::new(), 0);
        for (key, value) in pairs(wanted).filter(|(key, value)| among.labels(object)[key] != *value) {
            let actual = among.labels(object)[key].as_str();
            differences.push(actual.map_or_else(|| format!("no {key}"), |actual| format!("{key}={actual}")));
            distance += strsim::levenshtein(clipped(value), clipped(actual.unwrap_or_default()));
        }
        (differences.len(), distance, object.kind(), object.name(), differences)
    });
    let (.., kind, name, differences) = misses.min()?;
    Some(format!("; the nearest is {kind} {name}, with {}", differences.join(" and ")))
}

/// Comparing two texts takes the product of their lengths, and only a file can hold a longer label.
fn clipped(value: &str) -> &str {
    &value[..value.floor_char_boundary(63)]
}

fn judge_ingress<'a>(object: Object<'a>, case: Case<'a>) -> Judgement {
    if let Some(entry) = object.status()["loadBalancer"]["ingress"].items().first() {
        // Some controllers acknowledge with an empty entry.
        let message = match entry["hostname"].as_str().or(entry["ip"].as_str()) {
            Some(address) => format!("its address is {address}"),
            None => "its controller has accepted it".to_owned(),
        };
        return Judgement::ready("AddressAssigned", message);
    }
    with_latest_warning(
        Judgement::progressing("AddressPending", "no controller has given it an address yet"),
        object,
        case,
    )
    .serving(false)
}

/// Adds the complaint of a controller that reports by Event alone.
pub(super) fn with_latest_warning<'a>(mut judgement: Judgement, object: Object<'a>, case: Case<'a>) -> Judgement {
    let Some(warning) = case.index().warnings(object).into_iter().next() else { return judgement };
    judgement.causes.push(Cause::new(object, warning.reason(), warning.message()));
    judgement.noting(warning.message())
}
