//! `--controllers`, which `operator` and `crds` share.

use clap::{Args, ValueEnum};

#[derive(Args)]
pub struct Controllers {
    /// Which controllers, separated by commas
    #[arg(long, value_name = "LIST", value_delimiter = ',', default_value = "rollout")]
    controllers: Vec<ControllerName>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum ControllerName {
    /// StatefulRollout
    Rollout,
    /// PostgresCluster
    Postgres,
    /// ElasticsearchDataSet and ElasticsearchMetricSet, in place of Zalando's es-operator
    Elasticsearch,
    /// DockerRegistry, in place of Kyma's docker-registry operator
    Registry,
    /// Every controller
    All,
}

impl Controllers {
    pub fn include(&self, controller: ControllerName) -> bool {
        self.controllers.contains(&controller) || self.controllers.contains(&ControllerName::All)
    }
}
