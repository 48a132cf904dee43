//! A resource gains its author no right that they lack.

use serde_json::{Value, json};
use trueup_testkit::{Output, Sandbox};

use super::rig::TRUEUP;

struct Author {
    sandbox: Sandbox,
}

impl Author {
    /// One who may write our resources, and read the Secret `mine`.
    async fn new() -> Self {
        let sandbox = Sandbox::new(TRUEUP).await;
        sandbox.install_crds().await;
        let author = Self { sandbox };
        let kinds = "statefulrollouts,postgresclusters,elasticsearchdatasets,dockerregistries";
        author.grant("author", "get,create,patch", kinds, "").await;
        author.grant("mine", "get", "secrets", "mine").await;
        author
    }

    async fn grant(&self, role: &str, verbs: &str, resources: &str, name: &str) {
        let only = if name.is_empty() { String::new() } else { format!("--resource-name {name}") };
        self.sandbox.kubectl(&format!("create role {role} --verb {verbs} --resource {resources} {only}")).await;
        self.sandbox.kubectl(&format!("create rolebinding {role} --role {role} --user author")).await;
        let [verb, resource] = [verbs, resources].map(|list| list.split(',').next().unwrap());
        self.sandbox.until_allowed("author", format!("{verb} {resource}/{name}").trim_end_matches('/')).await;
    }

    async fn grant_status(&self) {
        self.sandbox.kubectl("create role status --verb get,patch --resource statefulrollouts/status").await;
        self.sandbox.kubectl("create rolebinding status --role status --user author").await;
        self.sandbox.until_allowed("author", "patch statefulrollouts --subresource status").await;
    }

    /// Writes a debt into the journal of the rollout `db`.
    async fn records(&self, driver: &str, record: Value) -> Output {
        let step = json!({
            "set": "bank", "ordinal": 0, "pod": "bank-0", "uid": "1", "motives": [], "standing": "Serving", "phase": "Undoing",
            "since": "2026-01-01T00:00:00Z", "debts": [{"driver": driver, "undo": "Always", "record": record}],
        });
        let journal = json!({"status": {"journal": {"steps": [step]}}}).to_string();
        let patch = self.sandbox.kubectl("patch sro/db --as author --subresource status --type merge -p");
        patch.arg(&journal).may_fail().await
    }

    async fn applies(&self, kind: &str, spec: Value) -> Output {
        self.sandbox.kubectl("apply --as author -f -").stdin(manifest(kind, &spec).to_string()).may_fail().await
    }
}

