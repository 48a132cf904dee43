apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata: {name: provisioned}
status: {phase: Provisioned, conditions: [{type: Ready, status: 'True'}, {type: TopologyReconciled, status: 'True'}]}
expect: Ready
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata: {name: new, generation: 1}
expect: Progressing
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata: {name: control-plane-starting}
status: {phase: Provisioned, conditions: [{type: Ready, status: 'False', reason: ScalingUp, message: Scaling up}]}
expect: Progressing
says: Scaling up
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata: {name: workers-await-their-upgrade}
status:
  phase: Provisioned
  conditions:
  - {type: Ready, status: 'True'}
  - {type: TopologyReconciled, status: 'False', reason: MachineDeploymentsUpgradePending, message: on hold}
expect: Progressing
says: on hold
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata: {name: workers-rolling-out}
status:
  phase: Provisioned
  conditions: [{type: Ready, status: 'True'}]
  v1beta2: {conditions: [{type: RollingOut, status: 'True'}]}
expect: Progressing
says: RollingOut
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata: {name: upgrade-deferred}
status:
  phase: Provisioned
  conditions:
  - {type: Ready, status: 'True'}
  - {type: TopologyReconciled, status: 'False', reason: MachineDeploymentsUpgradeDeferred}
expect: Held
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata: {name: paused}
spec: {paused: true}
status: {phase: Provisioned, conditions: [{type: Ready, status: 'True'}]}
expect: Held
says: paused
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata: {name: failed}
status: {phase: Failed, failureReason: InvalidConfiguration, failureMessage: no such region}
expect: Failed
says: no such region
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: available}
status:
  phase: Provisioned
  conditions:
  - {type: Available, status: 'True'}
  - {type: RollingOut, status: 'False'}
  - {type: Paused, status: 'False'}
  - {type: Deleting, status: 'False'}
expect: Ready
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: old-workers}
status:
  phase: Provisioned
  conditions: [{type: Available, status: 'True'}, {type: WorkerMachinesUpToDate, status: 'False'}]
expect: Progressing
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: just-resumed, generation: 3}
status: {observedGeneration: 2, conditions: [{type: Paused, status: 'True', observedGeneration: 2}]}
expect: Progressing
says: stale
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata: {name: running-an-older-template}
status:
  phase: Running
  conditions: [{type: Ready, status: 'True'}, {type: Available, status: 'True'}, {type: UpToDate, status: 'False'}]
expect: Ready
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata: {name: its-cluster-is-paused}
status: {phase: Running, conditions: [{type: Ready, status: 'True'}, {type: Paused, status: 'True'}]}
expect: Held
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: Machine
metadata: {name: no-node-yet}
status: {phase: Provisioned, conditions: [{type: Ready, status: 'True'}]}
expect: Progressing
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: Machine
metadata: {name: node-unhealthy}
status: {phase: Running, conditions: [{type: Ready, status: 'True'}, {type: NodeHealthy, status: 'False'}]}
expect: Progressing
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: MachineDeployment
metadata: {name: rolled-out, generation: 1}
spec: {replicas: 2}
status: {observedGeneration: 1, phase: Running, replicas: 2, readyReplicas: 2, availableReplicas: 2, updatedReplicas: 2}
expect: Ready
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: MachineDeployment
metadata: {name: none-updated, generation: 1}
spec: {replicas: 2}
status: {observedGeneration: 1, phase: Running, replicas: 2, readyReplicas: 2, availableReplicas: 2}
expect: Progressing
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: MachineDeployment
metadata: {name: annotated-as-paused, annotations: {cluster.x-k8s.io/paused: ''}}
spec: {replicas: 2}
expect: Held
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDeployment
metadata: {name: machines-not-yet-marked-as-old, generation: 2}
spec: {replicas: 1}
status:
  observedGeneration: 2
  replicas: 1
  readyReplicas: 1
  availableReplicas: 1
  upToDateReplicas: 1
  deprecated: {v1beta1: {updatedReplicas: 0}}
expect: Progressing
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: MachineSet
metadata: {name: scaled-to-zero, generation: 2}
spec: {replicas: 0}
status: {observedGeneration: 2, conditions: [{type: Ready, status: 'False', reason: Deleting}]}
expect: Ready
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: MachinePool
metadata: {name: pool-running, generation: 1}
spec: {replicas: 1}
status: {observedGeneration: 1, phase: Running, replicas: 1, readyReplicas: 1, availableReplicas: 1}
expect: Ready
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: MachinePool
metadata: {name: pool-failed}
spec: {replicas: 1}
status: {phase: Failed, failureMessage: over quota}
expect: Failed
says: quota
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata: {name: upgraded}
spec: {replicas: 3, version: v1.33.1}
status:
  version: v1.33.1
  replicas: 3
  readyReplicas: 3
  upToDateReplicas: 3
  conditions: [{type: Available, status: 'True'}]
