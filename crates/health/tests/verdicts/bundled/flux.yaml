apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: oci, generation: 2}
spec: {type: oci}
expect: Ready
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: oci-with-the-default-status, generation: 2}
spec: {type: oci}
status: {observedGeneration: -1}
expect: Ready
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: not-seen-yet, generation: 2}
spec: {type: default}
expect: Unknown
