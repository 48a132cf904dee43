//! Which resource cares about what. An index, so that the cost of an event doesn't grow with the number of resources.

use std::{
    collections::{BTreeSet, HashMap},
    fmt,
    sync::{Mutex, MutexGuard, PoisonError},
};

use kube::api::{DynamicObject, ObjectMeta};
use trueup_api::StatefulRolloutSpec;
use trueup_reconcile::{Name, status::stored_conditions};

/// A resource that one of our controllers reconciles.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Key {
    pub kind: &'static str,
    pub name: Name,
}

impl Key {
    pub fn of(kind: &'static str, metadata: &ObjectMeta) -> Self {
        Self { kind, name: Name::of(metadata) }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind, self.name.name)
    }
}

/// What a resource lays claim to.
#[derive(Default)]
pub struct Claim {
    /// The resource as a rollout.
    pub spec: StatefulRolloutSpec,
    /// The names of the other objects in its namespace that it makes or reads, of any kind that is watched.
    pub children: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Topic {
    /// A StatefulSet that the resource names, or last found.
    Set(Name),
    /// An object that it reads or makes, or would make if the name were free.
    Child(Name),
    Application(Name),
    /// A Service that its driver calls.
    Service(Name),
    /// Any StatefulSet of this namespace, as the resource has a selector.
    AnySet(String),
    /// The disruption budgets of this namespace, as one is holding the resource up, or may stand in for its guard.
    Budgets(String),
    Nodes,
}

#[derive(Default)]
pub struct Claims(Mutex<Index>);

#[derive(Default)]
struct Index {
    resources: HashMap<Key, Entry>,
    interested: HashMap<Topic, BTreeSet<Key>>,
    /// The kinds of the resources seen so far.
    kinds: BTreeSet<&'static str>,
    /// The disruption budgets that the watch has shown, once it has listed them.
    budgets: Option<BTreeSet<Name>>,
}

struct Entry {
    spec: StatefulRolloutSpec,
    topics: Vec<Topic>,
}

impl Claims {
    fn index(&self) -> MutexGuard<'_, Index> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Records a resource. Returns those that share or shared something with it, and itself if it cares about something
    /// new: no watch has told it of that since its last pass read it.
    pub fn insert(&self, kind: &'static str, object: &DynamicObject, claim: Claim) -> BTreeSet<Key> {
        let (key, status) = (Key::of(kind, &object.metadata), &object.data["status"]);
        let mut topics = topics_of(&key.name, &claim.spec);
        topics.extend(claim.children.iter().map(|child| Topic::Child(key.name.sibling(child))));
        let found = status["statefulSets"].as_array().into_iter().flatten().filter_map(|set| set["name"].as_str());
        topics.extend(found.map(|set| Topic::Set(key.name.sibling(set))));
        if claim.spec.guard_evictions || waits_for_budget(object) {
            topics.push(Topic::Budgets(key.name.namespace.clone()));
        }

        let mut index = self.index();
        let known = index.resources.get(&key).map(|entry| &entry.topics);
        let has_new_topic = known.is_some_and(|known| topics.iter().any(|topic| !known.contains(topic)));
        let mut neighbours = index.remove(&key);
        neighbours.extend(index.sharing(&topics));
        neighbours.extend(has_new_topic.then(|| key.clone()));
        for topic in &topics {
            index.interested.entry(topic.clone()).or_default().insert(key.clone());
        }
        index.kinds.insert(kind);
        index.resources.insert(key, Entry { spec: claim.spec, topics });
        neighbours
    }

    /// Forgets a resource, and returns those that shared something with it.
    pub fn remove(&self, key: &Key) -> BTreeSet<Key> {
        self.index().remove(key)
    }

    pub fn has(&self, key: &Key) -> bool {
        self.index().resources.contains_key(key)
    }

    pub fn all(&self) -> BTreeSet<Key> {
        self.index().resources.keys().cloned().collect()
    }

    pub fn of_kind(&self, kind: &str) -> BTreeSet<Key> {
        self.index().resources.keys().filter(|key| key.kind == kind).cloned().collect()
    }

