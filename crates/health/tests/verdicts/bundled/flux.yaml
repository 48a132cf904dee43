apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: applied, generation: 2}
status:
  observedGeneration: 2
  conditions: [{type: Ready, status: 'True', reason: Succeeded, message: it is done, observedGeneration: 2}]
expect: Ready
says: it is done
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: request-handled, generation: 2, annotations: {reconcile.fluxcd.io/requestedAt: noon}}
status:
  observedGeneration: 2
  conditions: [{type: Ready, status: 'True', reason: Succeeded, message: it is done, observedGeneration: 2}]
  lastHandledReconcileAt: noon
expect: Ready
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: request-pending, generation: 2, annotations: {reconcile.fluxcd.io/requestedAt: noon}}
status:
  observedGeneration: 2
  conditions: [{type: Ready, status: 'True', reason: Succeeded, message: it is done, observedGeneration: 2}]
  lastHandledReconcileAt: dawn
expect: Progressing
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: new, generation: 2}
status: {observedGeneration: -1}
expect: Progressing
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: edited, generation: 2}
status: {observedGeneration: 1, conditions: [{type: Ready, status: 'True', observedGeneration: 1}]}
expect: Progressing
says: stale
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: edit-fails-to-build, generation: 2}
status:
  observedGeneration: 1
  conditions:
  - {type: Ready, status: 'False', reason: BuildFailed, message: no such file, observedGeneration: 2}
  - {type: Reconciling, status: 'True', reason: ProgressingWithRetry, observedGeneration: 2}
expect: Progressing
says: no such file
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: dependency-not-ready, generation: 2}
status:
  observedGeneration: -1
  conditions:
  - {type: Ready, status: 'False', reason: DependencyNotReady, message: infra is not ready, observedGeneration: 2}
expect: Progressing
says: infra is not ready
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: access-denied, generation: 2}
status:
  observedGeneration: -1
  conditions:
  - {type: Ready, status: 'False', reason: AccessDenied, message: references are blocked, observedGeneration: 2}
  - {type: Stalled, status: 'True', reason: AccessDenied, message: references are blocked, observedGeneration: 2}
expect: Failed
says: references are blocked
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: suspended, generation: 2}
spec: {suspend: true}
status: {observedGeneration: 1, conditions: [{type: Ready, status: 'True', observedGeneration: 1}]}
expect: Held
says: spec.suspend
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: test-failure-ignored, generation: 2}
status:
  observedGeneration: 2
  conditions:
  - {type: Ready, status: 'True', observedGeneration: 2}
  - {type: Released, status: 'True', observedGeneration: 2}
  - {type: TestSuccess, status: 'False', reason: TestFailed, observedGeneration: 2}
expect: Ready
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: retrying, generation: 2}
status:
  observedGeneration: 1
  upgradeFailures: 1
  conditions:
  - {type: Ready, status: 'False', reason: UpgradeFailed, observedGeneration: 2}
  - {type: Reconciling, status: 'True', reason: ProgressingWithRetry, observedGeneration: 2}
expect: Progressing
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: corrected-since-it-stalled, generation: 2}
status:
  observedGeneration: 1
  conditions:
  - {type: Ready, status: 'False', reason: UpgradeFailed, observedGeneration: 1}
  - {type: Stalled, status: 'True', reason: RetriesExceeded, observedGeneration: 1}
expect: Progressing
says: stale
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: rolled-back, generation: 2}
status:
  observedGeneration: 2
  conditions:
  - {type: Ready, status: 'False', reason: RollbackSucceeded, message: rolled back, observedGeneration: 2}
  - {type: Released, status: 'False', reason: UpgradeFailed, message: hook timed out, observedGeneration: 2}
  - {type: Stalled, status: 'True', reason: RetriesExceeded, message: one attempt failed, observedGeneration: 2}
expect: Failed
says: hook timed out
---
apiVersion: helm.toolkit.fluxcd.io/v2beta1
kind: HelmRelease
metadata: {name: released, generation: 2}
status: {observedGeneration: 2, conditions: [{type: Ready, status: 'True', reason: ReconciliationSucceeded}]}
expect: Ready
---
apiVersion: helm.toolkit.fluxcd.io/v2beta1
kind: HelmRelease
metadata: {name: retries-exhausted, generation: 2}
status:
  observedGeneration: 2
  upgradeFailures: 1
  conditions:
  - {type: Ready, status: 'False', reason: UpgradeFailed, message: upgrade retries exhausted}
  - {type: Released, status: 'False', reason: UpgradeFailed, message: hook timed out}
