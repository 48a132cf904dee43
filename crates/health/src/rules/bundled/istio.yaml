# Istio

# Configuration whose definition declares a status that, by default, nothing writes.
- &configuration
  apiVersion: networking.istio.io/v1
  when: size(status) == 0
  current: true
  message: "'it exists, and its kind has no progress to report'"
- {<<: *configuration, apiVersion: security.istio.io/v1}
- {<<: *configuration, apiVersion: telemetry.istio.io/v1}
