//! The `elasticsearch` driver and ElasticsearchDataSet, on real OpenSearch. Nodes are slow to start, so scenarios share
//! them. `scripts/test` loads the image for tests that have "opensearch" in their name.

mod autoscaling;
mod data_sets;
mod drains;
mod driver;
mod es_operator;
pub mod rig;
mod takeover;
pub mod traffic;
mod upgrades;
