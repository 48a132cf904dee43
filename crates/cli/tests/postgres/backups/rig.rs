//! Repositories, and what a user does with them.

use serde_json::{Value, json};
use trueup_testkit::{Object, Operator, Sandbox};

use crate::postgres::rig::{SHOP, Shop, certificate, manifest, sets};

const ACCESS_KEY: &str = "an-access-key-of-ours";
const SECRET_KEY: &str = "a secret = key #1";
const PASSPHRASE: &str = "the passphrase of the repository";

/// One repository, on a volume.
pub fn on_a_volume() -> Value {
    let claim = &sets(&[("a", 1)])[0]["dataVolumeClaimSpec"];
    json!({"pgbackrest": {"repos": [{"name": "repo1", "volume": {"volumeClaimSpec": claim}}]}})
}

pub fn request(kind: &str, name: &str, options: &[&str]) -> Value {
    let spec = json!({"pgCluster": "shop", "repoName": "repo1", "options": options});
    json!({"apiVersion": "trueup.dev/v1alpha1", "kind": kind, "metadata": {"name": name}, "spec": spec})
}

/// MinIO over TLS, with the bucket `backups`, in a namespace of its own.
pub struct Minio {
    home: Sandbox,
    host: String,
    authority: String,
}

impl Minio {
    pub async fn start() -> Self {
        let home = Sandbox::new(env!("CARGO_BIN_EXE_trueup")).await;
        let host = format!("minio.{}.svc", home.namespace());
        let tls = certificate(&[&host], "minio");
        // Not as the first process, which no signal could stop.
        let serve =
            "mkdir -p /tmp/data/backups; minio server --quiet --certs-dir /certs /tmp/data & echo $! >/tmp/pid; wait";
        let env = [
            ("HOME", "/tmp"),
            ("MINIO_BROWSER", "off"),
            ("MINIO_UPDATE", "off"),
            ("MINIO_ROOT_USER", ACCESS_KEY),
            ("MINIO_ROOT_PASSWORD", SECRET_KEY),
        ];
        let container = json!({
            "name": "minio", "image": "lab.local/minio:1", "command": ["sh", "-c", serve],
            "env": env.map(|(name, value)| json!({"name": name, "value": value})),
            "startupProbe": {
                "httpGet": {"path": "/minio/health/cluster", "port": 9000, "scheme": "HTTPS"},
                "periodSeconds": 1, "failureThreshold": 300,
            },
            "volumeMounts": [{"name": "tmp", "mountPath": "/tmp"}, {"name": "certs", "mountPath": "/certs/public.crt", "subPath": "tls.crt"},
                {"name": "certs", "mountPath": "/certs/private.key", "subPath": "tls.key"}, {"name": "tmp", "mountPath": "/certs/CAs", "subPath": "CAs"}],
        });
        let volumes = json!([{"name": "tmp", "emptyDir": {}}, {"name": "certs", "secret": {"secretName": "minio"}}]);
        let metadata = json!({"name": "minio", "labels": {"app": "minio"}});
        let object = |kind: &str, field: &str, value: Value| json!({"apiVersion": "v1", "kind": kind, "metadata": metadata, field: value});
        let items = [
            object("Secret", "stringData", tls.clone()),
            object(
                "Pod",
                "spec",
                json!({"containers": [container], "volumes": volumes, "terminationGracePeriodSeconds": 0}),
            ),
            object("Service", "spec", json!({"selector": {"app": "minio"}, "ports": [{"port": 9000}]})),
        ];
        home.apply(json!({"apiVersion": "v1", "kind": "List", "items": items})).await;
        home.until("pod/minio", Value::is_ready).await;
        Self { home, host, authority: tls["ca.crt"].as_str().unwrap().into() }
    }

    /// The Secret `s3`, for two repositories, as Windows' Notepad would save it.
    pub fn secret(&self) -> Value {
        self.secret_with(SECRET_KEY)
    }

    pub fn secret_with(&self, key: &str) -> Value {
        let of = |repo| {
            format!("{repo}-s3-key={ACCESS_KEY}\r\n{repo}-s3-key-secret={key}\r\n{repo}-cipher-pass={PASSPHRASE}\r\n")
        };
        let files =
            json!({"s3.conf": format!("\u{feff}[global]\r\n{}{}", of("repo1"), of("repo2")), "ca.crt": self.authority});
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s3"}, "stringData": files})
    }

