{{- if .Values.rbac.create }}
{{- $namespaced := include "trueup.namespacedRules" . }}
{{- $lease := include "trueup.leaseRules" . }}
{{- $cluster := include "trueup.clusterRules" . }}
{{- /* The election's Lease is in the namespace that is served, or else in the operator's own. */}}
{{- $rules := dict "Role" $lease "ClusterRole" (print $namespaced $cluster) }}
{{- if .Values.watchNamespace }}
{{- $rules = dict "Role" (print $lease $namespaced) "ClusterRole" $cluster }}
{{- end }}

{{- range $kind, $list := $rules }}
{{- if $list }}
{{- $metadata := dict "name" (include "trueup.qualifiedName" $) "labels" (include "trueup.labels" $ | fromYaml) }}
{{- if eq $kind "Role" }}
{{- $_ := set $metadata "namespace" ($.Values.watchNamespace | default $.Release.Namespace) }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  {{- toYaml $metadata | nindent 2 }}
rules:
  {{- trim $list | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  {{- toYaml $metadata | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ $metadata.name }}
subjects:
  - kind: ServiceAccount
    name: {{ include "trueup.serviceAccount" $ }}
    namespace: {{ $.Release.Namespace | quote }}
{{- end }}
{{- end }}
{{- end }}
