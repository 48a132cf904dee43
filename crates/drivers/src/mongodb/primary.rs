//! Finding a replica set's primary, reading the set from it, and giving it orders.

use std::time::Duration;

use bson::{Array, Document, doc};
use serde::Deserialize;
use trueup_plan::Answer;

use super::{
    MongoDbDriver,
    replica_set::{self, ConfigReply, Hello, Hellos, View},
    wire::{Connection, UNAUTHORIZED},
};
use crate::{
    Namespace, RolledPod,
    access::login_advice,
    driver::DriverReply,
    group::{Group, PodNames, TAKE_OVER, survey},
    socket::Dialer,
};

/// For this long after its step-down, a member doesn't stand for election. Its pod has gone by then.
const STAYS_DOWN: i32 = 60;

pub(super) struct ReplicaSet {
    pub group: Group,
    pub hellos: Vec<(RolledPod, Result<Hello, String>)>,
    pub primary: Option<Primary>,
}

pub(super) struct Primary {
    pub view: View,
    pub is_config_committed: bool,
    config: Document,
    connection: Connection,
}

#[derive(Deserialize)]
struct Operations {
    inprog: Array,
}

impl ReplicaSet {
    pub async fn read(spec: &MongoDbDriver, namespace: &impl Namespace) -> Result<Self, String> {
        let (dialer, timeout) = (&Dialer::new(spec.tls.as_ref(), namespace).await?, spec.timeout.0.unsigned_abs());
        let greet = |endpoint| async move {
            let mut connection = Connection::open(dialer, &endpoint, timeout).await?;
            Ok((connection.run::<Hello>(doc! {"isMaster": 1}).await?, connection))
        };
        let (mut hellos, mut primaries) = (Vec::new(), Vec::new());
        for (pod, answer) in survey(spec.port, namespace, greet).await? {
            let hello = answer.map(|(hello, connection): (Hello, Connection)| {
                primaries.extend((hello.is_primary && hello.set_name.is_some()).then(|| (hello.clone(), connection)));
                hello
            });
            hellos.push((pod, hello));
        }
        // A pod that has lost its data may have founded a set of its own, and a deposed primary may not know it yet.
        let own = primaries.into_iter().max_by_key(|(hello, _)| (hello.hosts.len(), hello.election_id));
        let connection = match (own, unrolled_primary(&hellos)) {
            (Some((_, connection)), _) => Some(connection),
            (None, Some(name)) => connect_to(name, spec, dialer, namespace).await?,
            (None, None) => None,
        };
        let primary = match connection {
            Some(connection) => Some(Primary::read(connection, spec, namespace).await?),
            None => None,
        };
        let group =
            replica_set::group(&hellos, primary.as_ref().map(|it| &it.view), spec.max_lag.0.unsigned_abs().as_secs());
        Ok(Self { group, hellos, primary })
    }
}

/// The primary's pod, if another rollout has it, as for a set of arbiters.
fn unrolled_primary(hellos: &Hellos) -> Option<&str> {
    let name = PodNames::pod_of(hellos.iter().find_map(|(_, hello)| hello.as_ref().ok()?.primary.as_ref())?);
    hellos.iter().all(|(pod, _)| pod.name != name).then_some(name)
}

async fn connect_to(
    pod: &str,
    spec: &MongoDbDriver,
    dialer: &Dialer,
    namespace: &impl Namespace,
) -> Result<Option<Connection>, String> {
    let pods = namespace.set_pods().await?;
    let Some(ip) = pods.iter().find(|it| it.name == pod).and_then(|it| it.ips.first()) else { return Ok(None) };
    let endpoint = namespace.pod_at(*ip, spec.port).await?;
    Connection::open(dialer, &endpoint, spec.timeout.0.unsigned_abs()).await.map(Some)
}

impl Primary {
    async fn read(
        mut connection: Connection,
        spec: &MongoDbDriver,
        namespace: &impl Namespace,
    ) -> Result<Self, String> {
        let advise = |why: String| {
            let is_login = why.ends_with(UNAUTHORIZED) || why.contains("Authentication failed");
            if is_login { format!("{why}; {}", login_advice(spec.credentials.as_ref())) } else { why }
        };
        if let Some(credentials) = &spec.credentials {
            let keys = credentials.read(namespace).await?;
            connection.log_in(&spec.auth_source, keys.user()?, keys.password()?).await.map_err(advise)?;
        }
        let status = connection.run(doc! {"replSetGetStatus": 1}).await.map_err(advise)?;
        let config = connection.run(doc! {"replSetGetConfig": 1, "commitmentStatus": true});
        let ConfigReply { config, commitment_status } = config.await.map_err(advise)?;
        let builds = connection.run(doc! {"currentOp": 1, "command.createIndexes": {"$exists": true}});
        let Operations { inprog } = builds.await.map_err(advise)?;
        let members = config.get("members").cloned().and_then(|list| bson::deserialize_from_bson(list).ok());
        let view =
            View { status, members: members.ok_or("its members cannot be read")?, builds_index: !inprog.is_empty() };
        Ok(Self { view, is_config_committed: commitment_status, config, connection })
    }

    /// It holds writes until a secondary has them all, and stays the primary if none gets there in time.
    pub async fn step_down(mut self) -> Result<(), String> {
        self.connection.timeout += TAKE_OVER;
        let order = doc! {"replSetStepDown": STAYS_DOWN, "secondaryCatchUpPeriodSecs": seconds(TAKE_OVER)};
        self.connection.run::<Document>(order).await.map(drop)
    }

    /// It returns once a majority has the change. The version makes it fail if the configuration has changed since.
    pub async fn reconfigure(mut self, change: impl FnOnce(&mut Array)) -> DriverReply {
        let unreadable = |_| "its configuration cannot be read";
        change(self.config.get_array_mut("members").map_err(unreadable)?);
        self.config.insert("version", self.config.get_i32("version").map_err(unreadable)? + 1);
        self.config.remove("term");
        self.connection.timeout += TAKE_OVER;
        let order = doc! {"replSetReconfig": self.config, "maxTimeMS": 1000 * seconds(TAKE_OVER)};
        self.connection.run::<Document>(order).await.map(|_| Answer::Yes)
    }
}

fn seconds(time: Duration) -> i64 {
    time.as_secs().cast_signed()
}
