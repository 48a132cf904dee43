//! Making the calls that a cluster's plans ask for.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Map, Value, json};
use trueup_drivers::{
    Credentials, Namespace, Tls,
    patroni::{Checkpoint, PatroniDriver, PgBouncerHold},
    postgres::{Client, Error, Login, SimpleQueryMessage, within},
};
use trueup_plan::PodRef;
use trueup_postgres::{Call, Cluster, PORT, SESSION, credentials};

use crate::{
    engine::{self, LiveNamespace},
    runtime::lease::{Allowance, calling},
};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// Creating a database copies files.
const STATEMENT_TIMEOUT: Duration = Duration::from_secs(30);

/// Reaches the cluster's Patroni, with the keys of its system Secret.
pub fn driver(cluster: &Cluster) -> PatroniDriver {
    let (credentials, tls) = access(cluster);
    PatroniDriver {
        max_lag: cluster.spec.rollout.max_lag,
        tls: Some(tls),
        credentials: Some(credentials),
        pg_bouncer: cluster.can_hold_clients().then(|| poolers(cluster)),
        ..PatroniDriver::default()
    }
}

fn poolers(cluster: &Cluster) -> PgBouncerHold {
    let (credentials, tls) = access(cluster);
    PgBouncerHold {
        tls: Some(Tls { server_name: Some(cluster.child("pgbouncer")), ..tls.clone() }),
        checkpoint: Some(Checkpoint { port: PORT, credentials: credentials.clone(), tls: Some(tls) }),
        ..PgBouncerHold::new(cluster.child("pgbouncer"), credentials)
    }
}

/// It asks for a name that a user's own certificate has too.
fn access(cluster: &Cluster) -> (Credentials, Tls) {
    let tls = Tls { secret_name: cluster.system_secret(), server_name: Some(cluster.child("primary")) };
    (Credentials::in_secret(cluster.system_secret()), tls)
}

/// There are `members` to call once the engine has read them.
pub async fn make(call: Call, cluster: &Cluster, members: Option<&LiveNamespace<'_>>) -> Result<Value, String> {
    match (call, members) {
        (Call::NewPassword, _) => credentials::password().map(Value::from),
        (Call::NewKeys, _) => credentials::system(cluster, Timestamp::now()).map(|keys| json!(keys)),
        (Call::NewRepoKeys, _) => credentials::for_pgbackrest(cluster, Timestamp::now()).map(|keys| json!(keys)),
        (_, None) => Err("the members have not been read yet".into()),
        (Call::Query { pod, sql }, Some(namespace)) => {
            Box::pin(query(cluster, namespace, &pod, "postgres", &sql)).await.map_err(|error| error.to_string())
        }
        (Call::QueryEach { pod, databases, sql }, Some(namespace)) => {
            let mut answers = Map::new();
            for database in databases {
                let answer = Box::pin(query(cluster, namespace, &pod, &database, &sql)).await;
                let answer = answer.map_err(|error| format!("database {database:?}: {error}"))?;
                answers.insert(database, answer);
            }
            Ok(answers.into())
        }
        (Call::Execute { pod, database, statements }, Some(namespace)) => {
            changing(Box::pin(execute(cluster, namespace, &pod, &database, &statements))).await
        }
        (Call::Reinitialize(pod), Some(namespace)) => {
            changing(Box::pin(driver(cluster).reinitialize(&pod, namespace))).await
        }
        (Call::Relieve(pod), Some(namespace)) => {
            Box::pin(engine::relieve(namespace, pod)).await.map_err(|abort| abort.into_error().to_string())?;
            Ok(Value::Null)
        }
        (Call::ReloadPoolers { marker }, Some(namespace)) => {
            changing(Box::pin(poolers(cluster).reload(&marker, CONNECT_TIMEOUT, namespace))).await
        }
        (Call::Reload(pod), Some(namespace)) => {
            let reloaded = Box::pin(driver(cluster).reload(&pod, namespace)).await;
            let error = reloaded.as_ref().err();
            tracing::info!(pod = pod.name, error, "asked Patroni to reload");
            reloaded.map(|()| Value::Null)
        }
    }
}

/// For whatever changes a member, so that the next operator waits out a statement that is under way.
async fn changing(change: impl Future<Output = Result<(), impl ToString>>) -> Result<Value, String> {
    let changed = calling(Allowance::to_answer(STATEMENT_TIMEOUT), change).await;
    changed.map(|()| Value::Null).map_err(|error| error.to_string())
}

async fn query(
    cluster: &Cluster,
    namespace: &LiveNamespace<'_>,
    pod: &PodRef,
    database: &str,
    sql: &str,
) -> Result<Value, Error> {
    let value = |reply: &SimpleQueryMessage| match reply {
        SimpleQueryMessage::Row(row) => serde_json::from_str(row.try_get(0).ok()??).ok(),
        _ => None,
    };
    let client = connect(cluster, namespace, pod, database).await?;
    let replies = within(STATEMENT_TIMEOUT, client.simple_query(sql)).await?;
    replies.iter().find_map(value).ok_or_else(|| Error::Other("PostgreSQL gave an unexpected answer".into()))
}

async fn execute(
    cluster: &Cluster,
    namespace: &LiveNamespace<'_>,
    pod: &PodRef,
    database: &str,
    statements: &[String],
) -> Result<(), Error> {
    let client = connect(cluster, namespace, pod, database).await?;
    for statement in statements {
        within(STATEMENT_TIMEOUT, client.batch_execute(statement)).await?;
    }
    Ok(())
}

async fn connect(
    cluster: &Cluster,
    namespace: &LiveNamespace<'_>,
    pod: &PodRef,
    database: &str,
) -> Result<Client, Error> {
    let (credentials, tls) = access(cluster);
    let login = Login::read(&credentials, Some(&tls), CONNECT_TIMEOUT, namespace).await?;
    let endpoint = namespace.pod(pod, PORT).await.map_err(|error| Error::Other(error.to_string()))?;
    let client = login.connect(&endpoint, database).await?;
    within(STATEMENT_TIMEOUT, client.batch_execute(SESSION)).await?;
    Ok(client)
}
