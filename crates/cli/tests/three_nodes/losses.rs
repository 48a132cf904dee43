//! PostgreSQL loses a node, with Patroni's and Kubernetes' default timing. The times are printed, and not judged.

use std::time::Duration;

use serde_json::{Value, json};
use tokio::{task::JoinSet, time::sleep};
use trueup_testkit::{Loss, Object, Postgres};

use super::rig::{App, Rig, sandbox};
use crate::postgres::rig::{PATIENT, SHOP, message};

/// How long the measuring client waits for a commit before it connects again.
const PATIENCE: Duration = Duration::from_secs(2);
/// More than both poolers have connections for.
const CROWD: usize = 50;

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn postgres_takes_writes_while_a_node_is_lost_and_heals_unaided() {
    let sandbox = sandbox().await;
    let rig = Rig::start(&sandbox, &[App::Postgres], json!({})).await;
    for loss in [Loss::Cut, Loss::Freeze, Loss::Kill] {
        lose(&rig, &rig.shop().primary().await, "primary", loss).await;
    }
    lose(&rig, &rig.shop().synchronous_standby().await, "synchronous standby", Loss::Cut).await;
    assert_eq!(rig.pooled().await.lone_commits().await, 0);
}

async fn lose(rig: &Rig<'_>, member: &str, role: &str, loss: Loss) {
    let (sandbox, pooled) = (rig.sandbox, rig.pooled().await);
    rig.shop().synchronous_standby().await;
    let (machine, before) = (rig.machine_of(member).await.unwrap(), sandbox.get(&format!("pod/{member}")).await);
    let _crowd = fill_pools(&pooled).await;
    let mut client = pooled.clone().recycling(Duration::from_secs(5)).write(PATIENCE).await;

    machine.lose(loss).await;
    let way_out = format!("kubectl taint node {}", machine.name());
    let is_told = |shop: &Value| message(shop).contains(&way_out) && !shop.is_ready();
    let has_moved = |shop: &Value| shop["status"]["postgres"]["primary"].as_str().is_some_and(|it| it != member);
    sandbox.until(SHOP, |shop| is_told(shop) && has_moved(shop)).await;
    client.until_next_commit().await;

    machine.heal().await;
    sandbox.until(SHOP, Value::is_ready).await;
    let writes = client.finish().await;
    println!(
        "{loss:?} under the {role}: writes returned after {:.1?}, of {} none lost",
        writes.longest_gap(),
        writes.commits()
    );
    assert_eq!(sandbox.get(&format!("pod/{member}")).await.uid(), before.uid());
}

