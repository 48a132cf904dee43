//! The `patroni` driver and PostgresCluster, on real PostgreSQL, Patroni and PgBouncer. `scripts/test` loads the image
//! for tests that have "postgres" in their name.

pub mod backups;
mod children;
mod collations;
mod driver;
mod lifecycle;
mod recovery;
mod refusals;
mod replicas;
pub mod rig;
mod rollouts;
mod schema;
pub mod second_day;
mod secrets;
mod settings;
