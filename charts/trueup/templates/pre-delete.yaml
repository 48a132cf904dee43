{{- if include "trueup.controllers" . | splitList "," | has "rollout" }}
# An OnDelete set with no operator never updates, so this fails an uninstall while any is adopted, and names them.
apiVersion: v1
kind: Pod
metadata:
  name: {{ include "trueup.name" . }}-pre-delete
  namespace: {{ .Release.Namespace | quote }}
  annotations:
    helm.sh/hook: pre-delete
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
    helm.sh/hook-output-log-policy: hook-failed
spec:
  restartPolicy: Never
  serviceAccountName: {{ include "trueup.serviceAccount" . }}
  automountServiceAccountToken: true
  securityContext:
    runAsNonRoot: true
    seccompProfile: {type: RuntimeDefault}
  containers:
    - name: check
      image: {{ include "trueup.image" . | quote }}
      imagePullPolicy: {{ .Values.image.pullPolicy }}
      args:
        - pre-delete
        - --way-back=helm rollback -n {{ .Release.Namespace }} {{ .Release.Name }} {{ .Release.Revision }}
        {{- with .Values.watchNamespace }}
        - --namespace={{ . }}
        {{- end }}
      resources:
        {{- toYaml .Values.resources | nindent 8 }}
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: {drop: [ALL]}
  {{- range $field, $value := pick .Values "imagePullSecrets" "nodeSelector" "tolerations" }}
  {{- if $value }}
  {{- dict $field $value | toYaml | nindent 2 }}
  {{- end }}
  {{- end }}
{{- end }}
