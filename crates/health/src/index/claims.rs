//! Which rollouts claim which StatefulSets.

use std::collections::HashSet;

use super::labels::Among;
use super::{EvidenceIndex, Link, by_name};
use crate::Related;
use crate::object::{Field, Object};
use crate::selector::Selector;

impl<'a> EvidenceIndex<'a> {
    /// Takes in the rollout at this position. Returns its links to the sets that it names.
    pub(super) fn add_claims(&mut self, position: usize, rollout: Object<'a>) -> Vec<Link<'a>> {
        let Some(selector) = Selector::of(&rollout.spec()["selector"]) else {
            return named_sets(rollout).map(|name| Link::To("StatefulSet", name)).collect();
        };
        self.selectors.insert(position, selector);
        Vec::new()
    }

    /// The StatefulRollouts that claim a StatefulSet, after its owner if trueup runs that.
    pub fn rollouts_claiming(&self, set: Object<'a>) -> Vec<Object<'a>> {
        let naming = self.filed(Related::StatefulRollout, set.namespace(), Link::To("StatefulSet", set.name()));
        let rollouts = by_name(naming.iter().filter_map(|position| self.objects[*position]).chain(self.selecting(set)));
        self.owner_rolling(set).into_iter().chain(rollouts).collect()
    }

    /// The set's owner, if trueup runs that.
    pub fn owner_rolling(&self, set: Object<'a>) -> Option<Object<'a>> {
        let mut owners = set.owners().iter().filter_map(|reference| {
            let kind = Related::OWNERS.into_iter().find(|kind| reference["kind"] == kind.kind())?;
            self.named(kind, set.namespace(), reference["name"].text()).filter(|it| it.answers_to(&reference["uid"]))
        });
        owners.find(|owner| owner.rolls_its_own_sets())
    }

    /// The StatefulSets that a StatefulRollout claims, or that an owner rolls.
    pub fn sets_claimed_by(&self, rollout: Object<'a>) -> Vec<Object<'a>> {
        if rollout.rolls_its_own_sets() {
            return self.owned(Related::StatefulSet, rollout);
        }
        let namespace = rollout.namespace();
        match Selector::of(&rollout.spec()["selector"]) {
            Some(selector) => by_name(self.selected(Among::Sets, namespace, &selector)),
            None => named_sets(rollout).filter_map(|name| self.named(Related::StatefulSet, namespace, name)).collect(),
        }
    }
}

fn named_sets(rollout: Object<'_>) -> impl Iterator<Item = &str> {
    let mut seen = HashSet::new();
    rollout.spec()["statefulSets"].items().iter().map(Field::text).filter(move |name| seen.insert(*name))
}
