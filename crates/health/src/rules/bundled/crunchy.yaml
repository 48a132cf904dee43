# Crunchy Postgres for Kubernetes

# Crunchy has no state and no Ready condition. A set with no name appears in the status under its index.
- apiVersion: postgres-operator.crunchydata.com/v1beta1
  kind: PostgresCluster
  held: >-
    spec.?paused.orValue(false)
    || status.?conditions.orValue([]).exists(c, c.type == 'Progressing' && c.status == 'False' && c.?reason.orValue('') == 'Paused'
       && c.?observedGeneration.orValue(0) in [0, metadata.?generation.orValue(0)])
    || spec.?shutdown.orValue(false) && status.?instances.orValue([]).all(s, s.?replicas.orValue(0) == 0)
  inProgress: >-
    spec.?shutdown.orValue(false)
    || status.?conditions.orValue([]).exists(c, c.type in ['PGBackRestoreProgressing', 'PersistentVolumeResizing'] && c.status == 'True')
  failed: status.?conditions.orValue([]).exists(c, c.type == 'PersistentVolumeResizeError' && c.status == 'True')
  current: >-
    size(status.?instances.orValue([])) == size(spec.instances)
    && spec.instances.all(i, status.instances.exists(s,
         (s.name == i.?name.orValue('') || i.?name.orValue('') == '' && !spec.instances.exists(o, o.?name.orValue('') == s.name))
         && [s.?replicas.orValue(0), s.?readyReplicas.orValue(0), s.?updatedReplicas.orValue(0)].all(n, n == i.?replicas.orValue(1))))
    && (!spec.?proxy.?pgBouncer.hasValue() || spec.proxy.pgBouncer.?replicas.orValue(1) == 0
        || status.?conditions.orValue([]).exists(c, c.type == 'ProxyAvailable' && c.status == 'True')
           && status.?proxy.?pgBouncer.?readyReplicas.orValue(0) == spec.proxy.pgBouncer.?replicas.orValue(1))
  available: status.?instances.orValue([]).exists(s, s.?readyReplicas.orValue(0) > 0)
  message: >-
    [string(status.?instances.orValue([]).map(s, s.?updatedReplicas.orValue(0)).sum()) + ' of '
       + string(spec.instances.map(i, i.?replicas.orValue(1)).sum()) + ' instances updated',
     string(status.?instances.orValue([]).map(s, s.?readyReplicas.orValue(0)).sum()) + ' ready',
     spec.?paused.orValue(false) ? 'spec.paused is set' : '',
     spec.?shutdown.orValue(false) ? 'spec.shutdown is set' : '',
     status.?conditions.orValue([]).filter(c,
       c.type in ['PGBackRestoreProgressing', 'PersistentVolumeResizing', 'PersistentVolumeResizeError']
         ? c.status == 'True' : c.type in ['Progressing', 'ProxyAvailable'] && c.status == 'False'
     ).map(c, c.?message.orValue(c.type)).join('; ')
    ].filter(part, part != '').join('; ')