expect: Failed
says: hook timed out
---
apiVersion: helm.toolkit.fluxcd.io/v2beta1
kind: HelmRelease
metadata: {name: retries-left, generation: 2}
spec: {upgrade: {remediation: {retries: 1}}}
status:
  observedGeneration: 2
  upgradeFailures: 1
  conditions:
  - {type: Ready, status: 'False', reason: UpgradeFailed, message: upgrade retries exhausted}
  - {type: Released, status: 'False', reason: UpgradeFailed, message: hook timed out}
expect: Progressing
---
apiVersion: helm.toolkit.fluxcd.io/v2beta1
kind: HelmRelease
metadata: {name: retries-without-end, generation: 2}
spec: {upgrade: {remediation: {retries: -1}}}
status:
  observedGeneration: 2
  upgradeFailures: 1
  conditions:
  - {type: Ready, status: 'False', reason: UpgradeFailed, message: upgrade retries exhausted}
  - {type: Released, status: 'False', reason: UpgradeFailed, message: hook timed out}
expect: Progressing
---
apiVersion: helm.toolkit.fluxcd.io/v2beta1
kind: HelmRelease
metadata: {name: corrected-since-it-gave-up, generation: 3}
status:
  observedGeneration: 2
  upgradeFailures: 1
  conditions:
  - {type: Ready, status: 'False', reason: UpgradeFailed, message: upgrade retries exhausted}
  - {type: Released, status: 'False', reason: UpgradeFailed, message: hook timed out}
expect: Progressing
says: stale
---
apiVersion: helm.toolkit.fluxcd.io/v2beta1
kind: HelmRelease
metadata: {name: rollback-failed, generation: 2}
spec: {upgrade: {remediation: {retries: 3}}}
status:
  observedGeneration: 2
  upgradeFailures: 1
  conditions: [{type: Ready, status: 'False', reason: RollbackFailed}]
expect: Failed
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: fetched, generation: 2}
status:
  observedGeneration: 2
  conditions: [{type: Ready, status: 'True', reason: Succeeded, message: it is done, observedGeneration: 2}]
expect: Ready
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: fetch-failed, generation: 2}
status:
  observedGeneration: 2
  conditions:
  - {type: Ready, status: 'False', reason: GitOperationFailed, observedGeneration: 2}
  - {type: FetchFailed, status: 'True', reason: GitOperationFailed, observedGeneration: 2}
  - {type: ArtifactInStorage, status: 'True', observedGeneration: 2}
expect: Progressing
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmChart
metadata: {name: no-such-version, generation: 2}
status:
  observedGeneration: 2
  conditions:
  - {type: Ready, status: 'False', reason: InvalidChartReference, observedGeneration: 2}
  - {type: Stalled, status: 'True', reason: InvalidChartReference, observedGeneration: 2}
expect: Failed
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: oci, generation: 2}
spec: {type: oci}
status: {observedGeneration: -1}
expect: Ready
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: oci-in-an-older-version, generation: 2}
spec: {type: oci}
status:
  observedGeneration: 2
  conditions: [{type: Ready, status: 'False', reason: AuthenticationFailed, observedGeneration: 2}]
expect: Progressing
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: new, generation: 2}
spec: {type: default}
status: {observedGeneration: -1}
expect: Progressing
---
apiVersion: image.toolkit.fluxcd.io/v1
kind: ImagePolicy
metadata: {name: resolved, generation: 2}
status:
  observedGeneration: 2
  conditions: [{type: Ready, status: 'True', reason: Succeeded, message: it is done, observedGeneration: 2}]
expect: Ready
---
apiVersion: image.toolkit.fluxcd.io/v1
kind: ImagePolicy
metadata: {name: invalid, generation: 2}
status:
  observedGeneration: 2
  conditions:
  - {type: Ready, status: 'False', reason: InvalidPolicy, observedGeneration: 2}
  - {type: Stalled, status: 'True', reason: InvalidPolicy, observedGeneration: 2}
expect: Failed
---
apiVersion: notification.toolkit.fluxcd.io/v1
kind: Receiver
metadata: {name: initialized, generation: 2}
status:
  observedGeneration: 2
  conditions: [{type: Ready, status: 'True', reason: Succeeded, message: it is done, observedGeneration: 2}]
expect: Ready
---
apiVersion: notification.toolkit.fluxcd.io/v1beta3
kind: Alert
metadata: {name: exists, generation: 2}
expect: Ready
---
apiVersion: notification.toolkit.fluxcd.io/v1beta3
kind: Alert
metadata: {name: suspended, generation: 2}
spec: {suspend: true}
expect: Held
---
apiVersion: notification.toolkit.fluxcd.io/v1beta2
kind: Provider
metadata: {name: invalid-address, generation: 2}
status:
  observedGeneration: 2
  conditions:
  - {type: Ready, status: 'False', reason: InvalidURL, observedGeneration: 2}
  - {type: Stalled, status: 'True', reason: InvalidURL, observedGeneration: 2}
expect: Failed
