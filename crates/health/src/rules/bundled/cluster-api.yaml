# Cluster API, v1beta1 and v1beta2. api/core/v1beta2: cluster_types.go at 0295be4, machine_types.go at 048876a,
# machine_phase_types.go at f49a071, machinepool_types.go at 0288f90, machinehealthcheck_types.go at 06fe51d and
# v1beta1_condition_consts.go at 0c34b97. api/addons/v1beta2 at 18f7f63. The status code of the MachineSet,
# MachineDeployment, KubeadmControlPlane and ClusterClass controllers at 030322a, 14430e0, 0288f90 and 0ca8d56.
#
# From 1.9, a v1beta1 object also carries the conditions of v1beta2, under status.v1beta2.

# Nothing is made from these until something refers to them. A machine template's status has only its capacity.
- apiVersion: "*.cluster.x-k8s.io/v1beta2"
  when: kind.endsWith('Template') || kind.endsWith('Identity') && !has(status.conditions)
  current: true
  message: &configuration "'it exists, and its kind has no progress to report'"

- apiVersion: cluster.x-k8s.io/v1beta2
  kind: MachineDrainRule
  current: true
  message: *configuration

# The phase stays Provisioned, and Ready or Available stays True, all through an upgrade. A Machine that is not
# UpToDate differs from its owner's template, not from its own spec.
- apiVersion: cluster.x-k8s.io/v1beta2
  kind: [Cluster, Machine]
  held: &paused >-
    spec.?paused.orValue(false) || 'cluster.x-k8s.io/paused' in metadata.?annotations.orValue({})
    || [status, status.?v1beta2.orValue({})].exists(s, s.isTrue('Paused')
         && s.condition('Paused').observedGeneration in [0, metadata.?generation.orValue(0)])
  failed: &terminal has(status.failureReason) || has(status.failureMessage) || status.?phase.orValue('') == 'Failed'
  current: >-
    status.?phase.orValue('') == (kind == 'Cluster' ? 'Provisioned' : 'Running')
    && (kind == 'Machine' || status.isTrue('Ready') || status.isTrue('Available')
        || !has(status.conditions) && status.?controlPlaneReady.orValue(false))
    && ['Ready', 'Available', 'TopologyReconciled', 'NodeHealthy']
         .all(name, status.condition(name).status in ['', 'True'])
    && ![status, status.?v1beta2.orValue({})].exists(s, s.?conditions.orValue([]).exists(c,
         c.type in ['RollingOut', 'ScalingUp', 'ScalingDown', 'Remediating', 'Updating'] ? c.status == 'True'
         : c.status == 'False' && c.type.matches('^(Ready|(Workers)?Available|.*Machines(Ready|UpToDate))$')))
  available: status.isTrue('Ready') || status.isTrue('Available') || status.isTrue('ControlPlaneAvailable')
  reason: status.?failureReason.orValue('')
  message: &account >-
    [spec.?paused.orValue(false) || 'cluster.x-k8s.io/paused' in metadata.?annotations.orValue({})
       ? 'it is paused' : size(status) == 0 ? 'its controller has not seen it yet' : '',
     status.?failureMessage.orValue(''),
     has(status.phase) ? 'phase is ' + status.phase : '',
     has(spec.replicas)
       ? string(status.?readyReplicas.orValue(0)) + ' of ' + string(spec.replicas) + ' machines ready' : '',
     has(status.upToDateReplicas) || has(status.updatedReplicas)
       ? string(status.?upToDateReplicas.orValue(status.?updatedReplicas.orValue(0))) + ' up to date' : '',
     has(status.expectedMachines)
       ? string(status.?currentHealthy.orValue(0)) + ' of ' + string(status.expectedMachines)
         + ' machines healthy' : '',
     (status.?conditions.orValue([]) + status.?v1beta2.?conditions.orValue([]))
       .filter(c, c.type in ['VariablesReady', 'VariablesReconciled'] || (c.status == 'True')
         == (c.type in ['Paused', 'RollingOut', 'ScalingUp', 'ScalingDown', 'Remediating', 'Updating', 'Deleting']))
       .map(c, c.type + ' is ' + c.status + (c.?message.orValue('') == '' ? '' : ': ' + c.message)).join('; ')
    ].filter(part, part != '').join('; ')

