apiVersion: apps.kruise.io/v1alpha1
kind: CloneSet
metadata: {name: rolled-out, generation: 1}
spec: {replicas: 2}
status: {observedGeneration: 1, replicas: 2, readyReplicas: 2, availableReplicas: 2, updatedReplicas: 2}
expect: Ready
---
apiVersion: apps.kruise.io/v1alpha1
kind: CloneSet
metadata: {name: new, generation: 1}
spec: {replicas: 0}
expect: Progressing
---
apiVersion: apps.kruise.io/v1alpha1
kind: CloneSet
metadata: {name: updating, generation: 1}
spec: {replicas: 2}
status: {observedGeneration: 1, replicas: 2, readyReplicas: 2, availableReplicas: 2, updatedReplicas: 1}
expect: Progressing
says: 1 of 2
---
apiVersion: apps.kruise.io/v1alpha1
kind: CloneSet
metadata: {name: partition-finished, generation: 1}
spec: {replicas: 3, updateStrategy: {partition: 50%}}
status: {observedGeneration: 1, replicas: 3, readyReplicas: 3, availableReplicas: 3, updatedReplicas: 1}
expect: Ready
---
apiVersion: apps.kruise.io/v1alpha1
kind: CloneSet
metadata: {name: partition-of-a-rollout, generation: 1, annotations: {rollouts.kruise.io/in-progressing: '{}'}}
spec: {replicas: 1, updateStrategy: {partition: 100%}}
status: {observedGeneration: 1, replicas: 1, readyReplicas: 1, availableReplicas: 1}
expect: Progressing
says: Rollout
---
apiVersion: apps.kruise.io/v1alpha1
kind: CloneSet
metadata: {name: over-quota, generation: 1}
spec: {replicas: 2}
status: {observedGeneration: 1, conditions: [{type: FailedScale, status: 'True', message: exceeded quota}]}
expect: Progressing
says: exceeded quota
---
apiVersion: apps.kruise.io/v1alpha1
kind: CloneSet
metadata: {name: paused}
spec: {updateStrategy: {paused: true}}
expect: Held
---
apiVersion: apps.kruise.io/v1alpha1
kind: CloneSet
metadata: {name: past-its-deadline}
status: {conditions: [{type: Progressing, status: 'False', reason: ProgressDeadlineExceeded}]}
expect: Failed
---
apiVersion: apps.kruise.io/v1beta1
kind: StatefulSet
metadata: {name: ordinal-partition-finished, generation: 1}
spec: {replicas: 3, updateStrategy: {rollingUpdate: {partition: 2}}}
status: {observedGeneration: 1, replicas: 3, readyReplicas: 3, availableReplicas: 3, updatedReplicas: 1}
expect: Ready
---
apiVersion: apps.kruise.io/v1beta1
kind: StatefulSet
metadata: {name: on-delete, generation: 1}
spec: {replicas: 1, updateStrategy: {type: OnDelete}}
status: {observedGeneration: 1, replicas: 1, readyReplicas: 1, availableReplicas: 1}
expect: Held
says: OnDelete
---
apiVersion: apps.kruise.io/v1alpha1
kind: UnitedDeployment
metadata: {name: subsets-ready, generation: 1}
spec: {replicas: 2}
status: {observedGeneration: 1, replicas: 2, readyReplicas: 2, updatedReplicas: 2}
expect: Ready
---
apiVersion: apps.kruise.io/v1alpha1
kind: UnitedDeployment
metadata: {name: subset-partition-finished, generation: 1}
spec: {replicas: 2, updateStrategy: {manualUpdate: {partitions: {east: 1}}}}
status: {observedGeneration: 1, replicas: 2, readyReplicas: 2, updatedReplicas: 1}
expect: Ready
---
apiVersion: apps.kruise.io/v1alpha1
kind: UnitedDeployment
metadata: {name: none-ready, generation: 1}
spec: {replicas: 2}
status: {observedGeneration: 1, replicas: 2, updatedReplicas: 2}
expect: Progressing
---
apiVersion: apps.kruise.io/v1alpha1
kind: DaemonSet
metadata: {name: on-every-node, generation: 1}
status: {observedGeneration: 1, desiredNumberScheduled: 3, numberAvailable: 3, updatedNumberScheduled: 3}
expect: Ready
---
apiVersion: apps.kruise.io/v1alpha1
kind: DaemonSet
metadata: {name: one-node-old, generation: 1}
status: {observedGeneration: 1, desiredNumberScheduled: 3, numberAvailable: 3, updatedNumberScheduled: 2}
expect: Progressing
---
apiVersion: apps.kruise.io/v1alpha1
kind: DaemonSet
metadata: {name: daemons-paused}
spec: {updateStrategy: {rollingUpdate: {paused: true}}}
expect: Held
---
apiVersion: apps.kruise.io/v1alpha1
kind: SidecarSet
metadata: {name: matches-no-pod, generation: 1}
status: {observedGeneration: 1, matchedPods: 0}
expect: Ready
---
apiVersion: apps.kruise.io/v1alpha1
kind: SidecarSet
metadata: {name: sidecars-updating, generation: 1}
status: {observedGeneration: 1, matchedPods: 2, readyPods: 2, updatedPods: 1}
expect: Progressing
---
apiVersion: apps.kruise.io/v1alpha1
kind: SidecarSet
metadata: {name: not-update, generation: 1}
spec: {updateStrategy: {type: NotUpdate}}
status: {observedGeneration: 1, matchedPods: 2, readyPods: 2, updatedPods: 1}
expect: Held
says: NotUpdate
---
apiVersion: apps.kruise.io/v1alpha1
kind: BroadcastJob
metadata: {name: completed}
status: {phase: completed, desired: 2, succeeded: 2}
expect: Ready
---
apiVersion: apps.kruise.io/v1alpha1
kind: BroadcastJob
metadata: {name: running}
status: {phase: running, desired: 2, succeeded: 1, active: 1}
expect: Progressing
---
apiVersion: apps.kruise.io/v1alpha1
kind: BroadcastJob
metadata: {name: open-for-new-nodes}
spec: {completionPolicy: {type: Never}}
status: {phase: running, desired: 2, succeeded: 2}
expect: Ready
---
apiVersion: apps.kruise.io/v1alpha1
kind: BroadcastJob
metadata: {name: completed-with-a-failure}
status: {phase: completed, desired: 2, succeeded: 1, failed: 1}
expect: Failed
says: 1 failed
---
apiVersion: apps.kruise.io/v1alpha1
kind: BroadcastJob
metadata: {name: paused-by-a-failure}
status: {phase: paused, desired: 2, failed: 1}
expect: Held
---
apiVersion: apps.kruise.io/v1alpha1
kind: ImagePullJob
metadata: {name: pull-failed}
status: {completionTime: '2026-03-02T10:00:00Z', desired: 2, succeeded: 1, failed: 1, failedNodes: [node-2]}
expect: Failed
says: node-2
---
apiVersion: apps.kruise.io/v1alpha1
kind: AdvancedCronJob
metadata: {name: scheduled}
expect: Ready
---
apiVersion: apps.kruise.io/v1alpha1
kind: AdvancedCronJob
metadata: {name: schedule-paused}
spec: {paused: true}
expect: Held
---
apiVersion: apps.kruise.io/v1alpha1
kind: WorkloadSpread
metadata: {name: observed, generation: 1}
status: {observedGeneration: 1}
expect: Ready
---
apiVersion: apps.kruise.io/v1alpha1
kind: WorkloadSpread
metadata: {name: not-observed, generation: 1}
expect: Progressing
---
apiVersion: policy.kruise.io/v1alpha1
kind: PodUnavailableBudget
metadata: {name: met, generation: 1}
status: {observedGeneration: 1, currentAvailable: 3, desiredAvailable: 2}
expect: Ready
---
apiVersion: policy.kruise.io/v1alpha1
kind: PodUnavailableBudget
metadata: {name: not-met, generation: 1}
status: {observedGeneration: 1, currentAvailable: 1, desiredAvailable: 2}
expect: Progressing
---
apiVersion: rollouts.kruise.io/v1beta1
kind: Rollout
metadata: {name: released}
status:
  phase: Healthy
  conditions: [{type: Progressing, status: 'False', reason: Completed}, {type: Succeeded, status: 'True'}]
