# Istio's API: meta/v1alpha1/status.proto at 173570d, analysis/v1alpha1/message.proto at 4995a57.

# By default configuration gets no status, or only the addresses given to a ServiceEntry. The optional analyzer adds
# messages, whose errors may be about an object that has yet to arrive. The generic rule reads conditions.
- &configuration
  apiVersion: networking.istio.io/v1
  when: >-
    size(status.?conditions.orValue([])) == 0
    || status.?validationMessages.orValue([]).exists(m, m.?level.orValue('') in ['ERROR', 'Error'])
  ignoreObservedGeneration: true
  inProgress: status.?validationMessages.orValue([]).exists(m, m.?level.orValue('') in ['ERROR', 'Error'])
  current: true
  message: >-
    size(status.?validationMessages.orValue([])) == 0 ? 'it exists, and its kind has no progress to report'
    : 'the analyzer reports ' + status.validationMessages.map(m, m.?type.?code.orValue(m.?code.orValue('a message'))).join(', ')
      + '; istioctl analyze tells more'
- {<<: *configuration, apiVersion: security.istio.io/v1}
- {<<: *configuration, apiVersion: telemetry.istio.io/v1}
- {<<: *configuration, apiVersion: extensions.istio.io/v1alpha1}
