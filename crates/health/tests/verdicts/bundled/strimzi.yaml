apiVersion: kafka.strimzi.io/v1beta2
kind: Kafka
metadata: {name: ready-with-a-warning, generation: 2}
status:
  observedGeneration: 2
  conditions:
  - {type: Warning, status: 'True', reason: DeprecatedFields, message: a field is deprecated}
  - {type: Ready, status: 'True'}
expect: Ready
---
apiVersion: kafka.strimzi.io/v1beta2
kind: Kafka
metadata: {name: new, generation: 2}
expect: Progressing
---
apiVersion: kafka.strimzi.io/v1beta2
kind: Kafka
metadata: {name: edited, generation: 2}
status: {observedGeneration: 1, conditions: [{type: Ready, status: 'True'}]}
expect: Progressing
says: stale
---
apiVersion: kafka.strimzi.io/v1beta2
kind: Kafka
metadata: {name: pods-slow-to-start, generation: 2}
status:
  observedGeneration: 2
  conditions: [{type: NotReady, status: 'True', reason: TimeoutException, message: exceeded timeout}]
expect: Progressing
says: exceeded timeout
---
apiVersion: kafka.strimzi.io/v1beta2
kind: Kafka
metadata: {name: scale-down-reverted, generation: 2}
status:
  observedGeneration: 2
  conditions:
  - {type: Warning, status: 'True', reason: ScaleDownPreventionCheck, message: Reverting scale-down}
  - {type: Ready, status: 'True'}
expect: Progressing
says: Reverting
---
apiVersion: kafka.strimzi.io/v1beta2
kind: Kafka
metadata: {name: paused, generation: 2, annotations: {strimzi.io/pause-reconciliation: 'true'}}
status: {observedGeneration: 2, conditions: [{type: ReconciliationPaused, status: 'True'}]}
expect: Held
---
apiVersion: kafka.strimzi.io/v1beta2
kind: Kafka
metadata: {name: invalid, generation: 2}
status:
  observedGeneration: 2
  conditions: [{type: NotReady, status: 'True', reason: InvalidResourceException, message: two listeners share a port}]
expect: Failed
says: two listeners
---
apiVersion: kafka.strimzi.io/v1beta2
kind: Kafka
metadata: {name: storage-edit-ignored, generation: 2}
status:
  observedGeneration: 2
  conditions:
  - {type: Warning, status: 'True', reason: KafkaStorage, message: all storage changes will be ignored}
  - {type: Warning, status: 'True', reason: DeprecatedFields}
  - {type: Ready, status: 'True'}
expect: Failed
says: ignored
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaUser
metadata: {name: password-not-there-yet, generation: 2}
status:
  observedGeneration: 2
  conditions: [{type: NotReady, status: 'True', reason: InvalidResourceException, message: Secret app does not exist}]
expect: Progressing
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaTopic
metadata: {name: ready, generation: 2}
status: {observedGeneration: 2, conditions: [{type: Ready, status: 'True'}]}
expect: Ready
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaTopic
metadata: {name: replicas-changing, generation: 2}
status: {observedGeneration: 2, conditions: [{type: Ready, status: 'True'}], replicasChange: {state: ongoing}}
expect: Progressing
says: ongoing
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaTopic
metadata: {name: broker-error, generation: 2}
status: {observedGeneration: 2, conditions: [{type: Ready, status: 'False', reason: KafkaError}]}
expect: Progressing
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaTopic
metadata: {name: unmanaged, generation: 2, annotations: {strimzi.io/managed: 'false'}}
status: {observedGeneration: 2, conditions: [{type: Ready, status: 'True'}]}
expect: Held
says: not managed
---
apiVersion: kafka.strimzi.io/v1
kind: KafkaTopic
metadata: {name: fewer-partitions, generation: 2}
status:
  observedGeneration: 2
  conditions: [{type: Ready, status: 'False', reason: NotSupported, message: cannot decrease partitions}]
expect: Failed
says: cannot decrease
---
apiVersion: kafka.strimzi.io/v1beta2
kind: KafkaConnector
metadata: {name: running, generation: 2}
status:
  observedGeneration: 2
  conditions: [{type: Ready, status: 'True'}]
  connectorStatus: {connector: {state: RUNNING}, tasks: [{id: 0, state: RUNNING}]}
expect: Ready
---
apiVersion: kafka.strimzi.io/v1beta2
kind: KafkaConnector
metadata: {name: task-unassigned, generation: 2}
status:
  observedGeneration: 2
  conditions: [{type: Ready, status: 'True'}]
  connectorStatus: {name: sink, connector: {state: RUNNING}, tasks: [{id: 0, state: UNASSIGNED}]}
