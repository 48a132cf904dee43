apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: in-force}
status: {conditions: [{type: Ready, status: 'True', reason: Succeeded, message: Ready}]}
expect: Ready
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: new}
expect: Progressing
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: not-in-the-webhook-yet}
status: {conditions: [{type: Ready, status: 'False', reason: Failed, message: Not ready yet}]}
expect: Progressing
says: Not ready yet
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: flag-left-over}
status: {ready: false, conditions: [{type: Ready, status: 'True', reason: Succeeded}]}
expect: Ready
---
apiVersion: kyverno.io/v1
kind: Policy
metadata: {name: before-conditions}
status: {ready: true}
expect: Ready
---
apiVersion: policies.kyverno.io/v1beta1
kind: ValidatingPolicy
metadata: {name: configured}
status: {conditionStatus: {ready: true, conditions: [{type: WebhookConfigured, status: 'True'}]}, generated: false}
expect: Ready
---
apiVersion: policies.kyverno.io/v1beta1
kind: ValidatingPolicy
metadata: {name: lacks-permissions}
status:
  conditionStatus:
    ready: false
    conditions:
    - {type: WebhookConfigured, status: 'True'}
    - {type: RBACPermissionsGranted, status: 'False', reason: Failed, message: missing permissions}
expect: Progressing
says: missing permissions
---
apiVersion: policies.kyverno.io/v1beta1
kind: DeletingPolicy
metadata: {name: deletes-on-schedule}
status: {conditionStatus: {message: ''}}
expect: Ready
---
apiVersion: kyverno.io/v2
kind: ClusterCleanupPolicy
metadata: {name: cleans-on-schedule}
status: {lastExecutionTime: '2026-03-02T10:00:00Z'}
expect: Ready
---
apiVersion: kyverno.io/v2
kind: PolicyException
metadata: {name: exception}
expect: Ready
---
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata: {name: flag-beside-no-conditions}
status: {ready: true, conditions: []}
expect: Ready
