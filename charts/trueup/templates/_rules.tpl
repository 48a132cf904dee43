{{/* What the chosen controllers need in each namespace that they serve. */}}
{{- define "trueup.namespacedRules" }}
{{- $controllers := include "trueup.controllers" . | splitList "," }}
- {apiGroups: [events.k8s.io], resources: [events], verbs: [create]}
# Each controller's Lease, which keeps a second operator out. A name cannot limit create.
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: {{ include "trueup.controllerLeases" . }}
  verbs: [get, list, watch, update]

{{- if without $controllers "registry" }}
# The rollout engine. A pod that serves is evicted; one that is already down is deleted. It annotates pods too.
- {apiGroups: [apps], resources: [statefulsets], verbs: [get, list, watch]}
- {apiGroups: [apps], resources: [statefulsets/scale], verbs: [patch]}
- {apiGroups: [""], resources: [pods], verbs: [get, list, watch, patch, delete]}
- {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
- {apiGroups: [""], resources: [services], verbs: [get]}
- {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [get, list, watch]}
- {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [list]}
{{- end }}

{{- if include "trueup.placesPods" . }}
# preferredNodes and guardEvictions.
- {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [create, patch, delete]}
- {apiGroups: [policy], resources: [poddisruptionbudgets/status], verbs: [patch]}
- {apiGroups: [""], resources: [persistentvolumeclaims], verbs: [get]}
{{- end }}

{{- if has "rollout" $controllers }}
# The rollout controller. It patches only its finalizer.
- {apiGroups: [trueup.dev], resources: [statefulrollouts], verbs: [get, list, watch, patch]}
- {apiGroups: [trueup.dev], resources: [statefulrollouts/status], verbs: [update]}
# Helm and Flux read an adopted set's progress from its own conditions.
- {apiGroups: [apps], resources: [statefulsets/status], verbs: [patch]}
{{- if .Values.rbac.exec }}
# The exec driver. A WebSocket asks for both.
- {apiGroups: [""], resources: [pods/exec], verbs: [get, create]}
{{- end }}
{{- if .Values.rbac.keepReplicas }}
# It edits an adopted set's metadata, so that the count stays when a manifest stops stating it.
- {apiGroups: [apps], resources: [statefulsets], verbs: [patch]}
{{- end }}
{{- with .Values.rbac.secrets }}
- {apiGroups: [""], resources: [secrets], verbs: [get]{{ if kindIs "slice" . }}, resourceNames: {{ toJson . }}{{ end }}}
{{- end }}
{{- end }}

{{- if has "postgres" $controllers }}
# The postgres controller.
- {apiGroups: [trueup.dev], resources: [postgresclusters], verbs: [get, list, watch, patch]}
- {apiGroups: [trueup.dev], resources: [postgresbackups], verbs: [get, list, watch, create, patch, delete]}
- {apiGroups: [trueup.dev], resources: [postgresrestores, postgresupgrades], verbs: [get, list, watch]}
- apiGroups: [trueup.dev]
  resources: [postgresclusters/status, postgresbackups/status, postgresrestores/status, postgresupgrades/status]
  verbs: [update]
- {apiGroups: [apps], resources: [statefulsets], verbs: [create, patch, delete]}
- {apiGroups: [apps], resources: [deployments], verbs: [get, list, watch, create, patch, delete]}
- {apiGroups: [apps], resources: [replicasets], verbs: [list]}
- {apiGroups: [""], resources: [configmaps, secrets, services], verbs: [get, list, watch, create, patch, delete]}
- {apiGroups: [""], resources: [persistentvolumeclaims], verbs: [list, watch, create, patch, delete]}
- {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [create, patch, delete]}
# Short-lived pods prove new settings, and run backups, restores, drills and upgrades.
- {apiGroups: [""], resources: [pods], verbs: [create]}
# Patroni's own rights. Where owner references are policed, it takes delete to own an orphan again.
- {apiGroups: [""], resources: [serviceaccounts], verbs: [get, list, watch, create, patch, delete]}
- apiGroups: [rbac.authorization.k8s.io]
  resources: [roles, rolebindings]
  verbs: [get, list, watch, create, patch, delete]
{{- end }}

{{- if has "elasticsearch" $controllers }}
# The elasticsearch controller.
- {apiGroups: [zalando.org], resources: [elasticsearchdatasets], verbs: [get, list, watch, patch]}
- {apiGroups: [zalando.org], resources: [elasticsearchdatasets/status], verbs: [update]}
- {apiGroups: [zalando.org], resources: [elasticsearchmetricsets], verbs: [get, create, update]}
- {apiGroups: [apps], resources: [statefulsets], verbs: [create, update, patch]}
- {apiGroups: [""], resources: [services], verbs: [list, watch, create]}
- {apiGroups: [metrics.k8s.io], resources: [pods], verbs: [list]}
{{- end }}

{{- if has "registry" $controllers }}
# The registry controller.
- {apiGroups: [operator.kyma-project.io], resources: [dockerregistries], verbs: [get, list, watch, patch]}
- {apiGroups: [operator.kyma-project.io], resources: [dockerregistries/status], verbs: [update]}
- {apiGroups: [apps], resources: [deployments], verbs: [list, watch, create, patch, delete]}
- {apiGroups: [apps], resources: [replicasets], verbs: [list]}
- {apiGroups: [""], resources: [configmaps, secrets, services], verbs: [list, watch, create, patch, delete]}
- {apiGroups: [""], resources: [persistentvolumeclaims], verbs: [list, watch, create, delete]}
- {apiGroups: [""], resources: [pods], verbs: [list, watch]}
- {apiGroups: [""], resources: [events], verbs: [list]}
- {apiGroups: [networking.k8s.io], resources: [networkpolicies], verbs: [list, watch, create, patch, delete]}
- {apiGroups: [networking.istio.io], resources: [virtualservices], verbs: [list, watch, create, patch, delete]}
{{- end }}
{{- end }}

{{/* What no Role can give. Under watchNamespace it is empty unless something asks for it. */}}
{{- define "trueup.clusterRules" }}
{{- if include "trueup.placesPods" . }}
# Whether a pod's replacement could land on a better node.
- {apiGroups: [""], resources: [nodes], verbs: [get, list, watch]}
- {apiGroups: [""], resources: [persistentvolumes], verbs: [get]}
{{- end }}

{{- if include "trueup.controllers" . | splitList "," | has "registry" }}
{{- if or .Values.rbac.gateways (not .Values.watchNamespace) }}
# What a registry refers to outside its namespace.
- {apiGroups: [networking.istio.io], resources: [gateways], verbs: [list, watch]}
- {apiGroups: [scheduling.k8s.io], resources: [priorityclasses], resourceNames: [dockerregistry-priority], verbs: [get]}
{{- end }}
{{- if or .Values.rbac.credentialCopies (not .Values.watchNamespace) }}
# Copies of a registry's credentials.
- {apiGroups: [""], resources: [namespaces], verbs: [list, watch]}
- {apiGroups: [""], resources: [secrets], verbs: [list, watch, create]}
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [dockerregistry-config, dockerregistry-config-external]
  verbs: [get, patch, delete]
{{- end }}
{{- end }}
{{- end }}

{{/* Operators of different --operator-id serve different data sets, so each has a Lease of its own. */}}
{{- define "trueup.controllerLeases" }}
{{- $id := join " " .Values.extraArgs | regexFind "--operator-id[= ][^ ]+" | trimPrefix "--operator-id" }}
{{- $names := list }}
{{- range include "trueup.controllers" . | splitList "," }}
{{- $name := print "trueup-" . }}
{{- if and $id (eq . "elasticsearch") }}
{{- $name = printf "%s-%s" $name (substr 1 -1 $id | sha256sum | trunc 8) }}
{{- end }}
{{- $names = append $names $name }}
{{- end }}
{{- toJson $names }}
{{- end }}

{{/* For the election among the replicas. */}}
{{- define "trueup.leaseRules" }}
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
- {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [trueup-operator], verbs: [get, update]}
{{- end }}

{{- define "trueup.placesPods" }}
{{- $controllers := include "trueup.controllers" . | splitList "," }}
{{- $isAsked := and .Values.rbac.nodes (without $controllers "registry") }}
{{- if or $isAsked (has "elasticsearch" $controllers) (and (has "postgres" $controllers) (not .Values.watchNamespace)) }}yes{{ end }}
{{- end }}
