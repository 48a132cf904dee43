{{- if .Values.metrics.serviceMonitor.enabled }}
apiVersion: v1
kind: Service
metadata:
  {{- include "trueup.metadata" . | nindent 2 }}
spec:
  clusterIP: None
  selector:
    {{- include "trueup.selector" . | nindent 4 }}
  ports:
    - {name: metrics, port: {{ .Values.metrics.port }}, targetPort: metrics}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "trueup.metadata" . | nindent 2 }}
    {{- with .Values.metrics.serviceMonitor.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  selector:
    matchLabels:
      {{- include "trueup.selector" . | nindent 6 }}
  endpoints:
    - port: metrics
      # A resource's namespace must not give way to the operator's.
      honorLabels: true
{{- end }}
{{- if .Values.metrics.podMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  {{- include "trueup.metadata" . | nindent 2 }}
    {{- with .Values.metrics.podMonitor.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  namespaceSelector:
    {{- if .Values.watchNamespace }}
    matchNames: [{{ .Values.watchNamespace | quote }}]
    {{- else }}
    any: true
    {{- end }}
  selector:
    matchLabels: {trueup.dev/component: database}
  podTargetLabels: [trueup.dev/postgres-cluster]
  podMetricsEndpoints:
    - port: metrics
{{- end }}
{{- if .Values.metrics.prometheusRule.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "trueup.metadata" . | nindent 2 }}
    {{- with .Values.metrics.prometheusRule.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  {{- .Files.Get "alerts.yaml" | trim | nindent 2 }}
{{- end }}