/// Clients that never give up on a query, and so keep every connection of the pools in use.
async fn fill_pools(pooled: &Postgres) -> JoinSet<()> {
    let mut crowd = JoinSet::new();
    for _ in 0..CROWD {
        let (pooled, mut session) = (pooled.clone(), pooled.connect().await);
        crowd.spawn(async move {
            loop {
                while let Ok(open) = &session
                    && open.run("SELECT pg_sleep(0.2)").await.is_ok()
                {}
                sleep(Duration::from_secs(2)).await;
                session = pooled.connect().await;
            }
        });
    }
    crowd
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_silent_pooler_does_not_block_a_postgres_switchover() {
    let sandbox = sandbox().await;
    let off_third =
        json!({"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "NotIn", "values": ["node-3"]}]});
    let mut instances = crate::postgres::rig::sets(&[("a", 2)]);
    instances[0]["affinity"] =
        json!({"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [off_third]}}});
    // Its pod stays on the lost node, as those of other charts do.
    let pooler =
        json!({"replicas": 3, "tolerations": [{"key": "node.kubernetes.io/unreachable", "operator": "Exists"}]});
    let spec = json!({"instances": instances, "proxy": {"pgBouncer": pooler}, "patroni": {"syncPeriodSeconds": 2}});
    let rig = Rig::start(&sandbox, &[App::Postgres], spec).await;
    let [.., third] = sandbox.machines();
    let pods = sandbox.list("pods").await;
    assert!(pods.iter().any(|pod| pod.name().contains("pgbouncer") && pod["spec"]["nodeName"] == third.name()));

    let primary = rig.shop().primary().await;
    third.lose(Loss::Cut).await;
    instances[0]["metadata"] = json!({"annotations": {"changed": "yes"}});
    rig.shop().edit(json!({"instances": instances})).await;
    let is_replaced = |pod: &Value| pod["metadata"]["annotations"]["changed"] == "yes" && pod.is_ready();
    sandbox.until(&format!("pod/{primary}"), is_replaced).await;
    assert_ne!(rig.shop().primary().await, primary);
    rig.pooled().await.query("SELECT 1").await;

    third.heal().await;
    rig.until_ready().await;
    assert_eq!(rig.paused_poolers().await, [""; 0]);
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn postgres_is_whole_again_by_the_printed_way_out_of_a_node_that_never_returns() {
    let sandbox = sandbox().await;
    let rig = Rig::start(&sandbox, &[App::Postgres], json!({"patroni": {"syncPeriodSeconds": 2}})).await;
    let (shop, client) = (rig.shop(), rig.pooled().await.write(PATIENCE).await);
    shop.synchronous_standby().await;
    let primary = shop.primary().await;
    let machine = rig.machine_of(&primary).await.unwrap();
    machine.lose(Loss::Kill).await;

    shop.run(message(&shop.until_told("make sure that it is powered off").await)).await;
    shop.until_told(&format!("the volume of pod {primary} is on node {}, which is down", machine.name())).await;
    sandbox.kubectl(&format!("delete pvc pgdata-{primary} --wait=false")).await;
    sandbox.delete(&format!("pod/{primary}")).await;
    rig.until_ready().await;
    client.finish().await;

    // With no node added, two members now share one.
    let shared = rig.machine_of(&primary).await.unwrap();
    let _drain = rig.drain(&shared).spawn();
    let is_told =
        |shop: &Value| ["PodsPlaced", "Ready"].iter().all(|it| shop.condition(it)["reason"] == "TiedTogether");
    sandbox.until(SHOP, is_told).await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn postgres_outlives_a_node_that_has_both_its_primary_and_its_first_standby() {
    let sandbox = sandbox().await;
    let spec = json!({"instances": [on("a", 2, "node-1")], "patroni": {"syncPeriodSeconds": 2}});
    let rig = Rig::start(&sandbox, &[App::Postgres], spec).await;
    let (shop, mut client) = (rig.shop(), rig.pooled().await.write(PATIENCE).await);
    shop.edit(json!({"instances": [on("a", 2, "node-1"), on("b", 1, "node-2")]})).await;
    let grown = sandbox.until(SHOP, |shop| shop.is_ready() && shop["status"]["postgres"]["size"] == 3).await;
    assert_eq!(grown["status"]["postgres"]["synchronousStandbys"].as_array().unwrap().len(), 2);

    let [first, ..] = sandbox.machines();
    first.lose(Loss::Kill).await;
    sandbox.until(SHOP, |shop| shop["status"]["postgres"]["primary"] == "shop-b-0").await;
    client.until_next_commit().await;
    first.heal().await;
    rig.until_ready().await;
    client.finish().await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn postgres_holds_commits_with_both_replicas_lost_until_one_returns_or_the_user_lets_them_go() {
    let sandbox = sandbox().await;
    let rig = Rig::start(&sandbox, &[App::Postgres], json!({"patroni": {"syncPeriodSeconds": 2}})).await;
    let (shop, direct) = (rig.shop(), rig.shop().client("primary", "shop-pguser-shop").await);
    let (primary, mut client, mut others) = (shop.primary().await, direct.write(PATIENT).await, Vec::new());
    for replica in App::Postgres.members().iter().filter(|member| **member != primary) {
        others.push(rig.machine_of(replica).await.unwrap());
    }
    let until_held = async || {
        let held = sandbox.until(SHOP, |shop| shop.condition("CommitsReplicated")["reason"] == "CommitsHeld").await;
        assert_eq!(held.condition("Available")["status"], "False");
    };

    for machine in &others {
        machine.lose(Loss::Cut).await;
    }
    until_held().await;
    sandbox.trueup("status pg/shop").await.says("every commit waits").says("synchronous_mode_strict: false");
    others[0].heal().await;
    client.until_next_commit().await;
    sandbox.until(SHOP, |shop| shop.condition("Available")["status"] == "True").await;
    assert_eq!(direct.lone_commits().await, 0);

    others[0].lose(Loss::Cut).await;
    until_held().await;
    shop.edit(json!({"patroni": {"dynamicConfiguration": {"synchronous_mode_strict": false}}})).await;
    client.until_next_commit().await;
    client.until_next_commit().await;
    assert_ne!(direct.lone_commits().await, 0);
    for machine in &others {
        machine.heal().await;
    }
    rig.until_ready().await;
    client.finish().await;
}

/// An instance set that is tied to a node.
fn on(name: &str, replicas: u32, node: &str) -> Value {
    let term = json!({"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "In", "values": [node]}]});
    let mut set = crate::postgres::rig::sets(&[(name, replicas)])[0].take();
    set["affinity"] =
        json!({"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}});
    set
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn postgres_tells_of_a_node_that_has_every_commit_and_is_whole_again_when_that_returns() {
    let sandbox = sandbox().await;
    let patroni = json!({"syncPeriodSeconds": 2, "dynamicConfiguration": {"synchronous_node_count": 1}});
    let spec = json!({"instances": [on("a", 2, "node-1")], "patroni": patroni});
    let rig = Rig::start(&sandbox, &[App::Postgres], spec).await;
    let (shop, client) = (rig.shop(), rig.pooled().await.write(PATIENCE).await);
    shop.edit(json!({"instances": [on("a", 2, "node-1"), on("b", 1, "node-2")]})).await;
    sandbox.until(SHOP, |shop| shop.is_ready() && shop.condition("CommitsReplicated")["reason"] == "SameNode").await;

    let [first, ..] = sandbox.machines();
    first.lose(Loss::Kill).await;
    let told = shop.until_told("make sure that it is powered off").await;
    assert!(message(&told).contains("there is no primary"), "{}", message(&told));
    shop.run(message(&told)).await;
    let told = shop.until_told("is on node node-1, which is down").await;
    assert!(message(&told).contains("whose claim has every commit"), "{}", message(&told));

    first.heal().await;
    shop.run(message(&shop.until_told("if it is back").await)).await;
    rig.until_ready().await;
    client.finish().await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn an_adopted_postgres_set_is_switched_away_from_a_dead_kubelet() {
    let sandbox = sandbox().await;
    let rig = Rig::start(&sandbox, &[], json!({})).await;
    let apart = "      serviceAccountName: pg
      topologySpreadConstraints: [{maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: DoNotSchedule,
        labelSelector: {matchLabels: {app: pg}}}]";
    sandbox.patroni(&[("      serviceAccountName: pg", apart)]).await;
    let (selector, ports) = (json!({"app": "pg", "role": "primary"}), json!([{"port": 5432}]));
    let spec = json!({"selector": selector, "ports": ports});
    sandbox.apply(json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "primary"}, "spec": spec})).await;
    sandbox.trueup("adopt sts/pg --driver patroni").await.exits(0);
    sandbox.trueup("wait sts/pg").await.exits(0);
    sandbox.trueup("pause sts/pg").await.exits(0);
    let mut client = sandbox
        .postgres("primary", ("postgres", "example"), "postgres")
        .await
        .recycling(PATIENCE)
        .write(PATIENCE)
        .await;

    let machine = rig.machine_of("pg-0").await.unwrap();
    assert_eq!(sandbox.get("endpoints/pg").await["metadata"]["annotations"]["leader"], "pg-0");
    machine.lose(Loss::Freeze).await;
    let has_moved = |lock: &Value| lock["metadata"]["annotations"]["leader"].as_str().is_some_and(|it| it != "pg-0");
    sandbox.until("endpoints/pg", has_moved).await;
    let events = sandbox.record("events").await;
    events.until(|events| events.latest().values().any(|event| event["reason"] == "PrimaryUnreachable")).await;
    client.until_next_commit().await;

    machine.heal().await;
    sandbox.trueup("resume sts/pg").await.exits(0);
    sandbox.until("statefulrollout/pg", Value::is_ready).await;
    println!("writes returned after {:.1?}", client.finish().await.longest_gap());
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_postgres_member_whose_source_is_lost_in_the_middle_of_its_clone_takes_another() {
    let sandbox = sandbox().await;
    let rig = Rig::start(&sandbox, &[App::Postgres], json!({"patroni": {"syncPeriodSeconds": 2}})).await;
    let shop = rig.shop();
    let (primary, heir) = (shop.primary().await, shop.synchronous_standby().await);
    let third = App::Postgres.members().into_iter().find(|it| ![&primary, &heir].contains(&it)).unwrap();
    let server = "tr '\\0' '\\n' </proc/$(head -n 1 /pgdata/data/postmaster.pid)/environ >/tmp/environment";
    shop.shell(&primary, &format!("{server} && ! grep PGSERVICE /tmp/environment")).await;

    // A clone begins with a checkpoint.
    let checkpointer =
        shop.psql(&primary, "SELECT pid FROM pg_stat_activity WHERE backend_type = 'checkpointer'").await;
    shop.shell(&primary, &format!("kill -STOP {checkpointer}")).await;
    sandbox.kubectl(&format!("delete pvc pgdata-{third} --wait=false")).await;
    sandbox.delete(&format!("pod/{third}")).await;
    let is_cloned = "psql -XAt -U postgres -c 'TABLE pg_stat_progress_basebackup' | grep -q checkpoint";
    shop.shell(&primary, &format!("until {is_cloned}; do sleep 1; done")).await;

    let machine = rig.machine_of(&primary).await.unwrap();
    machine.lose(Loss::Kill).await;
    sandbox.until(&format!("pod/{third}"), Value::is_ready).await;
    machine.heal().await;
    sandbox.until(SHOP, Value::is_ready).await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_postgres_member_whose_source_is_lost_in_the_middle_of_its_rewind_clones_another() {
    let sandbox = sandbox().await;
    let rig = Rig::start(&sandbox, &[App::Postgres], json!({"patroni": {"syncPeriodSeconds": 2}})).await;
    let shop = rig.shop();
    let (primary, heir) = (shop.primary().await, shop.synchronous_standby().await);
    let third = App::Postgres.members().into_iter().find(|it| ![&primary, &heir].contains(&it)).unwrap();

    // What a rewind copies with now hangs, on this server alone.
    let started = shop.psql(&primary, "SELECT pg_postmaster_start_time()").await;
    let copying = "pg_catalog.pg_read_binary_file(text, bigint, bigint, boolean)";
    let hang = format!(
        "ALTER FUNCTION {copying} RENAME TO read_chunk; CREATE FUNCTION {copying} RETURNS bytea LANGUAGE sql AS $$ \
         SELECT read_chunk($1, $2, $3, $4) FROM pg_sleep(3600 * (pg_postmaster_start_time() = '{started}')::int) $$"
    );
    shop.psql(&primary, &hang).await;
    shop.shell(&primary, "patronictl pause --wait").await;
    shop.psql(&third, "SELECT pg_promote()").await;
    shop.psql(&third, "SET synchronous_commit = local; CREATE TABLE only_here AS SELECT 1").await;
    shop.shell(&primary, "patronictl resume").await;
    let is_read = "psql -XAt -U postgres -c 'SELECT wait_event FROM pg_stat_activity' | grep -q PgSleep";
    shop.shell(&primary, &format!("until {is_read}; do sleep 1; done")).await;

    let machine = rig.machine_of(&primary).await.unwrap();
    machine.lose(Loss::Kill).await;
    let mut log = sandbox.kubectl(&format!("logs --follow {third}")).spawn();
    log.until_printed("erasing what a failed rewind has left").await;
    log.until_printed(&format!("bootstrapped from leader '{heir}'")).await;
    machine.heal().await;
    sandbox.until(SHOP, Value::is_ready).await;
    assert_eq!(shop.psql(&third, "SELECT to_regclass('only_here') IS NULL").await, "t");
}
