//! What follows the engine's turn: looking after the database, the Services in front of it and the pooler.

use std::collections::BTreeMap;

use jiff::Timestamp;
use k8s_openapi::api::core::v1::Pod;
use serde_json::Map;
use trueup_api::postgres::OperationPhase;
use trueup_health::Judge;
use trueup_plan::{Outcome, Set};
use trueup_reconcile::{Blocker, Io, State};

use crate::{
    backups::Protection,
    certificates,
    children::Children,
    cluster::Cluster,
    collations,
    configuration::Configuration,
    counts,
    database::{Database, Unloaded},
    election::{self, Record},
    flow::{ChildError, Flow},
    jobs::Jobs,
    manifests::{
        ChildKind,
        members::{disruption_budget, replicas_service},
        patroni, programs,
    },
    members::Member,
    pooler,
    replication::Replication,
    report::{Findings, Memory},
    requests::Request,
    store::Store,
    templates,
    unreachable::Unreachable,
    volumes, warnings,
    work::Work,
};

/// All that the pass knows once the engine has had its turn.
pub struct Upkeep<'a> {
    pub cluster: &'a Cluster,
    pub children: &'a Children,
    /// The sets and their pods, as the engine last read them.
    pub sets: &'a [Set],
    pub pods: &'a BTreeMap<String, Pod>,
    pub outcome: &'a Outcome,
    pub judge: &'a Judge,
    /// From the [`Findings`] of the last pass, if this process made one.
    pub memory: Memory,
    pub now: Timestamp,
}

