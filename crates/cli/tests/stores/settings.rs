//! Stores without TLS, and the mistakes that a user makes in adopting one.

use serde_json::json;

use super::rig::{Rig, WAIT, sandbox};

/// The rollout is Ready afterwards, with the settings that `adopt` finds.
async fn mistakes_are_named(rig: &Rig<'_>, wrong_password: &str) {
    let Rig { sandbox, store, rollout, .. } = rig;
    sandbox.kubectl("create secret generic wrong --from-literal key=hunter2").await;
    store.adopt("--port 1234").await.exits(2).says("connection is refused");
    let adopt = |flags: &str| sandbox.trueup(&format!("adopt sts/{} --soak 0s {flags}", store.name));
    adopt("--credentials wrong:kye").await.exits(2).says("Secret wrong has no usable `kye`");
    adopt("--credentials wrong:key").await;
    let has_fault = |rollout: &serde_json::Value| rollout["status"].to_string().contains("DriverUnreachable");
    let status = sandbox.until(rollout, has_fault).await["status"].to_string();
    assert!(
        status.contains(wrong_password) && status.contains("Secret wrong") && !status.contains("hunter2"),
        "{status}"
    );
    let advice = adopt("").await.exits(2).stderr;
    let (_, command) = advice.split_once("`kubectl ").expect(&advice);
    let [words, patch, ..] = command.split('\'').collect::<Vec<_>>()[..] else { panic!("{advice}") };
    sandbox.kubectl(words).arg(patch).await;
    adopt("").await.exits(0);
    rig.until_ready().await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn valkey_names_a_wrong_setting_and_refuses_to_be_scaled() {
    let sandbox = sandbox().await;
    let (rig, _operator) = Rig::install(&sandbox, "valkey", json!({"tls": false})).await;
    mistakes_are_named(&rig, "WRONGPASS").await;
    rig.edit(json!({"replicas": 2})).await;
    assert!(rig.until_says(&["ScalingRefused"]).await.contains("Sentinels forget"));
    assert_eq!(sandbox.get("sts/valkey").await["spec"]["replicas"], 3);
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn etcd_names_a_wrong_setting() {
    let sandbox = sandbox().await;
    let (rig, _operator) = Rig::install(&sandbox, "etcd", json!({"tls": false, "replicas": 1})).await;
    mistakes_are_named(&rig, "authentication failed").await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn mongodb_names_a_wrong_setting() {
    let sandbox = sandbox().await;
    let (rig, _operator) = Rig::install(&sandbox, "mongodb", json!({"tls": false, "replicas": 1})).await;
    mistakes_are_named(&rig, "Authentication failed").await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn vault_names_a_wrong_token_and_rolls_with_none() {
    let sandbox = sandbox().await;
    let values = json!({"tls": false, "updateStrategy": {"type": "OnDelete"}});
    let (rig, _operator) = Rig::install(&sandbox, "vault", values).await;
    mistakes_are_named(&rig, "answered 403").await;
    rig.store.unseal_from_now_on().await;
    rig.store.lead_last().await;
    let client = rig.write().await;
    rig.store.helm("upgrade", &format!("--set edition=1 {WAIT}")).await;
    let writes = client.finish().await;
    assert_eq!((writes.leader_changes(), writes.lost.len()), (1, 0), "{:?}", writes.leaders);
}
