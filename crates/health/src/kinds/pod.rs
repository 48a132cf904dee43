use super::BuiltInKind;
use crate::case::Case;
use crate::container::Container;
use crate::diagnosis::{self, Diagnosis};
use crate::object::{Field, Object};
use crate::pod_health::containers;
use crate::{Judgement, Related, freshness, proof, quantity};

pub(super) const KINDS: &[BuiltInKind] = &[BuiltInKind::new(&[""], "Pod", judge).reading(&[Related::Event])];

fn judge<'a>(pod: Object<'a>, case: Case<'a>) -> Judgement {
    if pod.status().is_null() {
        return freshness::no_status();
    }
    let Diagnosis { health, recheck_at } = diagnosis::examine(pod, case);
    let culprit = diagnosis::cause(pod, &health, case);
    let mut judgement = match (&health.trouble, &culprit) {
        _ if pod.status()["phase"] == "Succeeded" => Judgement::ready("Succeeded", "it ran to completion"),
        (_, None) if health.ready_since.is_some() => running(pod),
        (Some(trouble), _) => Judgement::failing(&trouble.reason, &trouble.message, trouble.fatal_at, case.now),
        (None, Some(culprit)) => Judgement::progressing(&culprit.reason, &culprit.message),
        (None, None) => starting(pod),
    };
    judgement.recheck(recheck_at);
    let proven_at = health.ready_since.and_then(|ready| proof::proven_at(pod, ready, case));
    Judgement { causes: culprit.into_iter().collect(), proven_at, ..judgement }.serving(health.serves(case.now))
}

/// A pod's image and resources can be changed in place.
fn running(pod: Object<'_>) -> Judgement {
    let observed = freshness::observed_generation(pod);
    // Before Kubernetes 1.33, a resize is told by this field and not by conditions.
    let (pending, phase) = (pod.condition("PodResizePending"), pod.status()["resize"].text());
    // Generations came with 1.33. Until then any pod may have been edited, but a controller replaces its own instead.
    let may_be_edited = pod.generation().map_or(pod.owners().is_empty(), |generation| generation > 1);
    let edited: Vec<_> =
        if may_be_edited { Container::all(pod.0).filter(|it| it.is_running()).collect() } else { Vec::new() };
    // The kubelet acknowledges a generation before it stops the old container. A new image always brings a restart.
    let outdated = edited
        .iter()
        .find(|container| has_other_image(**container) && (observed.is_none() || container.restarts() == 0));

    if let Some(stale) = freshness::stale(pod, observed) {
        stale
    } else if pending.is_true() && pending.reason() == "Infeasible" || phase == "Infeasible" {
        Judgement::failed("ResizeInfeasible", pending.message_or("its node cannot grant the new resources"))
    } else if let Some(container) = outdated {
        let (name, image) = (container.name(), container.status["image"].text());
        Judgement::progressing("Updating", format!("container {name} still runs image {image}"))
    } else if pending.is_true()
        || pod.condition("PodResizeInProgress").is_true()
        || !phase.is_empty()
        || observed.is_none() && edited.iter().copied().any(has_other_resources)
    {
        Judgement::progressing("Resizing", pending.message_or("its resources are being changed"))
    } else {
        Judgement::ready("Ready", "it is running and ready")
    }
}

/// The runtime reports an image under its full name, which a mirror may have changed, or else by its ID.
fn has_other_image(container: Container<'_>) -> bool {
    fn name_and_tag(image: &str) -> Option<(&str, &str)> {
        let is_named = !image.is_empty() && !image.contains("sha256:");
        let last = image.rsplit('/').next().filter(|_| is_named)?;
        Some(last.split_once(':').unwrap_or((last, "latest")))
    }
    let (wanted, running) = (container.spec["image"].text(), container.status["image"].text());
    match (wanted.split_once('@'), running.split_once('@')) {
        (Some((_, wanted)), Some((_, running))) => wanted != running,
        _ => name_and_tag(wanted).zip(name_and_tag(running)).is_some_and(|(wanted, running)| wanted != running),
    }
}

fn has_other_resources(container: Container<'_>) -> bool {
    let differs = |bound: &str, resource: &str, read: fn(&serde_json::Value) -> Option<i128>| {
        let [wanted, actual] = [container.spec, container.status].map(|of| read(&of["resources"][bound][resource]));
        wanted.is_some() && actual.is_some() && wanted != actual
    };
    ["requests", "limits"]
        .into_iter()
        .any(|bound| differs(bound, "cpu", quantity::millis) || differs(bound, "memory", quantity::bytes))
}

fn starting(pod: Object<'_>) -> Judgement {
    let unready =
        containers(pod.0).find(|container| container["ready"] != true && container["state"]["terminated"].is_null());
    match unready.map(|container| (container["name"].text(), &container["state"])) {
        Some((name, state)) if state["waiting"].is_object() => Judgement::progressing(
            state["waiting"]["reason"].as_str().unwrap_or("Pending"),
            format!("container {name} has not started yet"),
        ),
        Some((name, _)) => Judgement::progressing("NotReady", format!("container {name} is not ready")),
        None if pod.status()["phase"] == "Pending" => Judgement::progressing("Pending", "it has not started yet"),
        None => Judgement::progressing("NotReady", pod.condition("Ready").message_or("it is not ready")),
    }
}
