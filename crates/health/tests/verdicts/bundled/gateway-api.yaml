apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: accepted, generation: 2}
status:
  conditions:
  - {type: Accepted, status: 'True', reason: Accepted, observedGeneration: 2}
  - {type: SupportedVersion, status: 'False', reason: UnsupportedVersion, observedGeneration: 2}
expect: Ready
---
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: unclaimed, generation: 2}
status: {conditions: [{type: Accepted, status: Unknown, reason: Pending, message: Waiting for controller}]}
expect: Progressing
says: Waiting for controller
---
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: unclaimed-in-an-older-version, generation: 2}
status: {conditions: [{type: Accepted, status: 'False', reason: Waiting}]}
expect: Progressing
---
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: edited, generation: 2}
status: {conditions: [{type: Accepted, status: 'True', reason: Accepted, observedGeneration: 1}]}
expect: Progressing
---
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: bad-parameters, generation: 2}
status:
  conditions:
  - {type: Accepted, status: 'False', reason: InvalidParameters, message: no such kind, observedGeneration: 2}
expect: Failed
says: no such kind
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: programmed, generation: 2}
spec: {listeners: [{name: http}, {name: https}]}
status:
  conditions:
  - {type: Accepted, status: 'True', reason: Accepted, observedGeneration: 2}
  - {type: Programmed, status: 'True', reason: Programmed, observedGeneration: 2}
  listeners:
  - name: http
    conditions:
    - {type: Programmed, status: 'True', observedGeneration: 2}
    - {type: Conflicted, status: 'False', reason: NoConflicts, observedGeneration: 2}
  - {name: https, conditions: [{type: Programmed, status: 'True', observedGeneration: 2}]}
expect: Ready
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: leftover-listener, generation: 2}
spec: {listeners: [{name: http}]}
status:
  conditions:
  - {type: Accepted, status: 'True', reason: Accepted, observedGeneration: 2}
  - {type: Programmed, status: 'True', reason: Programmed, observedGeneration: 2}
  listeners:
  - name: http
    conditions:
    - {type: Programmed, status: 'True', observedGeneration: 2}
    - {type: Conflicted, status: 'False', reason: NoConflicts, observedGeneration: 2}
  - {name: old, conditions: [{type: Accepted, status: 'False', reason: PortUnavailable, observedGeneration: 2}]}
expect: Ready
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: ready-in-an-older-version, generation: 2}
spec: {listeners: [{name: http}, {name: https}]}
status:
  conditions:
  - {type: Scheduled, status: 'True', observedGeneration: 2}
  - {type: Ready, status: 'True', observedGeneration: 2}
expect: Ready
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: new, generation: 2}
spec: {listeners: [{name: http}, {name: https}]}
status:
  conditions: [{type: Accepted, status: Unknown, reason: Pending}, {type: Programmed, status: Unknown, reason: Pending}]
expect: Progressing
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edited, generation: 2}
spec: {listeners: [{name: http}, {name: https}]}
status:
  conditions:
  - {type: Accepted, status: 'True', observedGeneration: 2}
  - {type: Programmed, status: 'True', observedGeneration: 1}
expect: Progressing
says: stale
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: no-address, generation: 2}
spec: {listeners: [{name: http}, {name: https}]}
status:
  conditions:
  - {type: Accepted, status: 'True', observedGeneration: 2}
  - {type: Programmed, status: 'False', reason: AddressNotAssigned, message: no address yet, observedGeneration: 2}
expect: Progressing
says: no address yet
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: listener-unreported, generation: 2}
spec: {listeners: [{name: http}, {name: https}]}
status:
  conditions:
  - {type: Accepted, status: 'True', reason: Accepted, observedGeneration: 2}
  - {type: Programmed, status: 'True', reason: Programmed, observedGeneration: 2}
  listeners:
  - name: http
    conditions:
    - {type: Programmed, status: 'True', observedGeneration: 2}
    - {type: Conflicted, status: 'False', reason: NoConflicts, observedGeneration: 2}
expect: Progressing
says: listener https has no status
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: listener-stale, generation: 2}
spec: {listeners: [{name: http}, {name: https}]}
status:
  conditions:
  - {type: Accepted, status: 'True', reason: Accepted, observedGeneration: 2}
  - {type: Programmed, status: 'True', reason: Programmed, observedGeneration: 2}
  listeners:
  - name: http
    conditions:
    - {type: Programmed, status: 'True', observedGeneration: 2}
    - {type: Conflicted, status: 'False', reason: NoConflicts, observedGeneration: 2}
  - {name: https, conditions: [{type: Programmed, status: 'True', observedGeneration: 1}]}
