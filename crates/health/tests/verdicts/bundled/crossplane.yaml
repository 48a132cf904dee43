apiVersion: s3.aws.crossplane.io/v1beta1
kind: Bucket
metadata: {name: available, generation: 2}
spec: {forProvider: {region: eu-west-1}}
status:
  atProvider: {state: stopped}
  conditions:
  - {type: Ready, status: 'True', reason: Available}
  - {type: Synced, status: 'True', reason: ReconcileSuccess, observedGeneration: 2}
expect: Ready
---
apiVersion: s3.aws.crossplane.io/v1beta1
kind: Bucket
metadata: {name: observed-only, generation: 2}
spec: {forProvider: {region: eu-west-1}, managementPolicies: [Observe]}
status:
  conditions:
  - {type: Ready, status: 'True', reason: Available}
  - {type: Synced, status: 'True', reason: ReconcileSuccess, observedGeneration: 2}
  - {type: UpToDate, status: 'False', reason: UpdateRestricted, observedGeneration: 2}
expect: Ready
---
apiVersion: s3.aws.crossplane.io/v1beta1
kind: Bucket
metadata: {name: new, generation: 2}
spec: {forProvider: {region: eu-west-1}}
expect: Progressing
---
apiVersion: s3.aws.crossplane.io/v1beta1
kind: Bucket
metadata: {name: creating, generation: 2}
spec: {forProvider: {region: eu-west-1}}
status:
  conditions:
  - {type: Ready, status: 'False', reason: Creating}
  - {type: Synced, status: 'True', reason: ReconcileSuccess, observedGeneration: 2}
expect: Progressing
says: Creating
---
apiVersion: s3.aws.crossplane.io/v1beta1
kind: Bucket
metadata: {name: edited, generation: 2}
spec: {forProvider: {region: eu-west-1}}
status:
  conditions:
  - {type: Ready, status: 'True', reason: Available}
  - {type: Synced, status: 'True', reason: ReconcileSuccess, observedGeneration: 1}
expect: Progressing
says: stale
---
apiVersion: s3.aws.crossplane.io/v1beta1
kind: Bucket
metadata: {name: update-refused, generation: 2}
spec: {forProvider: {region: eu-west-1}}
status:
  conditions:
  - {type: Ready, status: 'True', reason: Available}
  - {type: Synced, status: 'False', reason: ReconcileError, message: access denied}
expect: Progressing
says: access denied
---
apiVersion: s3.aws.crossplane.io/v1beta1
kind: Bucket
metadata: {name: update-requested, generation: 2}
spec: {forProvider: {region: eu-west-1}}
status:
  conditions:
  - {type: Ready, status: 'True', reason: Available}
  - {type: Synced, status: 'True', reason: ReconcileSuccess, observedGeneration: 2}
  - {type: UpToDate, status: 'False', reason: UpdateRequested, observedGeneration: 2}
expect: Progressing
---
apiVersion: s3.aws.crossplane.io/v1beta1
kind: Bucket
metadata: {name: paused, generation: 2, annotations: {crossplane.io/paused: 'true'}}
spec: {forProvider: {region: eu-west-1}}
status:
  conditions:
  - {type: Ready, status: 'True', reason: Available}
  - {type: Synced, status: 'True', reason: ReconcileSuccess, observedGeneration: 2}
expect: Held
---
apiVersion: s3.aws.crossplane.io/v1beta1
kind: Bucket
metadata: {name: creation-result-lost, generation: 2}
spec: {forProvider: {region: eu-west-1}}
status:
  conditions:
  - type: Synced
    status: 'False'
    reason: ReconcileError
    message: cannot determine creation result - remove the annotation
    observedGeneration: 2
expect: Failed
says: remove the annotation
---
apiVersion: rds.aws.m.upbound.io/v1beta1
kind: Instance
metadata: {name: available, generation: 2}
spec: {forProvider: {region: eu-west-1}}
status:
  conditions:
  - {type: Ready, status: 'True', reason: Available}
  - {type: Synced, status: 'True', reason: ReconcileSuccess, observedGeneration: 2}
  - {type: LastAsyncOperation, status: 'True', reason: Success}
