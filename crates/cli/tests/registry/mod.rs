//! DockerRegistry, on the real distribution registry, with crane pushing and the node pulling. Starting a registry takes
//! seconds, so scenarios share them. `scripts/test` loads the images for tests that have "registry" in their name.

mod copies;
mod external;
mod kyma;
mod lifecycle;
mod rechecks;
pub mod rig;
mod secrets;
mod storage;
