//! The `patroni` driver on a StatefulSet that knows nothing of trueup.

use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::timeout;
use trueup_testkit::{Object, Operator, Postgres, Recorder, Sandbox, Writer};

const ROLLOUT: &str = "statefulrollout/pg";
const PODS: [&str; 3] = ["pg-0", "pg-1", "pg-2"];
const EDITS: [(&str, &str); 2] = [
    ("synchronous_mode: true", "synchronous_mode: true\n        loop_wait: 2"),
    (":8008\"}\n    postgresql", ":8008\", authentication: {username: admin, password: example}}\n    postgresql"),
];

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn postgres_rolls_with_one_switchover_wherever_the_primary_starts() {
    let sandbox = Sandbox::new(env!("CARGO_BIN_EXE_trueup")).await;
    let trace = sandbox.trace().await;
    let mut cluster = Cluster::start(&sandbox, &[]).await;
    cluster.rolls_from_the_lowest_and_not_while_replay_is_paused().await;
    cluster.rolls_from_the_highest_and_not_while_patroni_is_paused_or_would_refuse().await;
    cluster.rolls_from_the_middle_though_the_operator_dies_mid_switchover().await;
    trace.assert_clean().await;
    cluster.a_member_that_is_cloning_stays().await;
}

/// From 4.1, Patroni's own probe fails on a replica that lags a little.
#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_bad_image_costs_one_of_the_postgres_replicas_that_stream_while_unready() {
    let sandbox = Sandbox::new(env!("CARGO_BIN_EXE_trueup")).await;
    let probe = (
        "{httpGet: {path: /readiness, port: 8008}, periodSeconds: 1}",
        "{exec: {command: [sh, -c, 'test ! -e /tmp/unready && curl -fs localhost:8008/readiness']}, \
          periodSeconds: 2, timeoutSeconds: 10, failureThreshold: 1}",
    );
    let cluster = Cluster::start(&sandbox, &[probe]).await;
    cluster.signal(&PODS[1..], "startup", "STOP").await;
    cluster.postgres.query("CREATE TABLE bulk AS SELECT generate_series(1, 400000)").await;
    for pod in &PODS[1..] {
        sandbox.kubectl(&format!("exec {pod} -- touch /tmp/unready")).await;
        sandbox.until(&format!("pod/{pod}"), |pod| !pod.is_ready()).await;
    }
    let pods = sandbox.record("pods").await;
    let image = json!({"name": "postgres", "image": "lab.local/postgres:missing", "imagePullPolicy": "Never"});
    let patch = json!({"spec": {"template": {"spec": {"containers": [image]}}}});
    sandbox.kubectl("patch sts/pg -p").arg(patch.to_string()).await;

    // While both are further behind than maxLag, neither could stand in for the other.
    cluster.edit(json!({"progressDeadline": "3s"})).await;
    sandbox.trueup("wait sts/pg").await.exits(1);
    assert_eq!(pods.history().await.removed(), [""; 0]);

    cluster.edit(json!({"progressDeadline": "10m"})).await;
    cluster.signal(&PODS[1..], "startup", "CONT").await;
    cluster.until_told("pull policy of Never").await;
    sandbox.until(ROLLOUT, |rollout| rollout.condition("Stalled")["status"] == "True").await;
    let pods = pods.history().await;
    assert!(matches!(pods.removed()[..], [replica] if replica != "pg-0"), "{pods}");
    cluster.postgres.query("SELECT 1 / count(*) FROM pg_stat_replication WHERE state = 'streaming'").await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_postgres_switchover_holds_every_client_and_lets_them_go() {
    let sandbox = Sandbox::new(env!("CARGO_BIN_EXE_trueup")).await;
    sandbox.apply(include_str!("pooler.yaml")).await;
    let mut cluster = Cluster::start(&sandbox, &[("replicas: 3", "replicas: 2")]).await;
    cluster.hold_with(json!({"service": "pooler", "credentials": {"secretName": "superuser"}, "maxHold": "2m"})).await;
    cluster.postgres = sandbox.postgres("pooler", ("postgres", "example"), "postgres").await;
    let mut writer = cluster.postgres.write(Duration::from_mins(3)).await;
    cluster.a_slow_checkpoint_does_not_end_the_hold(&mut writer).await;
    cluster.a_pooler_that_does_not_answer_keeps_no_other_paused(&mut writer).await;
    cluster.a_ready_pooler_that_refuses_holds_the_switchover_and_a_checkpoint_holds_no_client(&mut writer).await;
    assert_eq!(writer.finish().await.failures, [""; 0]);
}

struct Cluster<'a> {
    sandbox: &'a Sandbox,
    postgres: Postgres,
    operator: Operator<'a>,
}

/// One change of the template, under continuous writes.
struct Roll {
    pods: Recorder,
    lock: Recorder,
    writer: Writer,
}

