# cert-manager, API v1: certificates/readiness at 007a977, certificates/issuing at 019d64e, certificates/policies at
# 0fa83c3, types_certificaterequest.go at 0b429a4, types_order.go at 04d8847, issuer/acme/setup.go at 000f7b0.
# trust-manager, API v1alpha1: pkg/bundle/bundle.go at 01d846d.

# Ready is about the certificate in the Secret, and can stay True while another is issued. Issuing=False records a
# failed attempt. The next is at least an hour away, so with no good certificate to serve that counts as final.
- apiVersion: cert-manager.io/v1
  kind: Certificate
  inProgress: status.isTrue('Issuing')
  failed: >-
    !status.isTrue('Ready') && status.isFalse('Issuing')
    && status.condition('Issuing').observedGeneration in [0, metadata.?generation.orValue(0)]
  current: >-
    status.isTrue('Ready')
    && !(status.isFalse('Issuing') && status.condition('Issuing').observedGeneration in [0, metadata.?generation.orValue(0)])
  available: status.isTrue('Ready')
  reason: >-
    status.condition(status.condition('Issuing').status != ''
      && status.condition('Issuing').observedGeneration in [0, metadata.?generation.orValue(0)] ? 'Issuing' : 'Ready').reason
  message: >-
    status.condition(status.condition('Issuing').status != ''
      && status.condition('Issuing').observedGeneration in [0, metadata.?generation.orValue(0)] ? 'Issuing' : 'Ready').message

# A request is made once, and is never retried.
- apiVersion: cert-manager.io/v1
  kind: CertificateRequest
  failed: >-
    status.isTrue('Denied') || status.isTrue('InvalidRequest')
    || status.isFalse('Ready') && status.condition('Ready').reason in ['Failed', 'Denied']
  current: status.isTrue('Ready')
  message: >-
    status.isTrue('Denied') ? status.condition('Denied').message
    : status.isTrue('InvalidRequest') ? status.condition('InvalidRequest').message
    : status.condition('Ready').status == '' && !status.isTrue('Approved') ? 'no approver has approved it yet' : ''

# An issuer's setup is retried, unless its ACME server's address is no good.
- apiVersion: cert-manager.io/v1
  kind: [Issuer, ClusterIssuer]
  failed: status.isFalse('Ready') && status.condition('Ready').reason in ['InvalidConfig', 'InvalidURL']
  current: status.isTrue('Ready')

# In ACME, `ready` means ready to be finalized. Only `valid` is done.
- apiVersion: acme.cert-manager.io/v1
  kind: [Order, Challenge]
  failed: status.?state.orValue('') in ['invalid', 'expired', 'errored']
  current: status.?state.orValue('') == 'valid'
  message: "'state is ' + status.?state.orValue('not set') + (has(status.reason) ? ': ' + status.reason : '')"

# A source may yet arrive, but Secret targets take a flag on the controller.
- apiVersion: trust.cert-manager.io/v1alpha1
  kind: Bundle
  observedGeneration: status.condition('Synced').observedGeneration
  failed: status.condition('Synced').reason == 'SecretTargetsDisabled'
  current: status.isTrue('Synced')
  reason: status.condition('Synced').reason
  message: status.condition('Synced').message
