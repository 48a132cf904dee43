//! Writers that note each acknowledgement, and the final reads.

use std::{
    future::pending,
    sync::atomic::{AtomicU64, Ordering},
    time::Duration,
};

use futures::future::{join, join_all};
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};
use trueup_testkit::{Postgres, Session, StoreWriter};

use super::history::{Event, Recording, Write};
use crate::{
    postgres::rig::PATIENT,
    three_nodes::rig::{App, Rig},
};

const BETWEEN_WRITES: Duration = Duration::from_millis(250);
const PATIENCE: Duration = Duration::from_secs(8);
/// A client has to leave a pooler that is being drained.
const WRITES_PER_SESSION: usize = 20;
const TIMELINE: &str = "('x' || left(pg_walfile_name(pg_current_wal_lsn()), 8))::bit(32)::int";

fn next_id() -> u64 {
    static LAST: AtomicU64 = AtomicU64::new(0);
    LAST.fetch_add(1, Ordering::Relaxed)
}

pub async fn prepare(rig: &Rig<'_>) {
    if rig.apps.contains(&App::Postgres) {
        rig.pooled().await.query("DROP TABLE IF EXISTS ordeal; CREATE TABLE ordeal (id bigint)").await;
    }
    if rig.apps.contains(&App::OpenSearch) {
        rig.search.send("DELETE", "/ordeal?ignore_unavailable=true", Value::Null).await;
        rig.search.create_index("ordeal", json!({"number_of_shards": 3, "number_of_replicas": 1}), 1).await;
    }
}

/// Besides the Services' clients, each PostgreSQL member has one on its own node, which a cut leaves on its side.
pub async fn write(rig: &Rig<'_>, recording: &Recording) {
    if !rig.apps.contains(&App::Postgres) {
        return pending().await;
    }
    let (pooled, direct) = (rig.pooled().await, rig.shop().client("primary", "shop-pguser-shop").await);
    let clients = App::Postgres.members().map(|member| (&direct, Some(member))).into_iter().chain([(&pooled, None)]);
    let postgres = join_all(clients.map(|(client, member)| to_postgres(rig, client, member, recording)));
    join(postgres, to_opensearch(rig, recording)).await;
}

async fn to_postgres(rig: &Rig<'_>, client: &Postgres, member: Option<String>, recording: &Recording) {
    let connect = async || -> Option<Session> {
        let Some(member) = &member else { return client.connect().await.ok() };
        let pod = rig.sandbox.get(&format!("pod/{member}")).await;
        client.at_pod(&pod, rig.sandbox.machine_of(&pod))?.connect().await.ok()
    };
    loop {
        sleep(BETWEEN_WRITES).await;
        let Ok(Some(session)) = timeout(PATIENCE, connect()).await else { continue };
        let mut received: Option<Vec<String>> = None;
        for _ in 0..WRITES_PER_SESSION {
            let (id, began) = (next_id(), recording.now());
            match timeout(PATIENCE, session.run(&format!("INSERT INTO ordeal VALUES ({id}) RETURNING {TIMELINE}")))
                .await
            {
                Ok(Ok(rows)) => {
                    let (member, timeline) = (member.clone(), Some(rows[0].parse().unwrap()));
                    recording.add(Event::Acknowledged(Write { app: App::Postgres, id, began, member, timeline }));
                }
                Ok(Err(why))
                    if let Some(member) = &member
                        && why.contains("read-only") =>
                {
                    let Ok(Ok(now)) = timeout(PATIENCE, session.run("SELECT pg_last_wal_receive_lsn()")).await else {
                        break;
                    };
                    if received.replace(now.clone()).is_some_and(|earlier| earlier != now) {
                        recording.add(Event::Follows(member.clone()));
                    }
                }
                _ => break,
            }
            sleep(BETWEEN_WRITES).await;
        }
    }
}

async fn to_opensearch(rig: &Rig<'_>, recording: &Recording) {
    while rig.apps.contains(&App::OpenSearch) {
        let (id, began) = (next_id(), recording.now());
        let (path, document) = (format!("/ordeal/_doc/{id}?timeout=5s"), json!({}));
        match timeout(PATIENCE, rig.search.attempt("PUT", &path, &document)).await {
            Ok(Some((201, _))) => {
                let write = Write { app: App::OpenSearch, id, began, member: None, timeline: None };
                recording.add(Event::Acknowledged(write));
            }
            Ok(Some((_, reply)))
                if reply["error"]["root_cause"][0]["type"] == "shard_not_in_primary_mode_exception" =>
            {
                let _ = timeout(PATIENCE, reopen_primary(rig, &reply["error"]["shard"], recording)).await;
            }
            _ => {}
        }
        sleep(BETWEEN_WRITES).await;
    }
}

/// Follows docs/elasticsearch.md. If a dead node is back in time to vote, OpenSearch promotes its shards' replicas
/// without a new term, and they refuse writes for good: <https://github.com/opensearch-project/OpenSearch/issues/19150>.
async fn reopen_primary(rig: &Rig<'_>, shard: &Value, recording: &Recording) -> Option<()> {
    let (_, copies) = rig.search.attempt("GET", "/_cat/shards/ordeal?format=json", &Value::Null).await?;
    let primary = copies.as_array()?.iter().find(|copy| copy["shard"] == *shard && copy["prirep"] == "p")?;
    let cancel = json!({"index": "ordeal", "shard": shard, "node": primary["node"], "allow_primary": true});
    let (status, _) =
        rig.search.attempt("POST", "/_cluster/reroute", &json!({"commands": [{"cancel": cancel}]})).await?;
    (status == 200).then(|| recording.add(Event::PrimaryReopened))
}

/// A store that doesn't answer has no entry, and so has lost everything.
pub async fn read_back(rig: &Rig<'_>, recording: &Recording) {
    if rig.apps.contains(&App::Postgres)
        && let Ok(rows) = timeout(PATIENT, rig.pooled().await.query("SELECT id FROM ordeal")).await
    {
        recording.add(Event::Stored(App::Postgres, rows.iter().map(|id| id.parse().unwrap()).collect()));
    }
    if rig.apps.contains(&App::OpenSearch) {
        let read = async {
            rig.search.until("/ordeal/_refresh", |reply| reply["_shards"]["successful"] == 6).await;
            rig.search.until("/ordeal/_search?size=10000&_source=false", |reply| reply["_shards"]["failed"] == 0).await
        };
        if let Ok(found) = timeout(2 * PATIENT, read).await {
            let hits = found["hits"]["hits"].as_array().unwrap().iter();
            recording.add(Event::Stored(
                App::OpenSearch,
                hits.filter_map(|hit| hit["_id"].as_str()?.parse().ok()).collect(),
            ));
        }
    }
}

/// The stores' clients are programs of their own, which tell what was acknowledged when they end.
pub async fn write_to_stores<'a>(rig: &'a Rig<'_>) -> Vec<(App, StoreWriter<'a>)> {
    let first = 1_000_000 * (next_id() + 1);
    join_all(rig.stores.iter().map(async |(app, store)| (*app, store.write(first, BETWEEN_WRITES).await))).await
}

pub async fn read_back_stores(writers: Vec<(App, StoreWriter<'_>)>, recording: &Recording) {
    for (app, writes) in join_all(writers.into_iter().map(async |(app, writer)| (app, writer.finish().await))).await {
        for id in writes.acknowledged {
            recording.add(Event::Acknowledged(Write { app, id, began: 0.0, member: None, timeline: None }));
        }
        recording.add(Event::Stored(app, writes.stored));
    }
}
