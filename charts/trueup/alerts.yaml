# Example alerts, as a Prometheus rule file. They expect honor_labels, so that `namespace` is the resource's.
groups:
  - name: trueup
    rules:
      - alert: TrueupResourceStalled
        # Without the reason, which can change while the stall goes on.
        expr: max by (kind, namespace, name) (trueup_resource_state{state="Stalled"})
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} won't get there unaided"
          description: "For the cause and the way out: trueup status {{ $labels.kind }}/{{ $labels.name }} -n {{ $labels.namespace }}"

      - alert: TrueupResourceUnobserved
        expr: max by (kind, namespace, name) (trueup_resource_state{reason="Unobserved"})
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The status of {{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} describes an earlier spec"
          description: The operator cannot finish a pass or store its result. Its log says why.

      - alert: TrueupResourceUnfinished
        # The range keeps a failed scrape or a new leader from starting the 12 hours again.
        expr: |
          max by (kind, namespace, name) (max_over_time(trueup_resource_state{state=~"Progressing|Held", reason!="Expired"}[5m]))
            unless on (kind, namespace, name) trueup_resource_state{state=~"Ready|Stalled"}
        for: 12h
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.name }} has not been Ready for 12 hours"
          description: It may be a long drain, or a pause that somebody forgot.

      - alert: TrueupHasNoLeader
        # The last line is for a release that has stopped answering while another goes on. It remembers one for a day.
        expr: |
          max by (namespace, job) (trueup_leader) == 0
            or absent(trueup_leader)
            or (max by (namespace, job) (up) == 0 and on (namespace, job) max_over_time(trueup_leader[1d]) and on () count(trueup_leader))
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No replica of trueup is at work
          description: No pod is replaced, no drain is undone, and statuses and the other alerts are out of date.

      - alert: TrueupPassesFail
        expr: |
          sum by (namespace, job, kind) (rate(trueup_pass_errors_total[10m]))
            / sum by (namespace, job, kind) (rate(trueup_pass_duration_seconds_count[10m])) > 0.25
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of trueup's passes over {{ $labels.kind }} fail"
          description: The operator's log names each request that failed.

      - alert: TrueupCannotWatch
        expr: sum by (namespace, job, resource) (rate(trueup_watch_errors_total[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "trueup cannot watch {{ $labels.resource }}"
          description: It lacks a right or a CRD, or cannot reach the API server. Its log says which.

  - name: trueup-postgres
    rules:
      - alert: PostgresArchivingFails
        expr: max by (namespace, name) (trueup_resource_condition{condition=~"Archiving|Following", status="False"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "PostgresCluster {{ $labels.namespace }}/{{ $labels.name }} cannot use its WAL archive"
          description: "Its newest commits cannot be restored, and WAL may fill its volume. See: trueup show pg/{{ $labels.name }} -n {{ $labels.namespace }}"

      - alert: PostgresNotBackedUp
        expr: max by (namespace, name) (trueup_resource_condition{condition="BackedUp", status="False"})
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "PostgresCluster {{ $labels.namespace }}/{{ $labels.name }} lacks a backup, or its last one failed"
          description: "See: trueup show pg/{{ $labels.name }} -n {{ $labels.namespace }}"

      - alert: PostgresBackupOld
        expr: time() - max by (namespace, name, repo) (trueup_postgres_latest_backup_timestamp_seconds) > 8 * 86400
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.repo }} of {{ $labels.namespace }}/{{ $labels.name }} has had no backup for 8 days"
          description: A restore would replay all the WAL since then. Give the repository a schedule.

      - alert: PostgresDrillFailed
        expr: max by (namespace, name) (trueup_resource_condition{condition="Restorable", status="False"})
        labels: {severity: critical}
        annotations:
          summary: "The newest backup of {{ $labels.namespace }}/{{ $labels.name }} failed its drill"
          description: "See: trueup show pg/{{ $labels.name }} -n {{ $labels.namespace }}"

      - alert: PostgresCertificatesExpiring
        expr: max by (namespace, name) (trueup_resource_condition{condition="CertificatesCurrent", status="False"})
        labels: {severity: warning}
        annotations:
          summary: "The certificate of {{ $labels.namespace }}/{{ $labels.name }} is about to change or expire"
          description: The cluster's condition CertificatesCurrent says what to do.

      # The rest read the members' own metrics.
      - alert: PostgresDown
        expr: max by (namespace, pod) (trueup_postgres_up) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "PostgreSQL in {{ $labels.namespace }}/{{ $labels.pod }} does not answer"
          description: It has stopped, is still being cloned, or has no connection left. Read the pod's log.

      - alert: PostgresVolumeFilling
        expr: min by (namespace, pod, volume) (trueup_postgres_volume_free_bytes / trueup_postgres_volume_bytes) < 0.15
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.volume }} in {{ $labels.namespace }}/{{ $labels.pod }} has {{ $value | humanizePercentage }} left"
          description: Raise its size in the spec, and look for unarchived WAL or an idle replication slot.

      - alert: PostgresConnectionsRunningOut
        expr: |
          sum by (namespace, pod) (trueup_postgres_connections)
            / max by (namespace, pod) (trueup_postgres_max_connections) > 0.9
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.pod }} uses {{ $value | humanizePercentage }} of its connections"
          description: Send clients through the pooler, or raise max_connections.

      - alert: PostgresReplicaLags
        expr: max by (namespace, replica) (trueup_postgres_replica_lag_bytes) > 2^30
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Replica {{ $labels.namespace }}/{{ $labels.replica }} is more than 1 GiB behind"
          description: Its readers see old data, and it holds up rollouts.

      - alert: PostgresWraparoundNears
        expr: max by (namespace, pod, database) (trueup_postgres_transaction_id_age) > 1e9
        labels: {severity: critical}
        annotations:
          summary: "Database {{ $labels.database }} in {{ $labels.namespace }}/{{ $labels.pod }} is halfway to refusing writes"
          description: End what holds vacuum back, such as an old transaction or replication slot.

      - alert: PostgresPagesDamaged
        expr: sum by (namespace, pod) (increase(trueup_postgres_checksum_failures_total[1h])) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.pod }} has read damaged pages"
          description: Switch over if it leads, and then delete its claims and pod to clone it again.
