apiVersion: postgres-operator.crunchydata.com/v1
kind: PostgresCluster
metadata: {name: healthy, generation: 2}
spec: {instances: [{name: '', replicas: 2}], proxy: {pgBouncer: {}}}
status:
  observedGeneration: 2
  instances:
  - {name: '00', replicas: 2, readyReplicas: 2, updatedReplicas: 2}
  proxy:
    pgBouncer: {readyReplicas: 1}
  conditions:
  - {type: ProxyAvailable, status: 'True'}
expect: Ready
---
apiVersion: postgres-operator.crunchydata.com/v1
kind: PostgresCluster
metadata: {name: one-not-updated, generation: 2}
spec: {instances: [{name: '', replicas: 2}], proxy: {pgBouncer: {}}}
status:
  observedGeneration: 2
  instances:
  - {name: '00', replicas: 2, readyReplicas: 2, updatedReplicas: 1}
  proxy:
    pgBouncer: {readyReplicas: 1}
  conditions:
  - {type: ProxyAvailable, status: 'True'}
expect: Progressing
---
apiVersion: postgres-operator.crunchydata.com/v1
kind: PostgresCluster
metadata: {name: old-set-remains, generation: 2}
spec: {instances: [{name: '', replicas: 2}], proxy: {pgBouncer: {}}}
status:
  observedGeneration: 2
  instances:
  - {name: '00', replicas: 2, readyReplicas: 2, updatedReplicas: 2}
  - {name: old}
  proxy:
    pgBouncer: {readyReplicas: 1}
  conditions:
  - {type: ProxyAvailable, status: 'True'}
expect: Progressing
---
apiVersion: postgres-operator.crunchydata.com/v1
kind: PostgresCluster
metadata: {name: set-renamed, generation: 2}
spec: {instances: [{name: renamed, replicas: 2}], proxy: {pgBouncer: {}}}
status:
  observedGeneration: 2
  instances:
  - {name: '00', replicas: 2, readyReplicas: 2, updatedReplicas: 2}
  proxy:
    pgBouncer: {readyReplicas: 1}
  conditions:
  - {type: ProxyAvailable, status: 'True'}
expect: Progressing
---
apiVersion: postgres-operator.crunchydata.com/v1
kind: PostgresCluster
metadata: {name: proxy-not-ready, generation: 2}
spec: {instances: [{name: '', replicas: 2}], proxy: {pgBouncer: {}}}
status:
  observedGeneration: 2
  instances:
  - {name: '00', replicas: 2, readyReplicas: 2, updatedReplicas: 2}
  conditions:
  - {type: ProxyAvailable, status: 'True'}
expect: Progressing
---
apiVersion: postgres-operator.crunchydata.com/v1
kind: PostgresCluster
metadata: {name: no-proxy, generation: 2}
spec: {instances: [{name: '', replicas: 2}]}
status: {observedGeneration: 2, instances: [{name: '00', replicas: 2, readyReplicas: 2, updatedReplicas: 2}]}
expect: Ready
---
apiVersion: postgres-operator.crunchydata.com/v1
kind: PostgresCluster
metadata: {name: shutting-down, generation: 2}
spec: {instances: [{name: '', replicas: 2}], proxy: {pgBouncer: {}}, shutdown: true}
status:
  observedGeneration: 2
  instances:
  - {name: '00', replicas: 2, readyReplicas: 2, updatedReplicas: 2}
  proxy:
    pgBouncer: {readyReplicas: 1}
  conditions:
  - {type: ProxyAvailable, status: 'True'}
expect: Progressing
---
apiVersion: postgres-operator.crunchydata.com/v1
kind: PostgresCluster
metadata: {name: shut-down, generation: 2}
spec: {instances: [{name: '', replicas: 2}], proxy: {pgBouncer: {}}, shutdown: true}
status:
  observedGeneration: 2
  instances:
  - {name: '00'}
  proxy:
    pgBouncer: {readyReplicas: 1}
  conditions:
  - {type: ProxyAvailable, status: 'True'}
expect: Held
---
apiVersion: postgres-operator.crunchydata.com/v1
kind: PostgresCluster
metadata: {name: paused-and-stale, generation: 2}
spec: {instances: [{name: '', replicas: 2}], proxy: {pgBouncer: {}}, paused: true}
status:
  observedGeneration: 1
  instances:
  - {name: '00', replicas: 2, readyReplicas: 2, updatedReplicas: 2}
  proxy:
    pgBouncer: {readyReplicas: 1}
  conditions:
  - {type: ProxyAvailable, status: 'True'}
expect: Held
---
apiVersion: postgres-operator.crunchydata.com/v1
kind: PostgresCluster
metadata: {name: says-paused, generation: 2}
spec: {instances: [{name: '', replicas: 2}], proxy: {pgBouncer: {}}}
status:
  observedGeneration: 2
  instances:
  - {name: '00', replicas: 2, readyReplicas: 2, updatedReplicas: 2}
  proxy:
    pgBouncer: {readyReplicas: 1}
  conditions:
  - {type: Progressing, status: 'False', reason: Paused, observedGeneration: 2}
expect: Held
---
apiVersion: postgres-operator.crunchydata.com/v1
kind: PostgresCluster
metadata: {name: resize-failed, generation: 2}
spec: {instances: [{name: '', replicas: 2}], proxy: {pgBouncer: {}}}
status:
  observedGeneration: 2
  instances:
  - {name: '00', replicas: 2, readyReplicas: 2, updatedReplicas: 2}
  proxy:
    pgBouncer: {readyReplicas: 1}
  conditions:
  - {type: PersistentVolumeResizeError, status: 'True'}
expect: Failed
---
apiVersion: postgres-operator.crunchydata.com/v1
kind: PostgresCluster
metadata: {name: no-status, generation: 2}
spec: {instances: [{name: '', replicas: 2}], proxy: {pgBouncer: {}}}
expect: Progressing
---
apiVersion: postgres-operator.crunchydata.com/v1
kind: PostgresCluster
metadata: {name: no-spec, generation: 2}
expect: Progressing
---
apiVersion: postgres-operator.crunchydata.com/v1
kind: PostgresCluster
metadata: {name: repository-host-down, generation: 2}
spec: {instances: [{name: a}]}
status:
  observedGeneration: 2
  instances: [{name: a, replicas: 1, readyReplicas: 1, updatedReplicas: 1}]
  pgbackrest: {repoHost: {ready: false}}
expect: Progressing
says: repository host
