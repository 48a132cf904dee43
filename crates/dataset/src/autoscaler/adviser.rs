//! One run of the autoscaler over one situation.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use trueup_api::{
    AutoscalerStatus, Direction, ElasticsearchDataSet, Explanation, IndexChange, RefusedIndices, Sample, Scaling,
    ScalingStatus, ScalingStep, names, printable,
};
use trueup_reconcile::Event;

use super::{Layout, because, count, cpu, decide, desired_replicas, rules, validate};

/// Everything that the advice may depend on.
#[derive(Clone, Debug)]
pub struct Situation<'a> {
    pub now: Timestamp,
    pub data_set: &'a ElasticsearchDataSet,
    /// The pods that its StatefulSet asks for.
    pub pods: u32,
    /// Whether it has exactly its [`desired_replicas`], all of them updated and available.
    pub is_ready: bool,
    /// Whether the user has paused it. No step that changes an index starts then.
    pub is_paused: bool,
    /// How long a step may be hindered before it counts as stalled.
    pub deadline: SignedDuration,
    /// The CPU samples, or why the one that is due could not be taken.
    pub samples: Result<Vec<Sample>, String>,
    /// The answer to [`Next::ReadLayout`]. A write makes it out of date.
    pub layout: Option<Result<Layout, String>>,
    /// The answer to [`Next::SetReplicas`].
    pub written: Option<Written>,
}

/// What kept index changes from being made.
#[derive(Clone, Debug, Default)]
pub struct Written {
    /// The indices that would answer the same if asked again, and their answers.
    pub refused: BTreeMap<String, String>,
    /// A failure that may pass.
    pub failure: Option<String>,
}

#[derive(Debug)]
pub enum Next {
    ReadLayout,
    /// Asked at most once a pass.
    SetReplicas(Vec<IndexChange>),
    /// Nothing more can be done now. Store this.
    Report(Box<Advice>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Advice {
    pub status: ScalingStatus,
    pub events: Vec<Event>,
    /// Why the data set is not Ready even if its pods are.
    pub busy: Option<Explanation>,
    /// When to ask again even if nothing changes in the cluster.
    pub wake_at: Option<Timestamp>,
}

impl Advice {
    /// Why the step under way won't end unaided.
    pub fn stall(&self) -> Option<&Explanation> {
        self.status.autoscaler.as_ref().filter(|memory| memory.step.is_some())?.obstacle.as_ref()
    }
}

/// Decides what to do next.
pub fn advise(seen: &Situation<'_>) -> Next {
    let data_set = seen.data_set;
    let status = data_set.status.as_ref().map(|status| status.scaling.clone()).unwrap_or_default();
    let memory = AutoscalerStatus {
        replicas: desired_replicas(data_set).unwrap_or(seen.pods),
        spec_replicas: data_set.spec.replicas,
        step: status.autoscaler.as_ref().and_then(|memory| memory.step.clone()),
        obstacle: None,
        refused: refused(seen),
    };
    let adviser = Adviser { seen, memory, advice: Advice { status, events: Vec::new(), busy: None, wake_at: None } };
    adviser.run().map_or_else(|next| next, |advice| Next::Report(Box::new(advice)))
}

/// The refusals that still stand, this pass's included.
fn refused(seen: &Situation<'_>) -> Option<RefusedIndices> {
    let metadata = &seen.data_set.metadata;
    let retry = metadata.annotations.as_ref().and_then(|annotations| annotations.get(names::RETRY));
    let attempt = format!("{}/{}", metadata.generation.unwrap_or_default(), retry.map_or("", String::as_str));
    let stored = count::memory(seen.data_set).and_then(|memory| memory.refused.clone());
    let mut indices = stored.filter(|stored| stored.attempt == attempt).unwrap_or_default().indices;
    let fresh = seen.written.iter().flat_map(|written| &written.refused);
    indices.extend(fresh.map(|(index, why)| (index.clone(), printable(why))));
    if let Some(Ok(layout)) = &seen.layout {
        indices.retain(|name, _| layout.index(name).is_some());
    }
    (!indices.is_empty()).then_some(RefusedIndices { attempt, indices })
}

/// A result, unless something has to be done first.
pub(super) type Flow<T> = Result<T, Next>;

pub(super) struct Adviser<'a> {
    pub seen: &'a Situation<'a>,
    /// `status.autoscaler` as it will be stored.
    pub memory: AutoscalerStatus,
    pub advice: Advice,
}

impl Adviser<'_> {
    fn run(mut self) -> Flow<Advice> {
        let (data_set, now) = (self.seen.data_set, self.seen.now);
        let Some(settings) = data_set.spec.autoscaling() else {
            self.abandon("scaling is off");
            self.inherit();
            self.advice.status.autoscaler = None;
            return Ok(self.advice);
        };
        self.wake(self.seen.samples.as_ref().map_or(now + cpu::INTERVAL, |samples| cpu::due_at(samples, now)));

        let validity = validate(settings);
        if count::memory(data_set).is_none() {
            self.abandon("spec.replicas has changed");
        }
        if self.memory.step.as_ref().is_some_and(|step| validity.is_err() || !fits(step, settings)) {
            self.abandon("the scaling settings don't allow it");
        }
        if !self.inherit() {
            self.carry_on()?;
            match validity {
                Ok(()) => self.consider(settings)?,
                Err(why) => self.memory.obstacle = Some(because("ScalingInvalid", why)),
            }
        }
        Ok(self.conclude())
    }

