# CloudNativePG

# CloudNativePG's phases are sentences, its Ready only mirrors them, and annotations can freeze both.
- apiVersion: postgresql.cnpg.io/v1
  kind: Cluster
  unknown: metadata.?annotations[?'cnpg.io/reconciliationLoop'].orValue('') == 'disabled'
  held: >-
    metadata.?annotations[?'cnpg.io/hibernation'].orValue('') == 'on'
    || !(metadata.?annotations[?'cnpg.io/fencedInstances'].orValue('') in ['', '[]'])
    || status.?phase.orValue('') in ['Waiting for user action', 'Cluster upgrade delayed']
  failed: >-
    status.?phase.orValue('').startsWith('Cluster cannot')
    || status.?phase.orValue('') in ['Cluster is unrecoverable and needs manual intervention', 'Invalid cluster definition',
                                     'Unable to create required cluster objects', 'Cluster has incomplete or invalid image catalog']
  current: >-
    status.?phase.orValue('') == 'Cluster in healthy state'
    && status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True')
    && [status.?instances.orValue(0), status.?readyInstances.orValue(0)].all(n, n == spec.?instances.orValue(1))
    && status.?currentPrimary.orValue('') != '' && status.currentPrimary == status.?targetPrimary.orValue('')
    && (!has(spec.imageName) || status.?image.orValue(spec.imageName) == spec.imageName)
  available: status.?readyInstances.orValue(0) > 0
  message: >-
    [metadata.?annotations[?'cnpg.io/reconciliationLoop'].orValue('') == 'disabled' ? 'reconciliation is disabled' : '',
     metadata.?annotations[?'cnpg.io/hibernation'].orValue('') == 'on' ? 'it is hibernated' : '',
     metadata.?annotations[?'cnpg.io/fencedInstances'].orValue('') in ['', '[]'] ? '' : 'instances are fenced',
     status.?phase.orValue(''), status.?phaseReason.orValue(''),
     string(status.?readyInstances.orValue(0)) + ' of ' + string(spec.?instances.orValue(1)) + ' instances ready'
    ].filter(part, part != '').join('; ')
