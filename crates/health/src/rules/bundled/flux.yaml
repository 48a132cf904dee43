# Flux: api/v1/kustomization_types.go at 02e1e73 and kustomization_controller.go at 00ed487; helm-controller's
# atomic_release.go at 00785fb and, for v2beta1, helmrelease_controller.go at 015c46d; source-controller's reconcile.go
# at 118a10e; imagepolicy_controller.go at 157c5be; api/v1beta3/alert_types.go at 0cc1681.

# Every controller retries until it says Stalled. `status.observedGeneration` moves only at the end, so until then the
# conditions' own generation says whether their error is about this spec. A reconciliation that was asked for is
# awaited.
- apiVersion: "*.toolkit.fluxcd.io/v1"
  held: spec.?suspend.orValue(false)
  observedGeneration: >-
    [status.isTrue('Ready') ? status.?observedGeneration.orValue(0) : 0,
     status.condition(status.isTrue('Stalled') ? 'Stalled' : 'Ready').observedGeneration,
     status.?observedGeneration.orValue(0)].filter(g, g > 0)[?0].orValue(0)
  inProgress: >-
    status.isTrue('Reconciling') && !status.isTrue('Stalled')
    || kind in ['Kustomization', 'HelmRelease', 'GitRepository', 'OCIRepository', 'Bucket', 'HelmRepository', 'HelmChart']
       && !(metadata.?annotations[?'reconcile.fluxcd.io/requestedAt'].orValue('') in ['', status.?lastHandledReconcileAt.orValue('')])
  failed: status.isTrue('Stalled')
  current: status.isTrue('Ready')
  reason: "status.isTrue('Stalled') && !spec.?suspend.orValue(false) ? status.condition('Stalled').reason : ''"
  message: >-
    spec.?suspend.orValue(false) ? 'spec.suspend is set'
    : [status.isTrue('Stalled') ? status.condition('Stalled').message : '',
       status.isFalse('Released') ? status.condition('Released').message : '',
       status.isTrue('Ready') && status.isTrue('Reconciling') ? status.condition('Reconciling').message : '']
      .filter(part, part != '' && part != status.condition('Ready').message).map(part, part + '; ').join('')
      + status.condition('Ready').message

# v2beta1 gives up without saying Stalled: after a failed remediation, or more failures than retries. Below 0, it never
# does.
- apiVersion: helm.toolkit.fluxcd.io/v2beta1
  kind: HelmRelease
  when: >-
    apiVersion.endsWith('/v2beta1') && !spec.?suspend.orValue(false) && status.isFalse('Ready') && !status.isTrue('Reconciling')
    && (status.condition('Ready').reason in ['RollbackFailed', 'UninstallFailed']
        || status.condition('Ready').reason in ['InstallFailed', 'UpgradeFailed', 'TestFailed']
           && ['install', 'upgrade'].exists(action, spec[?action].?remediation.?retries.orValue(0) >= 0
                && status[?action + 'Failures'].orValue(0) > spec[?action].?remediation.?retries.orValue(0)))
  failed: true
  current: false
  message: "[status.condition('Ready').message, status.condition('Released').message].filter(part, part != '').join('; ')"

# These were once reconciled, and are now only read when used. Where a controller still reports, the group's rule
# applies.
- &static
  apiVersion: notification.toolkit.fluxcd.io/v1beta3
  kind: [Alert, Provider]
  when: "!has(status.conditions) && !spec.?suspend.orValue(false)"
  ignoreObservedGeneration: true
  current: true
  message: "'it exists, and its kind has no progress to report'"
- <<: *static
  apiVersion: source.toolkit.fluxcd.io/v1
  kind: HelmRepository
  when: spec.?type.orValue('') == 'oci' && !has(status.conditions)
