//! A StatefulRollout as the engine's subject.

use std::{collections::BTreeMap, sync::Mutex};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use kube::{
    Resource,
    api::{DynamicObject, ObjectMeta},
};
use serde::Deserialize;
use trueup_api::{Journal, StatefulRolloutSpec, StatefulRolloutStatus, postgres::PostgresCluster};
use trueup_plan::{Peer, Turn};

use super::{KIND, kind};
use crate::{
    ApiError, Kube,
    controller::{Claims, Key, get, status_of},
    dataset,
    engine::{Assignment, Dialect, Subject},
    mirror::{Mirrors, Reader},
};

pub struct Rollout<'a> {
    pub kube: &'a Kube,
    pub claims: &'a Claims,
    pub mirrors: Option<&'a Mirrors>,
    pub key: &'a Key,
    /// The resource as a write that is under way expects it to be, which serves for the first reading.
    pub in_hand: Mutex<Option<DynamicObject>>,
}

pub fn spec_of(object: &DynamicObject) -> Result<StatefulRolloutSpec, String> {
    StatefulRolloutSpec::deserialize(&object.data["spec"]).map_err(|error| error.to_string())
}

impl Rollout<'_> {
    pub fn assignment(owner: DynamicObject, journal: Journal) -> Assignment {
        let (spec, replicas) = (spec_of(&owner), BTreeMap::new());
        Assignment { owner, kind: kind(), spec, replicas, journal, peers: Vec::new(), dialect: Dialect::default() }
    }

    /// Read after our own journal, which is what makes taking turns safe.
    async fn peers(&self, spec: &StatefulRolloutSpec) -> Result<Vec<Peer>, ApiError> {
        let mut peers: Vec<Peer> = Vec::new();
        for key in self.claims.peers(self.key, spec) {
            let Some(peer) = get(self.kube, &kind(), &key.name).await? else { continue };
            let status: StatefulRolloutStatus = status_of(KIND, &peer)?;
            let is_whole = status.available_replicas == status.replicas;
            peers.push(Peer {
                turn: Turn::of(&status.journal.steps, is_whole, key < *self.key),
                stalled: status.conditions.is_true("Stalled"),
                name: key.to_string(),
            });
        }
        Ok(peers)
    }
}

impl Subject for Rollout<'_> {
    async fn read(&self) -> Result<Option<Assignment>, ApiError> {
        let in_hand = self.in_hand.lock().ok().and_then(|mut in_hand| in_hand.take());
        let owner = if in_hand.is_some() { in_hand } else { get(self.kube, &kind(), &self.key.name).await? };
        let Some(owner) = owner else { return Ok(None) };
        let journal = status_of::<StatefulRolloutStatus>(KIND, &owner)?.journal;
        let mut assignment = Self::assignment(owner, journal);
        if let (Ok(spec), None) = (&assignment.spec, &assignment.owner.metadata.deletion_timestamp) {
            assignment.peers = self.peers(spec).await?;
        }
        Ok(Some(assignment))
    }

    fn mirror(&self) -> Option<Reader<'_>> {
        self.mirrors?.reader(self.key)
    }

    fn rival(&self, set: &ObjectMeta) -> Option<String> {
        // The owner's operator may be another process, or es-operator, so its ownership is claim enough.
        let rolls = |owner: &&OwnerReference| {
            owner.kind == dataset::KIND
                || owner.kind == PostgresCluster::kind(&()) && owner.api_version == PostgresCluster::api_version(&())
        };
        let owner = set.owner_references.iter().flatten().find(rolls);
        self.claims.rival(self.key, set).or_else(|| owner.map(|owner| format!("{} {}", owner.kind, owner.name)))
    }
}
