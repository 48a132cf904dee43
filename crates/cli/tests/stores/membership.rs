//! Scaling a store whose count is the rollout's.

use serde_json::json;

use super::rig::{Rig, sandbox};

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn etcd_goes_from_three_members_to_five_and_back() {
    resize("etcd").await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn mongodb_goes_from_three_members_to_five_and_back() {
    resize("mongodb").await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn vault_goes_from_three_members_to_five_and_back() {
    resize("vault").await;
}

async fn resize(name: &'static str) {
    let sandbox = sandbox().await;
    let (rig, _operator) = Rig::adopt(&sandbox, name).await;
    rig.store.unseal_from_now_on().await;
    let (writer, pods) = (rig.write().await, sandbox.record("pods").await);
    let members = |count: u32| json!((0..count).map(|ordinal| format!("{name}-{ordinal}")).collect::<Vec<_>>());
    for count in [5, 3] {
        rig.edit(json!({"replicas": count})).await;
        rig.until_ready().await;
        assert_eq!(rig.store.ask("members").await, members(count));
        // So that a leader has to leave.
        if count == 5 && name != "vault" {
            rig.store.ask(&format!("hand-to {name}-4")).await;
        }
    }
    assert_eq!(writer.finish().await.lost, [0; 0]);
    assert_eq!(pods.history().await.removed(), [4, 3].map(|ordinal| format!("{name}-{ordinal}")));

    rig.edit(json!({"replicas": 0})).await;
    assert!(rig.until_says(&["InvalidSpec"]).await.contains("every member"));
}
