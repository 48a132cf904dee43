# Crunchy Postgres for Kubernetes: v1/postgrescluster_types.go at 054ed38.

# Crunchy has no state and no Ready condition. A set with no name appears in the status under its index.
- apiVersion: postgres-operator.crunchydata.com/v1beta1
  kind: PostgresCluster
  held: >-
    spec.?paused.orValue(false)
    || status.isFalse('Progressing') && status.condition('Progressing').reason == 'Paused'
       && status.condition('Progressing').observedGeneration in [0, metadata.?generation.orValue(0)]
    || spec.?shutdown.orValue(false) && status.?instances.orValue([]).all(s, s.?replicas.orValue(0) == 0)
  inProgress: >-
    spec.?shutdown.orValue(false) || status.isTrue('PGBackRestoreProgressing') || status.isTrue('PersistentVolumeResizing')
  failed: status.isTrue('PersistentVolumeResizeError')
  current: >-
    has(spec.instances) && size(status.?instances.orValue([])) == size(spec.instances)
    && status.?pgbackrest.?repoHost.?ready.orValue(true)
    && spec.instances.all(i, status.instances.exists(s,
         (s.name == i.?name.orValue('') || i.?name.orValue('') == '' && !spec.instances.exists(o, o.?name.orValue('') == s.name))
         && [s.?replicas.orValue(0), s.?readyReplicas.orValue(0), s.?updatedReplicas.orValue(0)].all(n, n == i.?replicas.orValue(1))))
    && (!spec.?proxy.?pgBouncer.hasValue() || spec.proxy.pgBouncer.?replicas.orValue(1) == 0
        || status.isTrue('ProxyAvailable')
           && status.?proxy.?pgBouncer.?readyReplicas.orValue(0) == spec.proxy.pgBouncer.?replicas.orValue(1))
  available: status.?instances.orValue([]).exists(s, s.?readyReplicas.orValue(0) > 0)
  message: >-
    [string(status.?instances.orValue([]).map(s, s.?updatedReplicas.orValue(0)).sum()) + ' of '
       + string(spec.?instances.orValue([]).map(i, i.?replicas.orValue(1)).sum()) + ' instances updated',
     string(status.?instances.orValue([]).map(s, s.?readyReplicas.orValue(0)).sum()) + ' ready',
     status.?pgbackrest.?repoHost.?ready.orValue(true) ? '' : 'the repository host is not ready',
     spec.?paused.orValue(false) ? 'spec.paused is set' : '',
     spec.?shutdown.orValue(false) ? 'spec.shutdown is set' : '',
     status.?conditions.orValue([]).filter(c,
       c.type in ['PGBackRestoreProgressing', 'PersistentVolumeResizing', 'PersistentVolumeResizeError']
         ? c.status == 'True' : c.type in ['Progressing', 'ProxyAvailable'] && c.status == 'False'
     ).map(c, c.?message.orValue(c.type)).join('; ')
    ].filter(part, part != '').join('; ')