    /// The resources that own this object.
    pub fn owners(&self, object: &ObjectMeta) -> BTreeSet<Key> {
        let (index, name) = (self.index(), Name::of(object));
        let owners = object.owner_references.iter().flatten().filter_map(|owner| {
            let kind = index.kinds.get(owner.kind.as_str())?;
            Some(Key { kind, name: name.sibling(&owner.name) })
        });
        owners.collect()
    }

    pub fn interested_in(&self, topic: &Topic) -> BTreeSet<Key> {
        self.index().interested.get(topic).cloned().unwrap_or_default()
    }

    pub fn anybody_cares_about(&self, topic: &Topic) -> bool {
        self.index().interested.contains_key(topic)
    }

    pub fn listed_budgets(&self, budgets: BTreeSet<Name>) {
        self.index().budgets = Some(budgets);
    }

    pub fn saw_budget(&self, budget: Name, exists: bool) {
        if let Some(budgets) = &mut self.index().budgets {
            if exists {
                budgets.insert(budget)
            } else {
                budgets.remove(&budget)
            };
        }
    }

    /// False only if the watch shows no disruption budget in this namespace. It can be late.
    pub fn may_have_budgets(&self, namespace: &str) -> bool {
        let first = Name { namespace: namespace.into(), name: String::new() };
        let has_one =
            |budgets: &BTreeSet<Name>| budgets.range(first..).next().is_some_and(|it| it.namespace == namespace);
        self.index().budgets.as_ref().is_none_or(has_one)
    }

    /// The resources whose specs claim this StatefulSet.
    pub fn claimants(&self, set: &ObjectMeta) -> BTreeSet<Key> {
        let (index, name, labels) = (self.index(), Name::of(set), set.labels.clone().unwrap_or_default());
        let topics = [Topic::Set(name.clone()), Topic::AnySet(name.namespace.clone())];
        let candidates = topics.iter().filter_map(|topic| index.interested.get(topic)).flatten();
        let claims = |key: &&Key| index.resources.get(key).is_some_and(|entry| entry.spec.claims(&name.name, &labels));
        candidates.filter(claims).cloned().collect()
    }

    /// The kind and name of another resource that claims this StatefulSet.
    pub fn rival(&self, key: &Key, set: &ObjectMeta) -> Option<String> {
        self.claimants(set).iter().find(|claimant| *claimant != key).map(Key::to_string)
    }

    /// The other resources of its kind that disrupt the same application as this spec.
    pub fn peers(&self, key: &Key, spec: &StatefulRolloutSpec) -> Vec<Key> {
        let mut topics = topics_of(&key.name, spec);
        topics.retain(|topic| matches!(topic, Topic::Application(_) | Topic::Service(_)));
        self.index().sharing(&topics).into_iter().filter(|peer| peer.kind == key.kind && peer != key).collect()
    }
}

impl Index {
    fn remove(&mut self, key: &Key) -> BTreeSet<Key> {
        let topics = self.resources.remove(key).map(|entry| entry.topics).unwrap_or_default();
        for topic in &topics {
            if self.interested.get_mut(topic).is_some_and(|keys| keys.remove(key) && keys.is_empty()) {
                self.interested.remove(topic);
            }
        }
        self.sharing(&topics)
    }

    fn sharing(&self, topics: &[Topic]) -> BTreeSet<Key> {
        let shared = topics.iter().filter(|t| matches!(t, Topic::Set(_) | Topic::Application(_) | Topic::Service(_)));
        shared.filter_map(|topic| self.interested.get(topic)).flatten().cloned().collect()
    }
}

/// Whether the watch on disruption budgets tells this resource of each in its namespace.
pub fn waits_for_budget(resource: &DynamicObject) -> bool {
    stored_conditions(resource).get("Ready").is_some_and(|ready| ready.reason == "DisruptionBudget")
}

fn topics_of(resource: &Name, spec: &StatefulRolloutSpec) -> Vec<Topic> {
    let sibling = |name: &str| resource.sibling(name);
    let mut topics: Vec<Topic> = spec.stateful_sets.iter().map(|set| Topic::Set(sibling(set))).collect();
    topics.extend(spec.application.as_deref().map(sibling).map(Topic::Application));
    topics.extend(spec.driver.iter().flat_map(trueup_drivers::services).map(|name| Topic::Service(sibling(&name))));
    topics.extend(spec.selector.as_ref().map(|_| Topic::AnySet(resource.namespace.clone())));
    topics.extend((spec.guard_evictions || !spec.preferred_nodes.is_empty()).then_some(Topic::Nodes));
    topics
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, from_value, json};

