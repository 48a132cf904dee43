//! Backups, restores, drills and upgrades, with real pgBackRest. Tests that need MinIO or PostgreSQL 18 have "minio" or
//! "postgres18" in their names.

mod archives;
mod drills;
mod restores;
pub mod rig;
mod schedules;
mod sources;
mod upgrades;