expect: Progressing
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: certificate-not-issued-yet, generation: 2}
spec: {listeners: [{name: http}, {name: https}]}
status:
  conditions:
  - {type: Accepted, status: 'True', reason: Accepted, observedGeneration: 2}
  - {type: Programmed, status: 'True', reason: Programmed, observedGeneration: 2}
  listeners:
  - name: http
    conditions:
    - {type: Programmed, status: 'True', observedGeneration: 2}
    - {type: Conflicted, status: 'False', reason: NoConflicts, observedGeneration: 2}
  - name: https
    conditions:
    - type: ResolvedRefs
      status: 'False'
      reason: InvalidCertificateRef
      message: no Secret tls
      observedGeneration: 2
expect: Progressing
says: no Secret tls
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: listener-conflicted, generation: 2}
spec: {listeners: [{name: http}, {name: https}]}
status:
  conditions:
  - {type: Accepted, status: 'True', reason: Accepted, observedGeneration: 2}
  - {type: Programmed, status: 'True', reason: Programmed, observedGeneration: 2}
  listeners:
  - name: http
    conditions:
    - {type: Programmed, status: 'True', observedGeneration: 2}
    - {type: Conflicted, status: 'False', reason: NoConflicts, observedGeneration: 2}
  - name: https
    conditions:
    - {type: Conflicted, status: 'True', reason: ProtocolConflict, message: port 80 is taken, observedGeneration: 2}
expect: Failed
says: listener https has ProtocolConflict
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: refused-after-an-edit, generation: 2}
spec: {listeners: [{name: http}, {name: https}]}
status:
  conditions:
  - {type: Accepted, status: 'False', reason: UnsupportedAddress, message: only IP addresses, observedGeneration: 2}
  - {type: Programmed, status: 'True', observedGeneration: 1}
expect: Failed
says: only IP addresses
---
apiVersion: gateway.networking.x-k8s.io/v1alpha1
kind: XListenerSet
metadata: {name: programmed, generation: 2}
spec: {listeners: [{name: http}]}
status:
  conditions:
  - {type: Accepted, status: 'True', reason: Accepted, observedGeneration: 2}
  - {type: Programmed, status: 'True', reason: Programmed, observedGeneration: 2}
  listeners:
  - name: http
    conditions:
    - {type: Programmed, status: 'True', observedGeneration: 2}
    - {type: Conflicted, status: 'False', reason: NoConflicts, observedGeneration: 2}
expect: Ready
---
apiVersion: gateway.networking.x-k8s.io/v1alpha1
kind: XListenerSet
metadata: {name: listener-unreported, generation: 2}
spec: {listeners: [{name: http}, {name: https}]}
status:
  conditions:
  - {type: Accepted, status: 'True', reason: Accepted, observedGeneration: 2}
  - {type: Programmed, status: 'True', reason: Programmed, observedGeneration: 2}
  listeners:
  - name: http
    conditions:
    - {type: Programmed, status: 'True', observedGeneration: 2}
    - {type: Conflicted, status: 'False', reason: NoConflicts, observedGeneration: 2}
expect: Progressing
---
apiVersion: gateway.networking.x-k8s.io/v1alpha1
kind: XListenerSet
metadata: {name: not-allowed, generation: 2}
spec: {listeners: [{name: http}, {name: https}]}
status: {conditions: [{type: Accepted, status: 'False', reason: NotAllowed, observedGeneration: 2}]}
expect: Failed
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: accepted, generation: 2}
spec: {parentRefs: [{name: edge}]}
status:
  parents:
  - parentRef: {name: edge}
    conditions:
    - {type: Accepted, status: 'True', reason: Accepted, observedGeneration: 2}
    - {type: ResolvedRefs, status: 'True', reason: ResolvedRefs, observedGeneration: 2}
expect: Ready
says: 'Gateway edge: accepted'
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: defaults-spelled-out, generation: 2, namespace: shop}
spec: {parentRefs: [{name: edge}]}
status:
  parents:
  - parentRef: {group: gateway.networking.k8s.io, kind: Gateway, namespace: shop, name: edge}
    conditions:
    - {type: Accepted, status: 'True', reason: Accepted, observedGeneration: 2}
    - {type: ResolvedRefs, status: 'True', reason: ResolvedRefs, observedGeneration: 2}
