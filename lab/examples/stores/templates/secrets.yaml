apiVersion: v1
kind: Secret
metadata: {name: {{ .Release.Name }}}
data: {{ dict (print .Values.store "-password") (b64enc .Values.password) | toJson }}
{{- if .Values.tls }}
{{- $data := (lookup "v1" "Secret" .Release.Namespace (print .Release.Name "-tls")).data }}
{{- if not $data }}
{{- $authority := genCA "stores" 365 }}
{{- $pair := genSignedCert .Release.Name (list "127.0.0.1") (list "localhost" (print "*." (include "domain" .))) 365 $authority }}
{{- $data = dict "ca.crt" (b64enc $authority.Cert) "tls.crt" (b64enc $pair.Cert) "tls.key" (b64enc $pair.Key) "tls.pem" (print $pair.Cert $pair.Key | b64enc) }}
{{- end }}
---
apiVersion: v1
kind: Secret
metadata: {name: {{ .Release.Name }}-tls}
data: {{ toJson $data }}
{{- end }}
