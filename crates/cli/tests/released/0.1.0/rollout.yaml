apiVersion: trueup.dev/v1alpha1
kind: StatefulRollout
metadata:
  creationTimestamp: "2026-12-29T23:51:37Z"
  generation: 1
  managedFields:
  - apiVersion: trueup.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      "f:spec":
        ".": {}
        "f:driver":
          ".": {}
          "f:http":
            ".": {}
            "f:drain":
              ".": {}
              "f:path": {}
            "f:gate":
              ".": {}
              "f:path": {}
            "f:port": {}
            "f:timeout": {}
            "f:undo":
              ".": {}
              "f:path": {}
            "f:verify":
              ".": {}
              "f:path": {}
        "f:guardEvictions": {}
        "f:maxAttempts": {}
        "f:maxUnavailable": {}
        "f:partition": {}
        "f:paused": {}
        "f:progressDeadline": {}
        "f:soak": {}
        "f:statefulSets":
          ".": {}
          "v:\"web\"": {}
        "f:surge": {}
    manager: unknown
    operation: Update
    time: "2026-12-29T23:51:37Z"
  - apiVersion: trueup.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      "f:status":
        "f:availableReplicas": {}
        "f:conditions":
          ".": {}
          "k:{\"type\":\"Available\"}":
            ".": {}
            "f:lastTransitionTime": {}
            "f:message": {}
            "f:observedGeneration": {}
            "f:reason": {}
            "f:status": {}
            "f:type": {}
          "k:{\"type\":\"Ready\"}":
            ".": {}
            "f:lastTransitionTime": {}
            "f:message": {}
            "f:observedGeneration": {}
            "f:reason": {}
            "f:status": {}
            "f:type": {}
          "k:{\"type\":\"Reconciling\"}":
            ".": {}
            "f:lastTransitionTime": {}
            "f:message": {}
            "f:observedGeneration": {}
            "f:reason": {}
            "f:status": {}
            "f:type": {}
          "k:{\"type\":\"Stalled\"}":
            ".": {}
            "f:lastTransitionTime": {}
            "f:message": {}
            "f:observedGeneration": {}
            "f:reason": {}
            "f:status": {}
            "f:type": {}
        "f:journal":
          ".": {}
          "f:goal": {}
          "f:guarded": {}
          "f:served":
            ".": {}
            "f:web": {}
          "f:settled": {}
        "f:observedGeneration": {}
        "f:replicas": {}
        "f:statefulSets": {}
        "f:updatedReplicas": {}
    manager: trueup
    operation: Update
    subresource: status
    time: "2026-12-29T23:51:38Z"
  name: web
  namespace: released-rollout
  resourceVersion: "863"
  uid: aef2ce0c-97ab-4e54-ad7b-5d3980b42e9d
spec:
  driver:
    http:
      drain:
        path: /cgi-bin/drain
      gate:
        path: /cgi-bin/gate
      port: 8080
      timeout: 10s
      undo:
        path: /cgi-bin/drain
      verify:
        path: /cgi-bin/verify
  guardEvictions: true
  maxAttempts: 2
  maxUnavailable: 1
  partition: 0
  paused: false
  progressDeadline: 10m
  soak: 0s
  statefulSets:
  - web
  surge: false
status:
  availableReplicas: 2
  conditions:
  - lastTransitionTime: "2026-12-29T23:51:37Z"
    message: 2 of 2 pods updated; all are available
    observedGeneration: 1
    reason: Complete
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-29T23:51:37Z"
    message: ""
    observedGeneration: 1
    reason: Serving
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-29T23:51:37Z"
    message: ""
    observedGeneration: 1
    reason: NotReconciling
    status: "False"
    type: Reconciling
  - lastTransitionTime: "2026-12-29T23:51:37Z"
    message: ""
    observedGeneration: 1
    reason: NotStalled
    status: "False"
    type: Stalled
  journal:
    goal: 1/web-585dd769bc
    guarded: true
    served:
      web: 2
    settled: 21b2a826-5972-4bed-8cc6-948f6971fade/2
  observedGeneration: 1
  replicas: 2
  statefulSets:
  - availableReplicas: 2
    generation: 2
    name: web
    replicas: 2
    uid: 21b2a826-5972-4bed-8cc6-948f6971fade
    updateRevision: web-585dd769bc
    updatedReplicas: 2
  updatedReplicas: 2
