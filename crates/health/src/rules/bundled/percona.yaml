# Percona Operator for PostgreSQL

# Percona's `state` counts the pods that exist, so it reads "ready" while one is absent.
- apiVersion: pgv2.percona.com/v2
  kind: PerconaPGCluster
  when: has(status.state) || has(spec.unmanaged)
  unknown: spec.?unmanaged.orValue(false)
  held: spec.?pause.orValue(false) && status.state == 'paused'
  inProgress: >-
    spec.?pause.orValue(false)
    || status.?conditions.orValue([]).exists(c, c.type == 'PGBackRestoreProgressing' && c.status == 'True')
  current: >-
    status.state == 'ready'
    && status.?postgres.?ready.orValue(0) == spec.instances.map(i, i.?replicas.orValue(1)).sum()
    && status.?pgbouncer.?ready.orValue(0)
       == (spec.?proxy.?pgBouncer.hasValue() ? spec.proxy.pgBouncer.?replicas.orValue(1) : 0)
  available: status.?postgres.?ready.orValue(0) > 0
  message: >-
    spec.?unmanaged.orValue(false) ? 'spec.unmanaged freezes its status'
    : 'state is ' + status.state + '; ' + string(status.?postgres.?ready.orValue(0)) + ' of '
      + string(spec.instances.map(i, i.?replicas.orValue(1)).sum()) + ' instances and '
      + string(status.?pgbouncer.?ready.orValue(0)) + ' pgBouncer pods ready'