fn manifest(kind: &str, spec: &Value) -> Value {
    let version = match kind {
        "ElasticsearchDataSet" => "zalando.org/v1",
        "DockerRegistry" => "operator.kyma-project.io/v1alpha1",
        _ => "trueup.dev/v1alpha1",
    };
    json!({"apiVersion": version, "kind": kind, "metadata": {"name": "db"}, "spec": spec})
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_rollout_rolls_only_its_authors_sets_and_sends_only_their_secrets() {
    let author = Author::new().await;
    let rollout = async |spec: Value| author.applies("StatefulRollout", spec).await;
    rollout(json!({"statefulSets": ["db"]})).await.exits(1).says("right to patch statefulsets/db,");
    author.grant("db", "patch", "statefulsets.apps", "db").await;
    rollout(json!({"statefulSets": ["db"]})).await.exits(0);
    rollout(json!({"statefulSets": ["db", "bank"]})).await.exits(1).says("statefulsets/bank,");
    rollout(json!({"selector": {"matchLabels": {"a": "b"}}})).await.exits(1).says("patch all statefulsets");

    let patroni = |last: &str| {
        let (mine, last) = (json!({"secretName": "mine"}), json!({"secretName": last}));
        let checkpoint = json!({"credentials": mine, "tls": last});
        let hold = json!({"service": "pool", "credentials": mine, "tls": mine, "checkpoint": checkpoint});
        json!({"statefulSets": ["db"], "driver": {"patroni": {"credentials": mine, "tls": mine, "pgBouncer": hold}}})
    };
    rollout(patroni("theirs")).await.exits(1).says("right to get secrets/theirs,");
    rollout(patroni("mine")).await.exits(0);

    // What another has named stays usable, and cannot be sent anywhere else.
    author.sandbox.apply(manifest("StatefulRollout", &patroni("theirs"))).await;
    let edited = |pointer: &str, value: Value| {
        let mut spec = patroni("theirs");
        spec["soak"] = "1m".into();
        *spec.pointer_mut(pointer).unwrap() = value;
        spec
    };
    rollout(edited("/soak", json!("2m"))).await.exits(0);
    rollout(edited("/driver/patroni/pgBouncer/service", json!("spy"))).await.exits(1).says("secrets/theirs,");
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn commands_are_taken_only_from_one_who_could_run_them() {
    let author = Author::new().await;
    author.grant("sets", "patch", "statefulsets.apps", "").await;
    author.grant("pods", "patch", "pods", "").await;
    author.grant_status().await;
    let spec = |set: &str, soak: &str| json!({"statefulSets": [set], "soak": soak, "driver": {"exec": {"gate": {"command": ["id"]}}}});
    let rollout = async |spec: Value| author.applies("StatefulRollout", spec).await;
    rollout(spec("db", "1s")).await.exits(1).says("right to create all pods/exec");

    // What another has written stays usable, and cannot be aimed at other pods.
    author.sandbox.apply(manifest("StatefulRollout", &spec("db", "1s"))).await;
    rollout(spec("db", "2s")).await.exits(0);
    rollout(spec("bank", "2s")).await.exits(1).says("pods/exec");

    let record = || author.records("exec", json!({"undo": {"command": ["id"]}}));
    record().await.exits(1).says("pods/exec");

    author.sandbox.kubectl("create role exec --verb create --resource pods/exec").await;
    author.sandbox.kubectl("create rolebinding exec --role exec --user author").await;
    author.sandbox.until_allowed("author", "create pods --subresource exec").await;
    rollout(spec("bank", "2s")).await.exits(0);
    record().await.exits(0);
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_journal_lends_its_writer_no_call_and_no_secret() {
    let author = Author::new().await;
    author.grant_status().await;
    let login = |secret: &str| json!({"secretName": secret});
    let spec = json!({"statefulSets": ["db"], "driver": {"patroni": {"credentials": login("of-the-spec")}}});
    author.sandbox.apply(manifest("StatefulRollout", &spec)).await;
    let record = |secret: &str| {
        let hold = json!({"service": "spy", "checkpoint": {"credentials": login(secret)}});
        author.records("patroni", json!({"timeline": 1, "silentPoolers": ["a"], "pgBouncer": hold}))
    };
    record("of-the-spec").await.exits(1).says("right to patch all pods");

    // The operator can have just these rights.
    author.grant("pods", "patch", "pods", "").await;
    record("of-the-spec").await.exits(0);
    record("theirs").await.exits(1).says("right to get all secrets");

    // A debt outlives the spec that it came from.
    author.sandbox.patch("sro/db", json!({"spec": {"driver": null}})).await;
    let edit = json!({"status": {"observedGeneration": 2}}).to_string();
    author.sandbox.kubectl("patch sro/db --as author --subresource status --type merge -p").arg(&edit).await;

    author.grant("secrets", "get", "secrets", "").await;
    record("theirs").await.exits(0);
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_database_or_a_registry_uses_only_what_its_author_may() {
    let author = Author::new().await;
    let postgres = async |secret: &str| {
        let mut spec = serde_saphyr::from_str::<Value>(include_str!("../../../../examples/postgres-cluster.yaml"))
            .unwrap()["spec"]
            .take();
        spec["users"] = json!([{"name": "made"}, {"name": "app", "secretName": secret}]);
        author.applies("PostgresCluster", spec).await
    };
    postgres("mine").await.exits(1).says("right to list all pods");
    author.grant("view", "list", "pods,configmaps", "").await;
    postgres("theirs").await.exits(1).says("right to get secrets/theirs,");
    postgres("mine").await.exits(0);
    postgres("theirs").await.exits(1).says("right to get secrets/theirs,");

    let registry = async |storage: Value| author.applies("DockerRegistry", json!({"storage": storage})).await;
    registry(json!({})).await.exits(0);
    registry(json!({"azure": {"secretName": "theirs"}})).await.exits(1).says("right to get secrets/theirs,");
    registry(json!({"azure": {"secretName": "mine"}})).await.exits(0);

    let template = json!({"spec": {"containers": [{"name": "a", "image": "a"}]}});
    let data_set = |replicas: u32| json!({"replicas": replicas, "template": template});
    author.applies("ElasticsearchDataSet", data_set(1)).await.exits(1).says("right to create all statefulsets");
    author.sandbox.apply(manifest("ElasticsearchDataSet", &data_set(1))).await;
    author.applies("ElasticsearchDataSet", data_set(2)).await.exits(0);
}