---
apiVersion: v1
kind: Service
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"v1","kind":"Service","metadata":{"annotations":{},"name":"web","namespace":"released-rollout"},"spec":{"clusterIP":"None","ports":[{"name":"http","port":8080}],"selector":{"app":"web"}}}
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      "f:metadata":
        "f:annotations":
          ".": {}
          "f:kubectl.kubernetes.io/last-applied-configuration": {}
      "f:spec":
        "f:clusterIP": {}
        "f:internalTrafficPolicy": {}
        "f:ports":
          ".": {}
          "k:{\"port\":8080,\"protocol\":\"TCP\"}":
            ".": {}
            "f:name": {}
            "f:port": {}
            "f:protocol": {}
            "f:targetPort": {}
        "f:selector": {}
        "f:sessionAffinity": {}
        "f:type": {}
    manager: kubectl-client-side-apply
    operation: Update
    time: "2026-12-29T23:51:35Z"
  name: web
  namespace: released-rollout
  uid: af0be864-1324-4ecd-abd4-98f979a3a4e0
spec:
  clusterIP: None
  clusterIPs:
  - None
  internalTrafficPolicy: Cluster
  ipFamilies:
  - IPv4
  ipFamilyPolicy: SingleStack
  ports:
  - name: http
    port: 8080
    protocol: TCP
    targetPort: 8080
  selector:
    app: web
  sessionAffinity: None
  type: ClusterIP
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  managedFields:
  - apiVersion: policy/v1
    fieldsType: FieldsV1
    fieldsV1:
      "f:metadata":
        "f:ownerReferences":
          ".": {}
          "k:{\"uid\":\"aef2ce0c-97ab-4e54-ad7b-5d3980b42e9d\"}": {}
      "f:spec":
        "f:maxUnavailable": {}
        "f:selector": {}
    manager: trueup
    operation: Update
    time: "2026-12-29T23:51:37Z"
  name: web-trueup-guard
  namespace: released-rollout
  ownerReferences:
  - apiVersion: trueup.dev/v1alpha1
    controller: true
    kind: StatefulRollout
    name: web
    uid: aef2ce0c-97ab-4e54-ad7b-5d3980b42e9d
  uid: 3e140220-5d17-451b-90de-63106dd2a62b