expect: Ready
---
apiVersion: rds.aws.m.upbound.io/v1beta1
kind: Instance
metadata: {name: updating, generation: 2}
spec: {forProvider: {region: eu-west-1}}
status:
  conditions:
  - {type: Ready, status: 'True', reason: Available}
  - {type: Synced, status: 'True', reason: ReconcileSuccess, observedGeneration: 2}
  - {type: AsyncOperation, status: 'False', reason: Ongoing}
expect: Progressing
says: Ongoing
---
apiVersion: rds.aws.m.upbound.io/v1beta1
kind: Instance
metadata: {name: update-failed, generation: 2}
spec: {forProvider: {region: eu-west-1}}
status:
  conditions:
  - {type: Ready, status: 'True', reason: Available}
  - {type: Synced, status: 'True', reason: ReconcileSuccess, observedGeneration: 2}
  - {type: LastAsyncOperation, status: 'False', reason: AsyncUpdateFailure, message: bad size}
expect: Progressing
says: bad size
---
apiVersion: rds.aws.m.upbound.io/v1beta1
kind: Instance
metadata: {name: no-policies, generation: 2}
spec: {forProvider: {region: eu-west-1}, managementPolicies: []}
status: {conditions: [{type: Synced, status: 'False', reason: ReconcilePaused}]}
expect: Held
---
apiVersion: rds.aws.m.upbound.io/v1beta1
kind: Instance
metadata: {name: needs-replacing, generation: 2}
spec: {forProvider: {region: eu-west-1}}
status:
  conditions:
  - {type: Ready, status: 'True', reason: Available}
  - type: Synced
    status: 'False'
    reason: ReconcileError
    message: the following update requires replacing it
    observedGeneration: 2
expect: Failed
---
apiVersion: pkg.crossplane.io/v1
kind: Provider
metadata: {name: healthy, generation: 2}
spec: {package: 'example.com/aws:v2'}
status:
  currentIdentifier: 'example.com/aws:v2'
  conditions:
  - {type: Installed, status: 'True', reason: ActivePackageRevision}
  - {type: Healthy, status: 'True', reason: HealthyPackageRevision}
expect: Ready
---
apiVersion: pkg.crossplane.io/v1
kind: Provider
metadata: {name: upgrade-not-seen, generation: 2}
spec: {package: 'example.com/aws:v2'}
status:
  currentIdentifier: 'example.com/aws:v1'
  conditions:
  - {type: Installed, status: 'True', reason: ActivePackageRevision}
  - {type: Healthy, status: 'True', reason: HealthyPackageRevision}
expect: Progressing
says: 'aws:v1'
---
apiVersion: pkg.crossplane.io/v1
kind: Provider
metadata: {name: pull-failed, generation: 2}
spec: {package: 'example.com/aws:v2'}
status:
  conditions:
  - {type: Installed, status: 'False', reason: UnpackingPackage, message: no such tag, observedGeneration: 2}
expect: Progressing
says: no such tag
---
apiVersion: pkg.crossplane.io/v1
kind: Provider
metadata: {name: runtime-down, generation: 2}
spec: {package: 'example.com/aws:v2'}
status:
  currentIdentifier: 'example.com/aws:v2'
  conditions:
  - {type: Installed, status: 'True', observedGeneration: 2}
  - {type: Healthy, status: 'False', reason: UnhealthyPackageRevision, message: no pods, observedGeneration: 2}
