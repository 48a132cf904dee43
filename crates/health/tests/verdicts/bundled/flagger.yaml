apiVersion: flagger.app/v1beta1
kind: Canary
metadata: {name: initialized}
status: {phase: Initialized, conditions: [{type: Promoted, status: 'True', reason: Initialized}]}
expect: Ready
---
apiVersion: flagger.app/v1beta1
kind: Canary
metadata: {name: promoted}
status: {phase: Succeeded, conditions: [{type: Promoted, status: 'True', reason: Succeeded}]}
expect: Ready
---
apiVersion: flagger.app/v1beta1
kind: Canary
metadata: {name: primary-not-ready}
status: {phase: Succeeded}
expect: Progressing
says: Deployment
evidence:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: pods, generation: 1, ownerReferences: [{kind: Canary, name: primary-not-ready}]}
  spec: {replicas: 1}
  status: {observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 0, availableReplicas: 0}
---
apiVersion: flagger.app/v1beta1
kind: Canary
metadata: {name: new}
expect: Progressing
---
apiVersion: flagger.app/v1beta1
kind: Canary
metadata: {name: analysing}
status: {phase: Progressing, canaryWeight: 20, failedChecks: 2}
expect: Progressing
says: weight of 20; 2 checks failed
---
apiVersion: flagger.app/v1beta1
kind: Canary
metadata: {name: routing-back-to-the-primary}
status: {phase: Finalising}
expect: Progressing
---
apiVersion: flagger.app/v1beta1
kind: Canary
metadata: {name: awaiting-approval}
status:
  phase: WaitingPromotion
  conditions: [{type: Promoted, status: Unknown, reason: WaitingPromotion, message: Waiting for approval.}]
expect: Held
says: Waiting for approval
---
apiVersion: flagger.app/v1beta1
kind: Canary
metadata: {name: suspended}
spec: {suspend: true}
status: {phase: Succeeded}
expect: Held
---
apiVersion: flagger.app/v1beta1
kind: Canary
metadata: {name: rolled-back}
status:
  phase: Failed
  conditions: [{type: Promoted, status: 'False', reason: Failed, message: Canary analysis failed}]
expect: Failed
says: analysis failed
---
apiVersion: flagger.app/v1beta1
kind: MetricTemplate
metadata: {name: metric}
expect: Ready
---
apiVersion: flagger.app/v1beta1
kind: AlertProvider
metadata: {name: alerts}
expect: Ready
