//! The pod that runs one task of `programs/main.py`.

use serde_json::{Value, json};
use trueup_api::postgres::{InstanceSet, Placement};
use trueup_reconcile::json::{self, drop_nulls, merge};

use super::{Edition, Pod, beside_members, members, programs};
use crate::{cluster::Cluster, settings};

pub const COMPONENT: &str = "job";
/// On a job's pod: its task, and all that the program needs for it.
pub const TASK: &str = "trueup.dev/task";
/// A label on a job's pod: it mounts a member's volumes.
pub const WRITER: &str = "trueup.dev/writes-data";
/// The parameters that a server needs in order to open the cluster's data, and to leave it as the members would.
const OF_THE_DATA: [&str; 7] = [
    "max_connections",
    "max_locks_per_transaction",
    "max_prepared_transactions",
    "max_replication_slots",
    "shared_preload_libraries",
    "track_commit_timestamp",
    "wal_level",
];

pub struct Job<'a> {
    pub task: &'static str,
    /// Tells this run of the task from any other. A pod is not replaced for any other change.
    pub key: Value,
    pub arguments: Value,
    pub image: &'a str,
    pub placement: Placement,
    /// Of the system Secret.
    pub keys: &'a [&'a str],
    pub volumes: Vec<(&'a str, Value)>,
    pub data: Data<'a>,
}

/// What a job has where a member has its volumes.
pub enum Data<'a> {
    Nothing,
    /// This volume.
    Scratch(Value),
    /// A member's own.
    Whole(&'a InstanceSet, &'a str),
    /// The folder `next` of each of a member's, which are whole under /volumes.
    Next(&'a InstanceSet, &'a str),
}

impl<'a> Job<'a> {
    /// With these, it logs in as the operator does.
    pub const OPERATOR_KEYS: &'static [&'static str] = &["ca.crt", "tls.crt", "tls.key"];

    pub fn new(cluster: &Cluster, task: &'static str, key: Value, image: &'a str) -> Self {
        let own = cluster.spec.pgbackrest().map(|spec| spec.jobs.clone());
        let placement = own.filter(|own| *own != Placement::default()).unwrap_or_else(|| beside_members(cluster));
        Self { task, key, arguments: json!({}), image, placement, keys: &[], volumes: Vec::new(), data: Data::Nothing }
    }

    pub fn name(&self, cluster: &Cluster) -> String {
        cluster.child(&format!("{}-{}", self.task, &json::digest(&self.key)[..8]))
    }

    /// `config` is the part of the dynamic configuration that the spec gave.
    pub fn pod(self, cluster: &Cluster, config: &Value) -> Value {
        let name = self.name(cluster);
        let Self { task, mut arguments, image, placement, keys, mut volumes, data, .. } = self;
        let needed = settings::parameters(config).filter(|(name, _)| OF_THE_DATA.contains(&name.as_str()));
        let mut parameters = json!({"wal_log_hints": "on"});
        needed.for_each(|(name, value)| parameters[name] = settings::text(value).into());
        merge(
            &mut arguments,
            json!({"task": task, "version": cluster.spec.postgres_version, "parameters": parameters}),
        );
        drop_nulls(&mut arguments);

        // As a file, so that no shell and no kubelet reads the user's text.
        let item = json!({"path": "job.json", "fieldRef": {"fieldPath": format!("metadata.annotations['{TASK}']")}});
        volumes.extend([
            programs::volume(cluster),
            ("/etc/trueup/job", json!({"name": "job", "downwardAPI": {"items": [item]}})),
            ("/tmp", json!({"name": "tmp", "emptyDir": {}})),
            ("/dev/shm", json!({"name": "shm", "emptyDir": {"medium": "Memory"}})),
        ]);
        let container = json!({
            "image": image,
            "command": programs::command(&["job"]),
            "terminationMessagePolicy": "FallbackToLogsOnError",
        });
        let pod = Pod { component: COMPONENT, placement: &placement, keys, container, volumes };
        let mut pod = pod.template(cluster, Edition::First);
        let is_writer = matches!(data, Data::Whole(..) | Data::Next(..));
        data.mount(&mut pod["spec"]);
        let metadata = json!({
            "name": name,
            "namespace": cluster.name.namespace,
            "ownerReferences": [cluster.owner_reference()],
            "labels": {WRITER: is_writer.then_some("true")},
            "annotations": {TASK: arguments.to_string()},
        });
        // The members' account, so that one identity in the cloud serves all. It gets no token for Kubernetes.
        let spec = json!({
            "restartPolicy": "Never",
            "serviceAccountName": cluster.child("instance"),
            "automountServiceAccountToken": false,
            "terminationGracePeriodSeconds": 2,
        });
        merge(&mut pod, json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}));
        drop_nulls(&mut pod);
        pod
    }
}

impl Data<'_> {
    fn mount(self, spec: &mut Value) {
        let mount =
            |name: &str, path: &str, within: Option<&str>| json!({"name": name, "mountPath": path, "subPath": within});
        let (mut volumes, mut mounts) = (Vec::new(), Vec::new());
        match self {
            Self::Nothing => {}
            Self::Scratch(mut volume) => {
                volume["name"] = "scratch".into();
                volumes.push(volume);
                mounts.extend(["pgdata", "tablespaces"].map(|it| mount("scratch", &format!("/{it}"), Some(it))));
            }
            Self::Whole(set, member) | Self::Next(set, member) => {
                for volume in members::volumes(set) {
                    let claim = json!({"claimName": volume.claim_of(member)});
                    volumes.push(json!({"name": volume.name, "persistentVolumeClaim": claim}));
                    let is_next = matches!(self, Self::Next(..));
                    mounts.push(mount(&volume.name, &volume.path, is_next.then_some("next")));
                    mounts.extend(is_next.then(|| mount(&volume.name, &format!("/volumes{}", volume.path), None)));
                }
            }
        }
        super::extend(&mut spec["volumes"], volumes);
        super::extend(&mut spec["containers"][0]["volumeMounts"], mounts);
    }
}
