# The Prometheus Operator, API v1, pkg/operator: statefulset_reporter.go at 0d9d227 and config_resource.go at 94b3a4d.

# Available counts ready pods of any revision, so it is True when a rollout begins. A failed reconciliation is retried.
- apiVersion: monitoring.coreos.com/v1
  kind: [Prometheus, PrometheusAgent, Alertmanager, ThanosRuler]
  observedGeneration: status.condition('Reconciled').observedGeneration
  held: spec.?paused.orValue(false)
  current: >-
    (status.isTrue('Available') || has(status.availableReplicas))
    && ['Available', 'Reconciled'].all(name, status.condition(name).status in ['', 'True'])
    && [status.?replicas, status.?updatedReplicas, status.?availableReplicas].unwrapOpt()
         .all(count, count == spec.?replicas.orValue(1) * (spec.?shards.orValue(0) > 1 ? spec.shards : 1))
  available: status.?availableReplicas.orValue(0) > 0
  reason: >-
    spec.?paused.orValue(false) ? 'Paused'
    : status.condition(status.isFalse('Reconciled') ? 'Reconciled' : 'Available').reason
  message: >-
    [spec.?paused.orValue(false) ? 'spec.paused is set' : '',
     status.isFalse('Reconciled') ? status.condition('Reconciled').message : '',
     string(status.?updatedReplicas.orValue(0)) + ' of '
       + string(spec.?replicas.orValue(1) * (spec.?shards.orValue(0) > 1 ? spec.shards : 1)) + ' pods updated',
     string(status.?availableReplicas.orValue(0)) + ' available', status.condition('Available').message
    ].filter(part, part != '').join('; ')

# Older operators write no status, and the counters are of StatefulSets alone. The workloads are then the evidence.
- apiVersion: monitoring.coreos.com/v1
  kind: [Prometheus, PrometheusAgent, Alertmanager, ThanosRuler]
  when: >-
    ownedWorkloads > 0 && (size(status) == 0 || spec.?mode.orValue('') == 'DaemonSet')
    && !spec.?paused.orValue(false) && !status.isFalse('Reconciled')
  current: true
  message: "'its workloads are ready'"

# Unless a feature gate is on, nothing writes the status of configuration.
- apiVersion: monitoring.coreos.com/v1
  kind: &configuration [ServiceMonitor, PodMonitor, Probe, ScrapeConfig, PrometheusRule, AlertmanagerConfig]
  current: true
  message: "'it exists, and its kind has no progress to report'"

# With the gate on, each server that selects the object says whether it took it.
- apiVersion: monitoring.coreos.com/v1
  kind: *configuration
  when: size(status.?bindings.orValue([])) > 0
  observedGeneration: >-
    (status.bindings.map(b, b.condition('Accepted').observedGeneration)
       .filter(seen, seen != metadata.?generation.orValue(0)) + [metadata.?generation.orValue(0)])[0]
  failed: status.bindings.exists(b, b.isFalse('Accepted'))
  current: status.bindings.all(b, b.isTrue('Accepted'))
  message: >-
    status.bindings.map(b, b.?name.orValue('a server') + (b.isTrue('Accepted') ? ' accepts it'
      : b.isFalse('Accepted') ? ' rejects it: ' + b.condition('Accepted').message : ' has yet to answer')).join('; ')
