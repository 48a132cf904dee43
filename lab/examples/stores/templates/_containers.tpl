{{/* Each store's containers. The variables are named as in Bitnami's and HashiCorp's charts. */}}

{{- define "valkey.server" }}
{{- $program := ternary "redis" "valkey" (eq .Values.store "redis") }}
  - {name: PROGRAM, value: {{ $program }}}
  - {name: {{ upper $program }}_PASSWORD_FILE, value: /passwords/{{ .Values.store }}-password}
  {{- if .Values.tls }}
  - {name: {{ upper $program }}_TLS_CA_FILE, value: /certificates/ca.crt}
  {{- end }}
{{- end }}

{{- define "valkey" }}
- name: {{ .Values.store }}
  {{- include "container" (list . "valkey" "server") | nindent 2 }}
  {{- include "valkey.server" . | nindent 2 }}
  ports: [{containerPort: 6379}]
  readinessProbe: {tcpSocket: {port: 6379}, periodSeconds: 1}
  lifecycle: {preStop: {exec: {command: [bash, /scripts/valkey.sh, fail-over]}}}
- name: sentinel
  {{- include "container" (list . "valkey" "sentinel") | nindent 2 }}
  {{- include "valkey.server" . | nindent 2 }}
  ports: [{containerPort: 26379}]
  readinessProbe: {tcpSocket: {port: 26379}, periodSeconds: 1}
  lifecycle: {preStop: {exec: {command: [bash, /scripts/valkey.sh, fail-over]}}}
{{- end }}

{{- define "redis" }}{{ include "valkey" . }}{{ end }}

{{- define "valkey-cluster" }}
- name: valkey-cluster
  {{- include "container" (list . "valkey" "cluster") | nindent 2 }}
  {{- include "valkey.server" . | nindent 2 }}
    - {name: VALKEY_NODES, value: "{{ range until (int (include "replicas" .)) }}{{ $.Release.Name }}-{{ . }} {{ end }}"}
  ports: [{containerPort: 6379}]
  readinessProbe: {exec: {command: [bash, /scripts/valkey.sh, is-ok]}, periodSeconds: 2, timeoutSeconds: 10}
{{- end }}

{{- define "mongodb" }}
- name: mongodb
  {{- include "container" (list . "mongodb") | nindent 2 }}
    - {name: MONGODB_REPLICA_SET_NAME, value: rs0}
    - {name: MONGODB_ROOT_USER, value: root}
    - {name: MONGODB_ROOT_PASSWORD, valueFrom: {{ include "password" . }}}
    {{- if .Values.tls }}
    - name: MONGODB_EXTRA_FLAGS
      value: --tlsMode=requireTLS --tlsCertificateKeyFile=/certificates/tls.pem --tlsCAFile=/certificates/ca.crt
    {{- end }}
  ports: [{containerPort: 27017}]
  readinessProbe: {httpGet: {path: /, port: 8080}, periodSeconds: 1, timeoutSeconds: 10}
{{- end }}

{{- define "etcd" }}
- name: etcd
  {{- include "container" (list . "etcd") | nindent 2 }}
    - {name: ETCD_LISTEN_CLIENT_URLS, value: "{{ ternary "https" "http" .Values.tls }}://0.0.0.0:2379"}
    - {name: ETCD_ROOT_PASSWORD, valueFrom: {{ include "password" . }}}
    {{- if .Values.tls }}
    - {name: ETCD_CERT_FILE, value: /certificates/tls.crt}
    - {name: ETCD_KEY_FILE, value: /certificates/tls.key}
    {{- end }}
  ports: [{containerPort: 2379}]
  readinessProbe: {httpGet: {path: /health, port: 2381}, periodSeconds: 1, timeoutSeconds: 10}
{{- end }}

{{- define "vault" }}
- name: vault
  {{- include "container" (list . "vault") | nindent 2 }}
    - {name: VAULT_ADDR, value: "{{ ternary "https" "http" .Values.tls }}://127.0.0.1:8200"}
    {{- if .Values.tls }}
    - {name: VAULT_CACERT, value: /certificates/ca.crt}
    {{- end }}
  ports: [{containerPort: 8200}]
  readinessProbe:
    httpGet: {path: "/v1/sys/health?standbyok=true", port: 8200, scheme: {{ ternary "HTTPS" "HTTP" .Values.tls }}}
    periodSeconds: 1
    timeoutSeconds: 10
{{- end }}

{{- define "rabbitmq" }}
- name: rabbitmq
  {{- include "container" (list . "rabbitmq") | nindent 2 }}
    - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
    - {name: PATH, value: "/usr/lib/rabbitmq/bin:/usr/bin"}
    - {name: RABBITMQ_NODENAME, value: "rabbit@$(POD).$(DOMAIN)"}
    - {name: RABBITMQ_USE_LONGNAME, value: "true"}
    - {name: RABBITMQ_PASSWORD, valueFrom: {{ include "password" . }}}
  ports: [{containerPort: 5672}]
  readinessProbe: {tcpSocket: {port: 5672}, periodSeconds: 1}
{{- end }}