expect: Ready
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: mesh-leaves-out-the-port, generation: 2}
spec: {parentRefs: [{group: '', kind: Service, name: web, port: 80}]}
status:
  parents: [{parentRef: {group: core, kind: Service, name: web}, conditions: [{type: Accepted, status: 'True'}]}]
expect: Ready
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: leftover-parent, generation: 2}
spec: {parentRefs: [{name: edge, sectionName: https}]}
status:
  parents:
  - parentRef: {name: edge, sectionName: htps}
    conditions: [{type: Accepted, status: 'False', reason: NoMatchingParent, observedGeneration: 1}]
  - parentRef: {name: edge, sectionName: https}
    conditions:
    - {type: Accepted, status: 'True', reason: Accepted, observedGeneration: 2}
    - {type: ResolvedRefs, status: 'True', reason: ResolvedRefs, observedGeneration: 2}
expect: Ready
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: leftover-controller, generation: 2}
spec: {parentRefs: [{name: edge}]}
status:
  parents:
  - parentRef: {name: edge}
    controllerName: example.com/old
    conditions: [{type: Accepted, status: 'False', reason: UnsupportedValue, observedGeneration: 1}]
  - parentRef: {name: edge}
    controllerName: example.com/new
    conditions:
    - {type: Accepted, status: 'True', reason: Accepted, observedGeneration: 2}
    - {type: ResolvedRefs, status: 'True', reason: ResolvedRefs, observedGeneration: 2}
expect: Ready
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: new, generation: 2}
spec: {parentRefs: [{name: edge}]}
expect: Progressing
says: no answer
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: edited, generation: 2}
spec: {parentRefs: [{name: edge}]}
status: {parents: [{parentRef: {name: edge}, conditions: [{type: Accepted, status: 'True', observedGeneration: 1}]}]}
expect: Progressing
says: no answer
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: parent-unreported, generation: 2}
spec: {parentRefs: [{name: edge}, {name: outer}]}
status:
  parents:
  - parentRef: {name: edge}
    conditions:
    - {type: Accepted, status: 'True', reason: Accepted, observedGeneration: 2}
    - {type: ResolvedRefs, status: 'True', reason: ResolvedRefs, observedGeneration: 2}
expect: Progressing
says: 'Gateway outer: no answer'
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: namesake-in-another-namespace, generation: 2, namespace: shop}
spec: {parentRefs: [{name: edge, namespace: infra}]}
status:
  parents:
  - parentRef: {name: edge}
    conditions:
    - {type: Accepted, status: 'True', reason: Accepted, observedGeneration: 2}
    - {type: ResolvedRefs, status: 'True', reason: ResolvedRefs, observedGeneration: 2}
expect: Progressing
says: no answer
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: backend-missing, generation: 2}
spec: {parentRefs: [{name: edge}]}
status:
  parents:
  - parentRef: {name: edge}
    conditions:
    - {type: Accepted, status: 'True', observedGeneration: 2}
    - {type: ResolvedRefs, status: 'False', reason: BackendNotFound, message: no Service web, observedGeneration: 2}
expect: Progressing
says: no Service web
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: not-programmed, generation: 2}
spec: {parentRefs: [{name: edge}]}
status:
  parents:
  - parentRef: {name: edge}
    conditions:
    - {type: Accepted, status: 'True', observedGeneration: 2}
    - {type: Programmed, status: Unknown, observedGeneration: 2}
expect: Progressing
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: not-allowed, generation: 2}
spec: {parentRefs: [{name: edge}]}
status:
  parents:
  - parentRef: {name: edge}
    conditions: [{type: Accepted, status: 'False', reason: NotAllowedByListeners, observedGeneration: 2}]
expect: Failed
says: NotAllowedByListeners
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: fell-back, generation: 2}
spec: {parentRefs: [{name: edge}]}
status:
  parents:
  - parentRef: {name: edge}
    conditions:
    - {type: Accepted, status: 'True', observedGeneration: 1}
    - type: PartiallyInvalid
      status: 'True'
      reason: UnsupportedValue
      message: 'Fall Back: bad filter'
      observedGeneration: 2
expect: Failed
says: Fall Back
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: no-parents, generation: 2}
spec: {hostnames: [example.com]}
expect: Unknown
---
apiVersion: gateway.networking.k8s.io/v1
kind: GRPCRoute
metadata: {name: accepted, generation: 2}
spec: {parentRefs: [{name: edge}]}
status:
  parents:
  - parentRef: {name: edge}
    conditions:
    - {type: Accepted, status: 'True', reason: Accepted, observedGeneration: 2}
    - {type: ResolvedRefs, status: 'True', reason: ResolvedRefs, observedGeneration: 2}
