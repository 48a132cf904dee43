//! The operator from its chart, serving the whole cluster, and applications with a member on each node.

use futures::future::join_all;
use serde::Serialize;
use serde_json::{Value, json};
use tokio::time::timeout;
use trueup_testkit::{Command, Hooks, Machine, Object, OpenSearch, Postgres, Sandbox, StatefulSet, Store};

use crate::{
    chart::rig::{Release, TRUEUP},
    postgres::rig::{PATIENT, SHOP, Shop, manifest, sets},
};

/// On each pod template: the number of its latest change.
pub const EDITION: &str = "edition";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub enum App {
    Postgres,
    OpenSearch,
    Hooked,
    Valkey,
    MongoDb,
    Etcd,
    Vault,
}

impl App {
    /// Two cores can run only one of these groups at a time.
    pub const DATABASES: [Self; 3] = [Self::Postgres, Self::OpenSearch, Self::Hooked];
    pub const STORES: [Self; 4] = [Self::Valkey, Self::MongoDb, Self::Etcd, Self::Vault];

    pub fn all() -> impl Iterator<Item = Self> {
        Self::DATABASES.into_iter().chain(Self::STORES)
    }

    pub fn set(self) -> &'static str {
        match self {
            Self::Postgres => "shop-a",
            Self::OpenSearch => "search",
            Self::Hooked => "web",
            Self::Valkey => "valkey",
            Self::MongoDb => "mongodb",
            Self::Etcd => "etcd",
            Self::Vault => "vault",
        }
    }

    pub fn members(self) -> [String; 3] {
        [0, 1, 2].map(|ordinal| format!("{}-{ordinal}", self.set()))
    }

    pub fn resource(self) -> String {
        if self == Self::Postgres { SHOP.into() } else { format!("statefulrollout/{}", self.set()) }
    }
}

/// Its fixed name keeps the other tests out of the lab.
pub async fn sandbox() -> Sandbox {
    Sandbox::named(TRUEUP, "three-nodes").await
}

pub struct Rig<'a> {
    pub sandbox: &'a Sandbox,
    pub apps: &'a [App],
    pub release: Release<'a>,
    pub search: OpenSearch,
    pub stores: Vec<(App, Store<'a>)>,
}

impl<'a> Rig<'a> {
    /// `postgres` is more of the PostgresCluster's spec. Patroni has its default timing.
    pub async fn start(sandbox: &'a Sandbox, apps: &'a [App], postgres: Value) -> Self {
        for machine in sandbox.machines() {
            machine.heal().await;
            sandbox.kubectl(&format!("uncordon {}", machine.name())).await;
            sandbox.until(&format!("node/{}", machine.name()), |node| node["spec"]["taints"].is_null()).await;
        }
        let values = json!({"controllers": ["rollout", "postgres"], "watchNamespace": "", "replicas": 2, "rbac": {"nodes": true, "secrets": true}});
        let (release, search) = (Release::install(sandbox, values).await, sandbox.opensearch_services().await);
        let mut rig = Self { sandbox, apps, release, search, stores: Vec::new() };
        let mut spec = json!({"patroni": {}, "proxy": {"pgBouncer": {}}});
        spec.as_object_mut().unwrap().extend(postgres.as_object().unwrap().clone());
        for app in apps {
            match app {
                App::Postgres => sandbox.apply(manifest(&[("a", 3)], &spec)).await,
                App::OpenSearch => rig.install(search_set(), json!({"elasticsearch": {"service": "search"}})).await,
                App::Hooked => {
                    let set = StatefulSet::new("web").policy("Parallel").with_volumes();
                    rig.install(set.manifest(), Hooks::driver()).await;
                }
                _ => {}
            }
        }
        let stores = apps.iter().filter(|app| App::STORES.contains(app));
        rig.stores = join_all(stores.map(async |app| (*app, adopt_store(sandbox, *app).await))).await;
        rig.until_ready().await;
        rig
    }

