apiVersion: pgv2.percona.com/v2
kind: PerconaPGCluster
metadata: {name: healthy, generation: 2}
spec: {instances: [{name: a, replicas: 2}, {name: b}], proxy: {pgBouncer: {replicas: 2}}}
status: {observedGeneration: 2, state: ready, postgres: {size: 3, ready: 3}, pgbouncer: {size: 2, ready: 2}}
expect: Ready
---
apiVersion: pgv2.percona.com/v2
kind: PerconaPGCluster
metadata: {name: one-pod-absent, generation: 2}
spec: {instances: [{name: a, replicas: 2}, {name: b}], proxy: {pgBouncer: {replicas: 2}}}
status: {observedGeneration: 2, state: ready, postgres: {size: 2, ready: 2}, pgbouncer: {size: 2, ready: 2}}
expect: Progressing
---
apiVersion: pgv2.percona.com/v2
kind: PerconaPGCluster
metadata: {name: one-pgbouncer-absent, generation: 2}
spec: {instances: [{name: a, replicas: 2}, {name: b}], proxy: {pgBouncer: {replicas: 2}}}
status: {observedGeneration: 2, state: ready, postgres: {size: 3, ready: 3}, pgbouncer: {size: 1, ready: 1}}
expect: Progressing
---
apiVersion: pgv2.percona.com/v2
kind: PerconaPGCluster
metadata: {name: no-proxy, generation: 2}
spec: {instances: [{name: a, replicas: 2}, {name: b}]}
status: {observedGeneration: 2, state: ready, postgres: {size: 3, ready: 3}}
expect: Ready
---
apiVersion: pgv2.percona.com/v2
kind: PerconaPGCluster
metadata: {name: initializing, generation: 2}
spec: {instances: [{name: a, replicas: 2}, {name: b}], proxy: {pgBouncer: {replicas: 2}}}
status: {observedGeneration: 2, state: initializing, postgres: {size: 3, ready: 3}, pgbouncer: {size: 2, ready: 2}}
expect: Progressing
---
apiVersion: pgv2.percona.com/v2
kind: PerconaPGCluster
metadata: {name: stale, generation: 2}
spec: {instances: [{name: a, replicas: 2}, {name: b}], proxy: {pgBouncer: {replicas: 2}}}
status: {observedGeneration: 1, state: ready, postgres: {size: 3, ready: 3}, pgbouncer: {size: 2, ready: 2}}
expect: Progressing
---
apiVersion: pgv2.percona.com/v2
kind: PerconaPGCluster
metadata: {name: restoring, generation: 2}
spec: {instances: [{name: a, replicas: 2}, {name: b}], proxy: {pgBouncer: {replicas: 2}}}
status:
  observedGeneration: 2
  state: ready
  postgres: {size: 3, ready: 3}
  pgbouncer: {size: 2, ready: 2}
  conditions:
  - {type: PGBackRestoreProgressing, status: 'True'}
expect: Progressing
---
apiVersion: pgv2.percona.com/v2
kind: PerconaPGCluster
metadata: {name: stopping, generation: 2}
spec: {instances: [{name: a, replicas: 2}, {name: b}], proxy: {pgBouncer: {replicas: 2}}, pause: true}
status: {observedGeneration: 2, state: stopping, postgres: {size: 3, ready: 3}, pgbouncer: {size: 2, ready: 2}}
expect: Progressing
---
apiVersion: pgv2.percona.com/v2
kind: PerconaPGCluster
metadata: {name: paused, generation: 2}
spec: {instances: [{name: a, replicas: 2}, {name: b}], proxy: {pgBouncer: {replicas: 2}}, pause: true}
status: {observedGeneration: 2, state: paused, postgres: {size: 3, ready: 3}, pgbouncer: {size: 2, ready: 2}}
expect: Held
---
apiVersion: pgv2.percona.com/v2
kind: PerconaPGCluster
metadata: {name: unmanaged, generation: 2}
spec: {instances: [{name: a, replicas: 2}, {name: b}], proxy: {pgBouncer: {replicas: 2}}, unmanaged: true}
status: {observedGeneration: 2, state: ready, postgres: {size: 3, ready: 3}, pgbouncer: {size: 2, ready: 2}}
expect: Unknown
---
apiVersion: pgv2.percona.com/v2
kind: PerconaPGCluster
metadata: {name: no-status, generation: 2}
spec: {instances: [{name: a, replicas: 2}, {name: b}], proxy: {pgBouncer: {replicas: 2}}}
expect: Unknown
---
apiVersion: pgv2.percona.com/v2
kind: PerconaPGCluster
metadata: {name: managed-and-new, generation: 2}
spec: {unmanaged: false, pause: true, instances: [{name: a}]}
expect: Progressing
