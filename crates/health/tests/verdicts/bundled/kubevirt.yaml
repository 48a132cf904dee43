apiVersion: kubevirt.io/v1
kind: VirtualMachine
metadata: {name: running, generation: 1}
spec: {runStrategy: Always}
status:
  printableStatus: Running
  created: true
  ready: true
  desiredGeneration: 1
  observedGeneration: 1
  conditions: [{type: Ready, status: 'True'}, {type: LiveMigratable, status: 'False', reason: DisksNotLiveMigratable}]
expect: Ready
---
apiVersion: kubevirt.io/v1
kind: VirtualMachine
metadata: {name: new, generation: 1}
spec: {runStrategy: Always}
status: {printableStatus: Stopped}
expect: Progressing
---
apiVersion: kubevirt.io/v1
kind: VirtualMachine
metadata: {name: edited, generation: 2}
spec: {runStrategy: Always}
status: {printableStatus: Running, created: true, ready: true, desiredGeneration: 1, observedGeneration: 1}
expect: Progressing
says: stale
---
apiVersion: kubevirt.io/v1
kind: VirtualMachine
metadata: {name: updated-live, generation: 2}
spec: {runStrategy: Always}
status:
  printableStatus: Running
  created: true
  ready: true
  runStrategy: Always
  desiredGeneration: 2
  observedGeneration: 1
expect: Ready
---
apiVersion: kubevirt.io/v1
kind: VirtualMachine
metadata: {name: plugging-in-a-cpu}
status: {printableStatus: Migrating, ready: true, conditions: [{type: HotVCPUChange, status: 'True'}]}
expect: Progressing
says: HotVCPUChange
---
apiVersion: kubevirt.io/v1
kind: VirtualMachine
metadata: {name: needs-a-restart}
status:
  printableStatus: Running
  ready: true
  conditions: [{type: RestartRequired, status: 'True', message: a non-live-updatable field was changed}]
expect: Held
says: non-live-updatable
---
apiVersion: kubevirt.io/v1
kind: VirtualMachine
metadata: {name: needs-a-restart-before-live-updates, generation: 2}
spec: {running: true}
status: {printableStatus: Running, created: true, ready: true, desiredGeneration: 2, observedGeneration: 1}
expect: Held
says: earlier template
---
apiVersion: kubevirt.io/v1
kind: VirtualMachine
metadata: {name: halted, generation: 3}
spec: {runStrategy: Halted}
status: {printableStatus: Stopped, desiredGeneration: 2, observedGeneration: 2}
expect: Held
says: Stopped
---
apiVersion: kubevirt.io/v1
kind: VirtualMachine
metadata: {name: told-to-stop}
spec: {running: false}
status: {printableStatus: Running, created: true, ready: true}
expect: Progressing
---
apiVersion: kubevirt.io/v1
kind: VirtualMachine
metadata: {name: told-to-start}
spec: {runStrategy: Manual}
status: {printableStatus: Stopped, stateChangeRequests: [{action: Start}]}
expect: Progressing
---
apiVersion: kubevirt.io/v1
kind: VirtualMachine
metadata: {name: unschedulable}
spec: {running: true}
status:
  printableStatus: ErrorUnschedulable
  conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable, message: Insufficient memory}]
expect: Progressing
says: Insufficient memory
---
apiVersion: kubevirt.io/v1
kind: VirtualMachine
metadata: {name: crashing}
spec: {running: true}
status: {printableStatus: CrashLoopBackOff}
expect: Failed
---
apiVersion: kubevirt.io/v1
kind: VirtualMachineInstance
metadata: {name: guest-running}
status: {phase: Running, conditions: [{type: Ready, status: 'True'}, {type: LiveMigratable, status: 'False'}]}
expect: Ready
---
apiVersion: kubevirt.io/v1
kind: VirtualMachineInstance
metadata: {name: guest-booting}
status: {phase: Running, conditions: [{type: Ready, status: 'False', reason: GuestNotRunning}]}
expect: Progressing
---
apiVersion: kubevirt.io/v1
kind: VirtualMachineInstance
metadata: {name: guest-paused}
status: {phase: Running, conditions: [{type: Paused, status: 'True', reason: PausedByUser}]}
expect: Held
---
apiVersion: kubevirt.io/v1
kind: VirtualMachineInstance
metadata: {name: guest-failed}
status: {phase: Failed}
expect: Failed
---
apiVersion: kubevirt.io/v1
kind: VirtualMachineInstanceMigration
metadata: {name: migrated}
status: {phase: Succeeded}
expect: Ready
---
apiVersion: kubevirt.io/v1
kind: VirtualMachineInstanceMigration
metadata: {name: target-ready}
status: {phase: TargetReady}
expect: Progressing
---
apiVersion: kubevirt.io/v1
kind: VirtualMachineInstanceMigration
metadata: {name: migration-failed}
status: {phase: Failed, migrationState: {failureReason: timed out}}
expect: Failed
says: timed out
---
apiVersion: kubevirt.io/v1
kind: VirtualMachineInstanceReplicaSet
metadata: {name: set-ready}
spec: {replicas: 2}
status: {replicas: 2, readyReplicas: 2}
expect: Ready
---
apiVersion: kubevirt.io/v1
kind: VirtualMachineInstanceReplicaSet
metadata: {name: set-starting}
spec: {replicas: 2}
status: {replicas: 2}
expect: Progressing
says: 0 of 2
---
apiVersion: kubevirt.io/v1
kind: VirtualMachineInstanceReplicaSet
metadata: {name: set-paused}
spec: {paused: true}
expect: Held
---
apiVersion: pool.kubevirt.io/v1alpha1
kind: VirtualMachinePool
metadata: {name: pool-ready}
spec: {replicas: 2}
status: {replicas: 2, readyReplicas: 2}
expect: Ready
---
apiVersion: pool.kubevirt.io/v1alpha1
kind: VirtualMachinePool
metadata: {name: pool-growing}
spec: {replicas: 3}
status: {replicas: 2, readyReplicas: 2}
expect: Progressing
---
apiVersion: pool.kubevirt.io/v1alpha1
kind: VirtualMachinePool
metadata: {name: pool-paused}
spec: {paused: true}
expect: Held
---
apiVersion: kubevirt.io/v1
kind: KubeVirt
metadata: {name: deployed}
status:
  phase: Deployed
  observedDeploymentID: a
  targetDeploymentID: a
  conditions: [{type: Available, status: 'True'}, {type: Progressing, status: 'False'}]