    use super::*;

    const KIND: &str = "StatefulRollout";

    fn insert_as(claims: &Claims, kind: &'static str, namespace: &str, name: &str, spec: Value) -> Vec<String> {
        let object = from_value(json!({"metadata": {"namespace": namespace, "name": name}})).unwrap();
        names(claims.insert(kind, &object, Claim { spec: from_value(spec).unwrap(), children: Vec::new() }))
    }

    fn insert(claims: &Claims, namespace: &str, name: &str, spec: Value) -> Vec<String> {
        insert_as(claims, KIND, namespace, name, spec)
    }

    fn key(name: &str) -> Key {
        Key { kind: KIND, name: Name { namespace: "db".into(), name: name.into() } }
    }

    fn names(keys: impl IntoIterator<Item = Key>) -> Vec<String> {
        keys.into_iter().map(|key| key.name.name).collect()
    }

    #[test]
    fn a_set_is_claimed_by_name_or_by_labels_within_its_namespace() {
        let claims = Claims::default();
        insert(&claims, "db", "named", json!({"statefulSets": ["pg"]}));
        insert(&claims, "db", "selecting", json!({"selector": {"matchLabels": {"app": "pg"}}}));
        insert(&claims, "db", "other", json!({"selector": {"matchLabels": {"app": "es"}}}));
        insert(&claims, "db", "empty", json!({}));
        insert(&claims, "web", "elsewhere", json!({"statefulSets": ["pg"]}));
        let set = from_value(json!({"namespace": "db", "name": "pg", "labels": {"app": "pg"}})).unwrap();
        assert_eq!(names(claims.claimants(&set)), ["named", "selecting"]);
    }

    #[test]
    fn a_rival_is_told_when_the_other_lets_go() {
        let claims = Claims::default();
        insert(&claims, "db", "a", json!({"statefulSets": ["pg"]}));
        assert_eq!(insert(&claims, "db", "b", json!({"statefulSets": ["pg"]})), ["a"]);
        assert_eq!(insert(&claims, "db", "b", json!({"statefulSets": ["es"]})), ["a", "b"]);
        assert!(insert(&claims, "db", "b", json!({"statefulSets": ["es"]})).is_empty());
        claims.all().iter().for_each(|key| drop(claims.remove(key)));
        assert!(claims.index().interested.is_empty());
    }

    #[test]
    fn a_resource_of_the_same_name_and_another_kind_is_a_rival() {
        let (claims, set) = (Claims::default(), from_value(json!({"namespace": "db", "name": "es"})).unwrap());
        insert(&claims, "db", "es", json!({"statefulSets": ["es"]}));
        assert_eq!(claims.rival(&key("es"), &set), None);
        insert_as(&claims, "ElasticsearchDataSet", "db", "es", json!({"statefulSets": ["es"]}));
        assert_eq!(claims.rival(&key("es"), &set).unwrap(), "ElasticsearchDataSet es");
    }

    #[test]
    fn a_namespace_has_no_budget_only_once_the_watch_says_so() {
        let claims = Claims::default();
        let known = || ["a", "db", "web"].map(|namespace| claims.may_have_budgets(namespace));
        assert_eq!(known(), [true; 3]);
        claims.listed_budgets([key("strict").name].into());
        assert_eq!(known(), [false, true, false]);
        claims.saw_budget(key("strict").name, false);
        assert_eq!(known(), [false; 3]);
    }

    #[test]
    fn peers_share_an_application_or_a_service() {
        let hooks = json!({"http": {"port": 80, "gate": {"path": "/", "service": "admin"}}});
        let claims = Claims::default();
        let own = json!({"statefulSets": ["a"], "application": "search", "driver": hooks});
        insert(&claims, "db", "own", own.clone());
        insert(&claims, "db", "by-name", json!({"statefulSets": ["b"], "application": "search"}));
        insert(&claims, "db", "by-service", json!({"statefulSets": ["c"], "driver": hooks}));
        insert(&claims, "db", "stranger", json!({"statefulSets": ["d"], "application": "admin"}));
        assert_eq!(names(claims.peers(&key("own"), &from_value(own).unwrap())), ["by-name", "by-service"]);
    }
}
