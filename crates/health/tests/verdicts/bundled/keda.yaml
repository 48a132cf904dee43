apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: idle, generation: 2}
status:
  conditions:
  - {type: Ready, status: 'True', reason: ScaledObjectReady}
  - {type: Active, status: 'False', reason: ScalerNotActive}
  - {type: Fallback, status: Unknown}
  - {type: Paused, status: Unknown}
expect: Ready
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: fallback-removed, generation: 2}
status:
  conditions:
  - {type: Ready, status: 'True', reason: ScaledObjectReady}
  - {type: Fallback, status: 'True', reason: FallbackExists}
  externalMetricNames: [s0-queue]
  health: {s0-queue: {status: Failing}}
expect: Ready
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: failing-trigger-removed, generation: 2}
spec: {fallback: {failureThreshold: 3, replicas: 6}}
status:
  conditions: [{type: Ready, status: 'True', reason: ScaledObjectReady}]
  externalMetricNames: [s0-queue]
  health: {s0-queue: {status: Happy}, s1-old: {status: Failing}}
expect: Ready
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: new, generation: 2}
status: {conditions: [{type: Ready, status: Unknown}, {type: Active, status: Unknown}]}
expect: Progressing
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: fallen-back, generation: 2}
spec: {fallback: {failureThreshold: 3, replicas: 6}}
status:
  conditions:
  - {type: Ready, status: 'True', reason: ScaledObjectReady}
  - {type: Fallback, status: 'True', reason: FallbackExists, message: a trigger falls back}
expect: Progressing
says: a trigger falls back
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: trigger-failing, generation: 2}
spec: {fallback: {failureThreshold: 3, replicas: 6}}
status:
  conditions: [{type: Ready, status: 'True', reason: ScaledObjectReady}]
  externalMetricNames: [s0-queue]
  health: {s0-queue: {status: Failing}}
expect: Progressing
says: s0-queue is failing
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: autoscaler-has-no-metrics, generation: 2}
status:
  conditions:
  - {type: Ready, status: 'True', reason: ScaledObjectReady}
  - {type: HPAActive, status: 'False', reason: HPAMetricsUnavailable, message: no metrics}
expect: Progressing
says: no metrics
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: target-missing, generation: 2}
status: {conditions: [{type: Ready, status: 'False', reason: ScaledObjectCheckFailed, message: bad scaleTargetRef}]}
expect: Progressing
says: scaleTargetRef
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: pinned, generation: 2, annotations: {autoscaling.keda.sh/paused-replicas: '0'}}
status: {conditions: [{type: Ready, status: 'True', reason: ScaledObjectReady}]}
expect: Held
says: paused
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {name: minimum-above-maximum, generation: 2}
status:
  conditions:
  - type: Ready
    status: 'False'
    reason: ScaledObjectCheckFailed
    message: incorrect Idle/Min/Max Replica Counts specification
expect: Failed
---
apiVersion: keda.sh/v1alpha1
kind: ScaledJob
metadata: {name: paused, generation: 2}
status: {conditions: [{type: Ready, status: 'True'}, {type: Paused, status: 'True', reason: ScaledJobPaused}]}
expect: Held
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata: {name: in-use, generation: 2}
status: {scaledobjects: worker}
expect: Ready