    /// Takes on the step in es-operator's annotation, and says whether there was one. Like any other, it is stored
    /// before it is acted on.
    fn inherit(&mut self) -> bool {
        self.advice.status.scaling_annotation_handled = count::annotation(self.seen.data_set).is_some();
        match count::inherited_step(self.seen.data_set) {
            Ok(Some(step)) => {
                self.start(step);
                return true;
            }
            Ok(None) => {}
            Err(why) => self.warn("ScalingAbandoned", format!("Ignored annotation {}: {why}", count::ANNOTATION)),
        }
        false
    }

    /// Starts a step, if one is called for. Only load, or a count out of bounds, cannot wait for the data set to be
    /// Ready; and load overrules a step that is hindered, or a step down once its index changes are made.
    fn consider(&mut self, settings: &Scaling) -> Flow<()> {
        let (Situation { now, data_set, is_ready, samples, .. }, pods) = (self.seen, self.memory.replicas);
        let hint = samples.as_ref().ok().and_then(|samples| cpu::hint(samples, settings, &self.advice.status, *now));
        let is_loaded = hint == Some(Direction::Up);
        let is_free = match &self.memory.step {
            None => *is_ready || !(settings.min_replicas..=settings.max_replicas).contains(&pods),
            Some(step) if step.direction == Direction::Down && step.indices.is_empty() => false,
            Some(step) if step.hindered_since.is_some() => false,
            Some(_) => return Ok(()),
        };
        if !is_free && !is_loaded {
            return Ok(());
        }
        let (mut layout, excludes) = (self.layout()?, data_set.spec.exclude_system_indices);
        for index in layout.iter_mut().flat_map(|layout| &mut layout.indices) {
            if self.seen.is_paused {
                index.refusal = Some("the data set is paused".into());
            } else if self.memory.step.iter().flat_map(|step| &step.indices).any(|change| change.index == index.name) {
                // Or the step that is hindered would be decided again.
                index.refusal = Some("its change is hindered".into());
            }
        }
        let decision = match &layout {
            Ok(layout) => decide(settings, excludes, pods, layout, hint),
            Err(why) => Err(because("ClusterUnreadable", why)),
        };
        match decision {
            Ok(Some(step)) if is_free || step.direction == Direction::Up => {
                self.abandon("a step up is called for");
                (self.memory.obstacle, self.advice.busy) = (None, None);
                // Mending each new index must not keep a cooldown running.
                if step.replicas != pods || hint == Some(step.direction) {
                    let status = &mut self.advice.status;
                    match step.direction {
                        Direction::Up => status.last_scale_up_started = Some(*now),
                        Direction::Down => status.last_scale_down_started = Some(*now),
                    }
                }
                self.start(step);
            }
            _ if !is_free => {}
            Ok(_) => {
                let refusal = || rules::refusal(settings, excludes, layout.as_ref().ok()?);
                self.memory.obstacle = samples.as_ref().err().map(|why| because("NoSample", why)).or_else(refusal);
            }
            Err(obstacle) => self.memory.obstacle = Some(obstacle),
        }
        Ok(())
    }

    fn conclude(mut self) -> Advice {
        let earlier = self.advice.status.autoscaler.take().and_then(|memory| memory.obstacle);
        let is_news = |obstacle: &Explanation| earlier.as_ref().is_none_or(|earlier| earlier.reason != obstacle.reason);
        if let Some(Explanation { reason, message }) = self.memory.obstacle.clone().filter(is_news) {
            self.warn(if reason == "ScalingInvalid" { "ScalingInvalid" } else { "ScalingBlocked" }, message);
        }
        if let Some(step) = &self.memory.step {
            self.advice.busy.get_or_insert_with(|| because("Autoscaling", format!("scaling {}", describe(step))));
        }
        self.advice.status.autoscaler = Some(self.memory);
        self.advice
    }

    fn start(&mut self, step: ScalingStep) {
        self.event("ScalingStarted", format!("Scaling {}", describe(&step)));
        if step.indices.is_empty() || step.replicas > self.memory.replicas {
            self.memory.replicas = step.replicas;
        }
        self.memory.step = Some(step);
    }

    fn abandon(&mut self, why: &str) {
        if self.memory.step.take().is_some() {
            self.warn("ScalingAbandoned", format!("Gave up the step under way: {why}"));
        }
    }

    /// The layout, with the refusals that we remember.
    pub fn layout(&self) -> Flow<Result<Layout, String>> {
        let layout = self.seen.layout.clone().ok_or(Next::ReadLayout)?;
        Ok(layout.map(|layout| layout.with_refusals(self.memory.refused.as_ref())))
    }

    pub fn wake(&mut self, at: Timestamp) {
        self.advice.wake_at = Some(self.advice.wake_at.map_or(at, |earlier| earlier.min(at)));
    }

    pub fn event(&mut self, reason: &'static str, message: String) {
        self.advice.events.push(Event { reason, message, warning: false });
    }

    pub fn warn(&mut self, reason: &'static str, message: String) {
        self.advice.events.push(Event { reason, message, warning: true });
    }
}

pub(super) fn fits(step: &ScalingStep, settings: &Scaling) -> bool {
    let index_replicas = settings.index_replica_floor()..=settings.max_index_replicas;
    (settings.min_replicas..=settings.max_replicas).contains(&step.replicas)
        && step.indices.iter().all(|change| index_replicas.contains(&change.to))
}

fn describe(step: &ScalingStep) -> String {
    let direction = if step.direction == Direction::Up { "up" } else { "down" };
    let pods = if step.replicas == 1 { "pod" } else { "pods" };
    let indices = match &step.indices[..] {
        [] => String::new(),
        [IndexChange { index, to, .. }] => format!(", with number_of_replicas {to} for index {index}"),
        several => format!(", with a new number_of_replicas for {} indices", several.len()),
    };
    format!("{direction} to {} {pods}{indices}: {}", step.replicas, step.cause)
}
