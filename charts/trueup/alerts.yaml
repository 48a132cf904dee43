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
          max by (kind, namespace, name) (max_over_time(trueup_resource_state{state=~"Progressing|Held"}[5m]))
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
