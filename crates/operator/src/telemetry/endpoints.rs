//! `/metrics`, `/healthz` and `/readyz`.

use axum::{Router, response::IntoResponse, routing::get};
use http::{StatusCode, header::CONTENT_TYPE};
use tokio::net::TcpListener;

use super::{metrics::METRICS, readiness::READINESS};

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// Serves until it is dropped. Await it in the controllers' task: if they wedge that, no probe is accepted.
pub async fn serve(listener: TcpListener) {
    let routes = Router::new()
        .route("/metrics", get(async || metrics()))
        .route("/healthz", get(async || "ok\n"))
        .route("/readyz", get(async || readiness()));
    // It never ends: a failure to accept is tried again.
    let _ = axum::serve(listener, routes).await;
}

fn metrics() -> impl IntoResponse {
    METRICS.page().map(|page| ([(CONTENT_TYPE, OPEN_METRICS)], page)).map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)
}

fn readiness() -> impl IntoResponse {
    if READINESS.is_ready() {
        (StatusCode::OK, "ok\n")
    } else {
        (StatusCode::SERVICE_UNAVAILABLE, "the API server has granted no request yet; see the log\n")
    }
}