    /// Encrypted repositories from repo1 on, each with its path or else the default.
    pub fn backups(&self, paths: &[Option<&str>]) -> Value {
        let (mut repos, mut global) = (Vec::new(), json!({}));
        for (name, path) in ["repo1", "repo2"].into_iter().zip(paths) {
            let s3 = json!({"bucket": "backups", "endpoint": format!("{}:9000", self.host), "region": "here"});
            repos.push(json!({"name": name, "s3": s3}));
            let options = [
                ("s3-uri-style", Some("path")),
                ("storage-ca-file", Some("/etc/pgbackrest/conf.d/ca.crt")),
                ("cipher-type", Some("aes-256-cbc")),
                // A thousand small requests would take most of a test's time.
                ("bundle", Some("y")),
                ("path", *path),
            ];
            for (key, value) in options.into_iter().filter(|(_, value)| value.is_some()) {
                global[format!("{name}-{key}")] = json!(value);
            }
        }
        json!({"pgbackrest": {"repos": repos, "configuration": [{"secret": {"name": "s3"}}], "global": global}})
    }

    /// With `STOP` it takes connections and says nothing.
    pub async fn signal(&self, signal: &str) {
        self.home.kubectl("exec minio -- sh -c").arg(format!("kill -{signal} $(cat /tmp/pid)")).await;
    }
}

impl Shop<'_> {
    pub async fn start_with_backups(self, instances: &[(&str, u32)], spec: &Value) {
        self.0.apply(manifest(instances, spec)).await;
        self.until_backed_up().await;
    }

    pub async fn until_backed_up(self) -> Value {
        self.until_ready().await;
        let is_idle = |shop: &Value| shop["status"]["ledger"]["requests"].is_null();
        self.0.until(SHOP, |shop| shop.condition("BackedUp")["status"] == "True" && is_idle(shop)).await
    }

    /// Runs SQL in the database `shop` of the primary, as the superuser.
    pub async fn sql(self, sql: &str) -> String {
        let primary = self.primary().await;
        self.0.kubectl(&format!("exec {primary} -- psql -d shop -XAtqc")).arg(sql).await.stdout.trim().into()
    }

    /// By the database's clock.
    pub async fn now(self) -> String {
        self.sql("SELECT clock_timestamp()").await
    }

    /// Closes the current segment, and returns its name once it is in the archive.
    pub async fn archive(self) -> String {
        let segment = self.switch_wal().await;
        let wait = format!(
            "DO $$ BEGIN WHILE pg_stat_file('pg_wal/archive_status/{segment}.ready', true) IS NOT NULL LOOP \
             PERFORM pg_sleep(0.1); END LOOP; END $$"
        );
        self.sql(&wait).await;
        segment
    }

    pub async fn switch_wal(self) -> String {
        self.sql("SELECT pg_walfile_name(pg_switch_wal() - 1)").await
    }

    /// Runs a script in the stanza's `archive` or `backup` folder of the repository on a volume.
    pub async fn in_repo(self, folder: &str, script: &str) -> String {
        let script = format!("cd /pgbackrest/repo1/{folder}/db && {script}");
        self.0.kubectl("exec deploy/shop-repo -- sh -ec").arg(script).await.stdout.trim().into()
    }

    /// In the operator's log, an Event, a status, a ConfigMap, or a pod's spec or log.
    pub async fn assert_no_key_is_shown(self, operator: &Operator<'_>) {
        let kinds = "postgresclusters.trueup.dev,postgresbackups,postgresrestores,events,configmaps,pods";
        let mut shown = operator.log() + &self.0.kubectl(&format!("get {kinds} -o json")).await.stdout;
        shown +=
            &self.0.kubectl("logs -l trueup.dev/postgres-cluster --all-containers --tail -1").may_fail().await.stdout;
        assert!(shown.contains("repo1"));
        let passwords =
            [self.secret("shop-pguser-shop", "password").await, self.secret("shop-system", "password").await];
        for secret in [ACCESS_KEY, SECRET_KEY, PASSPHRASE, "PRIVATE KEY", &passwords[0], &passwords[1]] {
            assert!(!shown.contains(secret), "{secret} is shown");
        }
    }
}
