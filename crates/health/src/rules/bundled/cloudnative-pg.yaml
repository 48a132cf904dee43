# CloudNativePG, API v1: cluster_types.go at 78b3ecc, pooler_types.go at 059eca7, backup_types.go at 0089840,
# database_funcs.go at 0e3b79b, scheduledbackup_controller.go at 0f38c98. The Barman Cloud plugin's objectstore_types.go
# at 009a66e. That Pooler has no phase: those of 1.30 are known only from another project's list of them.

# Phases are sentences, Ready only mirrors them, and annotations can freeze both. A plugin may yet load. Archiving,
# roles, tablespaces and volumes are in the spec too, but fail or lag without touching the phase.
- apiVersion: postgresql.cnpg.io/v1
  kind: Cluster
  unknown: metadata.?annotations[?'cnpg.io/reconciliationLoop'].orValue('') == 'disabled'
  held: >-
    metadata.?annotations[?'cnpg.io/hibernation'].orValue('') == 'on'
    || !(metadata.?annotations[?'cnpg.io/fencedInstances'].orValue('') in ['', '[]'])
    || status.?phase.orValue('') == 'Waiting for user action'
  failed: >-
    status.?phase.orValue('').startsWith('Cluster cannot') && !status.phase.contains('plugin')
    || status.?phase.orValue('').contains('unrecoverable')
    || status.?phase.orValue('') in ['Invalid cluster definition', 'Unable to create required cluster objects',
                                     'Cluster has incomplete or invalid image catalog']
  current: >-
    status.?phase.orValue('') == 'Cluster in healthy state' && !status.isFalse('Ready')
    && [status.?instances.orValue(0), status.?readyInstances.orValue(0)].all(n, n == spec.?instances.orValue(1))
    && status.?currentPrimary.orValue('') != '' && status.currentPrimary == status.?targetPrimary.orValue('')
    && (!has(spec.imageName) || status.?image.orValue(spec.imageName) == spec.imageName)
    && !status.isFalse('ContinuousArchiving') && size(status.?resizingPVC.orValue([])) == 0
    && spec.?managed.?roles.orValue([]).all(r, !status.?managedRolesStatus.?cannotReconcile[?r.name].hasValue()
         && !(r.name in status.?managedRolesStatus.?byStatus[?'pending-reconciliation'].orValue([])))
    && status.?tablespacesStatus.orValue([]).all(t, t.?state.orValue('') != 'pending')
  available: status.?readyInstances.orValue(0) > 0
  message: >-
    ([metadata.?annotations[?'cnpg.io/reconciliationLoop'].orValue('') == 'disabled' ? 'reconciliation is disabled' : '',
      metadata.?annotations[?'cnpg.io/hibernation'].orValue('') == 'on' ? 'it is hibernated' : '',
      metadata.?annotations[?'cnpg.io/fencedInstances'].orValue('') in ['', '[]'] ? '' : 'instances are fenced',
      status.isFalse('ContinuousArchiving') ? 'WAL archiving fails: ' + status.condition('ContinuousArchiving').message : '']
     + status.?resizingPVC.orValue([]).map(claim, claim + ' is being resized')
     + spec.?managed.?roles.orValue([]).filter(r, status.?managedRolesStatus.?cannotReconcile[?r.name].hasValue()
           || r.name in status.?managedRolesStatus.?byStatus[?'pending-reconciliation'].orValue([]))
         .map(r, 'role ' + r.name + ': ' + status.managedRolesStatus.?cannotReconcile[?r.name].orValue(['pending']).join(', '))
     + status.?tablespacesStatus.orValue([]).filter(t, t.?state.orValue('') == 'pending')
         .map(t, 'tablespace ' + t.name + ': ' + t.?error.orValue('pending'))
     + [status.?phase.orValue(''), status.?phaseReason.orValue(''),
        string(status.?readyInstances.orValue(0)) + ' of ' + string(spec.?instances.orValue(1)) + ' instances ready']
    ).filter(part, part != '').join('; ')

# `instances` counts pods that may not run, and older versions have no phase. Then the Deployment is the evidence.
- apiVersion: postgresql.cnpg.io/v1
  kind: Pooler
  unknown: ownedWorkloads == 0 && !has(status.phase) && status.?instances.orValue(0) == spec.?instances.orValue(1)
  held: spec.?pgbouncer.?paused.orValue(false)
  failed: status.?phase.orValue('') == 'failed'
  current: status.?phase.orValue('active') == 'active' && status.?instances.orValue(0) == spec.?instances.orValue(1)
  message: >-
    [spec.?pgbouncer.?paused.orValue(false) ? 'spec.pgbouncer.paused is set' : '',
     has(status.phase) ? 'phase is ' + status.phase : '', status.?phaseReason.orValue(''),
     string(status.?instances.orValue(0)) + ' of ' + string(spec.?instances.orValue(1)) + ' pods exist',
     ownedWorkloads == 0 && !has(status.phase) ? 'its Deployment is not at hand to tell whether they run' : ''
    ].filter(part, part != '').join('; ')

# A backup is taken once.
- apiVersion: postgresql.cnpg.io/v1
  kind: Backup
  failed: status.?phase.orValue('') in ['failed', 'invalid backup definition']
  current: status.?phase.orValue('') == 'completed'
  message: "'phase is ' + status.?phase.orValue('not set') + (has(status.error) ? ': ' + status.error : '')"

# `lastCheckTime` is set once the operator has accepted the schedule, before any backup is due.
- apiVersion: postgresql.cnpg.io/v1
  kind: ScheduledBackup
  held: spec.?suspend.orValue(false)
  current: has(status.lastCheckTime)
  message: >-
    spec.?suspend.orValue(false) ? 'spec.suspend is set'
    : has(status.lastCheckTime) ? 'it is scheduled' : 'the operator has not scheduled it yet'

# An error is retried, and leaves the generation where it was, so the error is the better message.
- apiVersion: postgresql.cnpg.io/v1
  kind: [Database, DatabaseRole, Publication, Subscription]
  observedGeneration: "status.?applied.orValue(false) ? status.?observedGeneration.orValue(0) : 0"
  current: status.?applied.orValue(false)
  message: "status.?applied.orValue(false) ? 'it is applied' : status.?message.orValue('the primary has not applied it yet')"

# These are only read by the Clusters that name them.
- &configuration
  apiVersion: postgresql.cnpg.io/v1
  kind: [ImageCatalog, ClusterImageCatalog]
  current: true
  message: "'it exists, and its kind has no progress to report'"
- {<<: *configuration, apiVersion: barmancloud.cnpg.io/v1, kind: ObjectStore}
