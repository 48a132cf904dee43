{{- define "domain" }}{{ .Release.Name }}.{{ .Release.Namespace }}.svc{{ end }}
{{- define "replicas" }}{{ mul .Values.replicas (ternary 2 1 (eq .Values.store "valkey-cluster")) }}{{ end }}

{{/* What every container has. It takes the chart's scope, an image, a script and its argument. */}}
{{- define "container" }}
{{- $ := first . }}
image: lab.local/{{ index . 1 }}:{{ $.Values.tag }}
imagePullPolicy: Never
command: [bash, /scripts/{{ index . 1 }}.sh{{ range slice . 2 }}, {{ . }}{{ end }}]
volumeMounts:
  - {name: data, mountPath: /data}
  - {name: scripts, mountPath: /scripts}
  - {name: passwords, mountPath: /passwords}
  - {name: certificates, mountPath: /certificates}
env:
  - {name: HOME, value: /data}
  - {name: SET, value: {{ $.Release.Name }}}
  - {name: DOMAIN, value: {{ include "domain" $ }}}
  - {name: FOUNDERS, value: {{ include "replicas" $ | quote }}}
  - {name: TLS, value: {{ ternary "yes" "" $.Values.tls | quote }}}
  - {name: BUSY, value: {{ ternary "yes" "" $.Values.busy | quote }}}
{{- end }}

{{- define "password" }}{secretKeyRef: {name: {{ .Release.Name }}, key: {{ .Values.store }}-password}}{{ end }}
