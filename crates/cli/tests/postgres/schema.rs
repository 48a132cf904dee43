//! What the API server refuses at apply time, and what the operator leaves alone. No pod runs.

use serde_json::{Value, json};
use trueup_testkit::{Object, poll};

use super::{
    backups::rig::{on_a_volume, request},
    rig::{SHOP, Shop, manifest, sandbox, sets, with_more_volumes},
};

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn what_a_postgres_cluster_cannot_do_is_refused_with_a_reason() {
    let sandbox = sandbox().await;
    for example in [
        include_str!("../../../../examples/postgres-cluster.yaml"),
        include_str!("../../../../examples/postgres-backups.yaml"),
    ] {
        sandbox.kubectl("apply --dry-run=server -f -").stdin(example).await;
    }
    sandbox.apply(manifest(&[("a", 1)], &json!({"backups": {"enabled": false}}))).await;

    let user = |user: Value| json!({"users": [user]});
    let pooler = |global: Value| json!({"proxy": {"pgBouncer": {"config": {"global": global}}}});
    let mut elsewhere = sets(&[("a", 1)]);
    elsewhere[0]["dataVolumeClaimSpec"]["storageClassName"] = json!("other");
    let global = |global: Value| {
        let mut backups = on_a_volume();
        backups["pgbackrest"]["global"] = global;
        json!({"backups": backups})
    };
    for (edit, reason) in [
        (json!({"postgresVersion": 18}), "only a PostgresUpgrade changes"),
        (json!({"upgrade": {"fromPostgresVersion": 16}}), "create a PostgresUpgrade"),
        (json!({"backups": {"enabled": true}}), "backups need pgbackrest.repos"),
        (json!({"backups": {"pgbackrest": {"repos": [{"name": "repo1"}]}}}), "give one of volume"),
        (global(json!({"repo1-cipher-pass": "a"})), "belong in a Secret"),
        (global(json!({"archive-check": "n"})), "are set by trueup"),
        (json!({"dataSource": {"orEmpty": true}}), "give one of postgresCluster"),
        (json!({"standby": {"repoName": "repo1"}}), "cannot become a standby"),
        (json!({"instances": elsewhere}), "only a volume's size can change"),
        (json!({"instances": with_more_volumes(1)}), "cannot gain or lose a volume"),
        (json!({"instances": sets(&[(&"a".repeat(48), 1)])}), "51 characters together"),
        (user(json!({"name": "a", "options": "LOGIN; DROP ROLE b"})), "only SUPERUSER"),
        (user(json!({"name": "postgres", "options": "NOLOGIN"})), "takes no options"),
        (user(json!({"name": "_trueup_pooler"})), "are reserved"),
        (user(json!({"name": "ż".repeat(32)})), "more than 63 bytes"),
        (user(json!({"name": "a", "databases": ["a\nb"]})), "should match"),
        (pooler(json!({"auth_type": "trust"})), "are set by trueup"),
        (pooler(json!({"verbose": "1\nauth_type = trust"})), "should match"),
    ] {
        let patch = sandbox.kubectl(&format!("patch {SHOP} --type=merge -p")).arg(json!({"spec": edit}).to_string());
        patch.may_fail().await.exits(1).says(reason);
    }
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_postgres_cluster_takes_over_nothing_and_forgets_only_state_with_no_volume() {
    let sandbox = sandbox().await;
    let _operator = sandbox.operator_with("--controllers postgres").await;
    sandbox.kubectl("create service clusterip shop-primary --tcp 80").await;
    let theirs = sandbox.get("service/shop-primary").await;
    let metadata = json!({
        "name": "shop-ha-config",
        "labels": {"trueup.dev/postgres-cluster": "shop"},
        "annotations": {"initialize": "7000000000000000000"},
    });
    sandbox.apply(json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata})).await;
    let claim = &sets(&[("a", 1)])[0]["dataVolumeClaimSpec"];
    let metadata = json!({"name": "pgdata-shop-a-0"});
    sandbox
        .apply(json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": metadata, "spec": claim}))
        .await;
    sandbox.apply(manifest(&[("a", 1)], &json!({"pause": true}))).await;

    let told = Shop(&sandbox).until_told("Service shop-primary is not this cluster's").await;
    assert_eq!(told.condition("Stalled")["reason"], "NameTaken");
    assert_eq!(sandbox.get("service/shop-primary").await, theirs);
    let identity =
        async || sandbox.get("configmap/shop-ha-config").await["metadata"]["annotations"]["initialize"].take();
    assert_eq!(identity().await, "7000000000000000000");

    sandbox.delete("persistentvolumeclaim/pgdata-shop-a-0").await;
    sandbox.trueup("retry pg/shop").await.exits(0);
    // The name stays taken until then, or a pass that had still seen the claim could find it free and go on.
    sandbox.until("configmap/shop-ha-config", |map| map["metadata"]["annotations"]["initialize"].is_null()).await;
    sandbox.delete("service/shop-primary").await;
    sandbox.trueup("retry pg/shop").await.exits(0);
    sandbox.until(SHOP, |shop| shop["status"]["state"] == "paused").await;
    assert_eq!(identity().await, Value::Null);

    // A set named after somebody else's pod must not give the members the right to change that.
    let labels = json!({"pod-security.kubernetes.io/enforce": null});
    sandbox.patch(&format!("namespace/{}", sandbox.namespace()), json!({"metadata": {"labels": labels}})).await;
    let spec = json!({"schedulingGates": [{"name": "never"}], "containers": [{"name": "a", "image": "none"}]});
    sandbox.apply(json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "shop-b-0"}, "spec": spec})).await;
    Shop(&sandbox).edit(json!({"instances": sets(&[("a", 1), ("b", 1)])})).await;
    Shop(&sandbox).until_told("pod shop-b-0 is not this cluster's").await;
    assert!(!sandbox.get("role/shop-instance").await["rules"].to_string().contains("shop-b-0"));
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn no_postgres_resource_gives_its_author_a_secret_a_pod_or_another_clusters_data() {
    let sandbox = sandbox().await;
    let kinds = "postgresclusters.trueup.dev,postgresbackups,postgresrestores,postgresupgrades";
    sandbox.kubectl(&format!("create role author --verb create,get --resource {kinds}")).await;
    sandbox.kubectl("create role lister --verb list --resource pods,configmaps").await;
    for role in ["author", "lister"] {
        sandbox.kubectl(&format!("create rolebinding {role} --role {role} --user author")).await;
    }
    sandbox.until_allowed("author", "list pods").await;
    let create = |object: &Value| sandbox.kubectl("create --as author --dry-run=server -f -").stdin(object.to_string());
    let cluster = |spec: Value| manifest(&[("a", 1)], &spec);
    create(&cluster(json!({"backups": on_a_volume()}))).await;
    create(&request("PostgresBackup", "mine", &[])).await;

    let (mut with_keys, mut with_env) = (on_a_volume(), sets(&[("a", 1)]));
    with_keys["pgbackrest"]["configuration"] = json!([{"secret": {"name": "s3"}}]);
    with_env[0]["envFrom"] = json!([{"secretRef": {"name": "s3"}}]);
    let clone = json!({"postgresCluster": {"clusterName": "bank", "repoName": "repo1"}});
    let mut upgrade = request("PostgresUpgrade", "mine", &[]);
    upgrade["spec"] = json!({"postgresClusterName": "bank", "fromPostgresVersion": 17, "toPostgresVersion": 18, "toPostgresImage": "a"});
    for (object, right) in [
        (cluster(json!({"backups": with_keys})), "get secrets/s3"),
        (cluster(json!({"dataSource": clone})), "get secrets/bank-system"),
        (cluster(json!({"dataSource": {"postgres": {"secretName": "bank"}}})), "get secrets/bank"),
        (cluster(json!({"secrets": {"customTLSSecret": {"name": "tls"}}})), "get secrets/tls"),
        (cluster(json!({"instances": with_env})), "create all statefulsets"),
        (request("PostgresRestore", "mine", &[]), "patch postgresclusters/shop"),
        (upgrade, "patch postgresclusters/bank"),
    ] {
        // A policy that has just been installed takes a moment to be in force.
        let refusal = poll(async || Some(create(&object).may_fail().await).filter(|it| it.code != 0)).await;
        refusal.unwrap().says(&format!("you need the right to {right}"));
    }
}