# An annotation on the topology holds back the upgrade of some workers, until a person removes it.
- apiVersion: cluster.x-k8s.io/v1beta2
  kind: Cluster
  when: >-
    status.isFalse('TopologyReconciled') && status.condition('TopologyReconciled').reason.endsWith('UpgradeDeferred')
    && status.?observedGeneration.orValue(0) in [0, metadata.?generation.orValue(0)]
  held: true
  current: false
  reason: status.condition('TopologyReconciled').reason
  message: *account

# The counters decide, since conditions are left over when a set is scaled to zero. Only a MachineDeployment replaces
# machines itself. Its old count of updated ones follows a new template at once, and the new count a moment later.
- apiVersion: cluster.x-k8s.io/v1beta2
  kind: [MachineDeployment, MachineSet, MachinePool]
  held: *paused
  failed: *terminal
  current: >-
    has(status.observedGeneration) && status.?phase.orValue('Running') == 'Running'
    && status.?unavailableReplicas.orValue(0) == 0
    && ([status.?replicas.orValue(0), status.?readyReplicas.orValue(0)]
        + (kind == 'MachineDeployment' ? [status.?upToDateReplicas.orValue(status.?updatedReplicas.orValue(0))] : [])
        + [status.?availableReplicas, status.?deprecated.?v1beta1.?updatedReplicas].unwrapOpt()
       ).all(count, count == spec.?replicas.orValue(1))
    && (spec.?replicas.orValue(1) == 0
        || !status.isFalse('Ready') && !status.isTrue('RollingOut') && !status.isTrue('Remediating'))
  available: status.?readyReplicas.orValue(0) > 0
  reason: status.?failureReason.orValue('')
  message: *account

# A control plane that runs on Machines, whoever provides it. A managed one is left to the generic rule.
- apiVersion: controlplane.cluster.x-k8s.io/v1beta2
  when: has(spec.replicas)
  held: *paused
  failed: *terminal
  current: >-
    (status.isTrue('Ready') || status.isTrue('Available') || status.?ready.orValue(false))
    && ([status.?replicas.orValue(0), status.?readyReplicas.orValue(0)]
        + [status.?availableReplicas, status.?upToDateReplicas, status.?updatedReplicas].unwrapOpt()
       ).all(count, count == spec.replicas)
    && (!has(spec.version) || status.?version.orValue(spec.version).contains(spec.version))
    && !['RollingOut', 'Remediating'].exists(name, status.isTrue(name))
    && !['Ready', 'Available', 'MachinesSpecUpToDate', 'EtcdClusterHealthy', 'ControlPlaneComponentsHealthy']
          .exists(name, status.isFalse(name))
  available: status.?readyReplicas.orValue(0) > 0
  reason: status.?failureReason.orValue('')
  message: *account

- apiVersion: cluster.x-k8s.io/v1beta2
  kind: MachineHealthCheck
  held: *paused
  current: >-
    (status.isTrue('RemediationAllowed') || has(status.expectedMachines)) && !status.isFalse('RemediationAllowed')
    && status.?currentHealthy.orValue(0) >= status.?expectedMachines.orValue(0)
  message: *account

# RefVersionsUpToDate is False for a mere warning, and Unknown when a template cannot be read.
- apiVersion: cluster.x-k8s.io/v1beta2
  kind: ClusterClass
  held: *paused
  current: >-
    (status.isTrue('VariablesReady') || status.isTrue('VariablesReconciled'))
    && status.condition('RefVersionsUpToDate').status != 'Unknown'
  message: *account

# A set that selects no cluster is observed, and gets no condition.
- apiVersion: addons.cluster.x-k8s.io/v1beta2
  kind: ClusterResourceSet
  held: *paused
  failed: status.condition('ResourcesApplied').reason == 'WrongSecretType'
  current: >-
    status.isTrue('ResourcesApplied')
    || has(status.observedGeneration) && status.condition('ResourcesApplied').status == ''
  reason: status.condition('ResourcesApplied').reason
  message: >-
    [status.condition(status.isTrue('Paused') ? 'Paused' : 'ResourcesApplied')].map(c,
      c.status != '' ? c.type + ' is ' + c.status + (c.message == '' ? '' : ': ' + c.message)
      : has(status.observedGeneration) ? 'it selects no cluster' : 'its controller has not seen it yet')[0]
