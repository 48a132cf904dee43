# Prometheus Operator

# Configuration whose definition declares a status that, by default, nothing writes.
- apiVersion: monitoring.coreos.com/v1
  kind: [ServiceMonitor, PodMonitor, Probe, PrometheusRule, ScrapeConfig]
  when: size(status) == 0
  current: true
  message: "'it exists, and its kind has no progress to report'"
