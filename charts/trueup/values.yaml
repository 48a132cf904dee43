image:
  # Required. No image is published, so build the Dockerfile and push it to a registry of yours.
  repository: ""
  # Defaults to the chart's appVersion. Quote one that looks like a number, or use --set-string.
  tag: ""
  # sha256:..., in place of the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Any of rollout, postgres, elasticsearch and registry, or all. The rights and the CRDs follow from this.
controllers: [rollout]

# Serve only this namespace, with a Role in place of a ClusterRole. Empty serves every namespace.
watchNamespace: ""

crds:
  # Install and upgrade the controllers' CRDs and admission policies. They are never deleted. Only one release in a
  # cluster can own each.
  install: true

rbac:
  create: true
  # For preferredNodes and guardEvictions: read nodes and volumes, and write disruption budgets. The elasticsearch
  # controller always has this, and so has postgres without watchNamespace.
  nodes: false
  # Patch StatefulSets, so that an adopted set keeps its count when `replicas` leaves its manifest. Only metadata is
  # written, but Kubernetes has no narrower right.
  keepReplicas: true
  # For a driver's TLS settings and credentials: true to read any Secret by name, or a list of the names.
  secrets: false
  # For the exec driver: run commands in any pod that the operator serves.
  exec: false
  # These two are for the registry controller under watchNamespace. Without watchNamespace it has both.
  # Read Istio's Gateways, for external access, and the PriorityClass dockerregistry-priority.
  gateways: false
  # Read and write Secrets in EVERY namespace, for copies of the registry's credentials.
  credentialCopies: false

serviceAccount:
  create: true
  # Defaults to the name of the Deployment.
  name: ""
  annotations: {}

# One leads, and the others stand by.
replicas: 2

# text or json.
logFormat: json
# More flags for `trueup operator`, such as --registry-image=... or --operator-id=...
extraArgs: []
env: []

metrics:
  # For /metrics and the probes.
  port: 8080
  # These need the Prometheus operator's CRDs.
  serviceMonitor:
    enabled: false
    labels: {}
  # For the members of each PostgresCluster that has metrics.enabled.
  podMonitor:
    enabled: false
    labels: {}
  prometheusRule:
    enabled: false
    labels: {}

resources:
  requests: {cpu: 50m, memory: 64Mi}
  limits: {memory: 512Mi}

podAnnotations: {}
podLabels: {}
priorityClassName: ""
nodeSelector: {}
# A replica leaves a lost node sooner than after Kubernetes' five minutes, since drains can leave all on one.
tolerations:
  - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 10}
  - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 10}
affinity: {}
