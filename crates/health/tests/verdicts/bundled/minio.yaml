apiVersion: minio.min.io/v2
kind: Tenant
metadata: {name: green, generation: 2}
spec: {pools: [{servers: 4}]}
status: {currentState: Initialized, availableReplicas: 4, healthStatus: green, pools: [{state: PoolInitialized}]}
expect: Ready
---
apiVersion: minio.min.io/v2
kind: Tenant
metadata: {name: no-health-in-an-older-version, generation: 2}
spec: {pools: [{servers: 4}]}
status: {currentState: Initialized, availableReplicas: 4}
expect: Ready
---
apiVersion: minio.min.io/v2
kind: Tenant
metadata: {name: new, generation: 2}
spec: {pools: [{servers: 4}]}
expect: Progressing
---
apiVersion: minio.min.io/v2
kind: Tenant
metadata: {name: initialized-before-its-pods, generation: 2}
spec: {pools: [{servers: 4}]}
status: {currentState: Initialized, availableReplicas: 0}
expect: Progressing
says: 0 of 4
---
apiVersion: minio.min.io/v2
kind: Tenant
metadata: {name: healing, generation: 2}
spec: {pools: [{servers: 4}]}
status: {currentState: Initialized, availableReplicas: 4, healthStatus: yellow, healthMessage: Healing}
expect: Progressing
says: Healing
---
apiVersion: minio.min.io/v2
kind: Tenant
metadata: {name: pool-added, generation: 2}
spec: {pools: [{servers: 4}, {servers: 4}]}
status: {currentState: Initialized, availableReplicas: 4, healthStatus: green, pools: [{state: PoolInitialized}]}
expect: Progressing
says: 4 of 8
---
apiVersion: minio.min.io/v2
kind: Tenant
metadata: {name: second-in-its-namespace, generation: 2}
spec: {pools: [{servers: 4}]}
status: {currentState: Another MinIO Tenant already exists in the namespace}
expect: Failed
says: already exists
---
apiVersion: sts.min.io/v1beta1
kind: PolicyBinding
metadata: {name: exists, generation: 2}
expect: Ready
