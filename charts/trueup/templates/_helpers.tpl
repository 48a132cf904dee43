{{- define "trueup.name" -}}
{{- ternary .Release.Name (print .Release.Name "-trueup") (contains "trueup" .Release.Name) -}}
{{- end }}

{{/* For what lies outside the release's namespace, where another release may have the same name. */}}
{{- define "trueup.qualifiedName" -}}
{{ include "trueup.name" . }}:{{ .Release.Namespace }}
{{- end }}

{{- define "trueup.serviceAccount" -}}
{{- if .Values.serviceAccount.create -}}
{{ .Values.serviceAccount.name | default (include "trueup.name" .) }}
{{- else -}}
{{ required "set serviceAccount.name, or the operator's rights would go to the default account" .Values.serviceAccount.name }}
{{- end -}}
{{- end }}

{{- define "trueup.selector" -}}
app.kubernetes.io/name: trueup
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "trueup.labels" -}}
{{ include "trueup.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end }}

{{- define "trueup.metadata" -}}
name: {{ include "trueup.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "trueup.labels" . | nindent 2 }}
{{- end }}

{{/* The chosen controllers, with commas, and with `all` spelt out. */}}
{{- define "trueup.controllers" -}}
{{- ternary "rollout,postgres,elasticsearch,registry" (join "," .Values.controllers) (has "all" .Values.controllers) -}}
{{- end }}

{{- define "trueup.image" -}}
{{- $image := .Values.image -}}
{{- if regexMatch "[:@]" (base $image.repository) }}{{ fail "image.repository has a tag or a digest: move that to image.tag or image.digest" }}{{ end -}}
{{- required "set image.repository: no image is published, so build the Dockerfile and push it" $image.repository -}}
{{- if $image.digest }}@{{ $image.digest }}{{ else }}:{{ $image.tag | default .Chart.AppVersion }}{{ end -}}
{{- end }}

{{/* The server's version of MutatingAdmissionPolicy, as `trueup policies` finds it. */}}
{{- define "trueup.mutatingApi" -}}
{{- if .Capabilities.APIVersions.Has "admissionregistration.k8s.io/v1/MutatingAdmissionPolicy" }}v1
{{- else if .Capabilities.APIVersions.Has "admissionregistration.k8s.io/v1beta1/MutatingAdmissionPolicy" }}v1beta1
{{- else }}none{{ end -}}
{{- end }}
