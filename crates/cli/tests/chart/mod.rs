//! The chart, the plain manifests and the image. Each controller runs alone, in a pod, so that no other's rights can
//! make up for one that it lacks.

mod authors;
mod cluster_wide;
mod controllers;
mod endpoints;
mod rendering;
mod replicas;
pub mod rig;
