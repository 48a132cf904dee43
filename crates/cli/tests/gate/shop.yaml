# An application as charts write one: with zeros, empty maps and quantities that the server stores differently.
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, labels: {tier: web}, annotations: null}
data: {mode: fast, version: "1.10", blank: "", nothing: null}
---
apiVersion: v1
kind: Secret
metadata: {name: key}
stringData: {password: hunter2}
data:
  wrapped: |
    aGVsbG8g
    d29ybGQ=
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: api}
automountServiceAccountToken: false
---
apiVersion: v1
kind: Service
metadata: {name: api, annotations: {example.com/timeout: "30", example.com/flag: ""}}
spec:
  type: NodePort
  clusterIP: ""
  publishNotReadyAddresses: false
  sessionAffinity: None
  sessionAffinityConfig: {clientIP: {timeoutSeconds: 60}}
  selector: {app: api}
  ports: [{name: http, port: 80, nodePort: null}, {name: dns, port: 53, protocol: UDP, targetPort: dns}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: api, creationTimestamp: null}
spec:
  replicas: 0
  minReadySeconds: 0
  strategy: {}
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}, annotations: {}}
    spec:
      serviceAccountName: api
      hostNetwork: false
      terminationGracePeriodSeconds: 5
      nodeSelector: {disk: ssd}
      imagePullSecrets: []
      securityContext: {}
      affinity: {podAffinity: null, nodeAffinity: {}}
      tolerations: [{key: a, operator: Exists}, {key: b, operator: Exists}]
      initContainers:
        - name: proxy
          image: "lab.local/busybox:1"
          restartPolicy: Always
          env: [{name: HOST, value: db}, {name: URL, value: $(HOST)}]
          resources: {requests: {cpu: 0.0001}}
      containers:
        - name: app
          image: lab.local/busybox:1
          args: [--verbose, --quiet]
          env:
            - {name: MODE, value: fast}
            - {name: EMPTY, value: ""}
            - {name: DEBUG, value: "1"}
            - {name: KEY, valueFrom: {secretKeyRef: {name: key, key: password}}}
            - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
          ports: [{containerPort: 80}, {containerPort: 53, protocol: UDP, name: dns}]
          resources: {requests: {cpu: 0.5, memory: 1024Mi}, limits: {cpu: 1000m}}
          livenessProbe: {httpGet: {port: 80}, initialDelaySeconds: 0}
          volumeMounts: [{name: files, mountPath: /a, readOnly: false}, {name: files, mountPath: /b}]
        - {name: helper, image: "lab.local/busybox:1", resources: {}}
      volumes: [{name: files, configMap: {name: settings}}, {name: scratch, emptyDir: {}}, {name: bare}]
status: {}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  replicas: 0
  serviceName: db
  updateStrategy: {rollingUpdate: {maxUnavailable: 1}}
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec: {containers: [{name: db, image: "lab.local/busybox:1"}]}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 0.5Gi}}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      nodeSelector: {matches: nothing}
      containers: [{name: agent, image: "lab.local/busybox:1"}]
      volumes: [{name: logs, hostPath: {path: /var/log}}]
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: report}
spec:
  schedule: 0 0 29 2 *
  jobTemplate:
    spec: {template: {spec: {restartPolicy: Never, containers: [{name: report, image: "lab.local/busybox:1"}]}}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: migrate}
spec:
  completions: 0
  template:
    metadata: {labels: {app: migrate}}
    spec: {restartPolicy: Never, containers: [{name: migrate, image: "lab.local/busybox:1"}]}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: api}
spec: {podSelector: {}, ingress: [{}, {ports: [{port: 80}], from: [{namespaceSelector: {}, podSelector: {}}]}]}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: api}
spec: {maxUnavailable: 1, selector: {matchLabels: {app: api}}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: api}
roleRef: {kind: ClusterRole, name: view}
subjects: [{kind: ServiceAccount, name: api}, {kind: Group, name: staff}]
---
apiVersion: v1
kind: Pod
metadata: {name: once}
spec:
  restartPolicy: Never
  tolerations: [{key: a, operator: Exists}]
  containers: [{name: once, image: "lab.local/busybox:1", command: ["true"], resources: {limits: {memory: 64Mi}}}]
