# Flagger: pkg/apis/flagger/v1beta1/status.go and pkg/canary/status.go at 0df43ba, and
# pkg/canary/{deployment,daemonset}_controller.go at 04f5c68 and 08be31f.

# A failed canary is rolled back and not tried again, while the primary goes on serving. The target is judged too, as a
# referent.
- apiVersion: flagger.app/v1beta1
  kind: Canary
  held: spec.?suspend.orValue(false) || status.?phase.orValue('') in ['Waiting', 'WaitingPromotion']
  failed: status.?phase.orValue('') == 'Failed'
  current: status.?phase.orValue('') in ['Initialized', 'Succeeded']
  available: "!(status.?phase.orValue('') in ['', 'Initializing'])"
  reason: "spec.?suspend.orValue(false) ? 'Suspended' : status.?phase.orValue('')"
  message: >-
    [spec.?suspend.orValue(false) ? 'spec.suspend is set' : 'phase is ' + status.?phase.orValue('not set yet'),
     status.?canaryWeight.orValue(0) > 0 ? 'the canary has a weight of ' + string(status.canaryWeight) : '',
     status.?failedChecks.orValue(0) > 0 ? string(status.failedChecks) + ' checks failed' : '',
     status.condition('Promoted').message
    ].filter(part, part != '').join('; ')

# These are read during an analysis.
- apiVersion: flagger.app/v1beta1
  kind: [MetricTemplate, AlertProvider]
  when: "!has(status.conditions)"
  current: true
  message: "'it exists, and its kind has no progress to report'"
