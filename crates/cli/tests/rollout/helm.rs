//! Charts.

use std::{fs, path::PathBuf};

use serde_json::{Value, json};
use trueup_testkit::{Object, Policies, Sandbox, Template};

use super::rig::{ROLLOUT, rollout, sandbox, web};

fn chart(sandbox: &Sandbox, manifests: &[Value]) -> PathBuf {
    let _ = fs::remove_dir_all(sandbox.path("chart"));
    sandbox.write("chart/Chart.yaml", "apiVersion: v2\nname: web\nversion: 1.0.0\n");
    for manifest in manifests {
        sandbox.write(&format!("chart/templates/{}.yaml", manifest["kind"].as_str().unwrap()), manifest.to_string());
    }
    sandbox.path("chart")
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn helm_upgrade_wait_returns_only_after_the_last_pod() {
    let sandbox = sandbox().await;
    let mut operator = sandbox.operator().await;
    let upgrade = |version: u32| {
        let set = web().on_delete().template(Template::Version(version)).manifest();
        let chart = chart(&sandbox, &[set, rollout("web", json!({"revision": "{{ .Release.Revision }}"}))]);
        sandbox.helm("upgrade --install web --wait --timeout 350s").arg(chart)
    };
    upgrade(1).await;
    let pods = sandbox.record("pods").await;
    assert_eq!(pods.history().await.latest().values().filter(|pod| pod.is_ready()).count(), 3);

    // With the operator away, the old Ready is there for Helm to misread.
    operator.kill();
    sandbox.hold("web-0");
    let mut helm = upgrade(2).spawn();
    sandbox.until(ROLLOUT, |rollout| rollout["spec"]["revision"] == "2").await;
    operator.restart();
    pods.until(|pods| pods.times_replaced("web-0") == 1).await;
    assert!(helm.is_running(), "{}", helm.printed());
    assert_eq!(sandbox.get(ROLLOUT).await["status"]["revision"], "1");

    sandbox.let_start("web-0");
    helm.finish().await.exits(0);
    let pods = pods.history().await;
    assert_eq!(pods.replacements(), ["web-2", "web-1", "web-0"]);
    assert!(pods.latest().values().all(|pod| pod.is_ready()), "{pods}");
    assert_eq!(sandbox.get(ROLLOUT).await["status"]["revision"], "2");
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_chart_takes_over_from_adopt_and_gets_its_set_back_from_release() {
    let sandbox = sandbox().await;
    sandbox.install_crds().await;
    sandbox.keep_policies(Policies::Validating).await;
    let set = web().replicas(0);
    let rolling =
        set.clone().spec("updateStrategy", json!({"type": "RollingUpdate", "rollingUpdate": {"partition": 0}}));
    sandbox.helm("install web").arg(chart(&sandbox, &[rolling.manifest()])).await;
    sandbox.trueup("adopt sts/web").await.exits(0).says("helm manages").says("type: OnDelete");
    let tuned = rollout("web", json!({"soak": "1m", "maxUnavailable": 2, "revision": "{{ .Release.Revision }}"}));
    let adopted = chart(&sandbox, &[set.clone().on_delete().manifest(), tuned]);
    sandbox.helm("upgrade web --take-ownership").arg(adopted).await;
    assert_eq!(sandbox.get("sts/web").await["spec"]["updateStrategy"], json!({"type": "OnDelete"}));
    assert_eq!(sandbox.get(ROLLOUT).await["spec"]["soak"], "1m");

    sandbox.trueup("release sts/web").await.exits(0).says("Helm release web").says("type: RollingUpdate");
    let staged = json!({"type": "RollingUpdate", "rollingUpdate": {"partition": 1}});
    sandbox.helm("upgrade web").arg(chart(&sandbox, &[set.spec("updateStrategy", staged.clone()).manifest()])).await;
    assert_eq!(sandbox.get("sts/web").await["spec"]["updateStrategy"], staged);
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_rollback_to_before_the_adoption_is_refused_until_the_set_is_released() {
    let sandbox = sandbox().await;
    sandbox.install_crds().await;
    sandbox.keep_policies(Policies::Validating).await;
    let set = web().replicas(0);
    sandbox.helm("install web --server-side=false").arg(chart(&sandbox, &[set.clone().manifest()])).await;
    sandbox.trueup("adopt sts/web").await.exits(0);
    sandbox.helm("upgrade web").arg(chart(&sandbox, &[set.clone().on_delete().manifest()])).await;

    sandbox.kubectl("replace -f -").stdin(set.manifest().to_string()).may_fail().await.exits(1).says("off OnDelete");
    let refusal = sandbox.helm("rollback web 1").may_fail().await.exits(1).says("off OnDelete");
    assert_eq!(sandbox.get("sts/web").await["spec"]["updateStrategy"]["type"], "OnDelete");

    let advice = refusal.stderr.rsplit_once("first run: trueup ").unwrap().1;
    sandbox.trueup(advice.lines().next().unwrap()).await.exits(0);
    sandbox.helm("rollback web 1").await;
    assert_eq!(sandbox.get("sts/web").await["spec"]["updateStrategy"]["type"], "RollingUpdate");
}
