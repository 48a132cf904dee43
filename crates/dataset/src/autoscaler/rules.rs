//! Which step to take. Shards per pod is a fraction, so it is only ever compared and rounded in whole numbers.

use std::cmp::Ordering;

use trueup_api::{Direction, Explanation, IndexChange, Quantity, Scaling, ScalingStep};

use super::{IndexLayout, Layout, because, validate};

/// The step that is called for, if any, or why it cannot be taken. `pods` is the count wanted until now.
pub fn decide(
    settings: &Scaling,
    exclude_system_indices: bool,
    pods: u32,
    layout: &Layout,
    hint: Option<Direction>,
) -> Result<Option<ScalingStep>, Explanation> {
    validate(settings).map_err(|why| because("ScalingInvalid", why))?;
    let rules = ScalingRules {
        settings,
        exclude_system_indices,
        pods,
        indices: layout.managed(exclude_system_indices).collect(),
    };
    let step = match (rules.restore_bounds(), hint) {
        (Some(step), _) => step,
        (None, _) if rules.is_crowded(pods, &[]) => return Err(rules.at_max_replicas()),
        (None, Some(Direction::Up)) if rules.indices.is_empty() => {
            return Err(because("TooFewShards", "CPU use calls for a step up, but the pods hold no index that counts"));
        }
        (None, Some(Direction::Up)) => rules.grow()?,
        (None, Some(Direction::Down)) if !rules.indices.is_empty() => {
            let Some(step) = rules.shrink()? else { return Ok(None) };
            check_health(layout)?;
            step
        }
        _ => return Ok(None),
    };
    if step.direction == Direction::Down {
        check_disks(layout, settings.disk_usage_percent_scaledown_watermark)?;
    }
    Ok(Some(step))
}

/// An index that stays out of bounds because it cannot be changed.
pub(super) fn refusal(settings: &Scaling, exclude_system_indices: bool, layout: &Layout) -> Option<Explanation> {
    let is_out = |index: &&IndexLayout| {
        index.is_scaled(exclude_system_indices) && within_bounds(settings, index.replicas) != index.replicas
    };
    let (name, why) = layout.indices.iter().filter(is_out).find_map(|i| Some((&i.name, i.refusal.as_ref()?)))?;
    Some(because("IndexRefused", format!("index {name} stays outside minIndexReplicas and maxIndexReplicas: {why}")))
}

fn within_bounds(settings: &Scaling, replicas: u32) -> u32 {
    let highest = settings.max_index_replicas.max(settings.index_replica_floor());
    replicas.min(highest).max(settings.min_index_replicas.unwrap_or(0))
}

fn check_health(layout: &Layout) -> Result<(), Explanation> {
    let Some(index) = layout.indices.iter().find(|index| index.lacks_primary || index.lacks_replica) else {
        return Ok(());
    };
    Err(because("ClusterNotGreen", format!("no step down starts while index {} lacks a copy", index.name)))
}

/// The messages give no figure, or the status would change with every reading.
fn check_disks(layout: &Layout, watermark: u32) -> Result<(), Explanation> {
    if watermark == 0 {
        return Ok(());
    }
    if let Some(node) = layout.nodes.iter().find(|node| node.disk > Some(Quantity::whole(watermark))) {
        let why = format!("no step down starts while the disk of pod {} is more than {watermark}% full", node.pod);
        return Err(because("DiskAboveWatermark", why));
    }
    let silent = layout.nodes.iter().filter(|node| node.disk.is_none()).map(|node| &node.pod);
    let Some(pod) = silent.chain(&layout.strays).next() else { return Ok(()) };
    Err(because("DiskUnknown", format!("no step down starts while the cluster gives no disk figure for pod {pod}")))
}

/// The settings are valid, so no bound is zero or reversed.
struct ScalingRules<'a> {
    settings: &'a Scaling,
    exclude_system_indices: bool,
    pods: u32,
    indices: Vec<&'a IndexLayout>,
}

