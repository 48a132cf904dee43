# Flux

# Nothing reconciles a repository of OCI charts.
- apiVersion: source.toolkit.fluxcd.io/v1
  kind: HelmRepository
  when: spec.?type.orValue('') == 'oci' && !has(status.conditions)
  ignoreObservedGeneration: true
  current: true
  message: "'it exists, and its kind has no progress to report'"
