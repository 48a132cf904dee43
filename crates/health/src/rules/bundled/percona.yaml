# Percona Operator for PostgreSQL, API v2: percona/controller/pgcluster/status.go at 03a81a6.

# Percona's `state` counts the pods that exist, so it reads "ready" while one is absent.
- apiVersion: pgv2.percona.com/v2
  kind: PerconaPGCluster
  when: has(status.state) || has(spec.unmanaged)
  unknown: spec.?unmanaged.orValue(false)
  held: spec.?pause.orValue(false) && status.?state.orValue('') == 'paused'
  inProgress: spec.?pause.orValue(false) || status.isTrue('PGBackRestoreProgressing')
  current: >-
    status.?state.orValue('') == 'ready'
    && status.?postgres.?ready.orValue(0) == spec.?instances.orValue([]).map(i, i.?replicas.orValue(1)).sum()
    && status.?pgbouncer.?ready.orValue(0)
       == (spec.?proxy.?pgBouncer.hasValue() ? spec.proxy.pgBouncer.?replicas.orValue(1) : 0)
  available: status.?postgres.?ready.orValue(0) > 0
  message: >-
    spec.?unmanaged.orValue(false) ? 'spec.unmanaged freezes its status'
    : 'state is ' + status.?state.orValue('not set') + '; ' + string(status.?postgres.?ready.orValue(0)) + ' of '
      + string(spec.?instances.orValue([]).map(i, i.?replicas.orValue(1)).sum()) + ' instances and '
      + string(status.?pgbouncer.?ready.orValue(0)) + ' pgBouncer pods ready'
