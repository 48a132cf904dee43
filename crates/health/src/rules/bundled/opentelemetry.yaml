# The OpenTelemetry Operator, internal/status: collector/{collector,handle}.go at d93707a and 013307d,
# collector/collector.go for API v1alpha1 at 15a5161, instrumentation/handle.go at 07fc90f and targetallocator/handle.go
# at 738fbda.

# The status has a count such as "2/3" of ready and existing pods, which older versions leave out for a DaemonSet.
# Ready, where there is one, says only that the workload was written. Admission may change an image's registry.
- apiVersion: opentelemetry.io/v1beta1
  kind: OpenTelemetryCollector
  unknown: spec.?managementState.orValue('') == 'unmanaged'
  inProgress: >-
    status.isFalse('Ready')
    || spec.?mode.orValue('') != 'sidecar' && has(spec.image) && has(status.image)
       && !status.image.contains(spec.image.substring(spec.image.lastIndexOf('/') + 1))
  current: >-
    has(status.version) && (
      spec.?mode.orValue('') == 'sidecar'
      || ownedWorkloads > 0 && (spec.?mode.orValue('') == 'daemonset' || !status.?scale.?statusReplicas.hasValue())
      || [status.?scale.?statusReplicas.orValue('').split('/')].all(pods, size(pods) == 2 && pods[0] == pods[1]
           && (has(spec.autoscaler) || spec.?mode.orValue('') == 'daemonset' ? pods[0] != '0'
               : pods[0] == string(spec.?replicas.orValue(1)))))
  available: spec.?mode.orValue('') == 'sidecar' || !status.?scale.?statusReplicas.orValue('0/').startsWith('0/')
  message: >-
    spec.?managementState.orValue('') == 'unmanaged' ? 'spec.managementState freezes its status'
    : status.isFalse('Ready') ? status.condition('Ready').message
    : !has(status.version) ? 'the operator has not reconciled it yet'
    : spec.?mode.orValue('') == 'sidecar' ? 'it is injected into pods as they are created'
    : status.?scale.?statusReplicas.hasValue()
      ? status.scale.statusReplicas + ' pods ready' + (has(status.image) ? ', with ' + status.image : '')
    : 'its status has no count of ready pods, so its workload is the evidence'

# Their status has only a version, so their Deployment is the evidence.
- apiVersion: opentelemetry.io/v1alpha1
  kind: [TargetAllocator, OpAMPBridge]
  when: "!has(status.conditions)"
  unknown: has(status.version) && ownedWorkloads == 0
  current: has(status.version)
  message: >-
    !has(status.version) ? 'the operator has not reconciled it yet'
    : ownedWorkloads == 0 ? 'its Deployment is not at hand, and the status cannot tell whether it runs'
    : 'its Deployment is ready'

# A webhook reads it when a pod is created. Only recent versions write a status.
- apiVersion: opentelemetry.io/v1alpha1
  kind: Instrumentation
  when: "!has(status.conditions)"
  current: true
  message: "'it exists, and its kind has no progress to report'"
