apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: issued, generation: 2}
status: {conditions: [{type: Ready, status: 'True', reason: Ready, observedGeneration: 2}]}
expect: Ready
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: issued-by-an-older-version, generation: 2}
status: {conditions: [{type: Ready, status: 'True', reason: Ready}]}
expect: Ready
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: failed-edit-taken-back, generation: 2}
status:
  conditions:
  - {type: Ready, status: 'True', reason: Ready, observedGeneration: 2}
  - {type: Issuing, status: 'False', reason: Failed, observedGeneration: 1}
expect: Ready
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: new, generation: 2}
expect: Progressing
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: edited, generation: 2}
status: {conditions: [{type: Ready, status: 'True', reason: Ready, observedGeneration: 1}]}
expect: Progressing
says: stale
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: changing-issuer, generation: 2}
status:
  conditions:
  - {type: Ready, status: 'True', reason: Ready, observedGeneration: 2}
  - {type: Issuing, status: 'True', reason: IncorrectIssuer, message: another issuer, observedGeneration: 2}
expect: Progressing
says: another issuer
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: renewal-failed, generation: 2}
status:
  conditions:
  - {type: Ready, status: 'True', reason: Ready, observedGeneration: 2}
  - {type: Issuing, status: 'False', reason: Failed, message: rate limited, observedGeneration: 2}
expect: Progressing
says: rate limited
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: corrected-since-it-failed, generation: 2}
status:
  conditions:
  - {type: Ready, status: 'False', reason: DoesNotExist, observedGeneration: 2}
  - {type: Issuing, status: 'False', reason: Failed, observedGeneration: 1}
expect: Progressing
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: issuance-failed, generation: 2}
status:
  conditions:
  - {type: Ready, status: 'False', reason: DoesNotExist, observedGeneration: 2}
  - {type: Issuing, status: 'False', reason: Failed, message: no such zone, observedGeneration: 2}
expect: Failed
says: no such zone
---
apiVersion: cert-manager.io/v1
kind: CertificateRequest
metadata: {name: issued, generation: 2}
status: {conditions: [{type: Approved, status: 'True'}, {type: Ready, status: 'True', reason: Issued}]}
expect: Ready
---
apiVersion: cert-manager.io/v1
kind: CertificateRequest
metadata: {name: unapproved, generation: 2}
expect: Progressing
says: no approver
---
apiVersion: cert-manager.io/v1
kind: CertificateRequest
metadata: {name: pending, generation: 2}
status:
  conditions:
  - {type: Approved, status: 'True'}
  - {type: Ready, status: 'False', reason: Pending, message: order is pending}
expect: Progressing
says: order is pending
---
apiVersion: cert-manager.io/v1
kind: CertificateRequest
metadata: {name: denied, generation: 2}
status: {conditions: [{type: Denied, status: 'True', reason: Policy, message: against policy}]}
expect: Failed
says: against policy
---
apiVersion: cert-manager.io/v1
kind: CertificateRequest
metadata: {name: invalid, generation: 2}
status:
  conditions:
  - {type: Approved, status: 'True'}
  - {type: InvalidRequest, status: 'True', reason: BadConfig, message: bad CSR}
expect: Failed
says: bad CSR
---
apiVersion: cert-manager.io/v1
kind: CertificateRequest
metadata: {name: failed, generation: 2}
status:
  conditions: [{type: Approved, status: 'True'}, {type: Ready, status: 'False', reason: Failed, message: order errored}]
expect: Failed
says: order errored
---
apiVersion: cert-manager.io/v1
kind: ClusterIssuer
metadata: {name: registered, generation: 2}
status: {conditions: [{type: Ready, status: 'True', reason: ACMEAccountRegistered, observedGeneration: 2}]}
expect: Ready
---
apiVersion: cert-manager.io/v1
kind: ClusterIssuer
metadata: {name: bad-server, generation: 2}
status:
  conditions:
  - {type: Ready, status: 'False', reason: InvalidConfig, message: it is a v1 endpoint, observedGeneration: 2}
expect: Failed
says: v1 endpoint
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {name: key-pair-missing, generation: 2}
status:
  conditions: [{type: Ready, status: 'False', reason: ErrGetKeyPair, message: no Secret ca, observedGeneration: 2}]
expect: Progressing
says: no Secret ca
---
apiVersion: acme.cert-manager.io/v1
kind: Order
metadata: {name: valid, generation: 2}
status: {state: valid, authorizations: [{initialState: pending}]}
expect: Ready
---
apiVersion: acme.cert-manager.io/v1
kind: Order
metadata: {name: ready-to-be-finalized, generation: 2}
status: {state: ready}
expect: Progressing
---
apiVersion: acme.cert-manager.io/v1
kind: Order
metadata: {name: errored, generation: 2}
status: {state: errored, reason: too many certificates}
expect: Failed
says: too many certificates
---
apiVersion: acme.cert-manager.io/v1
kind: Challenge
metadata: {name: propagating, generation: 2}
status: {state: pending, presented: true, reason: waiting for DNS}
expect: Progressing
says: waiting for DNS
---
apiVersion: acme.cert-manager.io/v1
kind: Challenge
metadata: {name: expired, generation: 2}
status: {state: expired}
expect: Failed
---
apiVersion: trust.cert-manager.io/v1alpha1
kind: Bundle
metadata: {name: synced, generation: 2}
status: {conditions: [{type: Synced, status: 'True', reason: Synced, observedGeneration: 2}]}
expect: Ready
---
apiVersion: trust.cert-manager.io/v1alpha1
kind: Bundle
metadata: {name: edited, generation: 2}
status: {conditions: [{type: Synced, status: 'True', reason: Synced, observedGeneration: 1}]}
expect: Progressing
says: stale
---
apiVersion: trust.cert-manager.io/v1alpha1
kind: Bundle
metadata: {name: source-missing, generation: 2}
status: {conditions: [{type: Synced, status: 'False', reason: SourceNotFound, observedGeneration: 2}]}
expect: Progressing
---
apiVersion: trust.cert-manager.io/v1alpha1
kind: Bundle
metadata: {name: secret-targets-disabled, generation: 2}
status: {conditions: [{type: Synced, status: 'False', reason: SecretTargetsDisabled, observedGeneration: 2}]}
expect: Failed
