apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: no-node-needed-yet, generation: 2}
status:
  conditions:
  - {type: Ready, status: 'True', observedGeneration: 2}
  - {type: NodeRegistrationHealthy, status: Unknown, reason: AwaitingReconciliation, observedGeneration: 2}
expect: Ready
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: new, generation: 1}
expect: Progressing
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: edited, generation: 3}
status: {conditions: [{type: Ready, status: 'True', observedGeneration: 2}]}
expect: Progressing
says: stale
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: nodes-cannot-join}
status:
  conditions:
  - {type: Ready, status: 'True'}
  - {type: NodeRegistrationHealthy, status: 'False', reason: RegistrationFailed, message: Failed to register node}
expect: Progressing
says: Failed to register
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: class-not-created-yet}
status:
  conditions:
  - {type: Ready, status: 'False', reason: UnhealthyDependents}
  - {type: NodeClassReady, status: 'False', reason: NodeClassNotFound, message: NodeClass not found}
expect: Progressing
says: NodeClass not found
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: invalid}
status:
  conditions:
  - {type: Ready, status: 'False'}
  - {type: ValidationSucceeded, status: 'False', reason: NodePoolValidationFailed, message: the label is restricted}
expect: Failed
says: restricted
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: corrected, generation: 2}
status:
  conditions:
  - {type: Ready, status: 'False', observedGeneration: 2}
  - {type: ValidationSucceeded, status: 'False', reason: NodePoolValidationFailed, observedGeneration: 1}
expect: Progressing
---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: static-and-short}
spec: {replicas: 3}
status: {nodes: 1, conditions: [{type: Ready, status: 'True'}]}
expect: Progressing
says: 1 of 3
---
apiVersion: karpenter.sh/v1beta1
kind: NodePool
metadata: {name: before-conditions}
status: {resources: {cpu: '4'}}
expect: Ready
---
apiVersion: karpenter.sh/v1
kind: NodeClaim
metadata: {name: drifted}
status: {conditions: [{type: Ready, status: 'True'}, {type: Drifted, status: 'True', reason: AMIDrift}]}
expect: Ready
---
apiVersion: karpenter.sh/v1
kind: NodeClaim
metadata: {name: launch-is-retried}
status:
  conditions:
  - {type: Ready, status: Unknown}
  - {type: Launched, status: Unknown, reason: LaunchFailed, message: no capacity}
expect: Progressing
says: no capacity
---
apiVersion: karpenter.sh/v1
kind: NodeClaim
metadata: {name: being-replaced}
status: {conditions: [{type: Ready, status: 'True'}, {type: DisruptionReason, status: 'True', reason: Drifted}]}
expect: Progressing
says: DisruptionReason
---
apiVersion: karpenter.sh/v1
kind: NodeClaim
metadata: {name: instance-terminating}
status: {conditions: [{type: Ready, status: 'True'}, {type: InstanceTerminating, status: 'True'}]}
expect: Progressing
---
apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata: {name: resolved}
status: {conditions: [{type: Ready, status: 'True'}]}
expect: Ready
---
apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata: {name: no-subnets}
status:
  conditions:
  - {type: Ready, status: 'False'}
  - {type: SubnetsReady, status: 'False', reason: SubnetsNotFound, message: SubnetSelector did not match any Subnets}
expect: Progressing
says: did not match
---
apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata: {name: bad-tag}
status:
  conditions:
  - {type: Ready, status: 'False'}
  - {type: ValidationSucceeded, status: 'False', reason: TagValidationFailed, message: a restricted tag}
expect: Failed
says: restricted tag
---
apiVersion: karpenter.k8s.aws/v1beta1
kind: EC2NodeClass
metadata: {name: resolved-before-conditions}
status: {amis: [{id: ami-1}], subnets: [{id: subnet-1}], securityGroups: [{id: sg-1}]}
expect: Ready
