apiVersion: operator.kyma-project.io/v1alpha1
kind: DockerRegistry
metadata: {name: healthy, generation: 2}
status: {state: Ready, served: 'True', conditions: [{type: Installed, status: 'True'}]}
expect: Ready
---
apiVersion: operator.kyma-project.io/v1alpha1
kind: DockerRegistry
metadata: {name: processing, generation: 2}
status: {state: Processing, served: 'True', conditions: [{type: Installed, status: 'True'}]}
expect: Progressing
---
apiVersion: operator.kyma-project.io/v1alpha1
kind: DockerRegistry
metadata: {name: warning, generation: 2}
status:
  state: Warning
  served: 'True'
  conditions:
  - {type: Configured, status: 'False', message: no such secret}
expect: Failed
says: no such secret
---
apiVersion: operator.kyma-project.io/v1alpha1
kind: DockerRegistry
metadata: {name: has-a-ready-condition, generation: 2}
status: {state: Ready, served: 'True', conditions: [{type: Ready, status: 'False'}]}
expect: Progressing
