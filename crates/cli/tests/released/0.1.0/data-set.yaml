apiVersion: zalando.org/v1
kind: ElasticsearchDataSet
metadata:
  creationTimestamp: "2026-12-29T23:51:21Z"
  generation: 1
  labels:
    team: search
  managedFields:
  - apiVersion: zalando.org/v1
    fieldsType: FieldsV1
    fieldsV1:
      "f:metadata":
        "f:labels":
          ".": {}
          "f:team": {}
      "f:spec":
        ".": {}
        "f:replicas": {}
        "f:skipDraining": {}
        "f:template":
          ".": {}
          "f:metadata":
            ".": {}
            "f:labels":
              ".": {}
              "f:app": {}
          "f:spec":
            ".": {}
            "f:automountServiceAccountToken": {}
            "f:containers": {}
            "f:terminationGracePeriodSeconds": {}
            "f:volumes": {}
        "f:volumeClaimTemplates": {}
    manager: unknown
    operation: Update
    time: "2026-12-29T23:51:21Z"
  - apiVersion: zalando.org/v1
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
            "f:hot": {}
          "f:settled": {}
        "f:observedGeneration": {}
        "f:readyReplicas": {}
        "f:replicas": {}
        "f:statefulSets": {}
        "f:updatedReplicas": {}
    manager: trueup
    operation: Update
    subresource: status
    time: "2026-12-29T23:51:24Z"
  name: hot
  namespace: released-data-set
  resourceVersion: "582"
  uid: c02101e1-6f04-4dcd-be79-68c133d7f9c5
spec:
  replicas: 2
  skipDraining: true
  template:
    metadata:
      labels:
        app: hot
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
              fieldPath: metadata.namespace
        - name: POD
          valueFrom:
            fieldRef:
              fieldPath: metadata.name
        - name: POD_UID
          valueFrom:
            fieldRef:
              fieldPath: metadata.uid
        image: lab.local/busybox:1
        name: app
        ports:
        - containerPort: 8080
          name: http
        readinessProbe:
          failureThreshold: 1
          httpGet:
            path: /ready
            port: 8080
          periodSeconds: 1
          timeoutSeconds: 20
        volumeMounts:
        - mountPath: /sandboxes
          name: sandboxes
      terminationGracePeriodSeconds: 30
      volumes:
      - hostPath:
          path: /state/sandboxes
        name: sandboxes
  volumeClaimTemplates:
  - metadata:
      name: data
    spec:
      accessModes:
      - ReadWriteOnce
      resources:
        requests:
          storage: 1Mi
status:
  availableReplicas: 2
  conditions:
  - lastTransitionTime: "2026-12-29T23:51:24Z"
    message: 2 of 2 pods updated; all are available
    observedGeneration: 1
    reason: Complete
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-29T23:51:24Z"
    message: ""
    observedGeneration: 1
    reason: Serving
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-29T23:51:24Z"
    message: ""
    observedGeneration: 1
    reason: NotReconciling
    status: "False"
    type: Reconciling
  - lastTransitionTime: "2026-12-29T23:51:21Z"
    message: ""
    observedGeneration: 1
    reason: NotStalled
    status: "False"
    type: Stalled
  journal:
    goal: 1/hot-55668596c7
    guarded: true
    served:
      hot: 2
    settled: 015e2e73-2185-42fe-a65f-5e8455df614d/1
  observedGeneration: 1
  readyReplicas: 2
  replicas: 2
  statefulSets:
  - availableReplicas: 2
    generation: 1
    name: hot
    replicas: 2
    uid: 015e2e73-2185-42fe-a65f-5e8455df614d
    updateRevision: hot-55668596c7
    updatedReplicas: 2
  updatedReplicas: 2
