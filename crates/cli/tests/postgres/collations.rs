//! A change between two real builds of PostgreSQL 17, whose ICU libraries differ.

use serde_json::{Value, json};
use trueup_testkit::Object;

use super::rig::{SHOP, Shop, manifest, message, sandbox};

const OTHER: &str = "lab.local/postgres17:1";
/// Each index whose name ends in `_text` is sorted by ICU, and no other is.
const SCHEMA: &str = r#"
    CREATE TYPE words AS RANGE (subtype = text);
    CREATE TABLE "it's" (id int PRIMARY KEY, name text, code text COLLATE "C", doc jsonb, span words);
    INSERT INTO "it's" SELECT n, 'name ' || n, n, to_jsonb('n' || n) FROM generate_series(1, 100) n;
    CREATE UNIQUE INDEX "a; b_text" ON "it's" (name);
    CREATE INDEX german_text ON "it's" (code COLLATE "de-x-icu");
    CREATE INDEX partial_text ON "it's" (id) WHERE name > 'm';
    CREATE INDEX json_text ON "it's" (doc);
    ALTER TABLE "it's" ADD CONSTRAINT apart_text EXCLUDE USING gist (span WITH &&);
    CREATE INDEX bytewise ON "it's" (code);
    CREATE INDEX inverted ON "it's" USING gin (doc)"#;

