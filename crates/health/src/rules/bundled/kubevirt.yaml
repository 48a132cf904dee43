# KubeVirt: staging/src/kubevirt.io/api/snapshot/v1beta1/types.go at 05b337f, api/pool/v1alpha1/types.go at 03e0571, and
# copies whose commit is not known of api/core/v1/types.go, pkg/virt-controller/watch/vm/vm.go and
# pkg/virt-operator/util/client.go. containerized-data-importer: pkg/controller/datavolume/conditions.go at 0f09b24.

# desiredGeneration is the generation that the controller has seen, and observedGeneration the one that the guest was
# started from. Both stand still while it is off. After a live update they differ for good, so RestartRequired decides,
# except in the versions before live updates, which have no status.runStrategy.
- apiVersion: kubevirt.io/v1
  kind: VirtualMachine
  observedGeneration: "status.?created.orValue(false) ? status.?desiredGeneration.orValue(0) : 0"
  held: >-
    status.isTrue('Paused') || status.isTrue('RestartRequired')
    || status.?ready.orValue(false) && !has(status.runStrategy)
       && status.?observedGeneration.orValue(0) < status.?desiredGeneration.orValue(0)
    || !status.?ready.orValue(false) && !has(status.stateChangeRequests)
       && status.?printableStatus.orValue(status.?created.orValue(false) ? '' : 'Stopped') == 'Stopped'
       && (!spec.?running.orValue(true) || spec.?runStrategy.orValue('') in ['Halted', 'Manual']
           || spec.?runStrategy.orValue('') in ['Once', 'RerunOnFailure']
              && spec.runStrategy == status.?runStrategy.orValue(''))
  failed: status.?printableStatus.orValue('') in ['CrashLoopBackOff', 'ImagePullBackOff']
  current: >-
    status.?ready.orValue(false) && status.?printableStatus.orValue('Running') in ['Running', 'Migrating']
    && spec.?running.orValue(true) && spec.?runStrategy.orValue('') != 'Halted' && !has(status.stateChangeRequests)
    && !['Failure', 'HotVCPUChange', 'HotMemoryChange', 'VolumesChange'].exists(name, status.isTrue(name))
    && !status.isFalse('Synchronized')
  available: status.?ready.orValue(false)
  reason: "status.isTrue('RestartRequired') ? 'RestartRequired' : status.?printableStatus.orValue('')"
  message: &guest >-
    (['it is ' + status.?printableStatus.orValue(
                   status.?phase.orValue(status.?ready.orValue(false) ? 'Running' : 'not running'))]
     + (status.?observedGeneration.orValue(0) < status.?desiredGeneration.orValue(0)
        ? ['it was started from an earlier template'] : [])
     + status.?conditions.orValue([])
         .filter(c, c.type in ['Ready', 'Synchronized', 'PodScheduled'] ? c.status == 'False'
                    : c.status == 'True' && c.type.matches('^(Paused|RestartRequired|Failure|.*Change)$'))
         .map(c, c.type + ' is ' + c.status + (has(c.message) ? ': ' + c.message : ''))
    ).join('; ')

# That a guest cannot be migrated, or has no agent, is no fault. Succeeded means that it was shut down.
- apiVersion: kubevirt.io/v1
  kind: VirtualMachineInstance
  held: status.isTrue('Paused') || status.?phase.orValue('') == 'Succeeded'
  failed: status.?phase.orValue('') == 'Failed'
  current: status.?phase.orValue('') == 'Running' && status.isTrue('Ready') && !status.isFalse('Synchronized')
  message: *guest

- apiVersion: kubevirt.io/v1
  kind: VirtualMachineInstanceMigration
  failed: status.?phase.orValue('') == 'Failed'
  current: status.?phase.orValue('') == 'Succeeded'
  reason: &phase status.?phase.orValue('')
  message: >-
    (['phase is ' + status.?phase.orValue('not set yet')] + [status.?migrationState.?failureReason].unwrapOpt())
      .join(': ')

- &set
  apiVersion: kubevirt.io/v1
  kind: VirtualMachineInstanceReplicaSet
  held: spec.?paused.orValue(false)
  current: >-
    [status.?replicas.orValue(0), status.?readyReplicas.orValue(0)].all(count, count == spec.?replicas.orValue(1))
    && !status.isTrue('ReplicaFailure')
  available: status.?readyReplicas.orValue(0) > 0
  message: >-
    [spec.?paused.orValue(false) ? 'spec.paused is set' : '',
     string(status.?readyReplicas.orValue(0)) + ' of ' + string(spec.?replicas.orValue(1)) + ' guests ready',
     status.condition('ReplicaFailure').message
    ].filter(part, part != '').join('; ')
- {<<: *set, apiVersion: pool.kubevirt.io/v1alpha1, kind: VirtualMachinePool}

# The phase stays Deployed through an update. An error is retried, but a second installation is ignored.
- apiVersion: kubevirt.io/v1
  kind: KubeVirt
  failed: status.condition('Synchronized').reason == 'ExistingDeployment' && !status.isTrue('Available')
  current: >-
    status.?phase.orValue('') == 'Deployed' && status.isTrue('Available')
    && !status.isTrue('Progressing') && !status.isTrue('Degraded')
    && status.?observedDeploymentID.orValue('') == status.?targetDeploymentID.orValue('')
  available: status.isTrue('Available')
  message: >-
    (['Available', 'Synchronized'].map(name, status.condition(name).message).filter(text, text != '')
     + ['phase is ' + status.?phase.orValue('not set yet')])[0]

# A snapshot's errors are retried until its deadline.
- apiVersion: snapshot.kubevirt.io/v1beta1
  kind: [VirtualMachineSnapshot, VirtualMachineSnapshotContent, VirtualMachineRestore]
  failed: status.?phase.orValue('') == 'Failed' || status.isTrue('Failure')
  current: status.?readyToUse.orValue(false) || status.?complete.orValue(false)
  reason: >-
    status.?phase.orValue(
      status.isTrue('Failure') ? 'Failed' : status.?complete.orValue(false) ? 'Complete' : 'InProgress')
  message: >-
    status.isTrue('Failure') ? status.condition('Failure').reason
    : status.?readyToUse.orValue(false) || status.?complete.orValue(false) ? 'it is complete'
    : status.?error.?message.orValue('it is not complete yet')

- &configuration
  apiVersion: instancetype.kubevirt.io/v1beta1
  current: true
  message: "'it exists, and its kind has no progress to report'"
- {<<: *configuration, apiVersion: migrations.kubevirt.io/v1alpha1, kind: MigrationPolicy}

# Like a claim, a volume that waits for its first consumer has gone as far as it can. An importer that fails is
# restarted. Paused is a staged import that waits for its next checkpoint.
- apiVersion: cdi.kubevirt.io/v1beta1
  kind: DataVolume
  held: status.?phase.orValue('') == 'Paused'
  failed: status.?phase.orValue('') == 'Failed' || status.condition('Bound').reason == 'ClaimLost'
  current: status.?phase.orValue('') in ['Succeeded', 'WaitForFirstConsumer', 'PendingPopulation']
  available: status.?phase.orValue('') == 'Succeeded'
  reason: *phase
  message: >-
    (['phase is ' + status.?phase.orValue('not set yet'),
      status.?progress.orValue('N/A') == 'N/A' ? '' : status.progress + ' done']
     + ['Bound', 'Running'].filter(name, status.isFalse(name)).map(name, status.condition(name).message)
    ).filter(part, part != '').join('; ')