impl Upkeep<'_> {
    pub fn plan(&self, io: Io<'_>) -> Flow<Findings> {
        let Self { cluster, children, outcome, judge, now, .. } = *self;
        let mut store = Store::new(io, &cluster.name, &cluster.uid, children.objects.clone());
        let database = Database { cluster, members: &Member::all(self.sets, self.pods) };
        let primary = Member::primary(database.members).map(|member| member.pod.name.clone());
        let standbys = if primary.is_some() { Record::read(cluster, &store).standbys } else { Vec::new() };
        let mut found = Findings {
            obstacle: children.obstacle.clone(),
            primary,
            replication: Replication::observe(&mut store.io, database, self.memory.last_sample, now)?,
            synchronous_standbys: standbys,
            has_new_data: cluster.status.host.is_none()
                || cluster.status.ledger.operation.as_ref().is_some_and(|it| it.phase == OperationPhase::Starting),
            users: cluster.status.users.clone(),
            secrets: children.secrets.clone(),
            surveyed_at: self.memory.surveyed_at,
            ledger: cluster.status.ledger.clone(),
            protection: Protection::unchecked(cluster),
            ..Findings::default()
        };
        found.replication.route_reads(&mut store.io, database, now)?;

        if let Some(mut configuration) = children.configuration.clone() {
            if found.obstacle.is_none() {
                let maintained = self.maintain(database, &mut store, &mut configuration, &mut found);
                found.obstacle = ChildError::blocker(maintained)?;
            }
            if found.obstacle.is_none() {
                self.work(database.members, &mut store, &configuration, &mut found)?;
            }
            found.is_synchronous = cluster.spec.followed_repo().is_none().then(|| configuration.is_synchronous());
            let is_spread = configuration.settings.most_on_a_node.is_some();
            found.shared_node = warnings::shared_node(database.members, &found.synchronous_standbys, is_spread);
            found.spans_nodes = configuration.spans_nodes();
            found.is_strict = found.is_synchronous.is_some() && configuration.is_strict();
            (found.is_patroni_paused, found.settings) = (configuration.is_paused, configuration.blocker);
        }
        found.earlier_templates = templates::kept(cluster, &store);
        let others = [&found.obstacle, &found.member, &found.settings, &found.database, &found.sorting.blocker];
        let is_last_in_the_way = others.iter().all(|other| other.is_none()) && outcome.state == State::Ready;
        found.pooler = pooler::judge(cluster, &mut store, judge, is_last_in_the_way, now)?;
        Ok(found)
    }

    fn maintain(
        &self,
        database: Database<'_>,
        store: &mut Store<'_>,
        configuration: &mut Configuration,
        found: &mut Findings,
    ) -> Result<(), ChildError> {
        let cluster = self.cluster;
        if !cluster.spec.pause && !self.children.stops_members(cluster) {
            self.look_inside(database, store, configuration, found)?;
            found.certificates = certificates::maintain(database, store, configuration, &mut found.ledger, self.now)?;
        }
        found.volumes = volumes::grow(cluster, store)?;
        // Members are labelled only while there is a primary, and a selector that asks for the label comes no sooner.
        let service = replicas_service(cluster);
        if found.primary.is_some() || store.get(ChildKind::Service, &service.name).is_none() {
            store.ensure(cluster, service)?;
        }
        // The guard is a stricter budget, and Kubernetes evicts no pod that has two.
        let budget = disruption_budget(cluster);
        if self.outcome.journal.guarded {
            store.delete(budget.kind, &budget.name)?;
        } else {
            store.ensure(cluster, budget)?;
        }
        pooler::make(cluster, store, self.outcome)
    }

    /// All that runs as a job.
    fn work(
        &self,
        members: &[Member],
        store: &mut Store<'_>,
        configuration: &Configuration,
        found: &mut Findings,
    ) -> Flow<()> {
        let Self { cluster, children, outcome, judge, now, .. } = *self;
        let requests = &Request::read_all(&mut store.io, cluster)?;
        let mut jobs = Jobs::new(cluster, judge, &configuration.settings.applied, now);
        if store.get(ChildKind::ConfigMap, &programs::name(cluster)).is_some() {
            jobs.read(&mut store.io)?;
        }
        let (ledger, events) = (&mut found.ledger, &mut found.events);
        let mut work = Work { cluster, children, members, requests, store, jobs, ledger, events, now };
        work.records().prune(requests);
        let archive = work.read_archive()?;
        found.operation = work.operate(archive.as_ref())?;
        // Asking every database takes a while, and the end of Ready must not wait for that. The next pass comes at once.
        let are_in_order = outcome.state == State::Ready;
        if !cluster.status.conditions.is_true("Ready") || (are_in_order && found.member.is_none()) {
            found.sorting = work.check_collations(are_in_order)?;
            work.follow_collations(&mut found.surveyed_at)?;
        }
        let is_outdated = |set: &Set| set.present().any(|(_, pod)| !set.is_up_to_date(pod));
        let has_work = !outcome.journal.steps.is_empty() || self.sets.iter().any(is_outdated);
        found.protection = work.protect(archive.as_ref(), outcome.state == State::Progressing && has_work)?;
        work.jobs.sweep(&mut work.store.io)
    }

    fn leave_unreachable_primary(&self, store: &mut Store<'_>, found: &mut Findings) -> Flow<()> {
        let record = Record::read(self.cluster, store);
        if let Some(primary) = Unreachable::find(&record, self.sets, |name| self.pods.get(name), self.now) {
            found.wake_at = Some(primary.switch_away(&mut store.io, self.now)?);
        }
        Ok(())
    }

    fn look_inside(
        &self,
        database: Database<'_>,
        store: &mut Store<'_>,
        configuration: &mut Configuration,
        found: &mut Findings,
    ) -> Result<(), ChildError> {
        let Self { cluster, children, now, .. } = *self;
        let members = database.members;
        configuration.follow_nodes(members, self.sets.iter().map(|set| set.ordinals().len()).sum());
        configuration.follow_spares(members, cluster.size(), self.outcome.state == State::Ready);
        if let Some(Member { pod, .. }) = configuration.settings.casualty(members) {
            let why = format!(
                "PostgreSQL did not start with it in pod {}, whose log says why. Change it, or mend the cause and run \
                 `trueup retry -n {} pg/{}`",
                pod.name, cluster.name.namespace, cluster.name.name
            );
            configuration.take_back(cluster, &why, database.primarys_defaults(&mut store.io)?);
        }
        // Whoever has paused Patroni is looking after the members.
        if !configuration.is_paused {
            found.member = if found.primary.is_some() {
                found.replication.heal(&mut store.io, database, now, &mut found.events)?
            } else {
                self.leave_unreachable_primary(store, found)?;
                election::without_primary(cluster, store, members, now, &mut found.ledger, &mut found.events)?
            };
        }
        found.member = collations::refusal(cluster, members).or(found.member.take());
        found.ledger.configuration.take_if(|loaded| *loaded != patroni::digest(cluster, &configuration.settings));
        // Clients need their users even while a replica is missing.
        match database.apply_users(&mut store.io, &children.accounts, &mut found.ledger)? {
            Ok(users) => found.users = users,
            Err(blocker) => found.database = Some(blocker),
        }
        if self.outcome.state == State::Ready && found.primary.is_some() {
            if counts::are_final(cluster, &children.counts) {
                match database.check_configuration(&mut store.io, &configuration.settings, &mut found.ledger)? {
                    Ok(()) => configuration.settings.confirm(),
                    Err(Unloaded::Dropped(why)) => configuration.take_back(cluster, &why, Map::new()),
                    Err(Unloaded::NotYet(blocker)) => drop(found.database.get_or_insert(blocker)),
                }
            } else {
                let message = "the StatefulSets are not yet as the spec has them".into();
                found.database.get_or_insert(Blocker::wait("Scaling", message));
            }
        }
        found.database = found.database.take().or_else(|| children.missing_password.clone());
        configuration.store(cluster, store)
    }
}