impl<'a> Cluster<'a> {
    async fn start(sandbox: &'a Sandbox, edits: &[(&str, &str)]) -> Self {
        let postgres = sandbox.patroni(&[&EDITS, edits].concat()).await;
        let cluster = Self { sandbox, postgres, operator: sandbox.operator_with("--grace-start-error 2s").await };
        cluster.set_password("example").await;
        sandbox.trueup("adopt sts/pg --soak 0s --driver patroni --credentials rest").await.exits(0);
        sandbox.trueup("wait sts/pg").await.exits(0);
        cluster
    }

    async fn set_password(&self, password: &str) {
        let data = json!({"username": "admin", "password": password});
        let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "rest"}, "stringData": data});
        self.sandbox.apply(secret).await;
    }

    async fn edit(&self, spec: Value) {
        self.sandbox.patch(ROLLOUT, json!({"spec": spec})).await;
    }

    /// Signals one of PostgreSQL's own processes. Patroni would end a pg_wal_replay_pause() within one loop.
    async fn signal(&self, pods: &[&str], process: &str, signal: &str) {
        let pid = format!(
            "psql -h /tmp -U postgres -Atc \"SELECT pid FROM pg_stat_activity WHERE backend_type = '{process}'\""
        );
        for pod in pods {
            self.sandbox.kubectl(&format!("exec {pod} -- sh -c")).arg(format!("kill -{signal} $({pid})")).await;
        }
    }

    async fn until_told(&self, text: &str) {
        self.sandbox
            .until(ROLLOUT, |r| r.condition("Ready")["message"].as_str().is_some_and(|m| m.contains(text)))
            .await;
    }

    async fn roll(&self, version: &str) -> Roll {
        let (pods, lock) = (self.sandbox.record("pods").await, self.sandbox.record("endpoints/pg").await);
        let writer = self.postgres.write(Duration::from_secs(2)).await;
        self.set_version(version).await;
        Roll { pods, lock, writer }
    }

    async fn set_version(&self, version: &str) {
        let template = json!({"metadata": {"annotations": {"version": version}}});
        self.sandbox.patch("sts/pg", json!({"spec": {"template": template}})).await;
    }

    async fn finish(&self, roll: Roll, primary: &str) {
        self.sandbox.trueup("wait sts/pg --timeout 350s").await.exits(0);
        let (pods, leaders) = (roll.pods.history().await, roll.lock.history().await.leaders());
        assert!(leaders.len() == 2 && leaders[0] == primary, "{leaders:?}");
        assert!(pods.removed().len() == 3 && pods.removed()[2] == primary, "{pods}");
        let writes = roll.writer.finish().await;
        println!("from {primary}: {} commits, {:?} without writes", writes.commits(), writes.time_without_writes());
    }

    async fn rolls_from_the_lowest_and_not_while_replay_is_paused(&self) {
        self.edit(json!({"partition": 1})).await;
        let roll = self.roll("2").await;
        self.sandbox.trueup("wait sts/pg").await.exits(0);
        self.signal(&PODS[1..], "startup", "STOP").await;
        self.postgres.query("CREATE TABLE bulk AS SELECT generate_series(1, 400000)").await;
        self.edit(json!({"partition": 0, "progressDeadline": "3s"})).await;
        self.sandbox.trueup("wait sts/pg").await.exits(1).says("pod pg-0 may not go").says("replay lag above 16Mi");
        assert_eq!(roll.lock.history().await.leaders(), ["pg-0"]);
        self.edit(json!({"progressDeadline": "10m"})).await;
        self.signal(&PODS[1..], "startup", "CONT").await;
        self.finish(roll, "pg-0").await;
    }

    async fn rolls_from_the_highest_and_not_while_patroni_is_paused_or_would_refuse(&self) {
        self.sandbox.move_primary_to(&self.postgres, "pg-2").await;
        self.sandbox.order_patroni("PATCH", "/config", json!({"pause": true})).await;
        self.sandbox
            .until("pod/pg-2", |pod| pod["metadata"]["annotations"]["status"].to_string().contains("pause"))
            .await;
        self.set_password("wrong").await;
        let roll = self.roll("3").await;
        self.until_told("Patroni is paused").await;
        assert!(roll.pods.history().await.removed().is_empty());
        self.sandbox.order_patroni("PATCH", "/config", json!({"pause": null})).await;
        self.until_told("POST /switchover answered 401").await;
        self.set_password("example").await;
        self.finish(roll, "pg-2").await;
    }

    async fn rolls_from_the_middle_though_the_operator_dies_mid_switchover(&mut self) {
        self.sandbox.move_primary_to(&self.postgres, "pg-1").await;
        let roll = self.roll("4").await;
        roll.lock.until(|lock| lock.latest()["pg"]["metadata"]["annotations"]["leader"] != "pg-1").await;
        self.operator.restart();
        self.finish(roll, "pg-1").await;
    }

    async fn a_member_that_is_cloning_stays(&self) {
        self.sandbox
            .order_patroni("PATCH", "/config", json!({"postgresql": {"basebackup": {"max-rate": "32k"}}}))
            .await;
        self.edit(json!({"replicas": 4})).await;
        let is_cloning =
            |pod: &Value| pod["metadata"]["annotations"]["status"].to_string().contains("creating replica");
        self.sandbox.until("pod/pg-3", is_cloning).await;
        let roll = self.roll("5").await;
        self.edit(json!({"progressDeadline": "3s"})).await;
        self.sandbox.trueup("wait sts/pg").await.exits(1).says("it is still cloning");
        assert!(roll.pods.history().await.removed().is_empty());
    }
}

