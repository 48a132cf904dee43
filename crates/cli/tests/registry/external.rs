//! Access from outside the namespace. Istio is only its two kinds here: nothing routes.

use serde_json::{Value, json};
use trueup_testkit::{Object, Sandbox};

use super::rig::{self, CREDENTIALS, IMAGE, REGISTRY, TRUEUP, edit, message, secret_key, states, until_state};

const HOST: &str = "images.example.com";
const EXTERNAL_CREDENTIALS: &str = "secret/dockerregistry-config-external";
/// No other test may use these, as this one also needs a cluster without them.
const ISTIO: [(&str, &str); 2] = [("Gateway", "gateways"), ("VirtualService", "virtualservices")];

async fn remove_istio(sandbox: &Sandbox) {
    let names = ISTIO.map(|(_, plural)| format!("{plural}.networking.istio.io")).join(" ");
    sandbox.kubectl(&format!("delete crd --ignore-not-found {names}")).await;
}

async fn install_istio(sandbox: &Sandbox) {
    for (kind, plural) in ISTIO {
        let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
        let name = format!("{plural}.networking.istio.io");
        let crd = json!({
            "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": name},
            "spec": {
                "group": "networking.istio.io", "scope": "Namespaced", "names": {"kind": kind, "plural": plural},
                "versions": [{"name": "v1beta1", "served": true, "storage": true, "schema": schema}],
            },
        });
        sandbox.apply(crd).await;
        sandbox.until(&format!("crd/{name}"), |crd| crd.condition("Established")["status"] == "True").await;
        sandbox.list(&name).await;
    }
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_registry_advertises_its_route_last_and_shares_credentials_with_those_who_ask() {
    let (sandbox, neighbour) = (Sandbox::new(TRUEUP).await, Sandbox::new(TRUEUP).await);
    remove_istio(&sandbox).await;
    let mut operator = rig::operator(&sandbox, IMAGE).await;
    let trace = sandbox.trace_of("dockerregistries").await;
    let access = json!({"enabled": true, "gateway": format!("{}/edge", sandbox.namespace()), "host": HOST});
    rig::create(&sandbox, "default", json!({"externalAccess": access})).await;
    let warned = until_state(&sandbox, "Warning").await;
    assert!(message(&warned).contains("needs Istio"), "{warned:#}");
    assert_eq!(warned["status"]["internalAccess"]["enabled"], "True");
    edit(&sandbox, json!({"externalAccess": {"enabled": false}}), "Ready").await;

    install_istio(&sandbox).await;
    let server = json!({"hosts": ["*.example.com"], "port": {"protocol": "HTTPS"}, "tls": {"mode": "SIMPLE"}});
    let (api_version, spec) = ("networking.istio.io/v1beta1", json!({"servers": [server]}));
    sandbox
        .apply(json!({"apiVersion": api_version, "kind": "Gateway", "metadata": {"name": "edge"}, "spec": spec}))
        .await;
    // So as not to wait for its watches to try the new kinds again.
    operator.restart();
    let (recorded, pod) = (sandbox.record(REGISTRY).await, rig::pod(&sandbox).await);
    let exposed = edit(&sandbox, json!({"externalAccess": {"enabled": true}}), "Ready").await;
    let history = recorded.history().await;
    assert_eq!(states(&history), ["Ready", "Processing", "Ready"]);
    let advertises = |seen: &&Value| seen["status"]["externalAccess"]["pushAddress"] == HOST;
    assert_eq!(history.states("default").filter(advertises).collect::<Vec<_>>(), [&exposed]);
    assert_eq!(history.transitions("Installed").len(), 1);
    let route = sandbox.get("virtualservices.networking.istio.io/dockerregistry").await;
    assert!(route.version() < exposed.version());
    assert_eq!(json!([route["spec"]["hosts"], route["spec"]["gateways"]]), json!([[HOST], [access["gateway"]]]));
    assert_eq!(secret_key(&sandbox.get(EXTERNAL_CREDENTIALS).await, "pushRegAddr"), HOST);
    assert_eq!(rig::pod(&sandbox).await.uid(), pod.uid());

    assert!(neighbour.get(CREDENTIALS).await.is_null());
    let label = format!("label namespace {} trueup.dev/registry-credentials", neighbour.namespace());
    sandbox.kubectl(&format!("{label}={}", sandbox.namespace())).await;
    for secret in [CREDENTIALS, EXTERNAL_CREDENTIALS] {
        assert_eq!(neighbour.until(secret, |copy| !copy.is_null()).await["data"], sandbox.get(secret).await["data"]);
    }

    sandbox.delete("gateways.networking.istio.io/edge").await;
    assert_eq!(until_state(&sandbox, "Warning").await["status"]["externalAccess"], json!({"enabled": "False"}));
    assert!(sandbox.list("virtualservices.networking.istio.io").await.is_empty());
    neighbour.until(EXTERNAL_CREDENTIALS, Value::is_null).await;
    sandbox.kubectl(&format!("{label}-")).await;
    neighbour.until(CREDENTIALS, Value::is_null).await;
    trace.assert_clean().await;
    remove_istio(&sandbox).await;
}
