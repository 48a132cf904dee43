apiVersion: opentelemetry.io/v1beta1
kind: OpenTelemetryCollector
metadata: {name: running}
spec: {replicas: 2}
status: {version: 0.120.0, scale: {replicas: 2, statusReplicas: 2/2}}
expect: Ready
---
apiVersion: opentelemetry.io/v1beta1
kind: OpenTelemetryCollector
metadata: {name: new}
expect: Progressing
---
apiVersion: opentelemetry.io/v1beta1
kind: OpenTelemetryCollector
metadata: {name: no-pods-yet}
status: {version: 0.120.0, scale: {statusReplicas: 0/0}}
expect: Progressing
says: 0/0
---
apiVersion: opentelemetry.io/v1beta1
kind: OpenTelemetryCollector
metadata: {name: reconciled-but-not-running}
spec: {replicas: 2}
status: {version: 0.120.0, scale: {statusReplicas: 1/2}, conditions: [{type: Ready, status: 'True'}]}
expect: Progressing
says: 1/2
---
apiVersion: opentelemetry.io/v1beta1
kind: OpenTelemetryCollector
metadata: {name: just-scaled}
spec: {replicas: 3}
status: {version: 0.120.0, scale: {statusReplicas: 2/2}}
expect: Progressing
---
apiVersion: opentelemetry.io/v1beta1
kind: OpenTelemetryCollector
metadata: {name: autoscaled}
spec: {replicas: 1, autoscaler: {minReplicas: 2}}
status: {version: 0.120.0, scale: {statusReplicas: 2/2}}
expect: Ready
---
apiVersion: opentelemetry.io/v1beta1
kind: OpenTelemetryCollector
metadata: {name: new-image}
spec: {image: 'otel/collector:2'}
status: {version: 0.120.0, image: 'otel/collector:1', scale: {statusReplicas: 1/1}}
expect: Progressing
---
apiVersion: opentelemetry.io/v1beta1
kind: OpenTelemetryCollector
metadata: {name: mirrored-image}
spec: {image: 'otel/collector:2'}
status: {version: 0.120.0, image: 'mirror.example/collector:2', scale: {statusReplicas: 1/1}}
expect: Ready
---
apiVersion: opentelemetry.io/v1beta1
kind: OpenTelemetryCollector
metadata: {name: cannot-be-built}
status:
  version: 0.120.0
  scale: {statusReplicas: 1/1}
  conditions: [{type: Ready, status: 'False', reason: ReconcileError, message: no prometheus receiver}]
expect: Progressing
says: no prometheus receiver
---
apiVersion: opentelemetry.io/v1beta1
kind: OpenTelemetryCollector
metadata: {name: on-every-node}
spec: {mode: daemonset, replicas: 1}
status: {version: 0.120.0, scale: {statusReplicas: 5/5}}
expect: Ready
---
apiVersion: opentelemetry.io/v1beta1
kind: OpenTelemetryCollector
metadata: {name: daemons-uncounted}
spec: {mode: daemonset}
status: {version: 0.90.0}
expect: Ready
evidence:
- apiVersion: apps/v1
  kind: DaemonSet
  metadata: {name: pods, generation: 1, ownerReferences: [{kind: OpenTelemetryCollector, name: daemons-uncounted}]}
  spec: {minReadySeconds: 0}
  status:
    observedGeneration: 1
    desiredNumberScheduled: 1
    currentNumberScheduled: 1
    updatedNumberScheduled: 1
    numberReady: 1
    numberAvailable: 1
---
apiVersion: opentelemetry.io/v1beta1
kind: OpenTelemetryCollector
metadata: {name: sidecar}
spec: {mode: sidecar}
status: {version: 0.120.0}
expect: Ready
---
apiVersion: opentelemetry.io/v1beta1
kind: OpenTelemetryCollector
metadata: {name: unmanaged}
spec: {managementState: unmanaged}
status: {version: 0.120.0, scale: {statusReplicas: 1/1}}
expect: Unknown
---
apiVersion: opentelemetry.io/v1alpha1
kind: TargetAllocator
metadata: {name: not-reconciled}
expect: Progressing
---
apiVersion: opentelemetry.io/v1alpha1
kind: TargetAllocator
metadata: {name: deployment-not-at-hand}
status: {version: 0.120.0}
expect: Unknown
---
apiVersion: opentelemetry.io/v1alpha1
kind: TargetAllocator
metadata: {name: deployment-ready}
status: {version: 0.120.0}
expect: Ready
evidence:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: pods, generation: 1, ownerReferences: [{kind: TargetAllocator, name: deployment-ready}]}
  spec: {replicas: 1}
  status: {observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1}
---
apiVersion: opentelemetry.io/v1alpha1
kind: TargetAllocator
metadata: {name: deployment-starting}
status: {version: 0.120.0}
expect: Progressing
says: Deployment
evidence:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: pods, generation: 1, ownerReferences: [{kind: TargetAllocator, name: deployment-starting}]}
  spec: {replicas: 1}
  status: {observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 0, availableReplicas: 0}
---
apiVersion: opentelemetry.io/v1alpha1
kind: Instrumentation
metadata: {name: no-status}
expect: Ready
---
apiVersion: opentelemetry.io/v1alpha1
kind: Instrumentation
metadata: {name: edited, generation: 2}
status: {observedGeneration: 1, conditions: [{type: Ready, status: 'True', reason: Reconciled, observedGeneration: 1}]}
expect: Progressing
says: stale
