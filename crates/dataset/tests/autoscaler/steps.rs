use jiff::SignedDuration;
use trueup_api::{
    ElasticsearchDataSet, ElasticsearchDataSetSpec, Sample, Scaling,
    names::{PAUSED, RETRY},
};
use trueup_dataset::autoscaler::{Advice, Layout, Next, Situation, Written, advise, desired_replicas, dry_run};

use crate::{at, indices, settings};

const ANNOTATION: &str = "es-operator.zalando.org/current-scaling-operation";

/// A data set and its cluster. The pods follow the desired count, a pass late.
struct World {
    data_set: ElasticsearchDataSet,
    layout: Layout,
    pods: u32,
    /// Whether the pods cannot become Ready.
    is_stuck: bool,
    fails_writes: bool,
    /// The index that refuses every change.
    refuser: Option<&'static str>,
    samples: Result<Vec<Sample>, String>,
    second: i64,
    /// The changes to pods and indices, in order.
    changes: Vec<String>,
    events: Vec<&'static str>,
    readiness: Vec<bool>,
}

impl World {
    fn new(pods: u32, shapes: &[(u32, u32)]) -> Self {
        let spec = ElasticsearchDataSetSpec { replicas: Some(pods), scaling: Some(settings()), ..Default::default() };
        let mut data_set = ElasticsearchDataSet::new("hot", spec);
        data_set.status.get_or_insert_default().replicas = Some(pods);
        Self {
            data_set,
            layout: Layout { indices: indices(shapes), ..Layout::default() },
            pods,
            is_stuck: false,
            fails_writes: false,
            refuser: None,
            samples: Ok(Vec::new()),
            second: 0,
            changes: Vec::new(),
            events: Vec::new(),
            readiness: vec![true],
        }
    }

    fn with_cpu(mut self, value: i32) -> Self {
        self.second += 120;
        self.samples = Ok([self.second - 60, self.second].map(|second| Sample { timestamp: at(second), value }).into());
        self
    }

    fn with_annotation(mut self, text: &str) -> Self {
        self.data_set.metadata.annotations = Some([(ANNOTATION.into(), text.into())].into());
        self
    }

    fn settings(&mut self) -> &mut Scaling {
        self.data_set.spec.scaling.as_mut().unwrap()
    }

    /// A pass that dies before it stores its status.
    fn act(&mut self) -> (Advice, bool) {
        self.second += 1;
        let desired = desired_replicas(&self.data_set).unwrap_or(self.pods);
        let is_ready = self.pods == desired && !self.is_stuck;
        if self.pods != desired {
            self.pods = desired;
            self.changes.push(format!("{desired} pods"));
        }
        let mut situation = Situation {
            now: at(self.second),
            data_set: &self.data_set,
            pods: self.pods,
            is_ready,
            is_paused: self.data_set.metadata.annotations.as_ref().is_some_and(|all| all.contains_key(PAUSED)),
            deadline: SignedDuration::from_mins(10),
            samples: self.samples.clone(),
            layout: None,
            written: None,
        };
        loop {
            match advise(&situation) {
                Next::Report(advice) => return (*advice, is_ready),
                Next::ReadLayout => assert!(situation.layout.replace(Ok(self.layout.clone())).is_none()),
                Next::SetReplicas(changes) => {
                    let failure = self.fails_writes.then(|| "PUT answered 503".into());
                    let mut answer = Written { failure, ..Written::default() };
                    for change in changes.iter().filter(|_| !self.fails_writes) {
                        if self.refuser == Some(&change.index) {
                            answer.refused.insert(change.index.clone(), "PUT answered 400".into());
                            continue;
                        }
                        let index = self.layout.indices.iter_mut().find(|index| index.name == change.index).unwrap();
                        index.replicas = change.to;
                        self.changes.push(format!("{}={}", change.index, change.to));
                    }
                    assert!(situation.written.replace(answer).is_none());
                    situation.layout = None;
                }
            }
        }
    }

    fn pass(&mut self) -> Advice {
        let (advice, has_pods) = self.act();
        let status = self.data_set.status.get_or_insert_default();
        (status.scaling, status.replicas) = (advice.status.clone(), Some(self.pods));
        self.events.extend(advice.events.iter().map(|note| note.reason));
        self.readiness.push(has_pods && advice.busy.is_none());
        self.readiness.dedup();
        advice
    }

    /// Runs until nothing more happens, with a crash before every pass that is stored.
    fn settle(&mut self) -> Advice {
        for _ in 0..10 {
            self.act();
            self.pass();
        }
        let before = self.data_set.status.clone();
        let advice = self.pass();
        assert!(self.data_set.status == before && advice.events.is_empty(), "it still changes: {advice:?}");
        advice
    }
}