expect: Ready
---
apiVersion: rollouts.kruise.io/v1beta1
kind: Rollout
metadata: {name: no-workload}
status: {phase: Initial, message: Workload Not Found}
expect: Progressing
says: Workload Not Found
---
apiVersion: rollouts.kruise.io/v1beta1
kind: Rollout
metadata: {name: timed-pause}
spec: {strategy: {canary: {steps: [{pause: {duration: 60}}, {pause: {}}]}}}
status: {phase: Progressing, canaryStatus: {currentStepIndex: 1, currentStepState: StepPaused}}
expect: Progressing
---
apiVersion: rollouts.kruise.io/v1beta1
kind: Rollout
metadata: {name: awaiting-approval}
spec: {strategy: {blueGreen: {steps: [{pause: {duration: 60}}, {pause: {}}]}}}
status: {phase: Progressing, blueGreenStatus: {currentStepIndex: 2, currentStepState: StepPaused}}
expect: Held
---
apiVersion: rollouts.kruise.io/v1beta1
kind: Rollout
metadata: {name: cancelled}
status:
  phase: Healthy
  conditions: [{type: Progressing, status: 'False', reason: Completed}, {type: Succeeded, status: 'False'}]
expect: Failed
says: cancelled
---
apiVersion: apps.kruise.io/v1alpha1
kind: StatefulSet
metadata: {name: before-available-replicas, generation: 1}
spec: {replicas: 2}
status: {observedGeneration: 1, replicas: 2, readyReplicas: 2, updatedReplicas: 2}
expect: Ready
