# Karpenter: pkg/apis/v1/{nodepool,nodeclaim}_status.go at 06a011d and 09ae891, and in pkg/controllers,
# nodepool/{validation,registrationhealth} at 11460d1 and 0822440 and nodeclaim/lifecycle at 025b80f.
# karpenter-provider-aws: pkg/controllers/nodeclass/validation.go at 0237bad.

# Ready leaves out NodeRegistrationHealthy, which is Unknown until a node is needed and False when none can join.
- apiVersion: karpenter.sh/v1
  kind: NodePool
  failed: >-
    status.isFalse('ValidationSucceeded')
    && status.condition('ValidationSucceeded').observedGeneration in [0, metadata.?generation.orValue(0)]
  current: >-
    status.isTrue('Ready') && !status.isFalse('NodeRegistrationHealthy')
    && (!has(spec.replicas) || status.?nodes.orValue(0) == spec.replicas)
  message: &causes >-
    (status.?conditions.orValue([])
       .filter(c, c.type == 'Ready' || (c.status == 'True' ? c.type.matches('Disrupt|Terminating')
                                        : c.?reason.orValue('') != 'AwaitingReconciliation'))
       .map(c, c.type + ' is ' + c.status + (c.?message.orValue('') == '' ? '' : ': ' + c.message))
     + (has(spec.replicas) ? [string(status.?nodes.orValue(0)) + ' of ' + string(spec.replicas) + ' nodes exist'] : [])
     + (has(status.conditions) ? [] : ['it has no conditions'])
    ).join('; ')

# Before v1, a pool had no conditions.
- apiVersion: karpenter.sh/v1beta1
  kind: [NodePool, Provisioner]
  when: apiVersion != 'karpenter.sh/v1' && !has(status.conditions)
  current: true
  message: "'it exists, and its version has no progress to report'"

# A claim that has drifted or can be consolidated runs as its own spec says, until it is chosen for disruption. A failed
# launch is retried.
- apiVersion: karpenter.sh/v1
  kind: NodeClaim
  current: >-
    status.isTrue('Ready') && !status.conditions.exists(c, c.status == 'True' && c.type.matches('Disrupt|Terminating'))
  message: *causes

# Selectors and permissions are checked again and again, and tags only once. Older versions list what they resolved.
- apiVersion: karpenter.k8s.aws/v1
  kind: EC2NodeClass
  failed: status.condition('ValidationSucceeded').reason == 'TagValidationFailed'
  current: >-
    has(status.conditions) ? status.isTrue('Ready')
    : has(status.amis) && has(status.subnets) && has(status.securityGroups)
  message: *causes
