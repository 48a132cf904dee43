apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {name: exists, generation: 2}
expect: Ready
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {name: rejected, generation: 2}
status: {conditions: [{type: Accepted, status: 'False'}]}
expect: Failed
