//! The `patroni` driver and PostgresCluster, on real PostgreSQL, Patroni and PgBouncer. `scripts/test` loads the image
//! for tests that have "postgres" in their name.

mod children;
mod driver;
mod lifecycle;
mod recovery;
mod refusals;
mod replicas;
pub mod rig;
mod rollouts;
mod schema;
mod secrets;
mod settings;
