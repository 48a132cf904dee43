//! What follows the engine's turn: looking after the database, the Services in front of it and the pooler.

use std::mem;

use serde_json::Map;
use trueup_drivers::Namespace;
use trueup_health::Judge;
use trueup_plan::{Outcome, State};

use super::{
    PostgresClusters,
    children::Children,
    cluster::Cluster,
    counts,
    database::{Database, Unloaded},
    election::{self, Record},
    manifests::{Kind, members::replicas_service, patroni},
    members::Member,
    pooler,
    replication::Replication,
    report::Findings,
    settings::Configuration,
    shortfall::{Setback, Shortfall},
    store::Store,
    templates,
};
use crate::{ApiError, engine::Reading};

pub struct Upkeep<'a> {
    pub controller: &'a PostgresClusters,
    pub cluster: &'a Cluster,
    pub reading: &'a Reading,
    pub outcome: &'a Outcome,
    pub judge: &'a Judge,
}

impl Upkeep<'_> {
    pub async fn run(&self, store: &mut Store<'_>, mut children: Children) -> Result<Findings, ApiError> {
        let Self { controller, cluster, reading, outcome, judge } = *self;
        let members = Member::all(reading);
        let database =
            Database { cluster, reading, namespace: &controller.engine.namespace(reading), members: &members };
        let primary = Member::primary(&members).map(|member| member.pod.name.clone());
        let standbys = primary.is_some().then(|| Record::read(cluster, store).standbys);
        let mut found = Findings {
            obstacle: children.obstacle.take(),
            primary,
            replication: Box::pin(Replication::observe(&database, &controller.samples)).await,
            synchronous_standbys: standbys.unwrap_or_default(),
            users: cluster.status.users.clone(),
            secrets: mem::take(&mut children.secrets),
            ledger: cluster.status.ledger.clone(),
            ..Findings::default()
        };
        found.replication.route_reads(store.kube, &cluster.name.namespace, &members).await?;

        if let Some(mut configuration) = children.configuration.take() {
            if found.obstacle.is_none() {
                let made = async {
                    if !cluster.spec.pause {
                        Box::pin(self.look_inside(&database, store, &children, &mut configuration, &mut found)).await?;
                    }
                    // Members are labelled only while there is a primary, and a selector that asks for the label comes
                    // no sooner.
                    let service = replicas_service(cluster);
                    if found.primary.is_some() || store.get(Kind::Service, &service.name).is_none() {
                        store.ensure(cluster, service).await?;
                    }
                    pooler::make(cluster, store, outcome).await
                };
                found.obstacle = Setback::obstacle(made.await)?;
            }
            found.is_synchronous = Some(configuration.is_synchronous());
            (found.is_patroni_paused, found.settings) = (configuration.is_paused, configuration.shortfall);
        }
        found.earlier_templates = templates::kept(cluster, store);
        let others = [&found.obstacle, &found.member, &found.settings, &found.database];
        let is_last_in_the_way = others.iter().all(|other| other.is_none()) && outcome.state == State::Ready;
        found.pooler = pooler::judge(cluster, store, judge, is_last_in_the_way).await?;
        Ok(found)
    }

    async fn look_inside(
        &self,
        database: &Database<'_, impl Namespace>,
        store: &mut Store<'_>,
        children: &Children,
        configuration: &mut Configuration,
        found: &mut Findings,
    ) -> Result<(), Setback> {
        let (cluster, members) = (self.cluster, database.members);
        if let Some(Member { pod, .. }) = configuration.settings.casualty(members) {
            let why = format!(
                "PostgreSQL did not start with it in pod {}, whose log says why. Change it, or mend the cause and run \
                 `trueup retry -n {} pg/{}`",
                pod.name, cluster.name.namespace, cluster.name.name
            );
            configuration.take_back(cluster, &why, database.primarys_defaults().await);
        }
        // Whoever has paused Patroni is looking after the members.
        if !configuration.is_paused {
            found.member = if found.primary.is_some() {
                found.replication.heal(database, &mut found.notes).await
            } else {
                let seen = (self.reading, members);
                election::without_primary(cluster, store, seen, &mut found.ledger, &mut found.notes).await?
            };
        }
        found.ledger.configuration.take_if(|loaded| *loaded != patroni::digest(cluster, &configuration.settings));
        // Clients need their users even while a replica is missing.
        match database.apply_users(&children.accounts, &mut found.ledger).await {
            Ok(users) => found.users = users,
            Err(shortfall) => found.database = Some(shortfall),
        }
        if self.outcome.state == State::Ready && found.primary.is_some() {
            if counts::are_final(cluster, &children.counts) {
                match database.check_configuration(&configuration.settings, &mut found.ledger).await {
                    Ok(()) => configuration.settings.confirm(),
                    Err(Unloaded::Dropped(why)) => configuration.take_back(cluster, &why, Map::new()),
                    Err(Unloaded::NotYet(shortfall)) => drop(found.database.get_or_insert(shortfall)),
                }
            } else {
                let message = "the StatefulSets are not yet as the spec has them".into();
                found.database.get_or_insert(Shortfall::wait("Scaling", message));
            }
        }
        found.database = found.database.take().or_else(|| children.missing_password.clone());
        configuration.store(cluster, store).await
    }
}
