//! What the autoscaler would do at once, whatever the CPU use.

use trueup_api::{ElasticsearchDataSet, Explanation};

use super::{Layout, adviser::fits, because, count, decide, desired_replicas};

/// A step that was begun, then one for crowding, one for index bounds, and one for the crowding that this causes.
const MAX_STEPS: usize = 4;

/// Each change to an index or to the pod count, in order. `pods` is the count that the StatefulSet asks for.
pub fn dry_run(data_set: &ElasticsearchDataSet, pods: u32, layout: Layout) -> Vec<Explanation> {
    let Some(settings) = data_set.spec.autoscaling() else { return Vec::new() };
    let (memory, excludes) = (count::memory(data_set), data_set.spec.exclude_system_indices);
    let mut layout = layout.with_refusals(memory.and_then(|memory| memory.refused.as_ref()));
    let mut pods = desired_replicas(data_set).unwrap_or(pods);
    let begun = count::inherited_step(data_set).ok().flatten().or_else(|| memory?.step.clone());
    let mut begun = begun.filter(|step| fits(step, settings));

    let mut changes = Vec::new();
    for _ in 0..MAX_STEPS {
        let Some(step) = begun.take().or_else(|| decide(settings, excludes, pods, &layout, None).ok()?) else { break };
        let cause = &step.cause;
        for change in &step.indices {
            let index = layout.indices.iter_mut().find(|index| index.name == change.index);
            let Some(index) = index.filter(|it| it.is_scaled(excludes) && it.replicas != change.to) else { continue };
            let (name, from, to) = (&index.name, std::mem::replace(&mut index.replicas, change.to), change.to);
            let message = format!("index {name} would go from number_of_replicas {from} to {to}: {cause}");
            changes.push(because("IndexChange", message));
        }
        if step.replicas != pods {
            changes
                .push(because("Autoscaling", format!("the pods would go from {pods} to {}: {cause}", step.replicas)));
        }
        pods = step.replicas;
    }
    changes
}
