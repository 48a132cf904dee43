apiVersion: networking.istio.io/v1beta1
kind: VirtualService
metadata: {name: exists, generation: 2}
expect: Ready
---
apiVersion: networking.istio.io/v1beta1
kind: VirtualService
metadata: {name: rejected, generation: 2}
status: {conditions: [{type: Accepted, status: 'False'}]}
expect: Failed
---
apiVersion: security.istio.io/v1
kind: PeerAuthentication
metadata: {name: exists, generation: 2}
expect: Ready
---
apiVersion: telemetry.istio.io/v1
kind: Telemetry
metadata: {name: exists, generation: 2}
expect: Ready
