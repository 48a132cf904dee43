# The template of the krew manifest. scripts/release/package fills in each @NAME@, and drops these comments.
# krew links only the plugin itself, so the caveat has the user add the link for completion.
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: trueup
spec:
  version: "v@VERSION@"
  homepage: "@HOME_PAGE@"
  shortDescription: Wait for rollouts, and roll StatefulSets safely
  description: |
    Waits until workloads, manifests or Helm releases are really running, and
    fails early with the cause when they are not. That needs nothing in the
    cluster. With its operator, it also rolls StatefulSets one safe step at a
    time.
  caveats: |
    To have kubectl complete this plugin's commands and flags:
      cd "${KREW_ROOT:-$HOME/.krew}/bin"
      ln -s kubectl-trueup kubectl_complete-trueup
  platforms:
    - selector:
        matchLabels: {os: linux, arch: amd64}
      uri: "@URL linux-amd64@"
      sha256: "@SHA256 linux-amd64@"
      bin: trueup
    - selector:
        matchLabels: {os: linux, arch: arm64}
      uri: "@URL linux-arm64@"
      sha256: "@SHA256 linux-arm64@"
      bin: trueup
    - selector:
        matchLabels: {os: darwin, arch: amd64}
      uri: "@URL darwin-amd64@"
      sha256: "@SHA256 darwin-amd64@"
      bin: trueup
    - selector:
        matchLabels: {os: darwin, arch: arm64}
      uri: "@URL darwin-arm64@"
      sha256: "@SHA256 darwin-arm64@"
      bin: trueup