impl Shop<'_> {
    async fn in_words(self, sql: &str) -> String {
        let command = format!("exec {} -- psql -XAtq -d wörds -c", self.primary().await);
        self.0.kubectl(&command).arg(sql).await.stdout.trim().into()
    }

    /// Each index's name and file.
    async fn indexes(self) -> Vec<String> {
        let all = r#"SELECT relname, relfilenode FROM pg_class JOIN pg_index ON indexrelid = oid
                     WHERE indrelid = '"it''s"'::regclass ORDER BY 1"#;
        self.in_words(all).await.lines().map(Into::into).collect()
    }
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn a_postgres17_image_that_sorts_otherwise_is_refused_until_the_indexes_may_be_rebuilt() {
    let sandbox = sandbox().await;
    let shop = Shop(&sandbox);
    let _operator = sandbox.operator_with("--controllers postgres").await;
    sandbox.apply(manifest(&[("a", 2)], &json!({}))).await;
    shop.until_ready().await;
    let create = "CREATE DATABASE wörds TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'en-US'";
    shop.psql(&shop.primary().await, create).await;
    shop.in_words(SCHEMA).await;
    let fails = async || sandbox.trueup("wait pg/shop --settle 0").await.exits(1);

    shop.edit(json!({"image": "lab.local/postgres:2"})).await;
    shop.until_ready().await;
    let (pods, before) = (sandbox.record("pods").await, shop.indexes().await);
    shop.edit(json!({"image": OTHER})).await;
    fails().await.says("CollationChanged").says("ICU's collation").says("It is held back");
    assert!(pods.history().await.removed().iter().all(|pod| !pod.starts_with("shop-a-")));

    // A duplicate, such as an index that is out of order lets in.
    let enforce =
        |does: bool| format!("UPDATE pg_index SET indisready = {does} WHERE indexrelid = '\"a; b_text\"'::regclass");
    for sql in [&enforce(false), r#"INSERT INTO "it's" VALUES (0, 'name 1')"#, &enforce(true)] {
        shop.in_words(sql).await;
    }
    let status = sandbox.record(SHOP).await;
    shop.edit(json!({"onCollationChange": "Reindex"})).await;
    fails().await.says("ReindexFailed").says("a; b_text").says("duplicates");
    let failed = sandbox.get(SHOP).await;
    assert!(!message(&failed).contains("name 1"), "{}", message(&failed));
    assert_eq!(shop.indexes().await.len(), before.len());
    assert!(!status.history().await.states("shop").any(Value::is_ready));

    shop.in_words(r#"DELETE FROM "it's" WHERE id = 0"#).await;
    shop.run(message(&failed)).await;
    shop.until_ready().await;
    let after = shop.indexes().await;
    assert_eq!(after.len(), before.len());
    for (before, after) in before.iter().zip(after) {
        assert_eq!(*before != after, before.contains("_text|"), "{before}, {after}");
    }
    let stale = "SELECT count(*) FROM pg_collation WHERE collversion <> pg_collation_actual_version(oid)";
    assert_eq!([shop.in_words(stale).await, shop.psql(&shop.primary().await, stale).await], ["0"; 2]);

    // What was written under either library is out of order under the other, so there and back is no round trip.
    shop.edit(json!({"onCollationChange": "Manual", "image": "lab.local/postgres:1"})).await;
    fails().await.says("CollationChanged");
    shop.edit(json!({"image": OTHER})).await;
    let is_rolled = |shop: &Value| {
        let status = &shop["status"];
        status["observedGeneration"] == shop["metadata"]["generation"] && status["postgres"]["updated"] == 2
    };
    let stalled = sandbox.until(SHOP, |shop| is_rolled(shop) && message(shop).contains("built with another")).await;
    shop.in_words("REINDEX DATABASE").await;
    shop.in_words(message(&stalled).split('`').nth(1).unwrap()).await;
    sandbox.until(SHOP, Value::is_ready).await;
}

#[tokio::test]
#[ignore = "needs the test cluster"]
async fn no_member_starts_under_a_tag_that_has_moved_to_a_postgres17_that_sorts_otherwise() {
    let sandbox = sandbox().await;
    let (shop, tag) = (Shop(&sandbox), format!("lab.local/{}:1", sandbox.namespace()));
    let mut operator = sandbox.operator_with("--controllers postgres").await;
    sandbox.move_tag(&tag, "lab.local/postgres:1").await;
    sandbox.apply(manifest(&[("a", 2)], &json!({"image": tag}))).await;
    shop.until_ready().await;
    let create = "CREATE DATABASE wörds TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'en-US'";
    shop.psql(&shop.primary().await, create).await;
    shop.in_words(SCHEMA).await;
    // Its new primary is asked at once, where this one would be in a few minutes.
    sandbox.trueup("switchover pg/shop").await.exits(0);
    sandbox.until("configmap/shop-programs", |map| map["data"]["collations.json"].is_string()).await;

    let replace = async |pod: &str| {
        let (pod, is_over) = (format!("pod/{pod}"), |it: &Value| it["lastState"]["terminated"].is_object());
        let uid = sandbox.get(&pod).await["metadata"]["uid"].clone();
        sandbox.delete(&pod).await;
        let has_tried = |pod: &Value| pod.is_ready() || is_over(&pod["status"]["containerStatuses"][0]);
        sandbox.until(&pod, |pod| pod["metadata"]["uid"] != uid && has_tried(pod)).await.is_ready()
    };
    operator.kill();
    let replica = shop.synchronous_standby().await;
    assert!(replace(&replica).await);
    sandbox.move_tag(&tag, OTHER).await;
    assert!(!replace(&replica).await);

    operator.restart();
    let refused = shop.until_told("refuses its image").await;
    let earlier = message(&refused).split("the earlier one, ").nth(1).unwrap().split(". ").next().unwrap();
    let before = shop.indexes().await;
    shop.edit(json!({"image": earlier})).await;
    shop.until_ready().await;
    assert_eq!(shop.indexes().await, before);

    // The other way out, for a cluster that has no member left.
    sandbox.move_tag(&tag, "lab.local/postgres:1").await;
    shop.edit(json!({"image": tag})).await;
    shop.until_ready().await;
    sandbox.move_tag(&tag, OTHER).await;
    sandbox.kubectl("delete pod shop-a-0 shop-a-1").await;
    let refused = shop.until_told("refuses its image").await;
    shop.edit(json!({"onCollationChange": "Reindex"})).await;
    shop.run(message(&refused)).await;
    shop.until_ready().await;
    for (before, after) in before.iter().zip(shop.indexes().await) {
        assert_eq!(*before != after, before.contains("_text|"), "{before}, {after}");
    }
}
