//! The `mongodb` driver, for a replica set. It never forces a step-down or a configuration, as either can lose writes.

mod primary;
mod replica_set;
mod wire;

use bson::{Bson, Document, doc};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use trueup_api::{Duration, Undo};
use trueup_plan::{Answer, Ending, PodRef, Purpose};

use self::primary::ReplicaSet;
use crate::{
    Contact, Credentials, Flag, Namespace, Tls, Traits,
    driver::{Driver, DriverReply, TIMEOUT_RULE},
    group::{HandOver, NextStep, PodNames},
    template::Template,
};

/// From 5.0, a member that is added has no vote until its initial sync is over.
const WITHHOLDS_NEW_VOTES: u32 = 13;
const MAX_VOTERS: usize = 7;
/// By default, a client spends up to this long dialling a replacement's old address. If that member were elected
/// meanwhile, the client would know of no primary.
const REDIAL: std::time::Duration = std::time::Duration::from_secs(30);

/// A MongoDB replica set: secondaries first, then one step-down.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
#[schemars(extend("x-kubernetes-validations" = [TIMEOUT_RULE]))]
pub(crate) struct MongoDbDriver {
    /// The port of mongod on each pod.
    #[schemars(range(min = 1))]
    port: u16,

    /// How far the other secondaries may be behind when a pod goes, besides any delay that they are meant to have.
    max_lag: Duration,

    /// How long one question to a member may take.
    timeout: Duration,

    /// Use TLS.
    #[serde(skip_serializing_if = "Option::is_none")]
    tls: Option<Tls>,

    /// A user with the roles clusterMonitor and clusterManager, for SCRAM-SHA-256.
    #[serde(skip_serializing_if = "Option::is_none")]
    credentials: Option<Credentials>,

    /// The database that has the user.
    #[schemars(length(min = 1, max = 63))]
    auth_source: String,
}

impl Default for MongoDbDriver {
    fn default() -> Self {
        let (max_lag, timeout) = (Duration::from_secs(5), Duration::from_secs(3));
        Self { port: 27017, max_lag, timeout, tls: None, credentials: None, auth_source: "admin".into() }
    }
}

impl Driver for MongoDbDriver {
    const NAME: &str = "mongodb";
    const FLAGS: &[Flag] = &[Flag::PORT, Flag::CREDENTIALS, Flag::USERNAME, Flag::TLS, Flag::SERVER_NAME];

    type Record = HandOver;

    fn traits(&self) -> Traits {
        Traits::QUORUM
    }

    fn contacts(&self) -> Vec<Contact> {
        vec![Contact::of_store(self.port, self.tls.clone(), self.credentials.clone())]
    }

    fn recognise(template: Template<'_>) -> Option<Value> {
        let names = ["mongodb", "mongo", "mongod", "mongodb-community-server", "percona-server-mongodb"];
        let mongod = template.running(&names)?;
        mongod.env("MONGODB_REPLICA_SET_NAME").or_else(|| mongod.option("--replSet"))?;
        let login = |prefix: &str, user: &str| {
            let user = mongod.env(&format!("{prefix}_{user}")).unwrap_or("root");
            mongod.credentials(&[&format!("{prefix}_PASSWORD")], Some(user))
        };
        let credentials = (login("MONGODB_ROOT", "USER"))
            .or_else(|| login("MONGODB_INITIAL_PRIMARY_ROOT", "USER"))
            .or_else(|| login("MONGO_INITDB_ROOT", "USERNAME"));
        Some(
            json!({"port": mongod.port(), "tls": mongod.tls(mongod.option("--tlsCAFile")), "credentials": credentials}),
        )
    }

    async fn rank(&self, namespace: &impl Namespace) -> DriverReply {
        Ok(ReplicaSet::read(self, namespace).await?.group.ranks())
    }

