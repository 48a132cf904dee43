apiVersion: gloo.solo.io/v1
kind: Upstream
metadata: {name: accepted}
status: {state: 1, reportedBy: gloo}
expect: Ready
says: Accepted
---
apiVersion: gloo.solo.io/v1
kind: Upstream
metadata: {name: rejected}
status: {state: 2, reason: no such secret, reportedBy: gloo}
expect: Failed
says: no such secret
---
apiVersion: gloo.solo.io/v1
kind: Upstream
metadata: {name: warning}
status: {state: 3, reason: one route is broken, reportedBy: gloo}
expect: Progressing
says: Warning
---
apiVersion: gateway.solo.io/v1
kind: VirtualService
metadata: {name: accepted}
status: {state: 1, reportedBy: gloo}
expect: Ready
says: Accepted
---
apiVersion: gateway.solo.io/v1
kind: VirtualService
metadata: {name: rejected}
status: {state: 2, reason: no such secret, reportedBy: gloo}
expect: Failed
says: no such secret
---
apiVersion: gateway.solo.io/v1
kind: VirtualService
metadata: {name: warning}
status: {state: 3, reason: one route is broken, reportedBy: gloo}
expect: Progressing
says: Warning
