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