expect: Progressing
says: not running
---
apiVersion: kafka.strimzi.io/v1beta2
kind: KafkaConnector
metadata: {name: task-failed, generation: 2}
status:
  observedGeneration: 2
  conditions: [{type: Ready, status: 'True'}]
  connectorStatus: {connector: {state: RUNNING}, tasks: [{id: 0, state: RUNNING}, {id: 1, state: FAILED, trace: boom}]}
expect: Failed
says: task 1 has failed
---
apiVersion: kafka.strimzi.io/v1beta2
kind: KafkaConnector
metadata: {name: task-to-be-restarted, generation: 2}
spec: {autoRestart: {enabled: true}}
status:
  observedGeneration: 2
  conditions: [{type: Ready, status: 'True'}]
  connectorStatus: {connector: {state: RUNNING}, tasks: [{id: 0, state: RUNNING}, {id: 1, state: FAILED, trace: boom}]}
expect: Progressing
---
apiVersion: kafka.strimzi.io/v1beta2
kind: KafkaConnector
metadata: {name: connector-failed, generation: 2}
status:
  observedGeneration: 2
  conditions: [{type: NotReady, status: 'True', reason: Throwable}]
  connectorStatus: {connector: {state: FAILED}}
expect: Failed
says: the connector has failed
---
apiVersion: kafka.strimzi.io/v1beta2
kind: KafkaConnector
metadata: {name: stopped, generation: 2}
spec: {state: stopped}
status:
  observedGeneration: 2
  conditions: [{type: Ready, status: 'True'}]
  connectorStatus: {connector: {state: STOPPED}}
expect: Held
---
apiVersion: kafka.strimzi.io/v1beta2
kind: KafkaMirrorMaker2
metadata: {name: task-failed, generation: 2}
status:
  observedGeneration: 2
  conditions: [{type: Ready, status: 'True'}]
  connectors: [{name: mirror, connector: {state: RUNNING}, tasks: [{id: 0, state: FAILED}]}]
expect: Progressing
says: connector mirror
---
apiVersion: kafka.strimzi.io/v1beta2
kind: KafkaNodePool
metadata: {name: sized, generation: 2}
spec: {replicas: 3}
status: {observedGeneration: 2, replicas: 3, conditions: []}
expect: Ready
---
apiVersion: kafka.strimzi.io/v1beta2
kind: KafkaNodePool
metadata: {name: new, generation: 2}
spec: {replicas: 3}
expect: Progressing
---
apiVersion: kafka.strimzi.io/v1beta2
kind: KafkaNodePool
metadata: {name: scale-down-reverted, generation: 2}
spec: {replicas: 2}
status: {observedGeneration: 2, replicas: 3}
expect: Progressing
says: 3 of 2
---
apiVersion: kafka.strimzi.io/v1beta2
kind: KafkaRebalance
metadata: {name: done, generation: 2}
status: {observedGeneration: 2, conditions: [{type: Ready, status: 'True'}]}
expect: Ready
---
apiVersion: kafka.strimzi.io/v1beta2
kind: KafkaRebalance
metadata: {name: template, generation: 2, annotations: {strimzi.io/rebalance-template: 'true'}}
expect: Ready
---
apiVersion: kafka.strimzi.io/v1beta2
kind: KafkaRebalance
metadata: {name: rebalancing, generation: 2}
status: {observedGeneration: 2, conditions: [{type: Rebalancing, status: 'True'}]}
expect: Progressing
says: Rebalancing
---
apiVersion: kafka.strimzi.io/v1beta2
kind: KafkaRebalance
metadata: {name: refresh-pending, generation: 2, annotations: {strimzi.io/rebalance: refresh}}
status: {observedGeneration: 2, conditions: [{type: Ready, status: 'True'}]}
expect: Progressing
---
apiVersion: kafka.strimzi.io/v1beta2
kind: KafkaRebalance
metadata: {name: approves-itself, generation: 2, annotations: {strimzi.io/rebalance-auto-approval: 'true'}}
status: {observedGeneration: 2, conditions: [{type: ProposalReady, status: 'True'}]}
expect: Progressing
---
apiVersion: kafka.strimzi.io/v1beta2
kind: KafkaRebalance
metadata: {name: awaits-approval, generation: 2}
status: {observedGeneration: 2, conditions: [{type: ProposalReady, status: 'True'}]}
expect: Held
says: strimzi.io/rebalance=approve
---
apiVersion: kafka.strimzi.io/v1beta2
kind: KafkaRebalance
metadata: {name: goals-cannot-be-met, generation: 2}
status:
  observedGeneration: 2
  conditions: [{type: NotReady, status: 'True', reason: CruiseControlRestException, message: too few racks}]
expect: Failed
says: too few racks
