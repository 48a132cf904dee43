//! es-operator's flags, so that its Deployment needs only another image and `operator --controllers elasticsearch`.

use std::collections::BTreeMap;

use clap::Args;
use http::Uri;
use jiff::SignedDuration;
use trueup_operator::DataSetOptions;

type NodeLabels = BTreeMap<String, String>;

#[derive(Args)]
#[command(next_help_heading = "Elasticsearch (the flags of es-operator)")]
pub struct EsOperatorFlags {
    /// Look after only the data sets whose annotation es-operator.zalando.org/operator has this value
    #[arg(long, value_name = "ID", default_value = "", hide_default_value = true)]
    operator_id: String,

    /// Move pods to nodes with all these labels, if they can go there; repeatable
    #[arg(long, value_name = "KEY=VALUE,...", value_parser = labels)]
    priority_node_selector: Vec<NodeLabels>,

    /// Call this URL for every data set [default: a pod behind the data set's Service]
    #[arg(long, value_name = "URL", value_parser = url)]
    elasticsearch_endpoint: Option<Uri>,

    /// Use this API server with no credentials, as behind `kubectl proxy`
    #[arg(long, value_name = "URL", value_parser = url, conflicts_with_all = ["kubeconfig", "context"])]
    pub apiserver: Option<Uri>,

    /// Log each action and its answer
    #[arg(long)]
    pub debug: bool,

    #[arg(long, hide = true)]
    interval: Option<SignedDuration>,
    #[arg(long, hide = true)]
    autoscaler_interval: Option<SignedDuration>,
    #[arg(long, hide = true)]
    client_go_timeout: Option<SignedDuration>,
    #[arg(long, hide = true)]
    cluster_dns_zone: Option<String>,
    #[arg(long, hide = true, value_parser = labels)]
    pod_selector: Vec<NodeLabels>,
}

impl EsOperatorFlags {
    pub fn options(&self) -> DataSetOptions {
        DataSetOptions {
            operator_id: self.operator_id.clone(),
            preferred_nodes: self
                .priority_node_selector
                .iter()
                .flatten()
                .map(|(k, v)| (k.clone(), v.clone()))
                .collect(),
            endpoint: self.elasticsearch_endpoint.as_ref().map(|url| url.to_string().trim_end_matches('/').into()),
        }
    }

    /// Whether a flag is given that only the data sets' controller reads.
    pub fn need_controller(&self) -> bool {
        !self.operator_id.is_empty() || !self.priority_node_selector.is_empty() || self.elasticsearch_endpoint.is_some()
    }

    /// The flags that were given and have no effect, each with the reason.
    pub fn ignored(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        let flags = [
            (self.interval.is_some(), "--interval", "each change is acted on at once"),
            (self.autoscaler_interval.is_some(), "--autoscaler-interval", "the autoscaler keeps its own time"),
            (self.client_go_timeout.is_some(), "--client-go-timeout", "it has none in es-operator either"),
            (self.cluster_dns_zone.is_some(), "--cluster-dns-zone", "pods are called by address"),
            (!self.pod_selector.is_empty(), "--pod-selector", "it has none in es-operator either"),
        ];
        flags.into_iter().filter(|(is_given, ..)| *is_given).map(|(_, flag, why)| (flag, why))
    }
}

/// A key alone stands for an empty value.
fn labels(text: &str) -> Result<NodeLabels, String> {
    let label = |item: &str| match item.split_once('=').unwrap_or((item, "")) {
        (key, value) if key.is_empty() || value.contains('=') => Err(format!("`{item}` is not KEY=VALUE")),
        (key, value) => Ok((key.into(), value.into())),
    };
    text.split(',').filter(|item| !item.is_empty()).map(label).collect()
}

fn url(text: &str) -> Result<Uri, &'static str> {
    let url = text.parse::<Uri>().ok().filter(|url| matches!(url.scheme_str(), Some("http" | "https")));
    url.ok_or("expected a URL that starts with http:// or https://")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_are_read_as_es_operator_reads_them() {
        assert_eq!(labels("a=b,c").unwrap(), [("a".into(), "b".into()), ("c".into(), String::new())].into());
        assert!(labels("").unwrap().is_empty());
        assert!(labels("a=b=c").is_err() && labels("=b").is_err());
    }
}
