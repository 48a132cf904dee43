apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata: {name: at-latest}
status:
  state: AtLatestKnown
  installedCSV: q.v2
  currentCSV: q.v2
  conditions: [{type: CatalogSourcesUnhealthy, status: 'False'}]
expect: Ready
---
apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata: {name: new}
expect: Progressing
---
apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata: {name: finished-plan-deleted}
status:
  state: AtLatestKnown
  installedCSV: q.v2
  currentCSV: q.v2
  conditions: [{type: InstallPlanMissing, status: 'True', reason: ReferencedInstallPlanNotFound}]
expect: Ready
---
apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata: {name: installing}
status:
  state: UpgradePending
  installedCSV: q.v1
  currentCSV: q.v2
  conditions: [{type: InstallPlanPending, status: 'True', reason: Installing}]
expect: Progressing
says: q.v2 is next
---
apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata: {name: awaiting-approval}
status:
  state: UpgradePending
  installedCSV: q.v1
  currentCSV: q.v2
  conditions: [{type: InstallPlanPending, status: 'True', reason: RequiresApproval}]
expect: Held
says: RequiresApproval
---
apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata: {name: pinned}
spec: {installPlanApproval: Manual, startingCSV: q.v1}
status:
  state: UpgradePending
  installedCSV: q.v1
  currentCSV: q.v2
  conditions: [{type: InstallPlanPending, status: 'True', reason: RequiresApproval}]
expect: Ready
---
apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata: {name: pinned-but-not-approved}
spec: {installPlanApproval: Manual, startingCSV: q.v1}
status:
  state: UpgradePending
  currentCSV: q.v1
  conditions: [{type: InstallPlanPending, status: 'True', reason: RequiresApproval}]
expect: Held
---
apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata: {name: plan-failed}
status:
  state: UpgradePending
  conditions: [{type: InstallPlanFailed, status: 'True', reason: InstallComponentFailed, message: forbidden}]
expect: Failed
says: forbidden
---
apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata: {name: no-such-channel}
status:
  state: AtLatestKnown
  installedCSV: q.v1
  conditions:
  - {type: ResolutionFailed, status: 'True', reason: ConstraintsNotSatisfiable, message: no operators found in channel}
expect: Failed
says: no operators found
---
apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata: {name: catalog-starting}
status:
  conditions:
  - {type: CatalogSourcesUnhealthy, status: 'True'}
  - {type: ResolutionFailed, status: 'True', reason: ConstraintsNotSatisfiable}
expect: Progressing
---
apiVersion: operators.coreos.com/v1alpha1
kind: InstallPlan
metadata: {name: complete}
status: {phase: Complete}
expect: Ready
---
apiVersion: operators.coreos.com/v1alpha1
kind: InstallPlan
metadata: {name: needs-approval}
spec: {approved: false}
status: {phase: RequiresApproval}
expect: Held
---
apiVersion: operators.coreos.com/v1alpha1
kind: InstallPlan
metadata: {name: just-approved}
spec: {approved: true}
status: {phase: RequiresApproval}
expect: Progressing
---
apiVersion: operators.coreos.com/v1alpha1
kind: InstallPlan
metadata: {name: step-failed}
status:
  phase: Failed
  conditions: [{type: Installed, status: 'False', reason: InstallComponentFailed, message: forbidden}]
expect: Failed
says: forbidden
---
apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata: {name: recovered}
status: {phase: Succeeded, reason: InstallSucceeded, conditions: [{phase: Failed, reason: ComponentUnhealthy}]}
expect: Ready
---
apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata: {name: pod-restarting}
status: {phase: Failed, reason: ComponentUnhealthy}
expect: Progressing
---
apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata: {name: wrong-install-mode}
status: {phase: Failed, reason: UnsupportedOperatorGroup, message: OwnNamespace not supported}
expect: Failed
says: not supported
---
apiVersion: operators.coreos.com/v1alpha1
kind: CatalogSource
metadata: {name: connected}
status: {connectionState: {lastObservedState: READY}}
expect: Ready
---
apiVersion: operators.coreos.com/v1alpha1
kind: CatalogSource
metadata: {name: connecting}
status: {connectionState: {lastObservedState: TRANSIENT_FAILURE}}
expect: Progressing
says: TRANSIENT_FAILURE
---
apiVersion: operators.coreos.com/v1alpha1
kind: CatalogSource
metadata: {name: new-registry-fails}
status: {connectionState: {lastObservedState: READY}, reason: RegistryServerError}
expect: Progressing
---
apiVersion: operators.coreos.com/v1alpha1
kind: CatalogSource
metadata: {name: invalid}
status: {reason: SpecInvalidError, message: image and address unset}
expect: Failed
says: image and address unset
---
apiVersion: operators.coreos.com/v1
kind: OperatorGroup
metadata: {name: global}
status: {namespaces: ['']}
expect: Ready
says: all namespaces
---
apiVersion: operators.coreos.com/v1
kind: OperatorGroup
metadata: {name: targeted}
spec: {targetNamespaces: [b, a]}
status: {namespaces: [a, b]}
expect: Ready
---
apiVersion: operators.coreos.com/v1
kind: OperatorGroup
metadata: {name: target-added}
spec: {targetNamespaces: [a, b]}
status: {namespaces: [a]}
expect: Progressing
---
apiVersion: operators.coreos.com/v1
kind: OperatorGroup
metadata: {name: one-of-two}
status:
  namespaces: [a]
  conditions:
  - type: MultipleOperatorGroup
    status: 'True'
    reason: MultipleOperatorGroupsFound
    message: Multiple OperatorGroup found
expect: Failed
says: Multiple
---
apiVersion: olm.operatorframework.io/v1
kind: ClusterExtension
metadata: {name: installed, generation: 2}
status:
  conditions:
  - {type: Installed, status: 'True', reason: Succeeded, observedGeneration: 2}
  - {type: Progressing, status: 'True', reason: Succeeded, observedGeneration: 2}
  - {type: Deprecated, status: 'True'}
expect: Ready
---
apiVersion: olm.operatorframework.io/v1
kind: ClusterExtension
metadata: {name: edited, generation: 3}
status:
  conditions:
  - {type: Installed, status: 'True', reason: Succeeded, observedGeneration: 2}
  - {type: Progressing, status: 'True', reason: Succeeded, observedGeneration: 2}
expect: Progressing
says: stale
---
apiVersion: olm.operatorframework.io/v1
kind: ClusterExtension
metadata: {name: upgrade-is-retried}
status:
  conditions:
  - {type: Installed, status: 'True', reason: Succeeded}
  - {type: Progressing, status: 'True', reason: Retrying, message: no bundles found}
expect: Progressing
says: no bundles found
---
apiVersion: olm.operatorframework.io/v1
kind: ClusterExtension
metadata: {name: blocked}
status:
  conditions:
  - {type: Installed, status: 'True', reason: Succeeded}
  - {type: Progressing, status: 'False', reason: Blocked, message: invalid configuration}
expect: Failed
says: invalid configuration
---
apiVersion: olm.operatorframework.io/v1
kind: ClusterCatalog
metadata: {name: serving}
status:
  conditions:
  - {type: Serving, status: 'True', reason: Available}
  - {type: Progressing, status: 'True', reason: Succeeded}
expect: Ready
---
apiVersion: olm.operatorframework.io/v1
kind: ClusterCatalog
metadata: {name: switched-off}
spec: {availabilityMode: Unavailable}
status: {conditions: [{type: Serving, status: 'False', reason: UserSpecifiedUnavailable}]}
expect: Held
