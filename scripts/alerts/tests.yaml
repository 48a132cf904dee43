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
