apiVersion: elasticsearch.k8s.elastic.co/v1
kind: Elasticsearch
metadata: {name: green, generation: 2}
spec: {version: 9.1.0, nodeSets: [{count: 2}, {count: 1}]}
status:
  observedGeneration: 2
  phase: Ready
  health: green
  availableNodes: 3
  version: 9.1.0
  conditions: [{type: ResourcesAwareManagement, status: 'False'}]
expect: Ready
---
apiVersion: elasticsearch.k8s.elastic.co/v1
kind: Elasticsearch
metadata: {name: one-node-yellow, generation: 2}
spec: {nodeSets: [{count: 1}]}
status: {phase: Ready, health: yellow, availableNodes: 1}
expect: Ready
---
apiVersion: elasticsearch.k8s.elastic.co/v1
kind: Elasticsearch
metadata: {name: new, generation: 2}
spec: {version: 9.1.0, nodeSets: [{count: 2}, {count: 1}]}
expect: Progressing
---
apiVersion: elasticsearch.k8s.elastic.co/v1
kind: Elasticsearch
metadata: {name: yellow, generation: 2}
spec: {version: 9.1.0, nodeSets: [{count: 2}, {count: 1}]}
status: {observedGeneration: 2, phase: Ready, health: yellow, availableNodes: 3}
expect: Progressing
---
apiVersion: elasticsearch.k8s.elastic.co/v1
kind: Elasticsearch
metadata: {name: node-missing, generation: 2}
spec: {version: 9.1.0, nodeSets: [{count: 2}, {count: 1}]}
status: {observedGeneration: 2, phase: Ready, health: green, availableNodes: 2}
expect: Progressing
says: 2 of 3
---
apiVersion: elasticsearch.k8s.elastic.co/v1
kind: Elasticsearch
metadata: {name: old-version-runs, generation: 2}
spec: {version: 9.1.0, nodeSets: [{count: 2}, {count: 1}]}
status: {phase: Ready, health: green, availableNodes: 3, version: 9.0.0}
expect: Progressing
says: 9.0.0
---
apiVersion: elasticsearch.k8s.elastic.co/v1
kind: Elasticsearch
metadata: {name: reconciliation-incomplete, generation: 2}
spec: {version: 9.1.0, nodeSets: [{count: 2}, {count: 1}]}
status:
  observedGeneration: 2
  phase: Ready
  health: green
  availableNodes: 3
  conditions: [{type: ReconciliationComplete, status: 'False', message: cannot resize}]
expect: Progressing
says: cannot resize
---
apiVersion: elasticsearch.k8s.elastic.co/v1
kind: Elasticsearch
metadata: {name: unmanaged, generation: 2, annotations: {eck.k8s.elastic.co/managed: 'false'}}
spec: {version: 9.1.0, nodeSets: [{count: 2}, {count: 1}]}
status: {phase: Ready, health: green, availableNodes: 3}
expect: Held
says: not managed
---
apiVersion: elasticsearch.k8s.elastic.co/v1
kind: Elasticsearch
metadata: {name: shutdown-stalled, generation: 2}
spec: {version: 9.1.0, nodeSets: [{count: 2}, {count: 1}]}
status:
  observedGeneration: 2
  phase: Stalled
  inProgressOperations: {downscale: {nodes: [{explanation: a shard cannot move}]}}
expect: Failed
says: cannot move
---
apiVersion: kibana.k8s.elastic.co/v1
kind: Kibana
metadata: {name: green, generation: 2}
spec: {count: 2, version: 9.1.0}
status:
  observedGeneration: 2
  health: green
  availableNodes: 2
  version: 9.1.0
  associationStatus: Established
  monitoringAssociationStatus: {shop/es: Established}
expect: Ready
---
apiVersion: kibana.k8s.elastic.co/v1
kind: Kibana
metadata: {name: green-on-the-old-version, generation: 2}
spec: {count: 1, version: 9.1.0}
status: {observedGeneration: 2, health: green, availableNodes: 1, version: 9.0.0}
expect: Progressing
says: 9.0.0
---
apiVersion: kibana.k8s.elastic.co/v1
kind: Kibana
metadata: {name: association-pending, generation: 2}
spec: {count: 1}
status: {observedGeneration: 2, health: green, availableNodes: 1, associationStatus: Pending}
expect: Progressing
says: associationStatus is Pending
---
apiVersion: kibana.k8s.elastic.co/v1
kind: Kibana
metadata: {name: unmanaged, generation: 2, annotations: {eck.k8s.elastic.co/managed: 'false'}}
expect: Held
---
apiVersion: beat.k8s.elastic.co/v1beta1
kind: Beat
metadata: {name: one-pod-short, generation: 2}
status: {observedGeneration: 2, health: yellow, availableNodes: 2, expectedNodes: 3}
expect: Progressing
says: 2 of 3
---
apiVersion: logstash.k8s.elastic.co/v1alpha1
kind: Logstash
metadata: {name: no-health-in-an-older-version, generation: 2}
spec: {count: 1}
status: {observedGeneration: 2, availableNodes: 1, expectedNodes: 1}
expect: Ready
---
apiVersion: stackconfigpolicy.k8s.elastic.co/v1alpha1
kind: StackConfigPolicy
metadata: {name: applied, generation: 2}
status: {observedGeneration: 2, phase: Ready, ready: 2, resources: 2, readyCount: 2/2}
expect: Ready
---
apiVersion: stackconfigpolicy.k8s.elastic.co/v1alpha1
kind: StackConfigPolicy
metadata: {name: repository-unreachable, generation: 2}
status:
  observedGeneration: 2
  phase: Error
  resources: 1
  details: {elasticsearch: {shop/es: {error: {message: no such bucket}}}}
expect: Progressing
says: no such bucket
---
apiVersion: stackconfigpolicy.k8s.elastic.co/v1alpha1
kind: StackConfigPolicy
metadata: {name: conflict, generation: 2}
status: {observedGeneration: 2, phase: Conflict}
expect: Failed
