//! The manual's recipe for RabbitMQ.

use serde_json::json;

use super::rig::{Rig, WAIT, sandbox};

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn rabbitmq_rolls_by_the_recipe_and_a_queue_with_no_member_to_spare_holds_it() {
    let sandbox = sandbox().await;
    let (rig, _operator) = Rig::install(&sandbox, "rabbitmq", json!({"tls": false})).await;
    let queues = |words: &str| sandbox.kubectl(&format!("exec rabbitmq-0 -- rabbitmq-queues {words}"));
    let node = |pod: &str| format!("rabbit@{pod}.rabbitmq.{}.svc", sandbox.namespace());
    sandbox.apply(include_str!("../../../../examples/rabbitmq-rollout.yaml")).await;
    sandbox.trueup("adopt sts/rabbitmq").await.exits(0);
    rig.until_ready().await;
    let (writer, pods) = (rig.write().await, sandbox.record("pods").await);

    // The queue may have been declared before every node had joined. With two members left, the queue can spare neither.
    for pod in rig.store.pods() {
        queues(&format!("grow {} all", node(&pod))).await;
    }
    queues(&format!("delete_member numbers {}", node("rabbitmq-2"))).await;
    let helm = rig.store.helm("upgrade", &format!("--set edition=1 {WAIT}")).spawn();
    assert!(rig.until_says(&["GateClosed"]).await.contains("numbers"));
    assert_eq!(pods.history().await.removed(), ["rabbitmq-2"]);

    queues(&format!("add_member numbers {}", node("rabbitmq-2"))).await;
    helm.finish().await;
    assert_eq!(pods.history().await.removed().len(), 3);
    assert_eq!(writer.finish().await.lost, [0; 0]);
}
