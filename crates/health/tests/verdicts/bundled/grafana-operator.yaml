apiVersion: grafana.integreatly.org/v1beta1
kind: Grafana
metadata: {name: complete, generation: 2}
status:
  stage: complete
  stageStatus: success
  conditions: [{type: GrafanaReady, status: 'True', observedGeneration: 2}]
expect: Ready
---
apiVersion: grafana.integreatly.org/v1beta1
kind: Grafana
metadata: {name: new, generation: 1}
expect: Progressing
---
apiVersion: grafana.integreatly.org/v1beta1
kind: Grafana
metadata: {name: edited, generation: 3}
status:
  stage: complete
  stageStatus: success
  conditions: [{type: GrafanaReady, status: 'True', observedGeneration: 2}]
expect: Progressing
says: stale
---
apiVersion: grafana.integreatly.org/v1beta1
kind: Grafana
metadata: {name: stage-is-retried}
status: {stage: complete, stageStatus: failed, lastMessage: connection refused}
expect: Progressing
says: connection refused
---
apiVersion: grafana.integreatly.org/v1beta1
kind: Grafana
metadata: {name: suspended}
spec: {suspend: true}
status: {stage: complete, stageStatus: success}
expect: Held
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaDashboard
metadata: {name: applied, generation: 2}
status: {conditions: [{type: DashboardSynchronized, status: 'True', reason: ApplySuccessful, observedGeneration: 2}]}
expect: Ready
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaDashboard
metadata: {name: new-dashboard, generation: 1}
expect: Progressing
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaDashboard
metadata: {name: edited-dashboard, generation: 3}
status: {conditions: [{type: DashboardSynchronized, status: 'True', reason: ApplySuccessful, observedGeneration: 2}]}
expect: Progressing
says: stale
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaDashboard
metadata: {name: edit-refused, generation: 3}
status:
  conditions:
  - {type: DashboardSynchronized, status: 'True', reason: ApplySuccessful, observedGeneration: 2}
  - type: InvalidSpec
    status: 'True'
    reason: InvalidModelResolution
    message: unexpected end of JSON
    observedGeneration: 3
expect: Failed
says: unexpected end
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaDashboard
metadata: {name: configmap-not-created-yet}
status:
  conditions:
  - {type: InvalidSpec, status: 'True', reason: InvalidModelResolution, message: ConfigMap "boards" not found}
expect: Progressing
says: not found
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaDashboard
metadata: {name: no-instance}
status: {NoMatchingInstances: true, conditions: [{type: NoMatchingInstance, status: 'True', reason: EmptyAPIReply}]}
expect: Progressing
says: NoMatchingInstance
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaDashboard
metadata: {name: before-conditions}
status: {hash: 3f9a}
expect: Ready
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaDashboard
metadata: {name: no-instance-before-conditions}
status: {hash: 3f9a, NoMatchingInstances: true}
expect: Progressing
says: instanceSelector
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaDatasource
metadata: {name: apply-is-retried}
status:
  hash: 3f9a
  conditions:
  - {type: DatasourceSynchronized, status: 'False', reason: ApplyFailed, message: failed for 1 out of 2 instances}
expect: Progressing
says: 1 out of 2
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaAlertRuleGroup
metadata: {name: folder-absent}
status:
  conditions:
  - {type: AlertGroupSynchronized, status: 'True'}
  - {type: NoMatchingFolder, status: 'True', reason: NotFound}
expect: Progressing
says: NoMatchingFolder
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaNotificationPolicy
metadata: {name: routes-loop}
status: {conditions: [{type: NotificationPolicyLoopDetected, status: 'True'}]}
expect: Failed
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaFolder
metadata: {name: suspended-folder}
spec: {suspend: true}
expect: Held
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaDatasource
metadata: {name: hash-beside-no-conditions}
status: {hash: abc, conditions: []}
expect: Ready
