{{- /*
Helm never upgrades what is in a chart's crds folder, so these are templates. Deleting a CRD deletes its resources and
the databases that they own, so each is marked to outlive the release, for Helm and for Argo CD. The mark is added as
text, since a trip through fromYaml would turn the schemas' integers into floats.
*/}}
{{- $keep := `
metadata:
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
` }}
{{- if .Values.crds.install }}
{{- range include "trueup.controllers" . | splitList "," }}
---
{{ $.Files.Get (printf "definitions/%s.yaml" .) | replace "\nmetadata:\n" $keep }}
{{- end }}
{{- if include "trueup.controllers" . | splitList "," | has "rollout" }}
---
{{ .Files.Get (printf "definitions/policies-%s.yaml" (include "trueup.mutatingApi" .)) | replace "\nmetadata:\n" $keep }}
{{- end }}
{{- end }}