    /// As a chart would: spread over zones, and with a budget of its own.
    async fn install(&self, mut set: Value, driver: Value) {
        let (metadata, selector) = (json!({"name": set.name()}), set["spec"]["selector"].clone());
        set["spec"]["updateStrategy"] = json!({"type": "OnDelete"});
        set["spec"]["template"]["spec"]["topologySpreadConstraints"] = json!([{
            "maxSkew": 1, "topologyKey": "topology.kubernetes.io/zone", "whenUnsatisfiable": "DoNotSchedule",
            "labelSelector": selector,
        }]);
        let spec = json!({"maxUnavailable": 1, "selector": selector});
        let budget =
            json!({"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": metadata, "spec": spec});
        let spec = json!({"statefulSets": [set.name()], "soak": "0s", "guardEvictions": true, "driver": driver});
        let rollout =
            json!({"apiVersion": "trueup.dev/v1alpha1", "kind": "StatefulRollout", "metadata": metadata, "spec": spec});
        self.sandbox.apply(json!({"apiVersion": "v1", "kind": "List", "items": [set, budget, rollout]})).await;
    }

    pub async fn until_ready(&self) {
        join_all(self.apps.iter().map(async |app| self.sandbox.until(&app.resource(), Value::is_ready).await)).await;
    }

    pub fn shop(&self) -> Shop<'a> {
        Shop(self.sandbox)
    }

    pub async fn pooled(&self) -> Postgres {
        self.shop().client("pgbouncer", "shop-pguser-shop").await
    }

    /// The ready poolers that answer no query.
    pub async fn paused_poolers(&self) -> Vec<String> {
        let (pooled, mut paused) = (self.pooled().await, Vec::new());
        for pod in
            self.sandbox.list("pods").await.iter().filter(|pod| pod.name().contains("pgbouncer") && pod.is_ready())
        {
            if timeout(PATIENT, pooled.at_pod(pod, None).unwrap().query("SELECT 1")).await.is_err() {
                paused.push(pod.name().into());
            }
        }
        paused
    }

    /// Nothing, while the pod has no node.
    pub async fn machine_of(&self, pod: &str) -> Option<Machine> {
        self.sandbox.machine_of(&self.sandbox.get(&format!("pod/{pod}")).await)
    }

    pub async fn change_template(&self, app: App, edition: u64) {
        let metadata = json!({"annotations": {EDITION: edition.to_string()}});
        if app == App::Postgres {
            let mut instances = sets(&[("a", 3)]);
            instances[0]["metadata"] = metadata;
            self.shop().edit(json!({"instances": instances})).await;
        } else {
            let patch = json!({"spec": {"template": {"metadata": metadata}}});
            self.sandbox.patch(&format!("statefulset/{}", app.set()), patch).await;
        }
    }

    pub fn drain(&self, machine: &Machine) -> Command {
        self.sandbox.kubectl(&format!("drain {} --delete-emptydir-data --timeout 340s", machine.name())).may_fail()
    }

    pub async fn uncordon(&self, machine: &Machine) {
        self.sandbox.kubectl(&format!("uncordon {}", machine.name())).await;
    }
}

impl Drop for Rig<'_> {
    /// No pod on a lost node would give its log, or go.
    fn drop(&mut self) {
        for machine in self.sandbox.machines() {
            machine.heal_blocking();
            self.sandbox.kubectl_blocking(&format!("taint node {} node.kubernetes.io/out-of-service-", machine.name()));
            self.sandbox.kubectl_blocking(&format!("uncordon {}", machine.name()));
        }
    }
}

async fn adopt_store(sandbox: &Sandbox, app: App) -> Store<'_> {
    let mut store = sandbox.store(app.set(), json!({"tls": false})).await;
    store.wait_for_replicas();
    store.unseal_from_now_on().await;
    store.adopt("--soak 0s").await.exits(0);
    sandbox.patch(&app.resource(), json!({"spec": {"guardEvictions": true}})).await;
    store
}

fn search_set() -> Value {
    let mut pod = OpenSearch::pod(&App::OpenSearch.members().join(","), &[]);
    let container = &mut pod["spec"]["containers"][0];
    container["volumeMounts"] = json!([{"name": "data", "mountPath": OpenSearch::DATA}]);
    // The Service must stop sending requests to a pod before that stops answering.
    container["lifecycle"] = json!({"preStop": {"sleep": {"seconds": 3}}});
    let claim = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    let spec = json!({
        "serviceName": "search-nodes", "replicas": 3, "podManagementPolicy": "Parallel",
        "selector": {"matchLabels": {"cluster": "search"}}, "template": pod,
        "volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": claim}],
    });
    json!({"apiVersion": "apps/v1", "kind": "StatefulSet", "metadata": {"name": "search"}, "spec": spec})
}
