apiVersion: storage.cnrm.cloud.google.com/v1beta1
kind: StorageBucket
metadata: {name: up-to-date, generation: 2}
status: {observedGeneration: 2, conditions: [{type: Ready, status: 'True', reason: UpToDate}]}
expect: Ready
---
apiVersion: storage.cnrm.cloud.google.com/v1beta1
kind: StorageBucket
metadata: {name: new, generation: 1}
expect: Progressing
---
apiVersion: storage.cnrm.cloud.google.com/v1beta1
kind: StorageBucket
metadata: {name: edited, generation: 3}
status: {observedGeneration: 2, conditions: [{type: Ready, status: 'True', reason: UpToDate}]}
expect: Progressing
says: stale
---
apiVersion: storage.cnrm.cloud.google.com/v1beta1
kind: StorageBucket
metadata: {name: denied}
status: {conditions: [{type: Ready, status: 'False', reason: UpdateFailed, message: 'Update call failed: Error 403'}]}
expect: Progressing
says: Error 403
---
apiVersion: storage.cnrm.cloud.google.com/v1beta1
kind: StorageBucket
metadata: {name: immutable-field-edited}
status:
  conditions:
  - {type: Ready, status: 'False', reason: UpdateFailed, message: 'cannot make changes to immutable field(s): location'}
expect: Failed
says: location
---
apiVersion: storage.cnrm.cloud.google.com/v1beta1
kind: StorageBucket
metadata: {name: managed-elsewhere}
status: {conditions: [{type: Ready, status: 'False', reason: ManagementConflict}]}
expect: Failed
---
apiVersion: sql.cnrm.cloud.google.com/v1beta1
kind: SQLUser
metadata: {name: instance-not-created-yet}
status:
  conditions: [{type: Ready, status: 'False', reason: DependencyNotFound, message: SQLInstance main is not found}]
expect: Progressing
says: is not found
---
apiVersion: sql.cnrm.cloud.google.com/v1beta1
kind: SQLUser
metadata: {name: secret-lacks-the-key}
status: {conditions: [{type: Ready, status: 'False', reason: DependencyInvalid}]}
expect: Failed
---
apiVersion: compute.cnrm.cloud.google.com/v1beta1
kind: ComputeInstance
metadata: {name: stopped-as-asked}
spec: {desiredStatus: TERMINATED}
status: {currentStatus: TERMINATED, conditions: [{type: Ready, status: 'True', reason: UpToDate}]}
expect: Ready
---
apiVersion: core.cnrm.cloud.google.com/v1beta1
kind: ConfigConnectorContext
metadata: {name: healthy}
status: {healthy: true}
expect: Ready
---
apiVersion: core.cnrm.cloud.google.com/v1beta1
kind: ConfigConnectorContext
metadata: {name: unhealthy}
status: {healthy: false, errors: [no service account]}
expect: Progressing
