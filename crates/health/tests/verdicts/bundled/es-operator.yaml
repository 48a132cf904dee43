apiVersion: zalando.org/v1
kind: ElasticsearchDataSet
metadata: {name: set-not-at-hand, generation: 2}
spec: {replicas: 3}
status: {observedGeneration: 2, replicas: 3}
expect: Unknown
---
apiVersion: zalando.org/v1
kind: ElasticsearchDataSet
metadata: {name: healthy, generation: 2}
spec: {replicas: 3}
status: {observedGeneration: 2, replicas: 3}
expect: Ready
evidence:
- apiVersion: apps/v1
  kind: StatefulSet
  metadata:
    name: es
    generation: 2
    ownerReferences:
    - {kind: ElasticsearchDataSet, name: healthy}
  spec:
    replicas: 3
    updateStrategy: {type: OnDelete}
  status: {observedGeneration: 2, updateRevision: new, replicas: 3, readyReplicas: 3, availableReplicas: 3, updatedReplicas: 3}
---
apiVersion: zalando.org/v1
kind: ElasticsearchDataSet
metadata: {name: rolling, generation: 2}
spec: {replicas: 3}
status: {observedGeneration: 2, replicas: 3}
expect: Progressing
evidence:
- apiVersion: apps/v1
  kind: StatefulSet
  metadata:
    name: es
    generation: 2
    ownerReferences:
    - {kind: ElasticsearchDataSet, name: rolling}
  spec:
    replicas: 3
    updateStrategy: {type: OnDelete}
  status: {observedGeneration: 2, updateRevision: new, replicas: 3, readyReplicas: 3, availableReplicas: 3, updatedReplicas: 2}
---
apiVersion: zalando.org/v1
kind: ElasticsearchDataSet
metadata: {name: shrinking, generation: 2}
spec: {replicas: 3}
status: {observedGeneration: 2, replicas: 4}
expect: Progressing
evidence:
- apiVersion: apps/v1
  kind: StatefulSet
  metadata:
    name: es
    generation: 2
    ownerReferences:
    - {kind: ElasticsearchDataSet, name: shrinking}
  spec:
    replicas: 3
    updateStrategy: {type: OnDelete}
  status: {observedGeneration: 2, updateRevision: new, replicas: 3, readyReplicas: 3, availableReplicas: 3, updatedReplicas: 3}
---
apiVersion: zalando.org/v1
kind: ElasticsearchDataSet
metadata: {name: has-a-ready-condition, generation: 2}
spec: {replicas: 3}
status: {observedGeneration: 2, replicas: 3, conditions: [{type: Ready, status: 'True'}]}
expect: Ready