expect: Ready
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata: {name: upgrade-beginning}
spec: {replicas: 3, version: v1.33.1}
status:
  version: v1.32.4
  replicas: 3
  readyReplicas: 3
  upToDateReplicas: 3
  conditions: [{type: Available, status: 'True'}]
expect: Progressing
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata: {name: control-plane-paused}
spec: {replicas: 3}
status: {conditions: [{type: Paused, status: 'True'}]}
expect: Held
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta1
kind: KubeadmControlPlane
metadata: {name: etcd-unhealthy}
spec: {replicas: 1}
status:
  ready: true
  replicas: 1
  readyReplicas: 1
  updatedReplicas: 1
  conditions: [{type: EtcdClusterHealthy, status: 'False'}]
expect: Progressing
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta1
kind: KubeadmControlPlane
metadata: {name: control-plane-failed}
spec: {replicas: 1}
status: {failureReason: InvalidConfiguration}
expect: Failed
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: AWSManagedControlPlane
metadata: {name: managed}
status:
  ready: true
  conditions: [{type: Ready, status: 'True'}, {type: EKSControlPlaneCreating, status: 'False', reason: created}]
expect: Ready
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: AWSManagedControlPlane
metadata: {name: managed-and-updating}
status: {ready: true, conditions: [{type: Ready, status: 'True'}, {type: EKSControlPlaneUpdating, status: 'True'}]}
expect: Progressing
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineHealthCheck
metadata: {name: all-healthy}
status: {expectedMachines: 3, currentHealthy: 3, conditions: [{type: RemediationAllowed, status: 'True'}]}
expect: Ready
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineHealthCheck
metadata: {name: one-unhealthy}
status: {expectedMachines: 3, currentHealthy: 2, conditions: [{type: RemediationAllowed, status: 'True'}]}
expect: Progressing
says: 2 of 3
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineHealthCheck
metadata: {name: check-paused}
status: {conditions: [{type: Paused, status: 'True'}]}
expect: Held
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {name: outdated-references}
status: {conditions: [{type: VariablesReady, status: 'True'}, {type: RefVersionsUpToDate, status: 'False'}]}
expect: Ready
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {name: template-absent}
status:
  conditions:
  - {type: VariablesReady, status: 'True'}
  - {type: RefVersionsUpToDate, status: Unknown, reason: InternalError}
expect: Progressing
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {name: class-paused}
status: {conditions: [{type: Paused, status: 'True'}]}
expect: Held
---
apiVersion: addons.cluster.x-k8s.io/v1beta2
kind: ClusterResourceSet
metadata: {name: applied}
status: {conditions: [{type: ResourcesApplied, status: 'True'}]}
expect: Ready
---
apiVersion: addons.cluster.x-k8s.io/v1beta2
kind: ClusterResourceSet
metadata: {name: selects-no-cluster, generation: 1}
status: {observedGeneration: 1}
expect: Ready
---
apiVersion: addons.cluster.x-k8s.io/v1beta2
kind: ClusterResourceSet
metadata: {name: not-applied}
status: {conditions: [{type: ResourcesApplied, status: 'False', reason: NotApplied}]}
expect: Progressing
---
apiVersion: addons.cluster.x-k8s.io/v1beta2
kind: ClusterResourceSet
metadata: {name: wrong-secret-type}
status: {conditions: [{type: ResourcesApplied, status: 'False', reason: WrongSecretType}]}
expect: Failed
---
apiVersion: addons.cluster.x-k8s.io/v1beta2
kind: ClusterResourceSet
metadata: {name: set-paused}
status: {conditions: [{type: Paused, status: 'True'}]}
expect: Held
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSMachineTemplate
metadata: {name: machine-template}
status: {capacity: {cpu: '2'}}
expect: Ready
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlaneTemplate
metadata: {name: control-plane-template}
expect: Ready
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachineDrainRule
metadata: {name: drain-rule}
expect: Ready
---
apiVersion: cluster.x-k8s.io/v1alpha3
kind: Cluster
metadata: {name: before-conditions}
status: {phase: Provisioned, infrastructureReady: true, controlPlaneReady: true}
expect: Ready