spec:
  maxUnavailable: 0
  selector:
    matchExpressions:
    - key: statefulset.kubernetes.io/pod-name
      operator: In
      values:
      - web-0
      - web-1
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"apps/v1","kind":"StatefulSet","metadata":{"annotations":{},"labels":{"app":"web"},"name":"web","namespace":"released-rollout"},"spec":{"replicas":2,"selector":{"matchLabels":{"app":"web"}},"serviceName":"web","template":{"metadata":{"labels":{"app":"web"}},"spec":{"automountServiceAccountToken":false,"containers":[{"command":["sh","/sandboxes/$(NAMESPACE)/serve"],"env":[{"name":"VERSION","value":"1"},{"name":"BEHAVIOUR","value":"serve"},{"name":"NAMESPACE","valueFrom":{"fieldRef":{"fieldPath":"metadata.namespace"}}},{"name":"POD","valueFrom":{"fieldRef":{"fieldPath":"metadata.name"}}},{"name":"POD_UID","valueFrom":{"fieldRef":{"fieldPath":"metadata.uid"}}}],"image":"lab.local/busybox:1","name":"app","ports":[{"containerPort":8080,"name":"http"}],"readinessProbe":{"failureThreshold":1,"httpGet":{"path":"/ready","port":8080},"periodSeconds":1,"timeoutSeconds":20},"volumeMounts":[{"mountPath":"/sandboxes","name":"sandboxes"}]}],"terminationGracePeriodSeconds":30,"volumes":[{"hostPath":{"path":"/state/sandboxes"},"name":"sandboxes"}]}}}}
    trueup.dev/earlier-update-strategy: "{\"rollingUpdate\":{\"partition\":0},\"type\":\"RollingUpdate\"}"
  labels:
    app: web
  managedFields:
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      "f:metadata":
        "f:annotations":
          ".": {}
          "f:kubectl.kubernetes.io/last-applied-configuration": {}
        "f:labels":
          ".": {}
          "f:app": {}
      "f:spec":
        "f:persistentVolumeClaimRetentionPolicy":
          ".": {}
          "f:whenDeleted": {}
          "f:whenScaled": {}
        "f:podManagementPolicy": {}
        "f:replicas": {}
        "f:revisionHistoryLimit": {}
        "f:selector": {}
        "f:serviceName": {}
        "f:template":
          "f:metadata":
            "f:labels":
              ".": {}
              "f:app": {}
          "f:spec":
            "f:automountServiceAccountToken": {}
            "f:containers":
              "k:{\"name\":\"app\"}":
                ".": {}
                "f:command": {}
                "f:env":
                  ".": {}
                  "k:{\"name\":\"BEHAVIOUR\"}":
                    ".": {}
                    "f:name": {}
                    "f:value": {}
                  "k:{\"name\":\"NAMESPACE\"}":
                    ".": {}
                    "f:name": {}
                    "f:valueFrom":
                      ".": {}
                      "f:fieldRef": {}
                  "k:{\"name\":\"POD\"}":
                    ".": {}
                    "f:name": {}
                    "f:valueFrom":
                      ".": {}
                      "f:fieldRef": {}
                  "k:{\"name\":\"POD_UID\"}":
                    ".": {}
                    "f:name": {}
                    "f:valueFrom":
                      ".": {}
                      "f:fieldRef": {}
                  "k:{\"name\":\"VERSION\"}":
                    ".": {}
                    "f:name": {}
                    "f:value": {}
                "f:image": {}
                "f:imagePullPolicy": {}
                "f:name": {}
                "f:ports":
                  ".": {}
                  "k:{\"containerPort\":8080,\"protocol\":\"TCP\"}":
                    ".": {}
                    "f:containerPort": {}
                    "f:name": {}
                    "f:protocol": {}
                "f:readinessProbe":
                  ".": {}
                  "f:failureThreshold": {}
                  "f:httpGet":
                    ".": {}
                    "f:path": {}
                    "f:port": {}
                    "f:scheme": {}
                  "f:periodSeconds": {}
                  "f:successThreshold": {}
                  "f:timeoutSeconds": {}
                "f:resources": {}
                "f:terminationMessagePath": {}
                "f:terminationMessagePolicy": {}
                "f:volumeMounts":
                  ".": {}
                  "k:{\"mountPath\":\"/sandboxes\"}":
                    ".": {}
                    "f:mountPath": {}
                    "f:name": {}
            "f:dnsPolicy": {}
            "f:restartPolicy": {}
            "f:schedulerName": {}
            "f:securityContext": {}
            "f:terminationGracePeriodSeconds": {}
            "f:volumes":
              ".": {}
              "k:{\"name\":\"sandboxes\"}":
                ".": {}
                "f:hostPath":
                  ".": {}
                  "f:path": {}
                  "f:type": {}
                "f:name": {}
    manager: kubectl-client-side-apply
    operation: Update
    time: "2026-12-29T23:51:35Z"
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      "f:metadata":
        "f:annotations":
          "f:trueup.dev/earlier-update-strategy": {}
      "f:spec":
        "f:updateStrategy":
          "f:type": {}
    manager: trueup
    operation: Update
    time: "2026-12-29T23:51:37Z"
  name: web
  namespace: released-rollout
  uid: 21b2a826-5972-4bed-8cc6-948f6971fade
spec:
  persistentVolumeClaimRetentionPolicy:
    whenDeleted: Retain
    whenScaled: Retain
  podManagementPolicy: OrderedReady
  replicas: 2
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      app: web
  serviceName: web
  template:
    metadata:
      labels:
        app: web
    spec:
      automountServiceAccountToken: false
      containers:
      - command:
        - sh
        - /sandboxes/$(NAMESPACE)/serve
        env:
        - name: VERSION
          value: "1"
        - name: BEHAVIOUR
          value: serve
        - name: NAMESPACE
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: metadata.namespace
        - name: POD
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: metadata.name
        - name: POD_UID
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: metadata.uid
        image: lab.local/busybox:1
        imagePullPolicy: IfNotPresent
        name: app
        ports:
        - containerPort: 8080
          name: http
          protocol: TCP
        readinessProbe:
          failureThreshold: 1
          httpGet:
            path: /ready
            port: 8080
            scheme: HTTP
          periodSeconds: 1
          successThreshold: 1
          timeoutSeconds: 20
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
        volumeMounts:
        - mountPath: /sandboxes
          name: sandboxes
      dnsPolicy: ClusterFirst
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
      volumes:
      - hostPath:
          path: /state/sandboxes
          type: ""
        name: sandboxes
  updateStrategy:
    type: OnDelete
---
apiVersion: v1
kind: Pod
metadata:
  labels:
    controller-revision-hash: web-585dd769bc
  name: web-0
  uid: 1b2194b9-7e7d-48f9-afa8-ad37a60b42c3
---
apiVersion: v1
kind: Pod
metadata:
  labels:
    controller-revision-hash: web-585dd769bc
  name: web-1
  uid: f60a10e1-03d1-4a34-bdd2-19783b07eb33
