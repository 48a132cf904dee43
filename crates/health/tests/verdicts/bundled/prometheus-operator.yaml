apiVersion: monitoring.coreos.com/v1
kind: Prometheus
metadata: {name: two-shards, generation: 2}
spec: {replicas: 2, shards: 2}
status:
  replicas: 4
  updatedReplicas: 4
  availableReplicas: 4
  conditions:
  - {type: Available, status: 'True', observedGeneration: 2}
  - {type: Reconciled, status: 'True', observedGeneration: 2}
expect: Ready
---
apiVersion: monitoring.coreos.com/v1
kind: Prometheus
metadata: {name: new, generation: 1}
expect: Progressing
---
apiVersion: monitoring.coreos.com/v1
kind: Prometheus
metadata: {name: edited, generation: 3}
status:
  replicas: 1
  updatedReplicas: 1
  availableReplicas: 1
  conditions:
  - {type: Available, status: 'True', observedGeneration: 2}
  - {type: Reconciled, status: 'True', observedGeneration: 2}
expect: Progressing
says: stale
---
apiVersion: monitoring.coreos.com/v1
kind: Prometheus
metadata: {name: rollout-beginning}
status:
  replicas: 1
  updatedReplicas: 0
  availableReplicas: 1
  conditions: [{type: Available, status: 'True'}, {type: Reconciled, status: 'True'}]
expect: Progressing
says: 0 of 1
---
apiVersion: monitoring.coreos.com/v1
kind: Prometheus
metadata: {name: secret-absent}
status:
  replicas: 1
  updatedReplicas: 1
  availableReplicas: 1
  conditions:
  - {type: Available, status: 'True'}
  - {type: Reconciled, status: 'False', reason: ReconciliationFailed, message: secret "tls" not found}
expect: Progressing
says: not found
---
apiVersion: monitoring.coreos.com/v1
kind: Alertmanager
metadata: {name: degraded}
spec: {replicas: 3}
status:
  replicas: 3
  updatedReplicas: 3
  availableReplicas: 2
  conditions: [{type: Available, status: Degraded, reason: SomePodsNotReady, message: containers with unready status}]
expect: Progressing
says: unready
---
apiVersion: monitoring.coreos.com/v1
kind: Alertmanager
metadata: {name: older-operator}
expect: Ready
evidence:
- apiVersion: apps/v1
  kind: StatefulSet
  metadata: {name: pods, generation: 1, ownerReferences: [{kind: Alertmanager, name: older-operator}]}
  spec: {replicas: 1}
  status: {observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1}
---
apiVersion: monitoring.coreos.com/v1
kind: Alertmanager
metadata: {name: older-operator-and-unready}
expect: Progressing
says: StatefulSet
evidence:
- apiVersion: apps/v1
  kind: StatefulSet
  metadata: {name: pods, generation: 1, ownerReferences: [{kind: Alertmanager, name: older-operator-and-unready}]}
  spec: {replicas: 1}
  status: {observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 0, availableReplicas: 0}
---
apiVersion: monitoring.coreos.com/v1
kind: ThanosRuler
metadata: {name: paused}
spec: {paused: true}
expect: Held
---
apiVersion: monitoring.coreos.com/v1alpha1
kind: PrometheusAgent
metadata: {name: scaled-to-zero}
spec: {replicas: 0}
status:
  replicas: 0
  updatedReplicas: 0
  availableReplicas: 0
  conditions: [{type: Available, status: 'True'}, {type: Reconciled, status: 'True'}]
expect: Ready
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {name: no-status}
expect: Ready
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {name: accepted, generation: 2}
status: {bindings: [{name: main, conditions: [{type: Accepted, status: 'True', observedGeneration: 2}]}]}
expect: Ready
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {name: one-server-lags, generation: 2}
status:
  bindings:
  - {name: main, conditions: [{type: Accepted, status: 'True', observedGeneration: 2}]}
  - {name: edge, conditions: [{type: Accepted, status: 'False', observedGeneration: 1}]}
expect: Progressing
says: stale
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {name: rejected, generation: 2}
status:
  bindings:
  - name: main
    conditions:
    - {type: Accepted, status: 'False', reason: InvalidConfiguration, message: bad relabeling, observedGeneration: 2}
expect: Failed
says: bad relabeling
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {name: unanswered}
status: {bindings: [{name: main}]}
expect: Progressing
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {name: no-longer-selected}
status: {bindings: []}
expect: Ready
---
apiVersion: monitoring.coreos.com/v1alpha1
kind: AlertmanagerConfig
metadata: {name: routes}
expect: Ready