impl ScalingRules<'_> {
    /// What has to be done whatever the CPU use.
    fn restore_bounds(&self) -> Option<ScalingStep> {
        let Scaling { max_replicas, max_shards_per_node, .. } = *self.settings;
        if self.is_crowded(self.pods, &[]) && self.pods < max_replicas {
            let pods = self.clamp(self.copies(&[]).div_ceil(max_shards_per_node.into()));
            return Some(self.step(pods, Vec::new(), "the pods hold more than maxShardsPerNode shards each"));
        }
        let pods = self.clamp(self.pods.into());
        let changes = self.changes(|replicas| within_bounds(self.settings, replicas));
        if changes.is_empty() {
            (pods != self.pods).then(|| self.step(pods, changes, "the count is outside minReplicas and maxReplicas"))
        } else {
            Some(self.step(pods, changes, "an index is outside minIndexReplicas and maxIndexReplicas"))
        }
    }

    fn grow(&self) -> Result<ScalingStep, Explanation> {
        let Scaling { min_shards_per_node, max_index_replicas, scale_up_cpu_boundary, .. } = *self.settings;
        let cause = format!("CPU use is above {scale_up_cpu_boundary}%");
        let (copies, pods) = (self.copies(&[]), u128::from(self.pods));
        let sparse = u128::from(min_shards_per_node) * pods;
        let changes = self.changes(|replicas| replicas.saturating_add(1));
        if copies > sparse || changes.is_empty() {
            // The next whole number of shards per pod below the present one.
            let per_pod = (copies.div_ceil(pods) - 1).max(1);
            return match self.clamp(copies.div_ceil(per_pod).max(self.fewest_pods(&[]))) {
                more if more > self.pods => Ok(self.step(more, Vec::new(), &cause)),
                _ if self.pods == self.settings.max_replicas => Err(self.at_max_replicas()),
                _ => Err(because("TooFewShards", format!("{cause}, but another pod would get no shard"))),
            };
        }
        if let Some(change) = changes.iter().find(|change| change.to > max_index_replicas) {
            let why = format!("{cause}, but shards are few and index {} is at maxIndexReplicas", change.index);
            return Err(because("AtMaxIndexReplicas", why));
        }
        let more = if self.copies(&changes) >= sparse { self.in_proportion(&changes) } else { pods };
        let more = self.clamp(more.max(self.fewest_pods(&changes)));
        if self.is_crowded(more, &changes) { Err(self.at_max_replicas()) } else { Ok(self.step(more, changes, &cause)) }
    }

    fn shrink(&self) -> Result<Option<ScalingStep>, Explanation> {
        let cause = format!("CPU use is below {}%", self.settings.scale_down_cpu_boundary);
        let (copies, pods) = (self.copies(&[]), u128::from(self.pods));
        let changes = self.changes(|replicas| replicas - u32::from(replicas > self.settings.index_replica_floor()));
        let fewer = if changes.is_empty() {
            // The next whole number of shards per pod above the present one.
            copies.div_ceil(copies / pods + 1)
        } else {
            self.in_proportion(&changes)
        };
        let fewer = self.clamp(fewer.min(pods - 1).max(self.fewest_pods(&changes)));
        if fewer >= self.pods {
            Ok(None)
        } else if self.is_crowded(fewer, &changes) {
            Err(because("TooManyShards", format!("{cause}, but {fewer} pods would exceed maxShardsPerNode")))
        } else {
            Ok(Some(self.step(fewer, changes, &cause)))
        }
    }

    /// The shard copies that the pods would hold after these changes.
    fn copies(&self, changes: &[IndexChange]) -> u128 {
        self.after(changes).map(|(_, copies)| copies).sum()
    }

    /// Two copies of a shard cannot share a pod. With fewer pods the cluster would stay yellow, or a drain never end.
    fn fewest_pods(&self, changes: &[IndexChange]) -> u128 {
        let pods = |(index, copies): (&IndexLayout, u128)| copies.div_ceil(index.primaries.max(1).into());
        self.after(changes).filter(|(index, _)| !index.expands).map(pods).max().unwrap_or(0)
    }

    /// Each index, with its shard copies on these pods. Changes are in the order of the indices.
    fn after(&self, changes: &[IndexChange]) -> impl Iterator<Item = (&IndexLayout, u128)> {
        let mut changes = changes.iter().peekable();
        self.indices.iter().map(move |index| {
            let replicas = changes.next_if(|change| change.index == index.name).map_or(index.replicas, |c| c.to);
            let copies = u128::from(index.primaries) * (u128::from(replicas) + 1);
            (*index, copies.saturating_sub(index.copies_elsewhere.into()))
        })
    }

    /// The pods that keep shards per pod as it is, though at least one.
    fn in_proportion(&self, changes: &[IndexChange]) -> u128 {
        let pods = u128::from(self.pods);
        (self.copies(changes) * pods).div_ceil(self.copies(&[]).max(pods))
    }

    fn is_crowded(&self, pods: u32, changes: &[IndexChange]) -> bool {
        self.copies(changes) > u128::from(self.settings.max_shards_per_node) * u128::from(pods)
    }

    fn clamp(&self, pods: u128) -> u32 {
        u32::try_from(pods).unwrap_or(u32::MAX).clamp(self.settings.min_replicas, self.settings.max_replicas)
    }

    fn changes(&self, new: impl Fn(u32) -> u32) -> Vec<IndexChange> {
        let change = |index: &&IndexLayout| {
            let to = new(index.replicas);
            let change = IndexChange { index: index.name.clone(), from: Some(index.replicas), to };
            let can_change = index.refusal.is_none() && !index.lacks_primary;
            (index.is_scaled(self.exclude_system_indices) && can_change && to != index.replicas).then_some(change)
        };
        self.indices.iter().filter_map(change).collect()
    }

    fn step(&self, replicas: u32, indices: Vec<IndexChange>, cause: &str) -> ScalingStep {
        let direction = match replicas.cmp(&self.pods) {
            Ordering::Greater => Direction::Up,
            Ordering::Equal if indices.iter().any(|change| change.from < Some(change.to)) => Direction::Up,
            _ => Direction::Down,
        };
        ScalingStep { direction, replicas, indices, cause: cause.into(), hindered_since: None }
    }

    fn at_max_replicas(&self) -> Explanation {
        because("AtMaxReplicas", format!("more pods are called for than maxReplicas, {}", self.settings.max_replicas))
    }
}
