# For `promtool test rules`. A series has a sample each minute, with the labels that the ServiceMonitor adds as well.
rule_files: [../../charts/trueup/alerts.yaml]
evaluation_interval: 1m
tests:
  - name: a stall fires whatever its reason, and a short one does not
    interval: 1m
    input_series:
      - series: trueup_resource_state{job="trueup", pod="a", kind="StatefulRollout", namespace="shop", name="web", state="Stalled", reason="ImagePullBackOff"}
        values: 1x2 stale
      - series: trueup_resource_state{job="trueup", pod="a", kind="StatefulRollout", namespace="shop", name="web", state="Stalled", reason="Unschedulable"}
        values: _x3 1x4 stale
      - series: trueup_resource_state{job="trueup", pod="a", kind="StatefulRollout", namespace="shop", name="brief", state="Stalled", reason="Unschedulable"}
        values: 1x3 stale
      - series: trueup_resource_state{job="trueup", pod="a", kind="StatefulRollout", namespace="shop", name="paused", state="Held", reason="Paused"}
        values: 1x10
    alert_rule_test:
      - {alertname: TrueupResourceStalled, eval_time: 4m}
      - alertname: TrueupResourceStalled
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, kind: StatefulRollout, namespace: shop, name: web}
            exp_annotations:
              summary: StatefulRollout shop/web won't get there unaided
              description: "For the cause and the way out: trueup status StatefulRollout/web -n shop"
      - {alertname: TrueupResourceStalled, eval_time: 8m}

  - name: a status that stays behind its spec fires, and other progress does not
    interval: 1m
    input_series:
      - series: trueup_resource_state{job="trueup", pod="a", kind="PostgresCluster", namespace="shop", name="db", state="Progressing", reason="Unobserved"}
        values: 1x10 stale
      - series: trueup_resource_state{job="trueup", pod="a", kind="StatefulRollout", namespace="shop", name="web", state="Progressing", reason="Degraded"}
        values: 1x12
    alert_rule_test:
      - {alertname: TrueupResourceUnobserved, eval_time: 9m}
      - alertname: TrueupResourceUnobserved
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, kind: PostgresCluster, namespace: shop, name: db}
            exp_annotations:
              summary: The status of PostgresCluster shop/db describes an earlier spec
              description: The operator cannot finish a pass or store its result. Its log says why.
      - {alertname: TrueupResourceUnobserved, eval_time: 11m}

  - name: work and a pause add up to 12 hours, unless the resource was Ready in between or is Stalled
    interval: 1m
    input_series:
      - series: trueup_resource_state{job="trueup", pod="a", kind="StatefulRollout", namespace="shop", name="web", state="Progressing", reason="Degraded"}
        values: 1x59 stale
      - series: trueup_resource_state{job="trueup", pod="a", kind="StatefulRollout", namespace="shop", name="web", state="Held", reason="Paused"}
        values: _x60 1x660 stale
      - series: trueup_resource_state{job="trueup", pod="a", kind="StatefulRollout", namespace="shop", name="web", state="Ready", reason="Complete"}
        values: _x721 1
      - series: trueup_resource_state{job="trueup", pod="a", kind="StatefulRollout", namespace="shop", name="busy", state="Progressing", reason="Degraded"}
        values: 1x59 stale 1x660
      - series: trueup_resource_state{job="trueup", pod="a", kind="StatefulRollout", namespace="shop", name="busy", state="Ready", reason="Complete"}
        values: _x60 1 stale
      - series: trueup_resource_state{job="trueup", pod="a", kind="StatefulRollout", namespace="shop", name="stuck", state="Stalled", reason="Unschedulable"}
        values: 1x721
    alert_rule_test:
      - {alertname: TrueupResourceUnfinished, eval_time: 11h59m}
      - &unfinished
        alertname: TrueupResourceUnfinished
        eval_time: 12h
        exp_alerts:
          - exp_labels: {severity: info, kind: StatefulRollout, namespace: shop, name: web}
            exp_annotations:
              summary: StatefulRollout shop/web has not been Ready for 12 hours
              description: It may be a long drain, or a pause that somebody forgot.
      - {alertname: TrueupResourceUnfinished, eval_time: 12h1m}

  - name: the 12 hours outlast a failed scrape and a change of leader
    interval: 1m
    input_series:
      - series: trueup_resource_state{job="trueup", pod="a", kind="StatefulRollout", namespace="shop", name="web", state="Held", reason="Paused"}
        values: 1x59 stale 1x298 stale
      - series: trueup_resource_state{job="trueup", pod="b", kind="StatefulRollout", namespace="shop", name="web", state="Held", reason="Paused"}
        values: _x362 1x358
    alert_rule_test: [*unfinished]

  - name: standbys alone fire, even beside another release's leader
    interval: 1m
    input_series:
      - {series: 'trueup_leader{namespace="ops", job="trueup", pod="a"}', values: 1x9 0x9}
      - {series: 'trueup_leader{namespace="ops", job="trueup", pod="b"}', values: 0x15 1x3}
      - {series: 'trueup_leader{namespace="other", job="trueup", pod="c"}', values: 1x19}
    alert_rule_test:
      - {alertname: TrueupHasNoLeader, eval_time: 14m}
      - &leaderless
        alertname: TrueupHasNoLeader
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: ops, job: trueup}
            exp_annotations: &no-leader
              summary: No replica of trueup is at work
              description: No pod is replaced, no drain is undone, and statuses and the other alerts are out of date.
      - {alertname: TrueupHasNoLeader, eval_time: 16m}

  - name: the only release fires once when it stops answering
    interval: 1m
    input_series:
      - {series: 'trueup_leader{namespace="ops", job="trueup", pod="a"}', values: 1x9 stale}
      - {series: 'up{namespace="ops", job="trueup", pod="a"}', values: 1x9 0x9}
    alert_rule_test:
      - {alertname: TrueupHasNoLeader, eval_time: 14m}
      - alertname: TrueupHasNoLeader
        eval_time: 15m
        exp_alerts: [{exp_labels: {severity: critical}, exp_annotations: *no-leader}]

  - name: one of several releases fires when it stops answering, but not when it is uninstalled
    interval: 1m
    input_series:
      - {series: 'trueup_leader{namespace="ops", job="trueup", pod="a"}', values: 1x9 stale}
      - {series: 'up{namespace="ops", job="trueup", pod="a"}', values: 1x9 0x9}
      - {series: 'trueup_leader{namespace="other", job="trueup", pod="b"}', values: 1x19}
      - {series: 'up{namespace="other", job="trueup", pod="b"}', values: 1x19}
      - {series: 'up{namespace="other", job="trueup", pod="dead-standby"}', values: 0x19}
      - {series: 'trueup_leader{namespace="uninstalled", job="trueup", pod="c"}', values: 1x4 stale}
      - {series: 'up{namespace="uninstalled", job="trueup", pod="c"}', values: 1x4 stale}
      - {series: 'up{namespace="ops", job="not-ours", pod="d"}', values: 0x19}
    alert_rule_test: [{alertname: TrueupHasNoLeader, eval_time: 14m}, *leaderless]

  - name: a kind fires when over a quarter of its passes fail, and an idle one does not
    interval: 1m
    input_series:
      - {series: 'trueup_pass_errors_total{namespace="ops", job="trueup", pod="a", kind="StatefulRollout"}', values: 0+3x20 60x10}
      - {series: 'trueup_pass_duration_seconds_count{namespace="ops", job="trueup", pod="a", kind="StatefulRollout"}', values: 0+10x31}
      - {series: 'trueup_pass_errors_total{namespace="ops", job="trueup", pod="a", kind="PostgresCluster"}', values: 0+2x31}
      - {series: 'trueup_pass_duration_seconds_count{namespace="ops", job="trueup", pod="a", kind="PostgresCluster"}', values: 0+10x31}
      - {series: 'trueup_pass_errors_total{namespace="ops", job="trueup", pod="a", kind="DockerRegistry"}', values: 0x31}
      - {series: 'trueup_pass_duration_seconds_count{namespace="ops", job="trueup", pod="a", kind="DockerRegistry"}', values: 0x31}
    alert_rule_test:
      - {alertname: TrueupPassesFail, eval_time: 15m}
      - alertname: TrueupPassesFail
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ops, job: trueup, kind: StatefulRollout}
            exp_annotations:
              summary: 30% of trueup's passes over StatefulRollout fail
              description: The operator's log names each request that failed.
      - {alertname: TrueupPassesFail, eval_time: 25m}

  - name: a watch that keeps failing fires, and a restart of the API server does not
    interval: 1m
    input_series:
      - {series: 'trueup_watch_errors_total{namespace="ops", job="trueup", pod="a", resource="statefulrollouts"}', values: 1+2x20 41x10}
      - {series: 'trueup_watch_errors_total{namespace="ops", job="trueup", pod="a", resource="pods"}', values: 1 4 7x29}
    alert_rule_test:
      - {alertname: TrueupCannotWatch, eval_time: 15m}
      - alertname: TrueupCannotWatch
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: ops, job: trueup, resource: statefulrollouts}
            exp_annotations:
              summary: trueup cannot watch statefulrollouts
              description: It lacks a right or a CRD, or cannot reach the API server. Its log says which.
      - {alertname: TrueupCannotWatch, eval_time: 26m}

  - name: each condition of the backups fires only while it is False
    interval: 1m
    input_series:
      - series: trueup_resource_condition{namespace="shop", name="db", condition="Archiving", status="False"}
        values: 1x3 stale
      - series: trueup_resource_condition{namespace="shop", name="db", condition="BackedUp", status="False"}
        values: 1x61 stale
      - series: trueup_resource_condition{namespace="shop", name="db", condition="Restorable", status="False"}
        values: _x5 1x2 stale
      - series: trueup_resource_condition{namespace="shop", name="db", condition="CertificatesCurrent", status="False"}
        values: _x5 1x2 stale
      - series: trueup_resource_condition{namespace="shop", name="paused", condition="Archiving", status="Unknown"}
        values: 1x70
      - series: trueup_resource_condition{namespace="shop", name="sound", condition="BackedUp", status="True"}
        values: 1x70
      - series: trueup_resource_condition{namespace="shop", name="new", condition="Restorable", status="Unknown"}
        values: 1x70
    alert_rule_test:
      - {alertname: PostgresArchivingFails, eval_time: 1m}
      - alertname: PostgresArchivingFails
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: shop, name: db}
            exp_annotations:
              summary: PostgresCluster shop/db cannot use its WAL archive
              description: "Its newest commits cannot be restored, and WAL may fill its volume. See: trueup show pg/db -n shop"
      - {alertname: PostgresArchivingFails, eval_time: 5m}
      - {alertname: PostgresNotBackedUp, eval_time: 59m}
      - alertname: PostgresNotBackedUp
        eval_time: 60m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, name: db}
            exp_annotations:
              summary: PostgresCluster shop/db lacks a backup, or its last one failed
              description: "See: trueup show pg/db -n shop"
      - {alertname: PostgresDrillFailed, eval_time: 4m}
      - alertname: PostgresDrillFailed
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: shop, name: db}
            exp_annotations:
              summary: The newest backup of shop/db failed its drill
              description: "See: trueup show pg/db -n shop"
      - {alertname: PostgresCertificatesExpiring, eval_time: 4m}
      - alertname: PostgresCertificatesExpiring
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, name: db}
            exp_annotations:
              summary: The certificate of shop/db is about to change or expire
              description: The cluster's condition CertificatesCurrent says what to do.

  - name: a backup is old after 8 days
    interval: 1m
    input_series:
      - series: trueup_postgres_latest_backup_timestamp_seconds{namespace="shop", name="db", repo="repo1"}
        values: '-691100x5'
      - series: trueup_postgres_latest_backup_timestamp_seconds{namespace="shop", name="db", repo="repo2"}
        values: 0x5
    alert_rule_test:
      - {alertname: PostgresBackupOld, eval_time: 1m}
      - alertname: PostgresBackupOld
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: warning, repo: repo1, namespace: shop, name: db}
            exp_annotations:
              summary: repo1 of shop/db has had no backup for 8 days
              description: A restore would replay all the WAL since then. Give the repository a schedule.

  - name: a backup that has expired is not unfinished
    interval: 1m
    input_series:
      - series: trueup_resource_state{kind="PostgresBackup", namespace="shop", name="old", state="Held", reason="Expired"}
        values: 1x730
    alert_rule_test:
      - {alertname: TrueupResourceUnfinished, eval_time: 725m}

  - name: a member in trouble fires, and a sound one does not
    interval: 1m
    input_series:
      - series: trueup_postgres_up{namespace="shop", pod="db-0"}
        values: 0x11
      - series: trueup_postgres_up{namespace="shop", pod="db-1"}
        values: 0 0 1x9
      - series: trueup_postgres_volume_bytes{namespace="shop", pod="db-0", volume="/pgdata"}
        values: 100x11
      - series: trueup_postgres_volume_free_bytes{namespace="shop", pod="db-0", volume="/pgdata"}
        values: 10x11
      - series: trueup_postgres_volume_bytes{namespace="shop", pod="db-0", volume="/pgwal"}
        values: 100x11
      - series: trueup_postgres_volume_free_bytes{namespace="shop", pod="db-0", volume="/pgwal"}
        values: 20x11
      - series: trueup_postgres_connections{namespace="shop", pod="db-0", state="idle"}
        values: 50x11
      - series: trueup_postgres_connections{namespace="shop", pod="db-0", state="active"}
        values: 45x11
      - series: trueup_postgres_max_connections{namespace="shop", pod="db-0"}
        values: 100x11
      - series: trueup_postgres_replica_lag_bytes{namespace="shop", pod="db-0", replica="db-1"}
        values: 2e9x11
      - series: trueup_postgres_replica_lag_bytes{namespace="shop", pod="db-0", replica="db-2"}
        values: 1e9x11
      - series: trueup_postgres_transaction_id_age{namespace="shop", pod="db-0", database="shop"}
        values: 2e8x4 11e8x6
      - series: trueup_postgres_checksum_failures_total{namespace="shop", pod="db-0", database="shop"}
        values: 0x4 1x6
      - series: trueup_postgres_checksum_failures_total{namespace="shop", pod="db-1", database="shop"}
        values: 3x11
    alert_rule_test:
      - {alertname: PostgresDown, eval_time: 9m}
      - alertname: PostgresDown
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, pod: db-0}
            exp_annotations:
              summary: PostgreSQL in shop/db-0 does not answer
              description: It has stopped, is still being cloned, or has no connection left. Read the pod's log.
      - {alertname: PostgresVolumeFilling, eval_time: 4m}
      - alertname: PostgresVolumeFilling
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, volume: /pgdata, namespace: shop, pod: db-0}
            exp_annotations:
              summary: /pgdata in shop/db-0 has 10% left
              description: Raise its size in the spec, and look for unarchived WAL or an idle replication slot.
      - {alertname: PostgresConnectionsRunningOut, eval_time: 4m}
      - alertname: PostgresConnectionsRunningOut
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, pod: db-0}
            exp_annotations:
              summary: shop/db-0 uses 95% of its connections
              description: Send clients through the pooler, or raise max_connections.
      - {alertname: PostgresReplicaLags, eval_time: 9m}
      - alertname: PostgresReplicaLags
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: shop, replica: db-1}
            exp_annotations:
              summary: Replica shop/db-1 is more than 1 GiB behind
              description: Its readers see old data, and it holds up rollouts.
      - {alertname: PostgresWraparoundNears, eval_time: 4m}
      - alertname: PostgresWraparoundNears
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, database: shop, namespace: shop, pod: db-0}
            exp_annotations:
              summary: Database shop in shop/db-0 is halfway to refusing writes
              description: End what holds vacuum back, such as an old transaction or replication slot.
      - {alertname: PostgresPagesDamaged, eval_time: 4m}
      - alertname: PostgresPagesDamaged
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, namespace: shop, pod: db-0}
            exp_annotations:
              summary: shop/db-0 has read damaged pages
              description: Switch over if it leads, and then delete its claims and pod to clone it again.