expect: Ready
---
apiVersion: gateway.networking.k8s.io/v1alpha2
kind: TCPRoute
metadata: {name: other-port, generation: 2}
spec: {parentRefs: [{name: edge, port: 5432}]}
status:
  parents:
  - parentRef: {name: edge, port: 3306}
    conditions:
    - {type: Accepted, status: 'True', reason: Accepted, observedGeneration: 2}
    - {type: ResolvedRefs, status: 'True', reason: ResolvedRefs, observedGeneration: 2}
expect: Progressing
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: accepted, generation: 2}
status:
  ancestors:
  - ancestorRef: {name: edge}
    controllerName: example.com/a
    conditions:
    - {type: Accepted, status: 'True', reason: Accepted, observedGeneration: 2}
    - {type: ResolvedRefs, status: 'True', reason: ResolvedRefs, observedGeneration: 2}
expect: Ready
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: leftover-ancestor, generation: 2}
status:
  ancestors:
  - ancestorRef: {name: edge}
    controllerName: example.com/a
    conditions:
    - {type: Accepted, status: 'True', reason: Accepted, observedGeneration: 2}
    - {type: ResolvedRefs, status: 'True', reason: ResolvedRefs, observedGeneration: 2}
  - ancestorRef: {name: old}
    controllerName: example.com/a
    conditions: [{type: Accepted, status: 'False', reason: Invalid, observedGeneration: 1}]
expect: Ready
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: other-controller-lags, generation: 2}
status:
  ancestors:
  - ancestorRef: {name: edge}
    controllerName: example.com/a
    conditions:
    - {type: Accepted, status: 'True', reason: Accepted, observedGeneration: 2}
    - {type: ResolvedRefs, status: 'True', reason: ResolvedRefs, observedGeneration: 2}
  - ancestorRef: {name: inner}
    controllerName: example.com/b
    conditions: [{type: Accepted, status: 'True', observedGeneration: 1}]
expect: Progressing
says: earlier spec
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: unused, generation: 2}
status: {ancestors: []}
expect: Progressing
says: no controller has applied it
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: conflicted, generation: 2}
status:
  ancestors:
  - ancestorRef: {name: edge}
    controllerName: example.com/a
    conditions:
    - {type: Accepted, status: 'False', reason: Conflicted, message: an older policy wins, observedGeneration: 2}
expect: Failed
says: an older policy wins
---
apiVersion: gateway.networking.x-k8s.io/v1alpha1
kind: XBackendTrafficPolicy
metadata: {name: accepted, generation: 2}
status:
  ancestors:
  - ancestorRef: {name: edge}
    controllerName: example.com/a
    conditions:
    - {type: Accepted, status: 'True', reason: Accepted, observedGeneration: 2}
    - {type: ResolvedRefs, status: 'True', reason: ResolvedRefs, observedGeneration: 2}
expect: Ready
---
apiVersion: gateway.networking.x-k8s.io/v1alpha1
kind: XBackendTrafficPolicy
metadata: {name: target-missing, generation: 2}
status:
  ancestors:
  - ancestorRef: {name: edge}
    controllerName: example.com/a
    conditions: [{type: Accepted, status: 'False', reason: TargetNotFound, observedGeneration: 2}]
expect: Progressing
---
apiVersion: gateway.networking.x-k8s.io/v1alpha1
kind: XBackendTrafficPolicy
metadata: {name: invalid, generation: 2}
status:
  ancestors:
  - ancestorRef: {name: edge}
    controllerName: example.com/a
    conditions: [{type: Accepted, status: 'False', reason: Invalid, observedGeneration: 2}]
expect: Failed
---
apiVersion: gateway.networking.k8s.io/v1beta1
kind: ReferenceGrant
metadata: {name: exists, generation: 2}
expect: Ready
---
apiVersion: gateway.networking.x-k8s.io/v1alpha1
kind: XListenerSet
metadata: {name: loses-to-an-older-set}
spec: {listeners: [{name: a}]}
status:
  conditions: [{type: Accepted, status: 'True'}, {type: Programmed, status: 'True'}]
  listeners: [{name: a, conditions: [{type: Conflicted, status: 'True', reason: ListenerConflict}]}]
expect: Failed
says: ListenerConflict