    async fn gate(&self, pod: &PodRef, purpose: Purpose, namespace: &impl Namespace) -> DriverReply {
        let group = ReplicaSet::read(self, namespace).await?.group;
        Ok(match (group.gate(pod, purpose)?, group.newcomer(pod, REDIAL)) {
            (Answer::Yes, Some(name)) => {
                Answer::No(format!("pod {name} has not been ready for {REDIAL:?}, which clients may take to reach it"))
            }
            (answer, _) => answer,
        })
    }

    async fn drain(
        &self,
        pod: &PodRef,
        purpose: Purpose,
        recorded: Vec<HandOver>,
        namespace: &impl Namespace,
    ) -> DriverReply {
        let ReplicaSet { group, primary, .. } = ReplicaSet::read(self, namespace).await?;
        let record = HandOver { term: primary.as_ref().map_or(0, |primary| primary.view.status.term) };
        if let NextStep::Answer(answer) = group.drain::<Self>(pod, purpose, (&record, Undo::Needless), &recorded)? {
            return Ok(answer);
        }
        // MongoDB picks the successor.
        primary.ok_or(NO_PRIMARY)?.step_down().await?;
        Ok(Answer::NotYet { remaining: None })
    }

    async fn verify(&self, pod: &PodRef, namespace: &impl Namespace) -> DriverReply {
        ReplicaSet::read(self, namespace).await?.group.verify(pod)
    }

    async fn undo(_: Option<&Self>, _: HandOver, _: &PodRef, _: Ending, _: &impl Namespace) -> DriverReply {
        Ok(Answer::Yes)
    }

    async fn join(&self, pod: &PodRef, namespace: &impl Namespace) -> DriverReply {
        let ReplicaSet { hellos, primary, .. } = ReplicaSet::read(self, namespace).await?;
        let primary = primary.ok_or(NO_PRIMARY)?;
        let (own, hello) = hellos.iter().find(|(own, _)| own.uid == pod.uid).ok_or("it has gone")?;
        let hello = match hello {
            _ if primary.view.member_of(own, hello.as_ref().ok()).is_some() => return Ok(Answer::Yes),
            Err(why) => return Ok(Answer::No(format!("it does not answer ({why})"))),
            Ok(hello) => hello,
        };
        if hello.max_wire_version < WITHHOLDS_NEW_VOTES {
            return Ok(Answer::Refused("before MongoDB 5.0 a new member votes before it has any data".into()));
        }
        if !hello.is_unconfigured {
            return Ok(Answer::No("it runs alone, or in another replica set".into()));
        }
        let members = &primary.view.members;
        let host = match primary.view.addresses().address_for(pod) {
            Ok(host) => host,
            Err(why) => return Ok(Answer::Refused(why)),
        };
        let id = members.iter().map(|member| member.id + 1).max().unwrap_or(0);
        let votes = i32::from(members.iter().filter(|member| member.votes > 0).count() < MAX_VOTERS);
        primary
            .reconfigure(|list| list.push(doc! {"_id": id, "host": host, "votes": votes, "priority": votes}.into()))
            .await
    }

    async fn leave(&self, pod: &PodRef, namespace: &impl Namespace) -> DriverReply {
        let ReplicaSet { group, primary, .. } = ReplicaSet::read(self, namespace).await?;
        if let Some(why) = group.objection_to_leaving(pod) {
            return Ok(Answer::No(why));
        }
        let primary = primary.ok_or(NO_PRIMARY)?;
        if let Err(why) = primary.view.addresses().address_for(pod) {
            return Ok(Answer::Refused(why));
        }
        let is_its = |host: &str| PodNames::pod_of(host) == pod.name;
        if !primary.view.members.iter().any(|member| is_its(&member.host)) {
            let uncommitted = || Answer::No("a majority has yet to take the new configuration".into());
            return Ok(if primary.is_config_committed { Answer::Yes } else { uncommitted() });
        }
        let host = |member: &Bson| member.as_document().and_then(|it: &Document| it.get_str("host").ok().map(is_its));
        primary.reconfigure(|list| list.retain(|member| host(member) != Some(true))).await
    }
}

const NO_PRIMARY: &str = "there is no primary";
