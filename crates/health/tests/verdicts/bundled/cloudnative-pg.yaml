apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata: {name: healthy, generation: 2}
spec: {instances: 3, imageName: 'pg:17'}
status:
  phase: Cluster in healthy state
  instances: 3
  readyInstances: 3
  image: pg:17
  currentPrimary: pg-1
  targetPrimary: pg-1
  conditions:
  - {type: Ready, status: 'True'}
expect: Ready
---
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata: {name: scaled-up, generation: 2}
spec: {instances: 4, imageName: 'pg:17'}
status:
  phase: Cluster in healthy state
  instances: 3
  readyInstances: 3
  image: pg:17
  currentPrimary: pg-1
  targetPrimary: pg-1
  conditions:
  - {type: Ready, status: 'True'}
expect: Progressing
---
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata: {name: new-image, generation: 2}
spec: {instances: 3, imageName: 'pg:18'}
status:
  phase: Cluster in healthy state
  instances: 3
  readyInstances: 3
  image: pg:17
  currentPrimary: pg-1
  targetPrimary: pg-1
  conditions:
  - {type: Ready, status: 'True'}
expect: Progressing
---
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata: {name: switching-over, generation: 2}
spec: {instances: 3, imageName: 'pg:17'}
status:
  phase: Cluster in healthy state
  instances: 3
  readyInstances: 3
  image: pg:17
  currentPrimary: pg-1
  targetPrimary: pg-2
  conditions:
  - {type: Ready, status: 'True'}
expect: Progressing
---
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata: {name: failing-over, generation: 2}
spec: {instances: 3, imageName: 'pg:17'}
status:
  phase: Failing over
  instances: 3
  readyInstances: 3
  image: pg:17
  currentPrimary: pg-1
  targetPrimary: pg-1
  conditions:
  - {type: Ready, status: 'True'}
expect: Progressing
---
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata: {name: waits-for-a-person, generation: 2}
spec: {instances: 3, imageName: 'pg:17'}
status:
  phase: Waiting for user action
  instances: 3
  readyInstances: 3
  image: pg:17
  currentPrimary: pg-1
  targetPrimary: pg-1
  conditions:
  - {type: Ready, status: 'True'}
expect: Held
---
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata: {name: cannot-proceed, generation: 2}
spec: {instances: 3, imageName: 'pg:17'}
status:
  phase: Cluster cannot proceed to reconciliation
  instances: 3
  readyInstances: 3
  image: pg:17
  currentPrimary: pg-1
  targetPrimary: pg-1
  conditions:
  - {type: Ready, status: 'True'}
expect: Failed
---
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata: {name: hibernated, generation: 2, annotations: {cnpg.io/hibernation: 'on'}}
spec: {instances: 3, imageName: 'pg:17'}
status:
  phase: Cluster in healthy state
  instances: 3
  readyInstances: 3
  image: pg:17
  currentPrimary: pg-1
  targetPrimary: pg-1
  conditions:
  - {type: Ready, status: 'True'}
expect: Held
---
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata: {name: fenced, generation: 2, annotations: {cnpg.io/fencedInstances: '["*"]'}}
spec: {instances: 3, imageName: 'pg:17'}
status:
  phase: Cluster in healthy state
  instances: 3
  readyInstances: 3
  image: pg:17
  currentPrimary: pg-1
  targetPrimary: pg-1
  conditions:
  - {type: Ready, status: 'True'}
expect: Held
---
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata: {name: none-fenced, generation: 2, annotations: {cnpg.io/fencedInstances: '[]'}}
spec: {instances: 3, imageName: 'pg:17'}
status:
  phase: Cluster in healthy state
  instances: 3
  readyInstances: 3
  image: pg:17
  currentPrimary: pg-1
  targetPrimary: pg-1
  conditions:
  - {type: Ready, status: 'True'}
expect: Ready
---
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata: {name: not-reconciled, generation: 2, annotations: {cnpg.io/reconciliationLoop: disabled}}
spec: {instances: 3, imageName: 'pg:17'}
status:
  phase: Cluster in healthy state
  instances: 3
  readyInstances: 3
  image: pg:17
  currentPrimary: pg-1
  targetPrimary: pg-1
  conditions:
  - {type: Ready, status: 'True'}
expect: Unknown
---
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata: {name: no-conditions-in-an-older-version, generation: 2}
status: {phase: Cluster in healthy state, instances: 1, readyInstances: 1, currentPrimary: pg-1, targetPrimary: pg-1}
expect: Ready
---
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata: {name: last-backup-failed, generation: 2}
status:
  phase: Cluster in healthy state
  instances: 1
  readyInstances: 1
  currentPrimary: pg-1
  targetPrimary: pg-1
  conditions:
  - {type: Ready, status: 'True'}
  - {type: ContinuousArchiving, status: 'True'}
  - {type: LastBackupSucceeded, status: 'False', reason: LastBackupFailed}
expect: Ready
---
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata: {name: error-of-a-removed-role, generation: 2}
spec: {managed: {roles: [{name: app}]}}
status:
  phase: Cluster in healthy state
  instances: 1
  readyInstances: 1
  currentPrimary: pg-1
  targetPrimary: pg-1
  managedRolesStatus: {byStatus: {reconciled: [app]}, cannotReconcile: {old: [it owns a table]}}
expect: Ready
---
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata: {name: archiving-broken, generation: 2}
status:
  phase: Cluster in healthy state
  instances: 1
  readyInstances: 1
  currentPrimary: pg-1
  targetPrimary: pg-1
  conditions:
  - {type: Ready, status: 'True'}
  - {type: ContinuousArchiving, status: 'False', reason: ContinuousArchivingFailing, message: the archive is not empty}
