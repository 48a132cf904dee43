//! Volumes, extensions, sidecars, metrics, certificates and the commands.

use serde_json::{Value, json};
use trueup_testkit::Object;

use super::{
    backups::rig::on_a_volume,
    rig::{PATIENT, SHOP, Shop, certificate, manifest, sandbox, with_more_volumes},
};

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_postgres_cluster_has_volumes_that_grow_and_restore_and_parts_of_the_users_own() {
    let sandbox = sandbox().await;
    let shop = Shop(&sandbox);
    let operator = sandbox.operator_with("--controllers postgres").await;
    sandbox.kubectl("create configmap words --from-literal greeting=hello").await;
    let mut sets = with_more_volumes(1);
    let restricted = json!({"allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}});
    let socket = json!([{"name": "tmp", "mountPath": "/socket", "readOnly": false}]);
    let own = json!({
        "sidecars": [{"name": "own", "image": "lab.local/postgres:1", "command": ["sh", "-c", "trap exit TERM; sleep infinity & wait"], "securityContext": restricted, "volumeMounts": socket}],
        "sidecarVolumes": [{"name": "words", "configMap": {"name": "words"}}],
        "volumeMounts": [{"name": "words", "mountPath": "/words"}],
        "env": [{"name": "MINE", "value": "it's $(HOME"}],
    });
    sets[0].as_object_mut().unwrap().extend(own.as_object().unwrap().clone());
    let on = json!({"enabled": true});
    let users = json!([{"name": "shop", "databases": ["shop"], "owner": true}]);
    let extensions = json!({"pg_stat_statements": on, "pg_trgm": on});
    let spec =
        json!({"instances": sets, "backups": on_a_volume(), "metrics": on, "extensions": extensions, "users": users});
    shop.start_with_backups(&[], &spec).await;

    shop.shell("shop-a-0", r#"[ "$(cat /words/greeting) $MINE" = "hello it's \$(HOME" ]"#).await;
    sandbox.kubectl("exec shop-a-0 -c own -- pg_isready -h /socket").await;
    let client = shop.client("primary", "shop-pguser-shop").await;
    client.query("SELECT similarity('a', 'b'), count(*) FROM pg_stat_statements; CREATE TABLE public.owned ()").await;
    let scrape = sandbox.kubectl("exec shop-a-0 -- curl -sf localhost:9187/metrics").await;
    scrape
        .says("trueup_postgres_up 1")
        .says("trueup_postgres_commits_total{database=\"shop\"}")
        .says("volume=\"/pgwal\"");

    shop.sql("CREATE TABLESPACE cold LOCATION '/tablespaces/cold/data'").await;
    shop.sql("CREATE TABLE t TABLESPACE cold AS SELECT 1 AS n").await;
    let before = shop.now().await;
    shop.sql("DROP TABLE t").await;
    // With no replica, the restored data is made beside the old.
    sandbox.trueup("restore pg/shop --yes --to-time").arg(before).await.exits(0);
    assert_eq!(shop.sql("TABLE t").await, "1");
    shop.shell("shop-a-0", "[ $(readlink /pgdata/data/pg_wal) = /pgwal/data ] && [ ! -e /pgdata/next ]").await;

    let pod = sandbox.get("pod/shop-a-0").await;
    sets[0]["replicas"] = 2.into();
    sets[0]["dataVolumeClaimSpec"]["resources"]["requests"]["storage"] = "2Gi".into();
    shop.edit(json!({"instances": sets})).await;
    shop.until_ready().await;
    for claim in ["pgdata-shop-a-0", "pgdata-shop-a-1"] {
        assert_eq!(
            sandbox.get(&format!("persistentvolumeclaim/{claim}")).await["status"]["capacity"]["storage"],
            "2Gi"
        );
    }
    assert_eq!(sandbox.get("pod/shop-a-0").await.uid(), pod.uid());
    shop.shell("shop-a-1", "[ $(readlink /pgdata/data/pg_wal) = /pgwal/data ] && psql -d shop -c 'TABLE t'").await;

    shop.edit(json!({"extensions": {"no_such": on}})).await;
    sandbox.trueup("wait pg/shop").await.exits(1).says("no_such").says("is not available");
    assert!(!operator.log().contains("EditReverted"), "{}", operator.log());
}

/// Replaces the certificates under continuous writes through the pooler, and asserts that no pod is.
pub async fn renew_certificates(shop: Shop<'_>, secret: &str) {
    let (old, client) = (shop.client("primary", secret).await, shop.client("pgbouncer", secret).await);
    let (mut writer, pods) = (client.write(PATIENT).await, shop.0.record("pods").await);
    let authority = shop.secret("shop-cluster-cert", "ca.crt").await;
    shop.0.kubectl(&format!("annotate {SHOP} --overwrite trueup.dev/renew-certificates=now")).await;
    shop.0.until(SHOP, |shop| !shop.is_ready()).await;
    shop.until_ready().await;
    writer.until_next_commit().await;

    assert!(!shop.secret("shop-cluster-cert", "ca.crt").await.contains(&authority));
    assert!(old.attempt("SELECT 1").await.unwrap_err().contains("UnknownIssuer"));
    for service in ["primary", "replicas", "pgbouncer"] {
        shop.client(service, secret).await.attempt("SELECT 1").await.unwrap();
    }
    assert_eq!(writer.failures(), [""; 0]);
    assert_eq!(pods.history().await.removed(), [""; 0]);
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_postgres_cluster_takes_new_certificates_by_reload_and_a_users_authority_makes_nobody_the_superuser() {
    let sandbox = sandbox().await;
    let shop = Shop(&sandbox);
    let _operator = sandbox.operator_with("--controllers postgres").await;
    sandbox.apply(manifest(&[("a", 2)], &json!({"proxy": {"pgBouncer": {"replicas": 1, "drainSeconds": 3}}}))).await;
    shop.until_ready().await;
    renew_certificates(shop, "shop-pguser-shop").await;

    let members = sandbox.record("pods").await;
    let (password, namespace) = (shop.secret("shop-pguser-shop", "password").await, sandbox.namespace());
    let names = ["shop-primary", "shop-pgbouncer"];
    let hosts: Vec<String> =
        names.iter().flat_map(|name| [(*name).to_owned(), format!("{name}.{namespace}.svc")]).collect();
    let give = async |hosts: &[String]| {
        let files = certificate(&hosts.iter().map(String::as_str).collect::<Vec<_>>(), "_trueup");
        sandbox
            .apply(json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "own"}, "stringData": files}))
            .await;
        files
    };
    give(&hosts[..2]).await;
    shop.edit(json!({"secrets": {"customTLSSecret": {"name": "own"}}})).await;
    sandbox.trueup("wait pg/shop").await.exits(1).says("does not name shop-pgbouncer");
    let mut files = Value::Null;
    for _ in ["first", "another authority"] {
        files = give(&hosts).await;
        shop.until_ready().await;
        for name in names {
            let client = sandbox.postgres(name, ("shop", &password), "shop").await;
            client.trusting(files["ca.crt"].as_str().unwrap()).query("SELECT 1").await;
        }
    }
    assert!(members.history().await.removed().iter().all(|pod| !pod.starts_with("shop-a-")));

    let login = "cat >/tmp/pair; chmod 600 /tmp/pair; psql 'host=shop-primary user=_trueup dbname=postgres sslcert=/tmp/pair sslkey=/tmp/pair' -c ''";
    let pair = ["tls.crt", "tls.key"].map(|name| files[name].as_str().unwrap()).concat();
    sandbox.kubectl("exec -i shop-a-0 -- sh -c").arg(login).stdin(pair).may_fail().await.exits(2).says("unknown ca");
    // Replication, Patroni's API and the pooler's console all work under it.
    sandbox.trueup("switchover pg/shop").await.exits(0);
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn the_commands_switch_a_postgres_cluster_over_and_restart_it_with_no_failed_transaction() {
    let sandbox = sandbox().await;
    let shop = Shop(&sandbox);
    let _operator = sandbox.operator_with("--controllers postgres").await;
    sandbox.apply(manifest(&[("a", 2)], &json!({"proxy": {"pgBouncer": {"replicas": 1}}}))).await;
    shop.until_ready().await;
    let client = shop.client("pgbouncer", "shop-pguser-shop").await;
    for (command, replaced) in [("switchover", 1), ("restart", 2)] {
        let watch = shop.watch(&client).await;
        sandbox.trueup(&format!("{command} pg/shop")).await.exits(0).says("Ready");
        let sync = sandbox.get("configmap/shop-ha-sync").await;
        assert!(sync["metadata"]["annotations"]["sync_standby"].is_string(), "no member could take over: {sync}");
        let seen = watch.finish(command).await;
        assert_eq!((seen.leaders.len(), seen.pods.removed().len(), seen.failures), (2, replaced, vec![]));
    }
    for (flag, is_replica) in [("", "f\n"), ("--replica", "t\n")] {
        let psql = sandbox.trueup(&format!("psql pg/shop {flag} -- -At")).stdin("SELECT pg_is_in_recovery()");
        assert_eq!(psql.await.exits(0).stdout, is_replica);
    }
    let standby = shop.synchronous_standby().await;
    sandbox.until(SHOP, |shop| shop["status"]["postgres"]["synchronousStandbys"][0] == standby).await;
    let shown = sandbox.trueup("show pg/shop").await.exits(0).says("none are configured").stdout;
    assert!(shown.lines().any(|line| line.starts_with(&standby) && line.contains("Streaming  yes")), "{shown}");
    sandbox.trueup("backup pg/shop").await.exits(2).says("has no repository");
    sandbox.trueup("restart pg/shop --member shop-a-7").await.exits(2).says("but shop-a-0, shop-a-1");
}
