apiVersion: rabbitmq.com/v1beta1
kind: RabbitmqCluster
metadata: {name: ready-with-advice, generation: 2}
status:
  observedGeneration: 2
  conditions:
  - {type: AllReplicasReady, status: 'True', reason: AllPodsAreReady}
  - {type: ClusterAvailable, status: 'True'}
  - {type: ReconcileSuccess, status: 'True', reason: Success}
  - {type: NoWarnings, status: 'False', reason: MemoryRequestAndLimitDifferent}
expect: Ready
---
apiVersion: rabbitmq.com/v1beta1
kind: RabbitmqCluster
metadata: {name: scaled-to-zero, generation: 2}
spec: {replicas: 0}
status:
  observedGeneration: 2
  conditions:
  - {type: ClusterAvailable, status: 'False', reason: NoEndpointsAvailable}
  - {type: ReconcileSuccess, status: 'True', reason: Success}
expect: Ready
---
apiVersion: rabbitmq.com/v1beta1
kind: RabbitmqCluster
metadata: {name: new, generation: 2}
expect: Progressing
---
apiVersion: rabbitmq.com/v1beta1
kind: RabbitmqCluster
metadata: {name: pod-down, generation: 2}
spec: {replicas: 3}
status:
  observedGeneration: 2
  conditions:
  - {type: AllReplicasReady, status: 'False', reason: NotAllPodsReady, message: 2/3 Pods ready}
  - {type: ClusterAvailable, status: 'True'}
  - {type: ReconcileSuccess, status: 'True'}
expect: Progressing
says: 2/3 Pods
---
apiVersion: rabbitmq.com/v1beta1
kind: RabbitmqCluster
metadata: {name: edited, generation: 2}
status:
  observedGeneration: 1
  conditions:
  - {type: AllReplicasReady, status: 'True', reason: AllPodsAreReady}
  - {type: ClusterAvailable, status: 'True'}
  - {type: ReconcileSuccess, status: 'True'}
expect: Progressing
says: stale
---
apiVersion: rabbitmq.com/v1beta1
kind: RabbitmqCluster
metadata: {name: edit-fails, generation: 2}
status:
  observedGeneration: 1
  conditions:
  - {type: AllReplicasReady, status: 'True', reason: AllPodsAreReady}
  - {type: ClusterAvailable, status: 'True'}
  - {type: ReconcileSuccess, status: 'False', reason: FailedReconcilePVC, message: cannot expand}
expect: Progressing
says: cannot expand
---
apiVersion: rabbitmq.com/v1beta1
kind: RabbitmqCluster
metadata: {name: scaled-down, generation: 2}
spec: {replicas: 1}
status:
  observedGeneration: 1
  conditions:
  - {type: AllReplicasReady, status: 'True', reason: AllPodsAreReady}
  - {type: ClusterAvailable, status: 'True'}
  - type: ReconcileSuccess
    status: 'False'
    reason: UnsupportedOperation
    message: tried to scale cluster from 3 nodes to 1 nodes
expect: Failed
says: from 3 nodes
---
apiVersion: rabbitmq.com/v1beta1
kind: RabbitmqCluster
metadata: {name: scale-down-taken-back, generation: 2}
spec: {replicas: 3}
status:
  observedGeneration: 1
  conditions:
  - {type: AllReplicasReady, status: 'True', reason: AllPodsAreReady}
  - {type: ClusterAvailable, status: 'True'}
  - type: ReconcileSuccess
    status: 'False'
    reason: UnsupportedOperation
    message: tried to scale cluster from 3 nodes to 1 nodes
expect: Progressing
---
apiVersion: rabbitmq.com/v1beta1
kind: RabbitmqCluster
metadata: {name: paused, generation: 2, labels: {rabbitmq.com/pauseReconciliation: 'true'}}
status:
  observedGeneration: 2
  conditions:
  - {type: AllReplicasReady, status: 'True', reason: AllPodsAreReady}
  - {type: ClusterAvailable, status: 'True'}
expect: Held
says: paused
---
apiVersion: rabbitmq.com/v1beta1
kind: Queue
metadata: {name: declared, generation: 2}
status: {observedGeneration: 2, conditions: [{type: Ready, status: 'True'}]}
expect: Ready
---
apiVersion: rabbitmq.com/v1beta1
kind: Queue
metadata: {name: edited, generation: 2}
status: {observedGeneration: 1, conditions: [{type: Ready, status: 'True'}]}
expect: Progressing
says: stale
---
apiVersion: rabbitmq.com/v1beta1
kind: Queue
metadata: {name: edit-refused, generation: 2}
status:
  observedGeneration: 1
  conditions: [{type: Ready, status: 'False', reason: FailedCreateOrUpdate, message: no such vhost}]
expect: Progressing
says: no such vhost
---
apiVersion: rabbitmq.com/v1beta1
kind: User
metadata: {name: namespace-not-admitted, generation: 2}
status:
  conditions:
  - type: Ready
    status: 'False'
    reason: FailedCreateOrUpdate
    message: resource is not allowed to reference defined cluster reference
expect: Failed