expect: Progressing
says: the archive is not empty
---
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata: {name: role-not-made, generation: 2}
spec: {managed: {roles: [{name: app}]}}
status:
  phase: Cluster in healthy state
  instances: 1
  readyInstances: 1
  currentPrimary: pg-1
  targetPrimary: pg-1
  managedRolesStatus: {cannotReconcile: {app: [no such parent]}}
expect: Progressing
says: 'role app: no such parent'
---
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata: {name: role-pending, generation: 2}
spec: {managed: {roles: [{name: app}]}}
status:
  phase: Cluster in healthy state
  instances: 1
  readyInstances: 1
  currentPrimary: pg-1
  targetPrimary: pg-1
  managedRolesStatus: {byStatus: {pending-reconciliation: [app]}}
expect: Progressing
says: 'role app: pending'
---
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata: {name: tablespace-pending, generation: 2}
status:
  phase: Cluster in healthy state
  instances: 1
  readyInstances: 1
  currentPrimary: pg-1
  targetPrimary: pg-1
  tablespacesStatus: [{name: cold, state: pending}]
expect: Progressing
says: tablespace cold
---
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata: {name: volume-resizing, generation: 2}
status:
  phase: Cluster in healthy state
  instances: 1
  readyInstances: 1
  currentPrimary: pg-1
  targetPrimary: pg-1
  resizingPVC: [pg-1]
expect: Progressing
says: pg-1 is being resized
---
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata: {name: plugin-not-loaded-yet, generation: 2}
status: {phase: Cluster cannot proceed to reconciliation due to an unknown plugin being required}
expect: Progressing
---
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata: {name: upgrade-delayed-by-a-timer, generation: 2}
status: {phase: Cluster upgrade delayed}
expect: Progressing
---
apiVersion: postgresql.cnpg.io/v1
kind: Cluster
metadata: {name: unrecoverable, generation: 2}
status: {phase: Cluster is unrecoverable and needs manual intervention}
expect: Failed
---
apiVersion: postgresql.cnpg.io/v1
kind: Pooler
metadata: {name: active, generation: 2}
spec: {instances: 2}
status: {phase: active, instances: 2}
expect: Ready
---
apiVersion: postgresql.cnpg.io/v1
kind: Pooler
metadata: {name: deployment-available, generation: 2}
status: {instances: 1}
expect: Ready
evidence:
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: pooler, generation: 1, ownerReferences: [{kind: Pooler, name: deployment-available}]}
  spec: {replicas: 1}
  status: {observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1}
---
apiVersion: postgresql.cnpg.io/v1
kind: Pooler
metadata: {name: deployment-not-at-hand, generation: 2}
spec: {instances: 2}
status: {instances: 2}
expect: Unknown
says: not at hand
---
apiVersion: postgresql.cnpg.io/v1
kind: Pooler
metadata: {name: scaling, generation: 2}
spec: {instances: 3}
status: {instances: 2}
expect: Progressing
says: 2 of 3
---
apiVersion: postgresql.cnpg.io/v1
kind: Pooler
metadata: {name: paused, generation: 2}
spec: {pgbouncer: {paused: true}}
status: {phase: paused, instances: 1}
expect: Held
---
apiVersion: postgresql.cnpg.io/v1
kind: Pooler
metadata: {name: failed, generation: 2}
status: {phase: failed, phaseReason: no such image}
expect: Failed
says: no such image
---
apiVersion: postgresql.cnpg.io/v1
kind: Backup
metadata: {name: completed, generation: 2}
status: {phase: completed}
expect: Ready
---
apiVersion: postgresql.cnpg.io/v1
kind: Backup
metadata: {name: running, generation: 2}
status: {phase: running}
expect: Progressing
---
apiVersion: postgresql.cnpg.io/v1
kind: Backup
metadata: {name: failed, generation: 2}
status: {phase: failed, error: no such bucket}
expect: Failed
says: no such bucket
---
apiVersion: postgresql.cnpg.io/v1
kind: ScheduledBackup
metadata: {name: scheduled, generation: 2}
status: {lastCheckTime: '2026-03-02T10:00:00Z'}
expect: Ready
---
apiVersion: postgresql.cnpg.io/v1
kind: ScheduledBackup
metadata: {name: new, generation: 2}
expect: Progressing
---
apiVersion: postgresql.cnpg.io/v1
kind: ScheduledBackup
metadata: {name: suspended, generation: 2}
spec: {suspend: true}
expect: Held
---
apiVersion: postgresql.cnpg.io/v1
kind: Database
metadata: {name: applied, generation: 2}
status: {applied: true, observedGeneration: 2}
expect: Ready
---
apiVersion: postgresql.cnpg.io/v1
kind: Database
metadata: {name: edited, generation: 2}
status: {applied: true, observedGeneration: 1}
expect: Progressing
says: stale
---
apiVersion: postgresql.cnpg.io/v1
kind: Database
metadata: {name: edit-names-no-owner, generation: 2}
status: {applied: false, observedGeneration: 1, message: no such role}
expect: Progressing
says: no such role
---
apiVersion: postgresql.cnpg.io/v1
kind: Subscription
metadata: {name: new, generation: 2}
expect: Progressing
says: not applied
---
apiVersion: postgresql.cnpg.io/v1
kind: ImageCatalog
metadata: {name: exists, generation: 2}
expect: Ready
---
apiVersion: barmancloud.cnpg.io/v1
kind: ObjectStore
metadata: {name: exists, generation: 2}
expect: Ready
---
apiVersion: postgresql.cnpg.io/v1
kind: Pooler
metadata: {name: inactive}
spec: {instances: 1}
status: {phase: inactive, instances: 1}
expect: Progressing
says: phase is inactive
