//! Upgrading the operator restarts nothing, and loses nothing that an earlier release stored.
//!
//! Each folder here is a release, and each file in it is a namespace as that release's operator left it. A test puts one
//! back, lets its pods start, and then starts today's operator. `scripts/capture-release` makes a new folder, and none is
//! ever edited. The keys and passwords in the files were made for them, and protect nothing.

mod capture;
mod golden;
mod takeover;

use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use trueup_api::{
    DockerRegistryStatus, ElasticsearchDataSetStatus, StatefulRolloutStatus, postgres::PostgresClusterStatus,
};
use trueup_testkit::{Call, Hook, Object, Sandbox};

use self::{
    golden::{Release, Restorer},
    takeover::take_over,
};
use crate::{
    postgres::{
        backups::rig::on_a_volume,
        rig::{SHOP, Shop},
        second_day::renew_certificates,
    },
    registry::rig::REGISTRY,
};

const ROLLOUT: &str = "statefulrollout/web";
const DATA_SET: &str = "eds/hot";
const REGISTRY_FLAGS: &str = "--controllers registry --registry-image lab.local/registry:1";

/// Certificates and digests hold the namespace's name, so it is the same at every run.
async fn sandbox(name: &str) -> Sandbox {
    let sandbox = Sandbox::named(env!("CARGO_BIN_EXE_trueup"), &format!("released-{name}")).await;
    sandbox.install_crds().await;
    sandbox
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_postgres_cluster_is_taken_over_and_its_users_still_log_in() {
    if let Some(release) = Release::being_captured() {
        return capture::postgres(&sandbox("postgres").await, &release).await;
    }
    for release in Release::all() {
        let sandbox = sandbox("postgres").await;
        let shop = Shop(&sandbox);
        Restorer::new(&sandbox).restore(&release.objects("postgres")).await;
        let primary = shop.primary().await;
        // The roles that a new database starts with are in the dump too, and psql goes on after those errors.
        sandbox.kubectl(&format!("exec -i {primary} -- psql -X")).stdin(release.read("postgres.sql")).await;
        let started = async || shop.psql(&primary, "SELECT pg_postmaster_start_time()").await;
        let before = started().await;

        let _operator = take_over(&sandbox, SHOP, "--controllers postgres").await;
        assert_eq!((shop.primary().await, started().await), (primary.clone(), before));
        let generated = shop.secret("shop-pguser-app", "password").await;
        let (app, report) = (("app", generated.as_str()), ("report", capture::OWN_PASSWORD));
        for (service, login) in [("primary", app), ("pgbouncer", app), ("primary", report)] {
            assert_eq!(shop.client_as(service, login, "shop").await.query("SELECT current_user").await, [login.0]);
        }
        if release.is("0.1.0") {
            better_defaults_arrive(shop, &primary).await;
        }
    }
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_released_postgres_cluster_renews_its_certificates_unrestarted_and_gets_backups_with_one_switchover() {
    for release in Release::all().into_iter().filter(|_| Release::being_captured().is_none()) {
        let sandbox = sandbox("postgres").await;
        let shop = Shop(&sandbox);
        Restorer::new(&sandbox).restore(&release.objects("postgres")).await;
        let primary = shop.primary().await;
        sandbox.kubectl(&format!("exec -i {primary} -- psql -X")).stdin(release.read("postgres.sql")).await;
        let _operator = take_over(&sandbox, SHOP, "--controllers postgres").await;
        renew_certificates(shop, "shop-pguser-app").await;

        let watch = shop.watch(&shop.client("pgbouncer", "shop-pguser-app").await).await;
        shop.edit(json!({"backups": on_a_volume()})).await;
        shop.until_backed_up().await;
        let seen = watch.finish("turning backups on").await;
        assert_eq!((seen.leaders.len(), seen.failures), (2, vec![]));
    }
}

/// What needs only a reload is there at once, and a better pod template when the user asks for it.
async fn better_defaults_arrive(shop: Shop<'_>, primary: &str) {
    assert_eq!(shop.psql(primary, "SHOW max_slot_wal_keep_size").await, "256MB");
    let told = shop.0.get(SHOP).await;
    shop.run(told.condition("TemplatesCurrent")["message"].as_str().expect("a condition tells of the templates")).await;
    assert_eq!(shop.until_ready().await.condition("TemplatesCurrent"), &Value::Null);
    assert!(shop.0.get(&format!("pod/{primary}")).await.to_string().contains("/readiness?lag="));
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_data_set_is_taken_over() {
    if let Some(release) = Release::being_captured() {
        return capture::data_set(&sandbox("data-set").await, &release).await;
    }
    for release in Release::all() {
        let sandbox = sandbox("data-set").await;
        Restorer::new(&sandbox).restore(&release.objects("data-set")).await;
        take_over(&sandbox, DATA_SET, "--controllers elasticsearch").await;
    }
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_registry_is_taken_over() {
    if let Some(release) = Release::being_captured() {
        return capture::registry(&sandbox("registry").await, &release).await;
    }
    for release in Release::all() {
        let sandbox = sandbox("registry").await;
        Restorer::new(&sandbox).restore(&release.objects("registry")).await;
        take_over(&sandbox, REGISTRY, REGISTRY_FLAGS).await;
    }
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_rollout_is_taken_over_at_rest_and_in_mid_step_where_its_debt_is_paid() {
    if let Some(release) = Release::being_captured() {
        return capture::rollout(&sandbox("rollout").await, &release).await;
    }
    for release in Release::all() {
        let sandbox = sandbox("rollout").await;
        let mut restorer = Restorer::new(&sandbox);
        restorer.restore(&release.objects("rollout")).await;
        let guard = sandbox.get("pdb/web-trueup-guard").await;
        drop(take_over(&sandbox, ROLLOUT, "").await);
        let kept = sandbox.get("pdb/web-trueup-guard").await;
        assert_eq!((kept.uid(), &kept["spec"]), (guard.uid(), &guard["spec"]));

        // Paused, so that no new drain can be what the undo is for.
        restorer.restore(&release.objects("rollout-in-mid-step")).await;
        sandbox.trueup("pause sts/web").await.exits(0);
        let (pods, drained) = (sandbox.record("pods").await, sandbox.get("pod/web-1").await);
        sandbox.hooks().forget();
        let _operator = sandbox.operator().await;
        let is_paid = |rollout: &Value| {
            rollout["status"]["journal"]["steps"].is_null() && rollout["metadata"]["finalizers"].is_null()
        };
        sandbox.until(ROLLOUT, is_paid).await;
        let calls = sandbox.hooks().calls();
        let undone: Vec<_> = calls.iter().filter(|call| call.hook == Hook::Undo).map(Call::subject).collect();
        assert_eq!(undone, [("web-1", drained.uid())]);
        assert!(pods.history().await.removed().is_empty());

        sandbox.trueup("resume sts/web").await.exits(0);
        sandbox.trueup("wait sts/web --timeout 350s").await.exits(0);
        assert_eq!(pods.history().await.replacements(), ["web-1", "web-0"]);
    }
}

#[test]
fn every_stored_status_opens_whole() {
    fn reopened<S: Serialize + DeserializeOwned>(status: &Value) -> Value {
        json!(S::deserialize(status).unwrap())
    }
    for release in Release::all() {
        for (file, reopened) in [
            ("postgres", reopened::<PostgresClusterStatus> as fn(&Value) -> Value),
            ("data-set", reopened::<ElasticsearchDataSetStatus>),
            ("registry", reopened::<DockerRegistryStatus>),
            ("rollout", reopened::<StatefulRolloutStatus>),
            ("rollout-in-mid-step", reopened::<StatefulRolloutStatus>),
        ] {
            let stored = &release.objects(file)[0]["status"];
            assert!(stored["conditions"].is_array(), "{file} begins with no resource");
            golden::assert_holds(&reopened(stored), stored, file);
        }
    }
}
