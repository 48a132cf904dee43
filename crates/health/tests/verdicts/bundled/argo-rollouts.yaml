apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: healthy, generation: 2}
status: {observedGeneration: '2', phase: Healthy, replicas: 1, updatedReplicas: 1, availableReplicas: 1}
expect: Ready
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: workload-observed, generation: 2, annotations: {rollout.argoproj.io/workload-generation: '5'}}
spec: {workloadRef: {name: web}}
status:
  observedGeneration: '2'
  phase: Healthy
  replicas: 1
  updatedReplicas: 1
  availableReplicas: 1
  workloadObservedGeneration: '5'
expect: Ready
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: workload-edited, generation: 2, annotations: {rollout.argoproj.io/workload-generation: '5'}}
spec: {workloadRef: {name: web}}
status:
  observedGeneration: '2'
  phase: Healthy
  replicas: 1
  updatedReplicas: 1
  availableReplicas: 1
  workloadObservedGeneration: '4'
expect: Progressing
says: earlier generation of web
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: new, generation: 2}
expect: Progressing
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: edited, generation: 2}
status: {observedGeneration: '1', phase: Healthy, replicas: 1, updatedReplicas: 1, availableReplicas: 1}
expect: Progressing
says: stale
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: timed-pause, generation: 2}
spec: {strategy: {canary: {steps: [{pause: {duration: 1m}}, {pause: {}}]}}}
status: {observedGeneration: '2', phase: Paused, pauseConditions: [{reason: CanaryPauseStep}], currentStepIndex: 0}
expect: Progressing
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: open-pause, generation: 2}
spec: {strategy: {canary: {steps: [{pause: {duration: 1m}}, {pause: {}}]}}}
status: {observedGeneration: '2', phase: Paused, pauseConditions: [{reason: CanaryPauseStep}], currentStepIndex: 1}
expect: Held
says: promote
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: edited-during-a-pause, generation: 2}
spec: {strategy: {canary: {steps: [{pause: {duration: 1m}}, {pause: {}}]}}}
status: {observedGeneration: '1', phase: Paused, pauseConditions: [{reason: CanaryPauseStep}], currentStepIndex: 1}
expect: Progressing
says: stale
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: timed-preview, generation: 2}
spec: {strategy: {blueGreen: {autoPromotionSeconds: 60}}}
status: {observedGeneration: '2', phase: Paused, pauseConditions: [{reason: BlueGreenPause}]}
expect: Progressing
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: open-preview, generation: 2}
spec: {strategy: {blueGreen: {autoPromotionEnabled: false}}}
status: {observedGeneration: '2', phase: Paused, pauseConditions: [{reason: BlueGreenPause}]}
expect: Held
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: inconclusive-analysis, generation: 2}
spec: {strategy: {canary: {steps: [{pause: {duration: 1m}}, {pause: {}}]}}}
status: {observedGeneration: '2', phase: Paused, pauseConditions: [{reason: InconclusiveAnalysisRun}]}
expect: Held
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: paused, generation: 2}
spec: {paused: true}
status: {observedGeneration: '2', phase: Paused}
expect: Held
says: spec.paused
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: aborted, generation: 2}
status:
  observedGeneration: '2'
  phase: Degraded
  message: the error rate is too high
  replicas: 1
  updatedReplicas: 1
  availableReplicas: 1
expect: Failed
says: error rate
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: promoted-with-no-phase, generation: 2}
spec: {strategy: {canary: {}}}
status:
  observedGeneration: 7c9f8d
  replicas: 1
  updatedReplicas: 1
  availableReplicas: 1
  currentPodHash: b
  canary: {stableRS: b}
expect: Ready
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: before-cutover-with-no-phase, generation: 2}
spec: {strategy: {blueGreen: {}}}
status: {replicas: 1, updatedReplicas: 1, availableReplicas: 1, currentPodHash: b, blueGreen: {activeSelector: a}}
expect: Progressing
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: timed-out-with-no-phase, generation: 2}
status: {conditions: [{type: Progressing, status: 'False', reason: ProgressDeadlineExceeded, message: it timed out}]}
expect: Failed
says: it timed out
---
apiVersion: argoproj.io/v1alpha1
kind: AnalysisRun
metadata: {name: successful, generation: 2}
status: {phase: Successful, metricResults: [{phase: Failed, dryRun: true}]}
expect: Ready
---
apiVersion: argoproj.io/v1alpha1
kind: AnalysisRun
metadata: {name: running, generation: 2}
status: {phase: Running}
expect: Progressing
---
apiVersion: argoproj.io/v1alpha1
kind: AnalysisRun
metadata: {name: inconclusive, generation: 2}
status: {phase: Inconclusive}
expect: Failed
---
apiVersion: argoproj.io/v1alpha1
kind: Experiment
metadata: {name: errored, generation: 2}
status: {phase: Error, message: no template}
expect: Failed
says: no template
---
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata: {name: exists, generation: 2}
expect: Ready