/// Two members behind PgBouncer, whose primary changes with each step.
impl Cluster<'_> {
    async fn hold_with(&self, pg_bouncer: Value) {
        self.edit(json!({"driver": {"patroni": {"pgBouncer": pg_bouncer}}})).await;
    }

    /// Rolls until clients are held, and Patroni waits for a checkpoint that cannot end.
    async fn begin_a_switchover_from(&self, primary: &str, version: &str) {
        self.signal(&[primary], "checkpointer", "STOP").await;
        self.set_version(version).await;
        self.sandbox
            .until("endpoints/pg-failover", |order| order["metadata"]["annotations"]["leader"] == primary)
            .await;
    }

    /// A pod behind the poolers' Service that is Ready, and is not PgBouncer.
    async fn add_false_pooler(&self, listening_on: u16) {
        let command = ["httpd", "-f", "-p", &listening_on.to_string()];
        let container = json!({"name": "false", "image": "lab.local/busybox:1", "command": command});
        let metadata = json!({"name": "false-pooler", "labels": {"app": "pooler"}});
        let spec = json!({"containers": [container], "terminationGracePeriodSeconds": 1});
        self.sandbox.apply(json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})).await;
        self.sandbox.until("pod/false-pooler", Value::is_ready).await;
    }

    async fn remove_false_pooler(&self) {
        self.sandbox.kubectl("delete pod/false-pooler").await;
    }

    async fn a_slow_checkpoint_does_not_end_the_hold(&self, writer: &mut Writer) {
        self.begin_a_switchover_from("pg-0", "2").await;
        // Patroni answers 503 after 20 s, and goes on.
        let held = timeout(Duration::from_secs(25), writer.until_next_commit()).await;
        assert!(held.is_err(), "clients were let go just before the shutdown");
        self.signal(&["pg-0"], "checkpointer", "CONT").await;
        self.sandbox.trueup("wait sts/pg --timeout 350s").await.exits(0);
    }

    async fn a_pooler_that_does_not_answer_keeps_no_other_paused(&mut self, writer: &mut Writer) {
        self.begin_a_switchover_from("pg-1", "3").await;
        self.operator.kill();
        self.add_false_pooler(5432).await;
        self.signal(&["pg-1"], "checkpointer", "CONT").await;
        self.sandbox.until("endpoints/pg", |lock| lock["metadata"]["annotations"]["leader"] == "pg-0").await;
        let direct = self.sandbox.postgres("pg", ("postgres", "example"), "postgres").await;
        direct.query("CREATE TABLE IF NOT EXISTS written_past_the_pooler ()").await;
        self.operator.restart();
        writer.until_next_commit().await;
        self.until_told("PgBouncer's console in pod false-pooler").await;
        self.remove_false_pooler().await;
        self.sandbox.trueup("wait sts/pg --timeout 350s").await.exits(0);
    }

    async fn a_ready_pooler_that_refuses_holds_the_switchover_and_a_checkpoint_holds_no_client(
        &self,
        writer: &mut Writer,
    ) {
        let lock = self.sandbox.record("endpoints/pg").await;
        self.hold_with(json!({"checkpoint": {"credentials": {"secretName": "superuser"}}})).await;
        self.add_false_pooler(8080).await;
        self.signal(&["pg-0"], "checkpointer", "STOP").await;
        self.set_version("4").await;
        self.until_told("pod false-pooler: nothing listens there").await;
        assert_eq!(lock.history().await.leaders(), ["pg-0"]);

        self.remove_false_pooler().await;
        let ours = "application_name = 'trueup' AND query = 'CHECKPOINT' AND state = 'active'";
        self.postgres.query(&format!("SELECT 1 / count(*) FROM pg_stat_activity WHERE {ours}")).await;
        writer.until_next_commit().await;
        self.signal(&["pg-0"], "checkpointer", "CONT").await;
        self.sandbox.trueup("wait sts/pg --timeout 350s").await.exits(0);
        assert_eq!(lock.history().await.leaders(), ["pg-0", "pg-1"]);
    }
}
