# Gateway API, apis/v1: gateway_types.go at 00068f3, gatewayclass_types.go at 1debac4, shared_types.go at 01f4647,
# policy_types.go at a21b3fa. apisx/v1alpha1/xlistenerset_types.go in a copy whose commit is not known, which also
# stands for ListenerSet.

# A class that no controller has claimed is Pending, or in older versions not accepted and Waiting.
- apiVersion: gateway.networking.k8s.io/v1
  kind: GatewayClass
  observedGeneration: status.condition('Accepted').observedGeneration
  failed: status.isFalse('Accepted') && !(status.condition('Accepted').reason in ['Pending', 'Waiting'])
  current: status.isTrue('Accepted')
  reason: status.condition('Accepted').reason
  message: status.condition('Accepted').message

# A Gateway is Programmed (once called Ready) as soon as one listener is, so each listener in the spec must answer too.
# A certificate or an address that is missing may yet arrive.
- &gateway
  apiVersion: gateway.networking.k8s.io/v1
  kind: [Gateway, ListenerSet]
  observedGeneration: >-
    status.condition(status.condition('Programmed').observedGeneration > 0 && !status.isFalse('Accepted')
                     ? 'Programmed' : 'Accepted').observedGeneration
  failed: >-
    status.isFalse('Accepted')
      && status.condition('Accepted').reason in ['Invalid', 'InvalidParameters', 'UnsupportedAddress', 'NotAllowed']
    || status.?listeners.orValue([]).exists(l, spec.?listeners.orValue([]).exists(s, s.name == l.name)
         && l.?conditions.orValue([]).exists(c, c.?observedGeneration.orValue(0) in [0, metadata.?generation.orValue(0)]
              && c.status == (c.type == 'Conflicted' ? 'True' : 'False')
              && c.?reason.orValue('') in [
                   'HostnameConflict', 'ProtocolConflict', 'ListenerConflict', 'PortUnavailable', 'TooManyListeners',
                   'UnsupportedProtocol', 'UnsupportedValue', 'InvalidRouteKinds']))
  current: >-
    (status.isTrue('Programmed') || status.isTrue('Ready') && status.condition('Programmed').status == '')
    && !status.isFalse('Accepted') && !status.isFalse('ResolvedRefs')
    && status.condition('Accepted').reason != 'ListenersNotValid'
    && (!has(status.listeners) || spec.?listeners.orValue([]).all(s, status.listeners.exists(l, l.name == s.name
         && !l.isTrue('Conflicted')
         && l.?conditions.orValue([]).all(c, !(c.type in ['Accepted', 'Programmed', 'ResolvedRefs'])
              || c.status == 'True' && c.?observedGeneration.orValue(0) in [0, metadata.?generation.orValue(0)]))))
  available: status.isTrue('Programmed') || status.isTrue('Ready')
  reason: "['Accepted', 'Programmed'].filter(t, status.isFalse(t)).map(t, status.condition(t).reason)[?0].orValue('')"
  message: >-
    (spec.?listeners.orValue([]).filter(s, has(status.listeners) && !status.listeners.exists(l, l.name == s.name))
       .map(s, 'listener ' + s.name + ' has no status yet')
     + status.?listeners.orValue([]).filter(l, spec.?listeners.orValue([]).exists(s, s.name == l.name))
       .map(l, ['Conflicted', 'ResolvedRefs', 'Accepted', 'Programmed']
         .filter(t, t == 'Conflicted' ? l.isTrue(t) : l.isFalse(t))
         .map(t, 'listener ' + l.name + ' has ' + l.condition(t).reason + ': ' + l.condition(t).message)[?0].orValue(''))
     + [status.isFalse('Accepted') ? status.condition('Accepted').message : status.condition('Programmed').message]
    ).filter(part, part != '').join('; ')
- {<<: *gateway, apiVersion: gateway.networking.x-k8s.io/v1alpha1, kind: XListenerSet}