expect: Progressing
says: no pods
---
apiVersion: pkg.crossplane.io/v1
kind: Configuration
metadata: {name: awaits-activation, generation: 2}
spec: {package: 'example.com/aws:v2', revisionActivationPolicy: Manual}
status: {conditions: [{type: Installed, status: 'False', reason: InactivePackageRevision, observedGeneration: 2}]}
expect: Held
---
apiVersion: pkg.crossplane.io/v1
kind: ProviderRevision
metadata: {name: healthy, generation: 2}
status:
  conditions:
  - {type: RevisionHealthy, status: 'True', reason: HealthyPackageRevision}
  - {type: RuntimeHealthy, status: 'True', reason: HealthyPackageRevision}
expect: Ready
---
apiVersion: apiextensions.crossplane.io/v1
kind: CompositeResourceDefinition
metadata: {name: established, generation: 2}
status: {conditions: [{type: Established, status: 'True', reason: WatchingCompositeResource}]}
expect: Ready
---
apiVersion: apiextensions.crossplane.io/v1
kind: CompositeResourceDefinition
metadata: {name: offered, generation: 2}
spec: {claimNames: {kind: Queue}}
status: {conditions: [{type: Established, status: 'True'}, {type: Offered, status: 'True'}]}
expect: Ready
---
apiVersion: apiextensions.crossplane.io/v1
kind: CompositeResourceDefinition
metadata: {name: claim-not-offered, generation: 2}
spec: {claimNames: {kind: Queue}}
status: {conditions: [{type: Established, status: 'True'}]}
expect: Progressing
says: not offered
---
apiVersion: ops.crossplane.io/v1alpha1
kind: CronOperation
metadata: {name: scheduling, generation: 2}
status: {conditions: [{type: Scheduling, status: 'True', reason: ScheduleActive, observedGeneration: 2}]}
expect: Ready
---
apiVersion: ops.crossplane.io/v1alpha1
kind: CronOperation
metadata: {name: paused, generation: 2, annotations: {crossplane.io/paused: 'true'}}
status: {conditions: [{type: Scheduling, status: 'False', reason: SchedulePaused, observedGeneration: 2}]}
expect: Held
---
apiVersion: ops.crossplane.io/v1alpha1
kind: CronOperation
metadata: {name: bad-schedule, generation: 2}
status:
  conditions:
  - {type: Scheduling, status: 'False', reason: ScheduleInvalid, message: expected five fields, observedGeneration: 2}
expect: Failed
says: five fields
---
apiVersion: ops.crossplane.io/v1alpha1
kind: WatchOperation
metadata: {name: watch-failed, generation: 2}
status:
  conditions: [{type: Watching, status: 'False', reason: WatchFailed, message: no such kind, observedGeneration: 2}]
expect: Progressing
says: no such kind
---
apiVersion: ops.crossplane.io/v1alpha1
kind: Operation
metadata: {name: failed, generation: 2}
status: {conditions: [{type: Succeeded, status: 'False', reason: PipelineError, observedGeneration: 2}]}
expect: Failed
---
apiVersion: aws.upbound.io/v1beta1
kind: ProviderConfig
metadata: {name: in-use, generation: 2}
status: {users: 4}
expect: Ready
---
apiVersion: helm.crossplane.io/v1beta1
kind: ProviderConfig
metadata: {name: unused, generation: 2}
expect: Ready
---
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata: {name: exists, generation: 2}
expect: Ready
---
apiVersion: apiextensions.crossplane.io/v1
kind: CompositionRevision
metadata: {name: valid, generation: 2}
status:
  conditions:
  - {type: ValidPipeline, status: 'True', reason: ValidPipeline}
  - {type: Synced, status: 'True', reason: ReconcileSuccess}
expect: Ready
---
apiVersion: apiextensions.crossplane.io/v1
kind: CompositionRevision
metadata: {name: lacks-capabilities, generation: 2}
status:
  conditions: [{type: ValidPipeline, status: 'False', reason: MissingCapabilities, message: a function cannot compose}]
expect: Progressing
says: cannot compose
---
apiVersion: pkg.crossplane.io/v1beta1
kind: DeploymentRuntimeConfig
metadata: {name: exists, generation: 2}
expect: Ready
