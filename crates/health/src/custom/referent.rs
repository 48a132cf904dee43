//! Kinds whose status is done before an object that they name, and do not own, is.

use serde_json::Value;

use super::promotion;
use crate::case::Case;
use crate::object::{Field, Object};
use crate::{Judgement, Related, Verdict};

/// Why a resource's status cannot be about the named object as it is now.
type Lag = for<'a> fn(resource: Object<'a>, referent: Object<'a>, Case<'a>) -> Option<String>;

/// An object in the resource's namespace that must be Ready too.
pub(crate) struct Referent<'a> {
    pub kind: Related,
    pub name: &'a str,
    lag: Lag,
}

impl<'a> Referent<'a> {
    pub fn of(object: Object<'a>) -> Option<Self> {
        let spec = object.spec();
        let workload = |reference: &'a Value, lag: Lag| {
            let is_meant = |kind: &Related| {
                reference["kind"] == kind.kind() && ["", kind.api_version()].contains(&reference["apiVersion"].text())
            };
            Some(Self { kind: Related::WORKLOADS.into_iter().find(is_meant)?, name: reference["name"].as_str()?, lag })
        };
        let referent = match (object.group(), object.kind()) {
            ("flagger.app", "Canary") => workload(&spec["targetRef"], promotion::lag),
            ("rollouts.kruise.io", "Rollout") => {
                workload(spec.get("workloadRef").unwrap_or(&spec["objectRef"]["workloadRef"]), awaits_release)
            }
            ("operators.coreos.com", "Subscription") => {
                let name = object.status()["installedCSV"].text();
                Some(Self { kind: Related::ClusterServiceVersion, name, lag: |_, _, _| None })
            }
            _ => None,
        };
        referent.filter(|referent| is_name(referent.name))
    }

    /// Takes back an outcome that predates the referent, and holds Ready to the referent's own verdict. Work under way
    /// is left alone, since it may be what mends the referent.
    pub fn check(
        &self,
        mut claim: Judgement,
        resource: Object<'a>,
        case: Case<'a>,
        check_against: impl FnOnce(Judgement, Object<'a>) -> Judgement,
    ) -> Judgement {
        let Self { kind, name, lag } = *self;
        let (namespace, is_ready) = (resource.namespace(), claim.verdict == Verdict::Ready);
        if !is_ready && claim.verdict != Verdict::Failed {
            return claim;
        }
        let (reason, account) = match case.index().named(kind, namespace, name) {
            Some(referent) => match lag(resource, referent, case) {
                Some(account) => ("ReleaseNotStarted", account),
                None if is_ready => return check_against(claim, referent),
                None => return claim,
            },
            None if is_ready && case.evidence.is_absent(kind, namespace, name) => {
                ("NotFound", "it does not exist".to_owned())
            }
            None => return claim,
        };
        claim.message = format!("{} {name}: {account}", kind.kind());
        claim.overruled(Verdict::Progressing, reason)
    }
}

/// Kruise's webhook marks a workload in the very write that edits it, and the Rollout follows.
fn awaits_release(_: Object<'_>, workload: Object<'_>, _: Case<'_>) -> Option<String> {
    let is_marked = !workload.annotation("rollouts.kruise.io/in-progressing").is_empty();
    is_marked.then(|| "it was edited, and its release has not begun".to_owned())
}

/// Whether the text can name an object, and so be part of a request's path.
pub(crate) fn is_name(text: &str) -> bool {
    text.len() <= 253
        && text.starts_with(|first: char| first.is_ascii_alphanumeric())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-.".contains(&byte))
}
