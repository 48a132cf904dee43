# MinIO Operator, API v2: pkg/controller/main-controller.go at f202f9c and 024c61d, monitoring.go at 024d4af.

# `Initialized` ends the operator's work, even if no pod runs. The drives' health follows, except in older versions.
# `availableReplicas` is written even when it is zero.
- apiVersion: minio.min.io/v2
  kind: Tenant
  failed: >-
    status.?currentState.orValue('') in [
      'Statefulset not controlled by operator', 'Another MinIO Tenant already exists in the namespace',
      'Tenant credentials are not set properly', 'Different versions across MinIO Pools', 'Pool Decommissioning Not Allowed']
  current: >-
    status.?currentState.orValue('') == 'Initialized'
    && (has(status.healthStatus) ? status.healthStatus == 'green'
        : !has(status.availableReplicas)
          || status.availableReplicas >= spec.?pools.orValue([]).map(pool, pool.?servers.orValue(0)).sum())
    && (!has(status.pools) || size(status.pools) >= size(spec.?pools.orValue([]))
        && status.pools.all(pool, pool.?state.orValue('') == 'PoolInitialized'))
  available: >-
    has(status.healthStatus) ? status.healthStatus != 'red'
    : has(status.availableReplicas) ? status.availableReplicas > 0 : status.?currentState.orValue('') == 'Initialized'
  message: >-
    [status.?currentState.orValue(''), has(status.healthStatus) ? 'health is ' + status.healthStatus : '',
     status.?healthMessage.orValue(''),
     !has(status.availableReplicas) ? '' : string(status.availableReplicas) + ' of '
       + string(spec.?pools.orValue([]).map(pool, pool.?servers.orValue(0)).sum()) + ' servers available'
    ].filter(part, part != '').join('; ')

# A binding is only read when a client asks for credentials.
- apiVersion: sts.min.io/v1beta1
  kind: PolicyBinding
  when: status.?currentState.orValue('') == ''
  current: true
  message: "'it exists, and its kind has no progress to report'"