#[test]
fn replicas_rise_after_the_pods_and_fall_before_them_and_ready_leaves_once_a_step() {
    let mut world = World::new(4, &[(4, 1)]).with_cpu(90);
    world.settle();
    let mut world = world.with_cpu(5);
    let status = world.settle().status;
    assert_eq!(world.changes, ["6 pods", "0=2", "0=1", "4 pods"]);
    assert_eq!(world.readiness, [true, false, true, false, true]);
    assert_eq!(world.events, ["ScalingStarted", "ScalingEnded", "ScalingStarted", "ScalingEnded"]);
    let times = [
        status.last_scale_up_started,
        status.last_scale_up_ended,
        status.last_scale_down_started,
        status.last_scale_down_ended,
    ];
    assert!(times[0].is_some() && times.is_sorted());
}

#[test]
fn a_decision_that_is_not_stored_changes_nothing() {
    let mut world = World::new(4, &[(4, 2)]).with_cpu(5);
    assert!(world.act().0.busy.is_some() && world.act().0.busy.is_some());
    assert!(world.changes.is_empty());
}

#[test]
fn ready_does_not_return_between_two_steps_that_restore_the_bounds() {
    let mut world = World::new(4, &[(10, 5)]);
    world.settle();
    assert_eq!(world.changes, ["10 pods", "0=3"]);
    assert_eq!(world.readiness, [true, false, true]);
}

#[test]
fn a_step_up_waits_for_its_pods_to_join_and_its_replicas_to_be_copied() {
    let mut world = World::new(4, &[(4, 1)]).with_cpu(90);
    world.layout.strays.push("hot-5".into());
    assert!(world.settle().busy.unwrap().message.ends_with("pod hot-5 has not joined the cluster"));
    assert_eq!(world.changes, ["6 pods"]);

    world.layout.strays.clear();
    (world.layout.is_recovering, world.layout.indices[0].lacks_replica) = (true, true);
    assert_eq!(world.settle().busy.unwrap().message, "index 0 is copying its new replicas");
    world.layout.is_recovering = false;
    assert_eq!(world.settle().busy, None);
    assert_eq!(world.events, ["ScalingStarted", "ReplicaUnassigned", "ScalingEnded"]);
}

#[test]
fn a_failing_index_change_costs_no_pod_stalls_and_heals() {
    let mut world = World::new(4, &[(4, 2)]).with_cpu(5);
    world.fails_writes = true;
    assert_eq!(world.settle().stall(), None);
    world.second += 600;
    assert!(world.settle().stall().unwrap().message.contains("503"));
    assert!(world.changes.is_empty());

    world.fails_writes = false;
    assert_eq!(world.settle().stall(), None);
    assert_eq!(world.changes, ["0=1", "3 pods"]);
}

#[test]
fn an_index_that_refuses_is_told_of_and_stops_nothing_until_a_retry_asks_again() {
    let mut world = World::new(4, &[(6, 0), (6, 0)]);
    world.refuser = Some("0");
    let advice = world.settle();
    let obstacle = advice.status.autoscaler.unwrap().obstacle.unwrap();
    assert!(advice.busy.is_none() && obstacle.reason == "IndexRefused" && obstacle.message.contains("index 0"));

    let mut world = world.with_cpu(90);
    world.settle();
    assert_eq!(world.changes, ["1=1", "5 pods"]);

    world.refuser = None;
    world.data_set.metadata.annotations = Some([(RETRY.into(), "1".into())].into());
    assert_eq!(world.settle().status.autoscaler.unwrap().refused, None);
    assert_eq!(world.changes[2..], ["0=1"]);
}

#[test]
fn a_paused_data_set_changes_no_index() {
    let mut world = World::new(4, &[(2, 5)]);
    world.data_set.metadata.annotations = Some([(PAUSED.into(), "true".into())].into());
    assert!(world.settle().status.autoscaler.unwrap().obstacle.unwrap().message.ends_with("is paused"));
    assert!(world.changes.is_empty());
}

#[test]
fn no_pod_goes_for_a_replica_that_stays() {
    let mut world = World::new(3, &[(2, 2)]).with_cpu(5);
    world.refuser = Some("0");
    assert_eq!(world.settle().busy, None);
    assert!(world.changes.is_empty() && world.events.contains(&"IndexSkipped"), "{:?}", world.changes);
}

#[test]
fn load_adds_pods_while_an_index_change_keeps_failing() {
    let mut world = World::new(4, &[(24, 0)]);
    world.fails_writes = true;
    assert_eq!(world.settle().busy.unwrap().reason, "IndexChangeFailed");
    let mut world = world.with_cpu(90);
    world.settle();
    assert_eq!(world.changes, ["5 pods"]);
}

