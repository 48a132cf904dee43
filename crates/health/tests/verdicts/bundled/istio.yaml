apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: exists, generation: 2}
expect: Ready
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: analyzer-warns, generation: 2}
status: {observedGeneration: 1, validationMessages: [{level: WARNING, type: {code: IST0130}}]}
expect: Ready
says: IST0130
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: analyzer-objects, generation: 2}
status: {validationMessages: [{level: ERROR, type: {code: IST0101}}]}
expect: Progressing
says: IST0101
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: refused, generation: 2}
status: {conditions: [{type: Accepted, status: 'False'}]}
expect: Failed
---
apiVersion: networking.istio.io/v1
kind: ServiceEntry
metadata: {name: given-an-address, generation: 2}
status: {addresses: [{host: example.com, value: 240.240.0.1}]}
expect: Ready
---
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: {name: exists, generation: 2}
expect: Ready
---
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: {name: analyzer-objects, generation: 2}
status: {validationMessages: [{level: ERROR, type: {code: IST0101}}]}
expect: Progressing
---
apiVersion: telemetry.istio.io/v1
kind: Telemetry
metadata: {name: exists, generation: 2}
expect: Ready
---
apiVersion: telemetry.istio.io/v1
kind: Telemetry
metadata: {name: analyzer-objects, generation: 2}
status: {validationMessages: [{level: ERROR, type: {code: IST0101}}]}
expect: Progressing
---
apiVersion: extensions.istio.io/v1alpha1
kind: WasmPlugin
metadata: {name: exists, generation: 2}
expect: Ready
---
apiVersion: extensions.istio.io/v1alpha1
kind: WasmPlugin
metadata: {name: analyzer-objects, generation: 2}
status: {validationMessages: [{level: ERROR, type: {code: IST0101}}]}
expect: Progressing