expect: Ready
---
apiVersion: kubevirt.io/v1
kind: KubeVirt
metadata: {name: updating}
status:
  phase: Deployed
  observedDeploymentID: a
  targetDeploymentID: b
  conditions: [{type: Available, status: 'True'}]
expect: Progressing
---
apiVersion: kubevirt.io/v1
kind: KubeVirt
metadata: {name: second-installation}
status:
  conditions:
  - {type: Synchronized, status: 'False', reason: ExistingDeployment, message: There is an active KubeVirt deployment}
expect: Failed
says: active KubeVirt
---
apiVersion: snapshot.kubevirt.io/v1beta1
kind: VirtualMachineSnapshot
metadata: {name: taken}
status: {phase: Succeeded, readyToUse: true}
expect: Ready
---
apiVersion: snapshot.kubevirt.io/v1beta1
kind: VirtualMachineSnapshot
metadata: {name: taken-but-not-usable}
status: {phase: Succeeded, readyToUse: false}
expect: Progressing
---
apiVersion: snapshot.kubevirt.io/v1beta1
kind: VirtualMachineSnapshot
metadata: {name: past-its-deadline}
status: {phase: Failed, conditions: [{type: Failure, status: 'True', reason: snapshot deadline exceeded}]}
expect: Failed
says: deadline exceeded
---
apiVersion: snapshot.kubevirt.io/v1beta1
kind: VirtualMachineRestore
metadata: {name: restored}
status: {complete: true}
expect: Ready
---
apiVersion: instancetype.kubevirt.io/v1beta1
kind: VirtualMachineClusterInstancetype
metadata: {name: instance-type}
expect: Ready
---
apiVersion: migrations.kubevirt.io/v1alpha1
kind: MigrationPolicy
metadata: {name: policy}
expect: Ready
---
apiVersion: cdi.kubevirt.io/v1beta1
kind: DataVolume
metadata: {name: imported}
status:
  phase: Succeeded
  conditions: [{type: Ready, status: 'True'}, {type: Running, status: 'False', reason: Completed}]
expect: Ready
---
apiVersion: cdi.kubevirt.io/v1beta1
kind: DataVolume
metadata: {name: awaiting-a-consumer}
status:
  phase: PendingPopulation
  conditions: [{type: Ready, status: 'False'}, {type: Bound, status: 'False', reason: Pending}]
expect: Ready
---
apiVersion: cdi.kubevirt.io/v1beta1
kind: DataVolume
metadata: {name: importer-restarting}
status:
  phase: ImportInProgress
  restartCount: 2
  conditions: [{type: Running, status: 'False', reason: Error, message: 'expected 200, got 404'}]
expect: Progressing
says: got 404
---
apiVersion: cdi.kubevirt.io/v1beta1
kind: DataVolume
metadata: {name: between-checkpoints}
status: {phase: Paused}
expect: Held
---
apiVersion: cdi.kubevirt.io/v1beta1
kind: DataVolume
metadata: {name: claim-lost}
status: {phase: Succeeded, conditions: [{type: Bound, status: 'False', reason: ClaimLost, message: Claim Lost}]}
expect: Failed
says: Claim Lost
---
apiVersion: cdi.kubevirt.io/v1beta1
kind: CDI
metadata: {name: importer-deployed}
status:
  phase: Deployed
  conditions:
  - {type: Available, status: 'True'}
  - {type: Progressing, status: 'False'}
  - {type: Degraded, status: 'False'}
expect: Ready
---
apiVersion: cdi.kubevirt.io/v1beta1
kind: CDI
metadata: {name: importer-upgrading}
status:
  phase: Upgrading
  conditions: [{type: Available, status: 'True'}, {type: Progressing, status: 'True', reason: UpgradeStarted}]
expect: Progressing
---
apiVersion: pool.kubevirt.io/v1alpha1
kind: VirtualMachinePool
metadata: {name: cannot-update-its-guests}
spec: {replicas: 2}
status: {replicas: 2, readyReplicas: 2, conditions: [{type: ReplicaFailure, status: 'True', message: denied}]}
expect: Progressing
says: denied