# Each parentRef needs an answer of this generation. Other entries are leftovers, which controllers often fail to
# remove. Controllers spell a parent's group in several ways, and may leave its port out. A backend or a grant may yet
# arrive.
- apiVersion: gateway.networking.k8s.io/v1
  kind: [HTTPRoute, GRPCRoute, TLSRoute, TCPRoute, UDPRoute]
  when: size(spec.?parentRefs.orValue([])) > 0
  observedGeneration: >-
    status.?parents.orValue([]).map(p, p.condition('Accepted').observedGeneration)
      .filter(g, g == metadata.?generation.orValue(0))[?0].orValue(0)
  failed: >-
    status.?parents.orValue([]).exists(p, spec.parentRefs.exists(r, r.name == p.parentRef.name
        && r.?sectionName.orValue('') == p.parentRef.?sectionName.orValue(''))
      && p.?conditions.orValue([]).exists(c, c.?observedGeneration.orValue(0) in [0, metadata.?generation.orValue(0)]
           && (c.type == 'PartiallyInvalid' ? c.status == 'True' : c.status == 'False' && c.?reason.orValue('') in [
                 'NotAllowedByListeners', 'NoMatchingListenerHostname', 'NoMatchingParent', 'UnsupportedValue',
                 'IncompatibleFilters', 'InvalidKind', 'UnsupportedProtocol'])))
  current: >-
    spec.parentRefs.map(r, status.?parents.orValue([]).filter(p, p.parentRef.name == r.name
        && p.parentRef.?kind.orValue('Gateway') == r.?kind.orValue('Gateway')
        && p.parentRef.?namespace.orValue(metadata.?namespace.orValue('')) == r.?namespace.orValue(metadata.?namespace.orValue(''))
        && p.parentRef.?sectionName.orValue('') == r.?sectionName.orValue('')
        && (!has(p.parentRef.port) || p.parentRef.port == r.?port.orValue(p.parentRef.port))
        && p.condition('Accepted').observedGeneration in [0, metadata.?generation.orValue(0)]))
    .all(answers, size(answers) > 0 && answers.all(p, p.isTrue('Accepted')
        && ['ResolvedRefs', 'Programmed', 'Reconciled'].all(t, p.condition(t).status in ['', 'True'])))
  message: >-
    spec.parentRefs.map(r, r.?kind.orValue('Gateway') + ' ' + r.name + (has(r.sectionName) ? '/' + r.sectionName : '') + ': '
      + status.?parents.orValue([]).filter(p, p.parentRef.name == r.name
          && p.parentRef.?namespace.orValue(metadata.?namespace.orValue('')) == r.?namespace.orValue(metadata.?namespace.orValue(''))
          && p.parentRef.?sectionName.orValue('') == r.?sectionName.orValue('')
          && p.?conditions.orValue([]).exists(c, c.?observedGeneration.orValue(0) in [0, metadata.?generation.orValue(0)]))
        .map(p, ['PartiallyInvalid', 'Accepted', 'ResolvedRefs', 'Programmed', 'Reconciled']
          .filter(t, t == 'PartiallyInvalid' ? p.isTrue(t) : !(p.condition(t).status in ['', 'True']))
          .map(t, p.condition(t).reason + ': ' + p.condition(t).message)[?0].orValue('accepted'))
        [?0].orValue('no answer to this spec yet; check that it exists and that its controller runs')).join('; ')

# The spec does not list a policy's ancestors. A controller rewrites all its entries at once, so a stale one is a
# leftover if that controller has a fresh one, and otherwise an answer that is still owed.
- &policy
  apiVersion: gateway.networking.k8s.io/v1
  kind: [BackendTLSPolicy, BackendLBPolicy]
  observedGeneration: >-
    status.?ancestors.orValue([]).map(a, a.condition('Accepted').observedGeneration)
      .filter(g, g == metadata.?generation.orValue(0))[?0].orValue(0)
  failed: >-
    status.?ancestors.orValue([]).exists(a, a.isFalse('Accepted')
      && a.condition('Accepted').reason in ['Conflicted', 'Invalid']
      && a.condition('Accepted').observedGeneration in [0, metadata.?generation.orValue(0)])
  current: >-
    size(status.?ancestors.orValue([])) > 0 && status.ancestors.all(a,
      a.condition('Accepted').observedGeneration in [0, metadata.?generation.orValue(0)]
      ? a.isTrue('Accepted') && !a.isFalse('ResolvedRefs')
      : status.ancestors.exists(b, b.?controllerName.orValue('') == a.?controllerName.orValue('')
          && b.condition('Accepted').observedGeneration == metadata.?generation.orValue(0)))
  message: >-
    size(status.?ancestors.orValue([])) == 0 ? 'no controller has applied it; check that a route uses its target'
    : status.ancestors.map(a, a.ancestorRef.name + ': '
        + (a.condition('Accepted').observedGeneration in [0, metadata.?generation.orValue(0)]
           ? a.condition(a.isFalse('ResolvedRefs') ? 'ResolvedRefs' : 'Accepted').message
           : 'its answer is for an earlier spec')).join('; ')
- {<<: *policy, apiVersion: gateway.networking.x-k8s.io/v1alpha1, kind: XBackendTrafficPolicy}

# A grant has no status.
- apiVersion: gateway.networking.k8s.io/v1
  kind: ReferenceGrant
  current: true
  message: "'it exists, and its kind has no progress to report'"