#[test]
fn the_forecast_names_each_change_that_is_then_made() {
    let mut world = World::new(4, &[(10, 5), (1, 1)]);
    let changes = dry_run(&world.data_set, world.pods, world.layout.clone());
    let changes: Vec<&str> = changes.iter().filter_map(|change| change.message.split(':').next()).collect();
    assert_eq!(changes, ["the pods would go from 4 to 11", "index 0 would go from number_of_replicas 5 to 3"]);
    world.settle();
    assert_eq!(world.changes, ["11 pods", "0=3"]);
}

#[test]
fn an_index_that_somebody_changed_or_deleted_is_left_alone_and_the_others_are_not() {
    let mut world = World::new(6, &[(2, 1), (2, 1), (2, 1)]).with_cpu(90);
    world.pass();
    world.layout.indices[1].replicas = 3;
    world.layout.indices.remove(0);
    world.settle();
    assert_eq!(world.changes, ["9 pods", "2=2"]);
}

#[test]
fn a_new_count_in_the_spec_takes_over_and_a_removed_one_does_not() {
    let mut world = World::new(4, &[(4, 1)]).with_cpu(90);
    world.is_stuck = true;
    world.settle();
    world.data_set.spec.replicas = Some(5);
    world.is_stuck = false;
    world.settle();
    world.data_set.spec.replicas = None;
    world.settle();
    assert_eq!(world.changes, ["6 pods", "5 pods"]);
    assert_eq!(world.events, ["ScalingStarted", "ScalingAbandoned"]);
}

#[test]
fn lowering_the_maximum_ends_a_step_whose_pods_never_come() {
    let mut world = World::new(4, &[(4, 1)]).with_cpu(90);
    world.is_stuck = true;
    world.settle();
    world.settings().max_replicas = 4;
    world.settle();
    assert_eq!(world.changes, ["6 pods", "4 pods"]);
}

#[test]
fn load_overrules_a_drain_and_idleness_waits_for_ready() {
    let mut world = World::new(4, &[(6, 1)]).with_cpu(5);
    world.is_stuck = true;
    world.settle();
    assert!(world.changes.is_empty());

    world.is_stuck = false;
    world.pass();
    world.is_stuck = true;
    world.settle();
    let mut world = world.with_cpu(90);
    world.settle();
    assert_eq!(world.changes, ["3 pods", "4 pods"]);
}

#[test]
fn the_extra_pod_of_an_update_never_raises_the_count() {
    let mut world = World::new(4, &[(4, 1)]);
    (world.data_set.spec.replicas, world.is_stuck) = (None, true);
    for _ in 0..3 {
        world.pass();
        world.data_set.status.as_mut().unwrap().replicas = Some(5);
        assert_eq!(desired_replicas(&world.data_set), Some(4));
    }
}

#[test]
fn invalid_settings_and_missing_samples_are_told_once_and_change_nothing() {
    let mut world = World::new(4, &[(4, 1)]).with_cpu(90);
    world.settings().max_replicas = 0;
    assert_eq!(world.settle().status.autoscaler.unwrap().obstacle.unwrap().reason, "ScalingInvalid");
    *world.settings() = settings();
    world.samples = Err("no metrics server".into());
    assert_eq!(world.settle().status.autoscaler.unwrap().obstacle.unwrap().reason, "NoSample");
    assert_eq!((world.events, world.readiness), (vec!["ScalingInvalid", "ScalingBlocked"], vec![true]));
    assert!(world.changes.is_empty());
}

#[test]
fn a_step_that_es_operator_began_is_finished_in_order_and_once() {
    let pending = r#"{"ScalingDirection":0,"NodeReplicas":3,"Description":"",
        "IndexReplicas":[{"index":"0","pri":4,"rep":1},{"index":"1","pri":1,"rep":1}]}"#;
    let mut world = World::new(4, &[(4, 2), (1, 2)]).with_annotation(pending);
    world.layout.indices[1].is_here = false;
    world.data_set.spec.replicas = Some(3);
    assert!(world.settle().status.scaling_annotation_handled);
    assert_eq!(world.changes, ["0=1", "3 pods"]);

    world.layout.indices[0].replicas = 2;
    world.settle();
    assert_eq!(world.changes.len(), 2);
}

#[test]
fn an_annotation_that_asks_for_nothing_or_cannot_be_read_blocks_nothing() {
    let idle = r#"{"ScalingDirection":1,"NodeReplicas":null,"IndexReplicas":null}"#;
    for (text, warnings) in [(idle, 0), ("{", 1)] {
        let mut world = World::new(4, &[(6, 1)]).with_cpu(90).with_annotation(text);
        world.settle();
        assert_eq!(world.changes, ["6 pods"]);
        assert_eq!(world.events.iter().filter(|event| **event == "ScalingAbandoned").count(), warnings);
    }
}
