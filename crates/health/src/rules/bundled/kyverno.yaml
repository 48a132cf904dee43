# Kyverno: api/kyverno/v1/policy_status.go at 2867f0a, api/kyverno/v2/{cleanup_policy,policy_exception}_types.go at
# 124708c and 07de6f8, and pkg/controllers/policystatus/controller.go at 021e531. DeletingPolicy is from a copy whose
# commit is not known.

# Ready is False, with the reason Failed, until the webhook has the policy. The condition has replaced the flag, which
# may be left over. The rules that Kyverno generates are also in the status, and say nothing of its health.
- apiVersion: kyverno.io/v1
  kind: [ClusterPolicy, Policy]
  current: "status.condition('Ready').status == '' ? status.?ready.orValue(false) : status.isTrue('Ready')"
  message: >-
    status.isFalse('Ready') ? status.condition('Ready').message
    : status.isTrue('Ready') || status.?ready.orValue(false)
      ? 'the policy is in force' : 'the policy is not in force yet'

# Policies in CEL keep their conditions one level down.
- apiVersion: policies.kyverno.io/v1beta1
  current: status.?conditionStatus.?ready.orValue(false)
  message: >-
    status.?conditionStatus.?ready.orValue(false) ? 'the policy is in force'
    : (status.?conditionStatus.?conditions.orValue([]).filter(c, c.status != 'True').map(c, c.?message.orValue(c.type))
       + ['the policy is not in force yet'])[0]

# An exception has no status, and a policy that deletes has only the time of its last run.
- &configuration
  apiVersion: kyverno.io/v2
  kind: [PolicyException, CleanupPolicy, ClusterCleanupPolicy]
  when: "!has(status.conditions)"
  current: true
  message: "'it exists, and its kind has no progress to report'"
- <<: *configuration
  apiVersion: policies.kyverno.io/v1beta1
  kind: [PolicyException, DeletingPolicy, NamespacedDeletingPolicy]
  when: "!status.?conditionStatus.?conditions.hasValue()"