---
apiVersion: v1
kind: Service
metadata:
  labels:
    team: search
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      "f:metadata":
        "f:labels":
          ".": {}
          "f:team": {}
        "f:ownerReferences":
          ".": {}
          "k:{\"uid\":\"c02101e1-6f04-4dcd-be79-68c133d7f9c5\"}": {}
      "f:spec":
        "f:internalTrafficPolicy": {}
        "f:ports":
          ".": {}
          "k:{\"port\":9200,\"protocol\":\"TCP\"}":
            ".": {}
            "f:name": {}
            "f:port": {}
            "f:protocol": {}
            "f:targetPort": {}
        "f:selector": {}
        "f:sessionAffinity": {}
        "f:type": {}
    manager: trueup
    operation: Update
    time: "2026-12-29T23:51:21Z"
  name: hot
  namespace: released-data-set
  ownerReferences:
  - apiVersion: zalando.org/v1
    kind: ElasticsearchDataSet
    name: hot
    uid: c02101e1-6f04-4dcd-be79-68c133d7f9c5
  uid: c500d6eb-cd0d-4721-a1cf-c6cafbc68603
spec:
  internalTrafficPolicy: Cluster
  ipFamilies:
  - IPv4
  ipFamilyPolicy: SingleStack
  ports:
  - name: elasticsearch
    port: 9200
    protocol: TCP
    targetPort: 9200
  selector:
    es-operator-dataset: hot
  sessionAffinity: None
  type: ClusterIP
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  labels:
    team: search
  managedFields:
  - apiVersion: policy/v1
    fieldsType: FieldsV1
    fieldsV1:
      "f:metadata":
        "f:labels":
          ".": {}
          "f:team": {}
        "f:ownerReferences":
          ".": {}
          "k:{\"uid\":\"c02101e1-6f04-4dcd-be79-68c133d7f9c5\"}": {}
      "f:spec":
        "f:maxUnavailable": {}
        "f:selector": {}
    manager: trueup
    operation: Update
    time: "2026-12-29T23:51:21Z"
  name: hot
  namespace: released-data-set
  ownerReferences:
  - apiVersion: zalando.org/v1
    kind: ElasticsearchDataSet
    name: hot
    uid: c02101e1-6f04-4dcd-be79-68c133d7f9c5
  uid: cb12da03-7c41-4056-9395-e232fc554419
spec:
  maxUnavailable: 0
  selector:
    matchLabels:
      es-operator-dataset: hot
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  annotations:
    operator.zalando.org/parent-generation: "1"
  labels:
    team: search
  managedFields:
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      "f:metadata":
        "f:annotations":
          ".": {}
          "f:operator.zalando.org/parent-generation": {}
        "f:labels":
          ".": {}
          "f:team": {}
        "f:ownerReferences":
          ".": {}
          "k:{\"uid\":\"c02101e1-6f04-4dcd-be79-68c133d7f9c5\"}": {}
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
              "f:es-operator-dataset": {}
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
        "f:updateStrategy":
          "f:type": {}
        "f:volumeClaimTemplates": {}
    manager: trueup
    operation: Update
    time: "2026-12-29T23:51:21Z"
  name: hot
  namespace: released-data-set
  ownerReferences:
  - apiVersion: zalando.org/v1
    kind: ElasticsearchDataSet
    name: hot
    uid: c02101e1-6f04-4dcd-be79-68c133d7f9c5
  uid: 015e2e73-2185-42fe-a65f-5e8455df614d
spec:
  persistentVolumeClaimRetentionPolicy:
    whenDeleted: Retain
    whenScaled: Retain
  podManagementPolicy: Parallel
  replicas: 2
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      es-operator-dataset: hot
  serviceName: hot
  template:
    metadata:
      labels:
        app: hot
        es-operator-dataset: hot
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
  volumeClaimTemplates:
  - apiVersion: v1
    kind: PersistentVolumeClaim
    metadata:
      name: data
    spec:
      accessModes:
      - ReadWriteOnce
      resources:
        requests:
          storage: 1Mi
      volumeMode: Filesystem
    status:
      phase: Pending
---
apiVersion: v1
kind: Pod
metadata:
  labels:
    controller-revision-hash: hot-55668596c7
  name: hot-0
  uid: fbe5ed8b-f369-470e-ad01-e8664eb64553
---
apiVersion: v1
kind: Pod
metadata:
  labels:
    controller-revision-hash: hot-55668596c7
  name: hot-1
  uid: 32ba91dd-326b-47ae-86a4-a6b9eba47961
