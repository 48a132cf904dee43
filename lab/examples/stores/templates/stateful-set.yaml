{{- $labels := dict "app" .Release.Name | toJson }}
apiVersion: v1
kind: Service
metadata: {name: {{ .Release.Name }}}
spec: {clusterIP: None, publishNotReadyAddresses: true, selector: {{ $labels }}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}}
data: {{- (.Files.Glob "scripts/*").AsConfig | nindent 2 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: {{ .Release.Name }}}
spec: {maxUnavailable: 1, selector: {matchLabels: {{ $labels }}}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: {{ .Release.Name }}}
spec:
  serviceName: {{ .Release.Name }}
  replicas: {{ include "replicas" . }}
  podManagementPolicy: Parallel
  updateStrategy: {{ toJson .Values.updateStrategy }}
  selector: {matchLabels: {{ $labels }}}
  template:
    metadata:
      labels: {{ $labels }}
      annotations: {edition: {{ quote .Values.edition }}}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: {fsGroup: 1000, fsGroupChangePolicy: OnRootMismatch}
      topologySpreadConstraints:
        - {maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {{ $labels }}}}
      containers: {{- include .Values.store . | nindent 8 }}
      volumes:
        - {name: scripts, configMap: {name: {{ .Release.Name }}}}
        - {name: certificates, secret: {secretName: {{ .Release.Name }}-tls, optional: true}}
        - name: passwords
          projected:
            # Vault unseals itself if somebody has stored its key.
            sources: [{secret: {name: {{ .Release.Name }}}}, {secret: {name: {{ .Release.Name }}-unseal, optional: true}}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
