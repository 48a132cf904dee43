//! What the operator counts. Only the resources' states grow with the cluster, by one series for each resource.

use std::{
    fmt,
    sync::{Arc, LazyLock},
    time::Instant,
};

use kube::{api::DynamicObject, runtime::watcher::Event};
use prometheus_client::{
    encoding::text,
    metrics::{counter::Counter, family::Family, gauge::Gauge, histogram::Histogram, info::Info},
    registry::Registry,
};
use trueup_plan::{Action, Answer};

use trueup_reconcile::ApiError;

use super::resource_states::Resources;

/// One for the process, as the page that shows it is.
pub static METRICS: LazyLock<Metrics> = LazyLock::new(Metrics::new);

/// From a pass that finds nothing to do to one that waits for a switchover.
const PASS_SECONDS: [f64; 8] = [0.005, 0.025, 0.1, 0.25, 1.0, 5.0, 15.0, 60.0];
const RESULTS: [&str; 7] = ["ok", "conflict", "forbidden", "throttled", "refused", "server_error", "no_answer"];

type ByLabel<M> = Family<[(&'static str, &'static str); 1], M>;

pub struct Metrics {
    registry: Registry,
    leader: Gauge,
    pass_duration: ByLabel<Histogram>,
    pass_errors: ByLabel<Counter>,
    requests: ByLabel<Counter>,
    watch_errors: Family<[(&'static str, String); 1], Counter>,
    pods_removed: Family<[(&'static str, String); 1], Counter>,
    resources: Arc<Resources>,
}

impl Metrics {
    fn new() -> Self {
        let mut metrics = Self {
            registry: Registry::with_prefix("trueup"),
            leader: Gauge::default(),
            pass_duration: Family::new_with_constructor(|| Histogram::new(PASS_SECONDS)),
            pass_errors: Family::default(),
            requests: Family::default(),
            watch_errors: Family::default(),
            pods_removed: Family::default(),
            resources: Arc::default(),
        };
        let Self { registry, leader, pass_duration, pass_errors, requests, watch_errors, pods_removed, resources } =
            &mut metrics;
        registry.register("build", "The version that runs", Info::new([("version", env!("CARGO_PKG_VERSION"))]));
        registry.register("leader", "1 while this replica runs the controllers, 0 on a standby", leader.clone());
        registry.register("pass_duration_seconds", "Passes over one resource, by its kind", pass_duration.clone());
        registry.register("pass_errors", "Passes that failed and will be repeated", pass_errors.clone());
        registry.register("api_requests", "Requests to the API server, watches aside", requests.clone());
        registry.register("watch_errors", "Watches that failed and will be restarted", watch_errors.clone());
        registry.register("pods_removed", "Pods evicted or deleted, by the kind that rolls them", pods_removed.clone());
        registry.register_collector(Box::new(resources.clone()));
        for result in RESULTS {
            requests.get_or_create_owned(&[("result", result)]);
        }
        metrics
    }

    /// Starts a kind's series at zero, since Prometheus sees no increase in a series' first value.
    pub fn expect(&self, kind: &'static str) {
        self.pass_duration.get_or_create_owned(&[("kind", kind)]);
        self.pass_errors.get_or_create_owned(&[("kind", kind)]);
        self.pods_removed.get_or_create_owned(&[("kind", kind.into())]);
    }

    /// Does the work, as the leader until that ends or is dropped.
    pub async fn lead(&self, work: impl Future<Output = ()>) {
        struct Term<'a>(&'a Gauge);
        impl Drop for Term<'_> {
            fn drop(&mut self) {
                self.0.set(0);
            }
        }
        self.leader.set(1);
        let _term = Term(&self.leader);
        work.await;
    }

    pub fn passed(&self, kind: &'static str, began: Instant, has_failed: bool) {
        self.pass_duration.get_or_create(&[("kind", kind)]).observe(began.elapsed().as_secs_f64());
        if has_failed {
            self.pass_errors.get_or_create(&[("kind", kind)]).inc();
        }
    }

    pub fn requested(&self, error: Option<&ApiError>) {
        let result = error.map_or("ok", |error| match error.code {
            Some(409) => "conflict",
            Some(401 | 403) => "forbidden",
            Some(429) => "throttled",
            Some(500..) => "server_error",
            Some(_) => "refused",
            None => "no_answer",
        });
        self.requests.get_or_create(&[("result", result)]).inc();
    }

    pub fn watch_failed(&self, plural: &str) {
        self.watch_errors.get_or_create(&[("resource", plural.into())]).inc();
    }

    pub fn performed(&self, kind: &str, action: &Action, answer: &Answer) {
        if matches!((action, answer), (Action::Evict { .. } | Action::Delete { .. }, Answer::Yes)) {
            self.pods_removed.get_or_create(&[("kind", kind.into())]).inc();
        }
    }

    /// Follows the watch of one kind of our resources, of which only those that are `ours` are shown.
    pub fn watched(&self, kind: &'static str, event: &Event<DynamicObject>, ours: impl Fn(&DynamicObject) -> bool) {
        self.resources.follow(kind, event, ours);
    }

    /// In the OpenMetrics text format.
    pub fn page(&self) -> Result<String, fmt::Error> {
        let mut page = String::new();
        text::encode(&mut page, &self.registry).map(|()| page)
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;
    use trueup_plan::PodRef;

    use super::*;

    fn has(metrics: &Metrics, sample: &str) -> bool {
        metrics.page().unwrap().lines().any(|line| line == sample)
    }

    #[test]
    fn each_request_is_counted_by_how_it_ended() {
        let metrics = Metrics::new();
        let refusal = |code| ApiError { code, ..ApiError::new(String::new(), String::new()) };
        for code in [Some(409), Some(403), Some(429), Some(422), Some(503), None] {
            metrics.requested(Some(&refusal(code)));
        }
        metrics.requested(None);
        for result in RESULTS {
            assert!(has(&metrics, &format!("trueup_api_requests_total{{result=\"{result}\"}} 1")), "{result}");
        }
    }

    #[test]
    fn a_refused_eviction_removes_no_pod() {
        let (metrics, pod) = (Metrics::new(), PodRef { name: "web-0".into(), ordinal: 0, uid: "1".into() });
        for answer in [Answer::No("budget".into()), Answer::Failed("timeout".into()), Answer::Yes] {
            metrics.performed("A", &Action::Evict { pod: pod.clone(), resource_version: "1".into() }, &answer);
        }
        metrics.performed("A", &Action::Observe, &Answer::Yes);
        assert!(has(&metrics, r#"trueup_pods_removed_total{kind="A"} 1"#));
    }

    #[test]
    fn leadership_ends_when_the_work_is_dropped() {
        let metrics = Metrics::new();
        let mut term = Box::pin(metrics.lead(std::future::pending()));
        assert!(has(&metrics, "trueup_leader 0"));
        assert!((&mut term).now_or_never().is_none() && has(&metrics, "trueup_leader 1"));
        drop(term);
        assert!(has(&metrics, "trueup_leader 0"));
    }
}
