use super::BuiltInKind;
use super::network::with_latest_warning;
use crate::case::Case;
use crate::object::{Field, Object};
use crate::quantity::bytes;
use crate::{Judgement, Related, freshness};

pub(super) const KINDS: &[BuiltInKind] = &[
    BuiltInKind::new(&[""], "PersistentVolumeClaim", judge_claim).reading(&[
        Related::Pod,
        Related::Event,
        Related::StorageClass,
    ]),
    BuiltInKind::new(&[""], "PersistentVolume", judge_volume),
    BuiltInKind::new(&["storage.k8s.io"], "VolumeAttachment", judge_attachment),
];

fn judge_claim<'a>(claim: Object<'a>, case: Case<'a>) -> Judgement {
    match claim.status()["phase"].text() {
        "" => freshness::no_status(),
        "Bound" => match [resizing(claim), reclassing(claim)].into_iter().flatten().max_by_key(|change| change.verdict)
        {
            Some(change) => with_latest_warning(change, claim, case).serving(true),
            None => Judgement::ready("Bound", "it is bound to a volume").serving(true),
        },
        "Lost" => Judgement::failed("Lost", "the volume that it was bound to is gone").serving(false),
        _ if is_idle(claim, case) => {
            Judgement::ready("WaitForFirstConsumer", "it is idle: its class binds it once a pod uses it").serving(false)
        }
        _ => with_latest_warning(Judgement::progressing("Pending", "it is not bound yet"), claim, case).serving(false),
    }
}

fn is_idle<'a>(claim: Object<'a>, case: Case<'a>) -> bool {
    let class = case.index().named(Related::StorageClass, "", claim.spec()["storageClassName"].text());
    class.is_some_and(|class| class.0["volumeBindingMode"] == "WaitForFirstConsumer")
        && claim.spec()["volumeName"].text().is_empty()
        && claim.annotation("volume.kubernetes.io/selected-node").is_empty()
        && !case.evidence.is_forbidden(Related::Pod, claim.namespace())
        && case.index().linked(Related::Pod, claim.namespace(), claim.kind(), claim.name()).is_empty()
}

fn resizing(claim: Object<'_>) -> Option<Judgement> {
    let (requested, capacity) =
        (&claim.spec()["resources"]["requests"]["storage"], &claim.status()["capacity"]["storage"]);
    let is_short = bytes(requested).zip(bytes(capacity)).is_some_and(|(requested, capacity)| capacity < requested);
    let under_way = ["Resizing", "FileSystemResizePending", "ModifyingVolume"].map(|name| claim.condition(name));
    // The way out of an infeasible size is to ask for less, and the refusal stays until the resizer has seen that.
    let is_lowered = bytes(&claim.status()["allocatedResources"]["storage"]) > bytes(requested);
    if claim.status()["allocatedResourceStatuses"]["storage"].text().ends_with("Infeasible") && !is_lowered {
        Some(Judgement::failed("ResizeInfeasible", format!("the volume cannot grow to {}", requested.text())))
    } else if let Some(condition) = under_way.into_iter().find(|condition| condition.is_true()) {
        Some(Judgement::progressing(condition.name(), condition.message_or("the volume is being changed")))
    } else {
        let message = format!("the volume has {} of the {} requested", capacity.text(), requested.text());
        is_short.then(|| Judgement::progressing("Resizing", message))
    }
}

/// A change of VolumeAttributesClass. While the class is absent, no condition tells of it.
fn reclassing(claim: Object<'_>) -> Option<Judgement> {
    let wanted = claim.spec()["volumeAttributesClassName"].text();
    if wanted.is_empty() || claim.status()["currentVolumeAttributesClassName"] == wanted {
        return None;
    }
    let change = &claim.status()["modifyVolumeStatus"];
    let target = change["targetVolumeAttributesClassName"].text();
    let lacking = Judgement::progressing("ModifyingVolume", format!("the volume is not of class {wanted} yet"));
    Some(match change["status"].text() {
        _ if !target.is_empty() && target != wanted => lacking,
        "Infeasible" => Judgement::failed("ModifyInfeasible", format!("its driver has refused class {wanted}")),
        "Pending" => lacking.noting("check that a VolumeAttributesClass of that name exists"),
        _ => lacking,
    })
}

fn judge_volume(volume: Object<'_>, _: Case<'_>) -> Judgement {
    let status = volume.status();
    match status["phase"].text() {
        "" => freshness::no_status(),
        "Bound" => Judgement::ready("Bound", "it is bound to a claim"),
        "Available" => Judgement::ready("Available", "it is free to be claimed"),
        "Failed" => {
            Judgement::failed("ReclaimFailed", status["message"].as_str().unwrap_or("it could not be reclaimed"))
        }
        "Released" if volume.spec()["persistentVolumeReclaimPolicy"] == "Retain" => {
            Judgement::held("Released", "its claim is gone and its data is kept: delete it, or clear spec.claimRef")
        }
        "Released" => Judgement::progressing("Released", "its claim is gone, and it is being reclaimed"),
        _ => Judgement::progressing("Pending", "it is not available yet"),
    }
}

fn judge_attachment(attachment: Object<'_>, _: Case<'_>) -> Judgement {
    let status = attachment.status();
    if status["attached"] == true {
        Judgement::ready("Attached", "the volume is attached")
    } else {
        Judgement::progressing("Attaching", "the volume is not attached yet")
            .noting(status["attachError"]["message"].text())
    }
}
