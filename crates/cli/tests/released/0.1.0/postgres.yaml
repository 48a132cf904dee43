apiVersion: trueup.dev/v1alpha1
kind: PostgresCluster
metadata:
  creationTimestamp: "2026-12-29T23:51:21Z"
  generation: 1
  managedFields:
  - apiVersion: trueup.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      "f:spec":
        ".": {}
        "f:autoCreateUserSchema": {}
        "f:image": {}
        "f:imagePullPolicy": {}
        "f:instances":
          ".": {}
          "k:{\"name\":\"main\"}":
            ".": {}
            "f:dataVolumeClaimSpec":
              ".": {}
              "f:accessModes": {}
              "f:resources":
                ".": {}
                "f:requests":
                  ".": {}
                  "f:storage": {}
            "f:name": {}
            "f:replicas": {}
        "f:patroni":
          ".": {}
          "f:dynamicConfiguration":
            ".": {}
            "f:postgresql":
              ".": {}
              "f:parameters":
                ".": {}
                "f:max_connections": {}
          "f:syncPeriodSeconds": {}
        "f:postgresVersion": {}
        "f:proxy":
          ".": {}
          "f:pgBouncer":
            ".": {}
            "f:drainSeconds": {}
            "f:replicas": {}
        "f:rollout":
          ".": {}
          "f:maxLag": {}
          "f:progressDeadline": {}
          "f:soak": {}
        "f:users":
          ".": {}
          "k:{\"name\":\"app\"}":
            ".": {}
            "f:databases": {}
            "f:name": {}
          "k:{\"name\":\"report\"}":
            ".": {}
            "f:databases": {}
            "f:name": {}
            "f:secretName": {}
    manager: unknown
    operation: Update
    time: "2026-12-29T23:51:21Z"
  - apiVersion: trueup.dev/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      "f:status":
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
        "f:host": {}
        "f:journal":
          ".": {}
          "f:goal": {}
          "f:served":
            ".": {}
            "f:shop-main": {}
          "f:settled": {}
        "f:ledger":
          ".": {}
          "f:configuration": {}
          "f:users": {}
        "f:observedGeneration": {}
        "f:pgbouncer":
          ".": {}
          "f:image": {}
          "f:ready": {}
          "f:size": {}
          "f:updated": {}
        "f:postgres":
          ".": {}
          "f:image": {}
          "f:instances": {}
          "f:primary": {}
          "f:ready": {}
          "f:size": {}
          "f:updated": {}
          "f:version": {}
        "f:state": {}
        "f:statefulSets": {}
        "f:users": {}
    manager: trueup
    operation: Update
    subresource: status
    time: "2026-12-29T23:51:36Z"
  name: shop
  namespace: released-postgres
  resourceVersion: "789"
  uid: 13fed0d3-fba9-48b2-b5cd-36ae693d339f
spec:
  autoCreateUserSchema: true
  image: lab.local/postgres:1
  imagePullPolicy: Never
  instances:
  - dataVolumeClaimSpec:
      accessModes:
      - ReadWriteOnce
      resources:
        requests:
          storage: 1Gi
    name: main
    replicas: 2
  patroni:
    dynamicConfiguration:
      postgresql:
        parameters:
          max_connections: 50
    syncPeriodSeconds: 2
  postgresVersion: 17
  proxy:
    pgBouncer:
      drainSeconds: 300
      replicas: 1
  rollout:
    maxLag: 16Mi
    progressDeadline: 10m
    soak: 0s
  users:
  - databases:
    - shop
    name: app
  - databases:
    - shop
    name: report
    secretName: own
status:
  conditions:
  - lastTransitionTime: "2026-12-29T23:51:36Z"
    message: 2 of 2 pods updated; all are available
    observedGeneration: 1
    reason: Complete
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-29T23:51:29Z"
    message: ""
    observedGeneration: 1
    reason: Serving
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-29T23:51:36Z"
    message: ""
    observedGeneration: 1
    reason: NotReconciling
    status: "False"
    type: Reconciling
  - lastTransitionTime: "2026-12-29T23:51:22Z"
    message: ""
    observedGeneration: 1
    reason: NotStalled
    status: "False"
    type: Stalled
  host: shop-pgbouncer.released-postgres.svc
  journal:
    goal: 1/shop-main-9449f78cb
    served:
      shop-main: 2
    settled: 5d7980e5-8962-4152-addf-c35ac6a288bb/1
  ledger:
    configuration: 93d8875821cd8caa
    users: 8748b64eae0cb46f
  observedGeneration: 1
  pgbouncer:
    image: lab.local/postgres:1
    ready: 1
    size: 1
    updated: 1
  postgres:
    image: lab.local/postgres:1
    instances:
    - name: main
      ready: 2
      size: 2
      updated: 2
    primary: shop-main-0
    ready: 2
    size: 2
    updated: 2
    version: 17
  state: ready
  statefulSets:
  - availableReplicas: 2
    generation: 1
    name: shop-main
    replicas: 2
    uid: 5d7980e5-8962-4152-addf-c35ac6a288bb
    updateRevision: shop-main-9449f78cb
    updatedReplicas: 2
  users:
  - name: app
    secretName: shop-pguser-app
  - name: report
    secretName: own
---
apiVersion: v1
data:
  password: b25seSBmb3IgdGhpcyB0ZXN0
kind: Secret
metadata:
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      "f:data":
        ".": {}
        "f:password": {}
      "f:type": {}
    manager: kubectl-create
    operation: Update
    time: "2026-12-29T23:51:19Z"
  name: own
  namespace: released-postgres
  uid: 3f3c6f2d-b2d3-4c93-bb09-fe340aa54a91
type: Opaque
---
apiVersion: v1
data:
  ca.crt: >-
    LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUIyakNDQVdDZ0F3SUJBZ0lVY1Z1VlRiZFNtS0h6dUQxSnRwVHNmSi9PdEhBd0NnWUlLb1pJemowRUF3TXcKS3pFcE1DY0dBMVVFQXd3Z2RISjFaWFZ3SUZCdmMzUm5jbVZ6UTJ4MWMzUmxjaUJoZFhSb2IzSnBkSGt3SGhjTgpNalV4TWpBeE1EQXdNREF3V2hjTk16WXhNakk0TURBd01EQXdXakFyTVNrd0p3WURWUVFERENCMGNuVmxkWEFnClVHOXpkR2R5WlhORGJIVnpkR1Z5SUdGMWRHaHZjbWwwZVRCMk1CQUdCeXFHU000OUFnRUdCU3VCQkFBaUEySUEKQkNnR29mcEdITWlFMk5UL2xYazVpVG1YZXhVTEFRSnpHakljOWoxbVE2WTdIbmtnb0tiQ3lEaFBFQWZJTFJDOQo5ajFDampYZ2U2dG9KVnd4S2lld3FIOGJYNGhSSGFvUFZrZEdxZlB0N3dzZ2hKeDk1cmN2QWFkcXdwM2Y3RGlnCk42TkZNRU13RGdZRFZSMFBBUUgvQkFRREFnSUVNQjBHQTFVZERnUVdCQlJ1ZGhLR1VXaDBxRzcwaXFCdHhrVmwKZDBPWDJUQVNCZ05WSFJNQkFmOEVDREFHQVFIL0FnRUFNQW9HQ0NxR1NNNDlCQU1EQTJnQU1HVUNNQ2FiTGJ0WApkYXlHckZLMzBZQi9LSVkwdUhDbTNHc29keUNCM2pZTURpY2pnWjRCUjRVTmthMzVCcXNDUjUydXhRSXhBT21mClVlTEZOSGVBTnhHd0pUeFk0NjlrK2xZVzRxNXJjSVVTUHc5VnlTNFVqMUVlUDFhOG5kOStaV1RpeExiZHl3PT0KLS0tLS1FTkQgQ0VSVElGSUNBVEUtLS0tLQo=
kind: Secret
metadata:
  annotations:
    trueup.dev/intent: ebbfdc76cb2be0a5
  labels:
    trueup.dev/postgres-cluster: shop
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      "f:data":
        ".": {}
        "f:ca.crt": {}
      "f:metadata":
        "f:annotations":
          ".": {}
          "f:trueup.dev/intent": {}
        "f:labels":
          ".": {}
          "f:trueup.dev/postgres-cluster": {}
      "f:type": {}
    manager: trueup
    operation: Update
    time: "2026-12-29T23:51:21Z"
  name: shop-cluster-cert
  namespace: released-postgres
  uid: b6aa6886-1267-4ace-b701-df6c18e79b81
type: Opaque
---
apiVersion: v1
data:
  dbname: c2hvcA==
  host: c2hvcC1wcmltYXJ5LnJlbGVhc2VkLXBvc3RncmVzLnN2Yw==
  jdbc-uri: >-
    amRiYzpwb3N0Z3Jlc3FsOi8vc2hvcC1wcmltYXJ5LnJlbGVhc2VkLXBvc3RncmVzLnN2Yzo1NDMyL3Nob3A/dXNlcj1hcHAmcGFzc3dvcmQ9Y3hweTcyZm5haWs0bTI1cDQ0bnh3MjZpcnVxdjVhdXU=
  password: Y3hweTcyZm5haWs0bTI1cDQ0bnh3MjZpcnVxdjVhdXU=
  pgbouncer-host: c2hvcC1wZ2JvdW5jZXIucmVsZWFzZWQtcG9zdGdyZXMuc3Zj
  pgbouncer-jdbc-uri: >-
    amRiYzpwb3N0Z3Jlc3FsOi8vc2hvcC1wZ2JvdW5jZXIucmVsZWFzZWQtcG9zdGdyZXMuc3ZjOjU0MzIvc2hvcD91c2VyPWFwcCZwYXNzd29yZD1jeHB5NzJmbmFpazRtMjVwNDRueHcyNmlydXF2NWF1dQ==
  pgbouncer-port: NTQzMg==
  pgbouncer-uri: >-
    cG9zdGdyZXNxbDovL2FwcDpjeHB5NzJmbmFpazRtMjVwNDRueHcyNmlydXF2NWF1dUBzaG9wLXBnYm91bmNlci5yZWxlYXNlZC1wb3N0Z3Jlcy5zdmM6NTQzMi9zaG9w
  port: NTQzMg==
  uri: >-
    cG9zdGdyZXNxbDovL2FwcDpjeHB5NzJmbmFpazRtMjVwNDRueHcyNmlydXF2NWF1dUBzaG9wLXByaW1hcnkucmVsZWFzZWQtcG9zdGdyZXMuc3ZjOjU0MzIvc2hvcA==
  user: YXBw
kind: Secret
metadata:
  annotations:
    trueup.dev/intent: 0ebbc0d4e3454fa3
  labels:
    trueup.dev/postgres-cluster: shop
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      "f:data":
        ".": {}
        "f:dbname": {}
        "f:host": {}
        "f:jdbc-uri": {}
        "f:password": {}
        "f:pgbouncer-host": {}
        "f:pgbouncer-jdbc-uri": {}
        "f:pgbouncer-port": {}
        "f:pgbouncer-uri": {}
        "f:port": {}
        "f:uri": {}
        "f:user": {}
      "f:metadata":
        "f:annotations":
          ".": {}
          "f:trueup.dev/intent": {}
        "f:labels":
          ".": {}
          "f:trueup.dev/postgres-cluster": {}
      "f:type": {}
    manager: trueup
    operation: Update
    time: "2026-12-29T23:51:22Z"
  name: shop-pguser-app
  namespace: released-postgres
  uid: 11744424-fe28-47fc-8fd2-540fd7146802
type: Opaque
---
apiVersion: v1
data:
  ca.crt: >-
    LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUIyakNDQVdDZ0F3SUJBZ0lVY1Z1VlRiZFNtS0h6dUQxSnRwVHNmSi9PdEhBd0NnWUlLb1pJemowRUF3TXcKS3pFcE1DY0dBMVVFQXd3Z2RISjFaWFZ3SUZCdmMzUm5jbVZ6UTJ4MWMzUmxjaUJoZFhSb2IzSnBkSGt3SGhjTgpNalV4TWpBeE1EQXdNREF3V2hjTk16WXhNakk0TURBd01EQXdXakFyTVNrd0p3WURWUVFERENCMGNuVmxkWEFnClVHOXpkR2R5WlhORGJIVnpkR1Z5SUdGMWRHaHZjbWwwZVRCMk1CQUdCeXFHU000OUFnRUdCU3VCQkFBaUEySUEKQkNnR29mcEdITWlFMk5UL2xYazVpVG1YZXhVTEFRSnpHakljOWoxbVE2WTdIbmtnb0tiQ3lEaFBFQWZJTFJDOQo5ajFDampYZ2U2dG9KVnd4S2lld3FIOGJYNGhSSGFvUFZrZEdxZlB0N3dzZ2hKeDk1cmN2QWFkcXdwM2Y3RGlnCk42TkZNRU13RGdZRFZSMFBBUUgvQkFRREFnSUVNQjBHQTFVZERnUVdCQlJ1ZGhLR1VXaDBxRzcwaXFCdHhrVmwKZDBPWDJUQVNCZ05WSFJNQkFmOEVDREFHQVFIL0FnRUFNQW9HQ0NxR1NNNDlCQU1EQTJnQU1HVUNNQ2FiTGJ0WApkYXlHckZLMzBZQi9LSVkwdUhDbTNHc29keUNCM2pZTURpY2pnWjRCUjRVTmthMzVCcXNDUjUydXhRSXhBT21mClVlTEZOSGVBTnhHd0pUeFk0NjlrK2xZVzRxNXJjSVVTUHc5VnlTNFVqMUVlUDFhOG5kOStaV1RpeExiZHl3PT0KLS0tLS1FTkQgQ0VSVElGSUNBVEUtLS0tLQo=
  password: aWh5c2R0Nm9oNnI2dGptc2Znbnk0aHE0bjVuYXhlbDc=
  pooler.crt: >-
    LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUNZVENDQWVlZ0F3SUJBZ0lVUTJQZTZkZk5TbFVSUmFGT0FnRmIzMlZpMVVJd0NnWUlLb1pJemowRUF3TXcKS3pFcE1DY0dBMVVFQXd3Z2RISjFaWFZ3SUZCdmMzUm5jbVZ6UTJ4MWMzUmxjaUJoZFhSb2IzSnBkSGt3SGhjTgpNalV4TWpBeE1EQXdNREF3V2hjTk16WXhNakk0TURBd01EQXdXakFaTVJjd0ZRWURWUVFEREE1ZmRISjFaWFZ3ClgzQnZiMnhsY2pCMk1CQUdCeXFHU000OUFnRUdCU3VCQkFBaUEySUFCTE9TdXl5U3cyZFZTcVJzQ1R4eDR0OVgKU2JEdWhRUDhCdDRSQjROcXIyYjlscENmWksvSEZ3a3UxTDZNUzU0VGhpRjdBZXNGZ2NRdHh1WmRxdzhoTDJ4VwpIcDd0ZkZCYkFqUmxKTHlzdGdMN000WlQrN1FwTDlZS0krZHhjOGRzRWFPQjNUQ0IyakFmQmdOVkhTTUVHREFXCmdCUnVkaEtHVVdoMHFHNzBpcUJ0eGtWbGQwT1gyVENCbHdZRFZSMFJCSUdQTUlHTWdpQnphRzl3TFhCblltOTEKYm1ObGNpNXlaV3hsWVhObFpDMXdiM04wWjNKbGM0SXljMmh2Y0Mxd1oySnZkVzVqWlhJdWNtVnNaV0Z6WldRdApjRzl6ZEdkeVpYTXVjM1pqTG1Oc2RYTjBaWEl1Ykc5allXeUNEbk5vYjNBdGNHZGliM1Z1WTJWeWdpUnphRzl3CkxYQm5ZbTkxYm1ObGNpNXlaV3hsWVhObFpDMXdiM04wWjNKbGN5NXpkbU13SFFZRFZSMGxCQll3RkFZSUt3WUIKQlFVSEF3RUdDQ3NHQVFVRkJ3TUNNQW9HQ0NxR1NNNDlCQU1EQTJnQU1HVUNNUUQyWWoydUFrNWJjcitvTEdhVApWVkQwWXNWRnZUakc5c3FVS3BjS1lDRFJ1RDVBK2Ryb1VoclcrVHpKYlE2dEpRc0NNSDZvQWFJNWtXL1JFbEtmCmxjUnhMeUI0QnM3NVVRVDV0TmxXakZ2Tlh0N3U2Wnp3MHkrT2FNbFFtOERaOG4xZ2xnPT0KLS0tLS1FTkQgQ0VSVElGSUNBVEUtLS0tLQo=
  pooler.key: >-
    LS0tLS1CRUdJTiBQUklWQVRFIEtFWS0tLS0tCk1JRzJBZ0VBTUJBR0J5cUdTTTQ5QWdFR0JTdUJCQUFpQklHZU1JR2JBZ0VCQkRCdWt3KysyYUFOM0U1R2xLNncKZzZWL1JzazEwUnROZVRHU3RURFluS1k5bkJtQXZFcXE4VWI1bS9xaGFTVlc1QytoWkFOaUFBU3prcnNza3NObgpWVXFrYkFrOGNlTGZWMG13N29VRC9BYmVFUWVEYXE5bS9aYVFuMlN2eHhjSkx0UytqRXVlRTRZaGV3SHJCWUhFCkxjYm1YYXNQSVM5c1ZoNmU3WHhRV3dJMFpTUzhyTFlDK3pPR1UvdTBLUy9XQ2lQbmNYUEhiQkU9Ci0tLS0tRU5EIFBSSVZBVEUgS0VZLS0tLS0K
  replicator.crt: >-
    LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUJ2ekNDQVVXZ0F3SUJBZ0lVYWlFL1Jhb1JkNGMvbUFFaUpFYStnM2w0M2Rrd0NnWUlLb1pJemowRUF3TXcKS3pFcE1DY0dBMVVFQXd3Z2RISjFaWFZ3SUZCdmMzUm5jbVZ6UTJ4MWMzUmxjaUJoZFhSb2IzSnBkSGt3SGhjTgpNalV4TWpBeE1EQXdNREF3V2hjTk16WXhNakk0TURBd01EQXdXakFkTVJzd0dRWURWUVFEREJKZmRISjFaWFZ3ClgzSmxjR3hwWTJGMGIzSXdkakFRQmdjcWhrak9QUUlCQmdVcmdRUUFJZ05pQUFTbUc4NE5Oa1lOWlQ1aXA0N2UKTnV4KzRvdVoyNzVmK2w5bGZwL3A4MHB2ZGVscnRhOGp2a1VvY2FicU9yY1pjY2VpRmlVekpaUnBtZ2N3RmEwcAplR3ZnUU90QVAyUTVLVC9jSXlWTlRFWEdYYVJvSE1Vak9uV1lkckdTbENUOThwcWpPREEyTUI4R0ExVWRJd1FZCk1CYUFGRzUyRW9aUmFIU29idlNLb0czR1JXVjNRNWZaTUJNR0ExVWRKUVFNTUFvR0NDc0dBUVVGQndNQ01Bb0cKQ0NxR1NNNDlCQU1EQTJnQU1HVUNNQUxubEw0aTA4R2V3ZDJ5ZkxKSHRId3NZdmR1QndjekNaYlR3b0dCQnhPNQp1NVM0MUhYWHpodXdXZjYyZUJFNDlnSXhBTXhRZXlXb2lrdlpxWW5hTE0xeWVDbXhrdVMyLzZHQkgyK1BSUlBmClhZVDFwVi9NNHlZbDY5V3FMWEJEUXRzaFVRPT0KLS0tLS1FTkQgQ0VSVElGSUNBVEUtLS0tLQo=
  replicator.key: >-
    LS0tLS1CRUdJTiBQUklWQVRFIEtFWS0tLS0tCk1JRzJBZ0VBTUJBR0J5cUdTTTQ5QWdFR0JTdUJCQUFpQklHZU1JR2JBZ0VCQkRDK28xaUhhZzQ2YzdHR3Vxb0gKZy8zL0QxSFJUcU1VQTBiNjVPTytBUWZyVkt3T3JqZ1lmeU5aREFOVnNQenQ0Z3FoWkFOaUFBU21HODROTmtZTgpaVDVpcDQ3ZU51eCs0b3VaMjc1ZitsOWxmcC9wODBwdmRlbHJ0YThqdmtVb2NhYnFPcmNaY2NlaUZpVXpKWlJwCm1nY3dGYTBwZUd2Z1FPdEFQMlE1S1QvY0l5Vk5URVhHWGFSb0hNVWpPbldZZHJHU2xDVDk4cG89Ci0tLS0tRU5EIFBSSVZBVEUgS0VZLS0tLS0K
  server.crt: >-
    LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSURmakNDQXdTZ0F3SUJBZ0lVYnc0aDZEVndJSnY3RzVIVDM4c2ZlMVQ3Tm9Rd0NnWUlLb1pJemowRUF3TXcKS3pFcE1DY0dBMVVFQXd3Z2RISjFaWFZ3SUZCdmMzUm5jbVZ6UTJ4MWMzUmxjaUJoZFhSb2IzSnBkSGt3SGhjTgpNalV4TWpBeE1EQXdNREF3V2hjTk16WXhNakk0TURBd01EQXdXakFvTVNZd0pBWURWUVFEREIxMGNuVmxkWEFnClVHOXpkR2R5WlhORGJIVnpkR1Z5SUcxbGJXSmxjakIyTUJBR0J5cUdTTTQ5QWdFR0JTdUJCQUFpQTJJQUJQc0YKN0RzWWlkSEV0TlBBZ0VhMmd2S2VycXV4TC8rTVJnQVdwRHovWjh5dGRtZjE4b0pRSFhhcENPdHJpYThHckI5bQp4R05pSjZtb0JUTVFIUzE1cnFwNEdJM1VPeXdjMHhiNjJnaDczOFREc3RveVQ1ekRGRmg1b1VJVHpkcWltNk9DCkFlb3dnZ0htTUI4R0ExVWRJd1FZTUJhQUZHNTJFb1pSYUhTb2J2U0tvRzNHUldWM1E1ZlpNSUlCckFZRFZSMFIKQklJQm96Q0NBWitDSG5Ob2IzQXRjSEpwYldGeWVTNXlaV3hsWVhObFpDMXdiM04wWjNKbGM0SXdjMmh2Y0MxdwpjbWx0WVhKNUxuSmxiR1ZoYzJWa0xYQnZjM1JuY21WekxuTjJZeTVqYkhWemRHVnlMbXh2WTJGc2dneHphRzl3CkxYQnlhVzFoY25tQ0luTm9iM0F0Y0hKcGJXRnllUzV5Wld4bFlYTmxaQzF3YjNOMFozSmxjeTV6ZG1PQ0dYTm8KYjNBdGFHRXVjbVZzWldGelpXUXRjRzl6ZEdkeVpYT0NLM05vYjNBdGFHRXVjbVZzWldGelpXUXRjRzl6ZEdkeQpaWE11YzNaakxtTnNkWE4wWlhJdWJHOWpZV3lDQjNOb2IzQXRhR0dDSFhOb2IzQXRhR0V1Y21Wc1pXRnpaV1F0CmNHOXpkR2R5WlhNdWMzWmpnaDl6YUc5d0xYSmxjR3hwWTJGekxuSmxiR1ZoYzJWa0xYQnZjM1JuY21WemdqRnoKYUc5d0xYSmxjR3hwWTJGekxuSmxiR1ZoYzJWa0xYQnZjM1JuY21WekxuTjJZeTVqYkhWemRHVnlMbXh2WTJGcwpnZzF6YUc5d0xYSmxjR3hwWTJGemdpTnphRzl3TFhKbGNHeHBZMkZ6TG5KbGJHVmhjMlZrTFhCdmMzUm5jbVZ6CkxuTjJZNEloS2k1emFHOXdMWEJ2WkhNdWNtVnNaV0Z6WldRdGNHOXpkR2R5WlhNdWMzWmpNQk1HQTFVZEpRUU0KTUFvR0NDc0dBUVVGQndNQk1Bb0dDQ3FHU000OUJBTURBMmdBTUdVQ01CUDFITjIxY2pUVnBMTE93N2h3QlNxZApKT1ZIYVFXbXRIai9ucUc3R2JPeWJ3b1ZWeGZyR0o3bmlRdjBJWlR0TUFJeEFPOUkzWGI3QVR6akdMZ3Y1clEzCnZJTGJhbHhPOS9WTWVLdkdQY3JjSFFWRDBBcU9DMDRqd2VvaC94RmdQUUduUmc9PQotLS0tLUVORCBDRVJUSUZJQ0FURS0tLS0tCg==
  server.key: >-
    LS0tLS1CRUdJTiBQUklWQVRFIEtFWS0tLS0tCk1JRzJBZ0VBTUJBR0J5cUdTTTQ5QWdFR0JTdUJCQUFpQklHZU1JR2JBZ0VCQkRDaE5SckxnNm05MVhkYkpOZG4KWlJmczJNeW1saVBsZGdmN3hDTjltOWV2MUhmU0ZSendyOGt1cDF6QysvK0lMYXVoWkFOaUFBVDdCZXc3R0luUgp4TFRUd0lCR3RvTHlucTZyc1MvL2pFWUFGcVE4LzJmTXJYWm45ZktDVUIxMnFRanJhNG12QnF3ZlpzUmpZaWVwCnFBVXpFQjB0ZWE2cWVCaU4xRHNzSE5NVyt0b0llOS9FdzdMYU1rK2N3eFJZZWFGQ0U4M2FvcHM9Ci0tLS0tRU5EIFBSSVZBVEUgS0VZLS0tLS0K
  tls.crt: >-
    LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUJzekNDQVRxZ0F3SUJBZ0lVYUJQaXFaMkM1aUMrTzJhcFFqT2RZWUt2MHZvd0NnWUlLb1pJemowRUF3TXcKS3pFcE1DY0dBMVVFQXd3Z2RISjFaWFZ3SUZCdmMzUm5jbVZ6UTJ4MWMzUmxjaUJoZFhSb2IzSnBkSGt3SGhjTgpNalV4TWpBeE1EQXdNREF3V2hjTk16WXhNakk0TURBd01EQXdXakFTTVJBd0RnWURWUVFEREFkZmRISjFaWFZ3Ck1IWXdFQVlIS29aSXpqMENBUVlGSzRFRUFDSURZZ0FFTmFhVDRFVkpOOFV1cDZ6NmFQa1NFcEtHVVJ3cG80OXcKS25kTm1xcFZKVnpSR0xaaU5waHBCdkZKTkl2NE04cm9GZ3U3OFNuVUt4b2prK1JMcGZ4ajVCaVlkSWVHMnBaRwptZlNwM0lUMUd0QS9lajA4RkVjT09hZUZydlJNcERVeW96Z3dOakFmQmdOVkhTTUVHREFXZ0JSdWRoS0dVV2gwCnFHNzBpcUJ0eGtWbGQwT1gyVEFUQmdOVkhTVUVEREFLQmdnckJnRUZCUWNEQWpBS0JnZ3Foa2pPUFFRREF3Tm4KQURCa0FqQVZpN1pnQkRQWnVjanltTHJObGRyeXlvRFltUmlhNEJIbFFpYy9xQWtwdDYxeksxUUx5aGd6S29JRgpjTkVJeG1RQ01COUpkanFTUVg2M0h6MHloYmQwc1FqcDZqRERueUp6RWx6Q1BqUTlKbU5SSEV0ZFZUVUJNell0CnVKa0hyZmhnU2c9PQotLS0tLUVORCBDRVJUSUZJQ0FURS0tLS0tCg==
  tls.key: >-
    LS0tLS1CRUdJTiBQUklWQVRFIEtFWS0tLS0tCk1JRzJBZ0VBTUJBR0J5cUdTTTQ5QWdFR0JTdUJCQUFpQklHZU1JR2JBZ0VCQkRDdlM2WTN0ZmE4dytNRkZlOE8KSTFxbk5kQjk2TUF5V1BJNm01bW81dk11UFBBcjFpMmNaekgzV04raFlQbTM2aTJoWkFOaUFBUTFwcFBnUlVrMwp4UzZuclBwbytSSVNrb1pSSENtamozQXFkMDJhcWxVbFhORVl0bUkybUdrRzhVazBpL2d6eXVnV0M3dnhLZFFyCkdpT1Q1RXVsL0dQa0dKaDBoNGJhbGthWjlLbmNoUFVhMEQ5NlBUd1VSdzQ1cDRXdTlFeWtOVEk9Ci0tLS0tRU5EIFBSSVZBVEUgS0VZLS0tLS0K
  username: X3RydWV1cA==
  users.txt: >-
    Il90cnVldXAiICJTQ1JBTS1TSEEtMjU2JDQwOTY6ZFRSeWR6Tm9hMkoyZWpOamIzWnFhMmxuYXpNMWRqSnNjWGxtZW1OdGNtaz0kM1REUGVWaGNCNUp3ajZCbXNWSnJSVEtxc0dFZ1Y3YmJsUzBXaTY1SEZNYz06QWgzR29BTzhCK3djNEpYSm1WRHliTko0TnVSSW93NGN2Z3FMSWx4elJldz0iCiJfdHJ1ZXVwX3Bvb2xlciIgIlNDUkFNLVNIQS0yNTYkNDA5NjpZbXQzYlhoeFp6ZDNkWEo0Y0c1d1lXWTNaV3hqTjJ0amVUZHhkM055WjJjPSRQM0E0SXVuNzhJdkExWXlJYUVsY3B5cmpUWGlNSW1OWEpiTDhIZnNXUlY4PTpxVlkrM3V2VkJpVkU0MFY0TXh1RjdvWlhuVmlyd0g5ZFJORmxWRWo1VUM4PSIK
kind: Secret
metadata:
  annotations:
    trueup.dev/intent: 6b62cb76b28c0e42
  labels:
    trueup.dev/postgres-cluster: shop
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      "f:data":
        ".": {}
        "f:ca.crt": {}
        "f:password": {}
        "f:pooler.crt": {}
        "f:pooler.key": {}
        "f:replicator.crt": {}
        "f:replicator.key": {}
        "f:server.crt": {}
        "f:server.key": {}
        "f:tls.crt": {}
        "f:tls.key": {}
        "f:username": {}
        "f:users.txt": {}
      "f:metadata":
        "f:annotations":
          ".": {}
          "f:trueup.dev/intent": {}
        "f:labels":
          ".": {}
          "f:trueup.dev/postgres-cluster": {}
      "f:type": {}
    manager: trueup
    operation: Update
    time: "2026-12-29T23:51:21Z"
  name: shop-system
  namespace: released-postgres
  uid: bb0c4c54-560f-47a1-9147-797d2b56871e
type: Opaque
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    config: "{\"failsafe_mode\":true,\"loop_wait\":2,\"postgresql\":{\"parameters\":{\"max_connections\":50,\"password_encryption\":\"scram-sha-256\",\"ssl\":\"on\",\"ssl_ca_file\":\"/etc/trueup/keys/ca.crt\",\"ssl_cert_file\":\"/etc/trueup/keys/server.crt\",\"ssl_key_file\":\"/etc/trueup/keys/server.key\",\"trueup.configuration\":\"93d8875821cd8caa\",\"unix_socket_directories\":\"/tmp\"},\"pg_hba\":[\"local all postgres peer\",\"hostssl replication _trueup_replicator all cert\",\"hostssl postgres _trueup_replicator all cert\",\"hostssl postgres _trueup_pooler all cert\",\"hostssl all _trueup all cert\",\"host all _trueup_replicator,_trueup_pooler,_trueup all reject\",\"hostssl all all all scram-sha-256\"],\"use_pg_rewind\":true},\"synchronous_mode\":true}"
    trueup.dev/intent: 4dfcf18b713ce805
  labels:
    trueup.dev/patroni: shop-ha
    trueup.dev/postgres-cluster: shop
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      "f:metadata":
        "f:annotations":
          "f:config": {}
          "f:trueup.dev/intent": {}
        "f:labels":
          "f:trueup.dev/patroni": {}
          "f:trueup.dev/postgres-cluster": {}
    manager: trueup
    operation: Apply
    time: "2026-12-29T23:51:22Z"
  name: shop-ha-config
  namespace: released-postgres
  uid: 1921dc01-ceae-4dee-a045-8fd601d0696a
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    trueup.dev/intent: e023e05ab04fbe4d
  labels:
    trueup.dev/patroni: shop-ha
    trueup.dev/postgres-cluster: shop
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      "f:metadata":
        "f:annotations":
          "f:trueup.dev/intent": {}
        "f:labels":
          "f:trueup.dev/patroni": {}
          "f:trueup.dev/postgres-cluster": {}
    manager: trueup
    operation: Apply
    time: "2026-12-29T23:51:22Z"
  name: shop-ha-failover
  namespace: released-postgres
  uid: 6c589ca0-02b2-4ef4-9c9c-584f5f9e4eaa
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    trueup.dev/intent: 2f48739d863faa25
  labels:
    trueup.dev/component: lock
    trueup.dev/patroni: shop-ha
    trueup.dev/postgres-cluster: shop
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      "f:metadata":
        "f:annotations":
          "f:trueup.dev/intent": {}
        "f:labels":
          "f:trueup.dev/component": {}
          "f:trueup.dev/patroni": {}
          "f:trueup.dev/postgres-cluster": {}
    manager: trueup
    operation: Apply
    time: "2026-12-29T23:51:22Z"
  name: shop-ha-leader
  namespace: released-postgres
  uid: 2d8e7993-4ad0-4a48-9a31-34e4926230f3
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    trueup.dev/intent: e023e05ab04fbe4d
  labels:
    trueup.dev/patroni: shop-ha
    trueup.dev/postgres-cluster: shop
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      "f:metadata":
        "f:annotations":
          "f:trueup.dev/intent": {}
        "f:labels":
          "f:trueup.dev/patroni": {}
          "f:trueup.dev/postgres-cluster": {}
    manager: trueup
    operation: Apply
    time: "2026-12-29T23:51:22Z"
  name: shop-ha-sync
  namespace: released-postgres
  uid: a14856fd-6f7f-48b1-b6a0-f40facd4de5e
---
apiVersion: v1
kind: ServiceAccount
metadata:
  annotations:
    trueup.dev/intent: 44136fa355b3678a
  labels:
    trueup.dev/postgres-cluster: shop
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      "f:metadata":
        "f:annotations":
          "f:trueup.dev/intent": {}
        "f:labels":
          "f:trueup.dev/postgres-cluster": {}
        "f:ownerReferences":
          "k:{\"uid\":\"13fed0d3-fba9-48b2-b5cd-36ae693d339f\"}": {}
    manager: trueup
    operation: Apply
    time: "2026-12-29T23:51:22Z"
  name: shop-instance
  namespace: released-postgres
  ownerReferences:
  - apiVersion: trueup.dev/v1alpha1
    controller: true
    kind: PostgresCluster
    name: shop
    uid: 13fed0d3-fba9-48b2-b5cd-36ae693d339f
  uid: 69bcefb9-fcf4-4b60-9b6b-1581dba7ee27
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  annotations:
    trueup.dev/intent: b4378e3ff8ec16b6
  labels:
    trueup.dev/postgres-cluster: shop
  managedFields:
  - apiVersion: rbac.authorization.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      "f:metadata":
        "f:annotations":
          "f:trueup.dev/intent": {}
        "f:labels":
          "f:trueup.dev/postgres-cluster": {}
        "f:ownerReferences":
          "k:{\"uid\":\"13fed0d3-fba9-48b2-b5cd-36ae693d339f\"}": {}
      "f:rules": {}
    manager: trueup
    operation: Apply
    time: "2026-12-29T23:51:22Z"
  name: shop-instance
  namespace: released-postgres
  ownerReferences:
  - apiVersion: trueup.dev/v1alpha1
    controller: true
    kind: PostgresCluster
    name: shop
    uid: 13fed0d3-fba9-48b2-b5cd-36ae693d339f
  uid: 4ebad0fd-996f-4afc-9773-e8a1a675f8d3
rules:
- apiGroups:
  - ""
  resources:
  - configmaps
  - pods
  verbs:
  - list
  - watch
- apiGroups:
  - ""
  resourceNames:
  - shop-ha-config
  - shop-ha-leader
  - shop-ha-failover
  - shop-ha-sync
  resources:
  - configmaps
  verbs:
  - get
  - patch
- apiGroups:
  - ""
  resourceNames:
  - shop-main-0
  - shop-main-1
  resources:
  - pods
  verbs:
  - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  annotations:
    trueup.dev/intent: dcb3449a6ad604f4
  labels:
    trueup.dev/postgres-cluster: shop
  managedFields:
  - apiVersion: rbac.authorization.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      "f:metadata":
        "f:annotations":
          "f:trueup.dev/intent": {}
        "f:labels":
          "f:trueup.dev/postgres-cluster": {}
        "f:ownerReferences":
          "k:{\"uid\":\"13fed0d3-fba9-48b2-b5cd-36ae693d339f\"}": {}
      "f:roleRef": {}
      "f:subjects": {}
    manager: trueup
    operation: Apply
    time: "2026-12-29T23:51:22Z"
  name: shop-instance
  namespace: released-postgres
  ownerReferences:
  - apiVersion: trueup.dev/v1alpha1
    controller: true
    kind: PostgresCluster
    name: shop
    uid: 13fed0d3-fba9-48b2-b5cd-36ae693d339f
  uid: ef8208e8-410d-4b18-a256-440b1bd4541c
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: shop-instance
subjects:
- kind: ServiceAccount
  name: shop-instance
  namespace: released-postgres
---
apiVersion: v1
kind: Service
metadata:
  annotations:
    trueup.dev/intent: 97554de0826eb7b2
  labels:
    trueup.dev/postgres-cluster: shop
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      "f:metadata":
        "f:annotations":
          "f:trueup.dev/intent": {}
        "f:labels":
          "f:trueup.dev/postgres-cluster": {}
        "f:ownerReferences":
          "k:{\"uid\":\"13fed0d3-fba9-48b2-b5cd-36ae693d339f\"}": {}
      "f:spec":
        "f:ports":
          "k:{\"port\":5432,\"protocol\":\"TCP\"}":
            ".": {}
            "f:name": {}
            "f:port": {}
            "f:protocol": {}
        "f:selector": {}
        "f:type": {}
    manager: trueup
    operation: Apply
    time: "2026-12-29T23:51:22Z"
  name: shop-ha
  namespace: released-postgres
  ownerReferences:
  - apiVersion: trueup.dev/v1alpha1
    controller: true
    kind: PostgresCluster
    name: shop
    uid: 13fed0d3-fba9-48b2-b5cd-36ae693d339f
  uid: 9e2922cd-0a84-4858-b8ce-10a3d6a945a5
spec:
  internalTrafficPolicy: Cluster
  ipFamilies:
  - IPv4
  ipFamilyPolicy: SingleStack
  ports:
  - name: postgres
    port: 5432
    protocol: TCP
    targetPort: 5432
  selector:
    trueup.dev/component: database
    trueup.dev/postgres-cluster: shop
    trueup.dev/role: primary
  sessionAffinity: None
  type: ClusterIP
---
apiVersion: v1
kind: Service
metadata:
  annotations:
    trueup.dev/intent: a10b4db2d38b703d
  labels:
    trueup.dev/postgres-cluster: shop
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      "f:metadata":
        "f:annotations":
          "f:trueup.dev/intent": {}
        "f:labels":
          "f:trueup.dev/postgres-cluster": {}
        "f:ownerReferences":
          "k:{\"uid\":\"13fed0d3-fba9-48b2-b5cd-36ae693d339f\"}": {}
      "f:spec":
        "f:ports":
          "k:{\"port\":5432,\"protocol\":\"TCP\"}":
            ".": {}
            "f:name": {}
            "f:port": {}
            "f:protocol": {}
        "f:selector": {}
        "f:type": {}
    manager: trueup
    operation: Apply
    time: "2026-12-29T23:51:22Z"
  name: shop-pgbouncer
  namespace: released-postgres
  ownerReferences:
  - apiVersion: trueup.dev/v1alpha1
    controller: true
    kind: PostgresCluster
    name: shop
    uid: 13fed0d3-fba9-48b2-b5cd-36ae693d339f
  uid: feaa583b-633d-4302-810b-6f50e60b7472
spec:
  internalTrafficPolicy: Cluster
  ipFamilies:
  - IPv4
  ipFamilyPolicy: SingleStack
  ports:
  - name: postgres
    port: 5432
    protocol: TCP
    targetPort: 5432
  selector:
    trueup.dev/component: pgbouncer
    trueup.dev/postgres-cluster: shop
  sessionAffinity: None
  type: ClusterIP
---
apiVersion: v1
kind: Service
metadata:
  annotations:
    trueup.dev/intent: 0ee8543b040b17b2
  labels:
    trueup.dev/postgres-cluster: shop
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      "f:metadata":
        "f:annotations":
          "f:trueup.dev/intent": {}
        "f:labels":
          "f:trueup.dev/postgres-cluster": {}
        "f:ownerReferences":
          "k:{\"uid\":\"13fed0d3-fba9-48b2-b5cd-36ae693d339f\"}": {}
      "f:spec":
        "f:clusterIP": {}
        "f:ports":
          "k:{\"port\":5432,\"protocol\":\"TCP\"}":
            ".": {}
            "f:name": {}
            "f:port": {}
            "f:protocol": {}
        "f:publishNotReadyAddresses": {}
        "f:selector": {}
        "f:type": {}
    manager: trueup
    operation: Apply
    time: "2026-12-29T23:51:22Z"
  name: shop-pods
  namespace: released-postgres
  ownerReferences:
  - apiVersion: trueup.dev/v1alpha1
    controller: true
    kind: PostgresCluster
    name: shop
    uid: 13fed0d3-fba9-48b2-b5cd-36ae693d339f
  uid: daa06ef7-9182-469b-a02d-5e7a56316c71
spec:
  clusterIP: None
  clusterIPs:
  - None
  internalTrafficPolicy: Cluster
  ipFamilies:
  - IPv4
  ipFamilyPolicy: SingleStack
  ports:
  - name: postgres
    port: 5432
    protocol: TCP
    targetPort: 5432
  publishNotReadyAddresses: true
  selector:
    trueup.dev/component: database
    trueup.dev/postgres-cluster: shop
  sessionAffinity: None
  type: ClusterIP
---
apiVersion: v1
kind: Service
metadata:
  annotations:
    trueup.dev/intent: 97554de0826eb7b2
  labels:
    trueup.dev/postgres-cluster: shop
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      "f:metadata":
        "f:annotations":
          "f:trueup.dev/intent": {}
        "f:labels":
          "f:trueup.dev/postgres-cluster": {}
        "f:ownerReferences":
          "k:{\"uid\":\"13fed0d3-fba9-48b2-b5cd-36ae693d339f\"}": {}
      "f:spec":
        "f:ports":
          "k:{\"port\":5432,\"protocol\":\"TCP\"}":
            ".": {}
            "f:name": {}
            "f:port": {}
            "f:protocol": {}
        "f:selector": {}
        "f:type": {}
    manager: trueup
    operation: Apply
    time: "2026-12-29T23:51:22Z"
  name: shop-primary
  namespace: released-postgres
  ownerReferences:
  - apiVersion: trueup.dev/v1alpha1
    controller: true
    kind: PostgresCluster
    name: shop
    uid: 13fed0d3-fba9-48b2-b5cd-36ae693d339f
  uid: 4d081014-0e4d-4777-9302-1646cd1df598
spec:
  internalTrafficPolicy: Cluster
  ipFamilies:
  - IPv4
  ipFamilyPolicy: SingleStack
  ports:
  - name: postgres
    port: 5432
    protocol: TCP
    targetPort: 5432
  selector:
    trueup.dev/component: database
    trueup.dev/postgres-cluster: shop
    trueup.dev/role: primary
  sessionAffinity: None
  type: ClusterIP
---
apiVersion: v1
kind: Service
metadata:
  annotations:
    trueup.dev/intent: d64b04ce212ce613
  labels:
    trueup.dev/postgres-cluster: shop
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      "f:metadata":
        "f:annotations":
          "f:trueup.dev/intent": {}
        "f:labels":
          "f:trueup.dev/postgres-cluster": {}
        "f:ownerReferences":
          "k:{\"uid\":\"13fed0d3-fba9-48b2-b5cd-36ae693d339f\"}": {}
      "f:spec":
        "f:ports":
          "k:{\"port\":5432,\"protocol\":\"TCP\"}":
            ".": {}
            "f:name": {}
            "f:port": {}
            "f:protocol": {}
        "f:selector": {}
        "f:type": {}
    manager: trueup
    operation: Apply
    time: "2026-12-29T23:51:22Z"
  name: shop-replicas
  namespace: released-postgres
  ownerReferences:
  - apiVersion: trueup.dev/v1alpha1
    controller: true
    kind: PostgresCluster
    name: shop
    uid: 13fed0d3-fba9-48b2-b5cd-36ae693d339f
  uid: ee8ba01f-f97a-40ba-89b6-ae630338bfe1
spec:
  internalTrafficPolicy: Cluster
  ipFamilies:
  - IPv4
  ipFamilyPolicy: SingleStack
  ports:
  - name: postgres
    port: 5432
    protocol: TCP
    targetPort: 5432
  selector:
    trueup.dev/component: database
    trueup.dev/postgres-cluster: shop
    trueup.dev/role: replica
  sessionAffinity: None
  type: ClusterIP
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  annotations:
    trueup.dev/intent: 63079c4fa420749c
  labels:
    trueup.dev/postgres-cluster: shop
  managedFields:
  - apiVersion: policy/v1
    fieldsType: FieldsV1
    fieldsV1:
      "f:metadata":
        "f:annotations":
          "f:trueup.dev/intent": {}
        "f:labels":
          "f:trueup.dev/postgres-cluster": {}
        "f:ownerReferences":
          "k:{\"uid\":\"13fed0d3-fba9-48b2-b5cd-36ae693d339f\"}": {}
      "f:spec":
        "f:maxUnavailable": {}
        "f:selector": {}
    manager: trueup
    operation: Apply
    time: "2026-12-29T23:51:22Z"
  name: shop-instance
  namespace: released-postgres
  ownerReferences:
  - apiVersion: trueup.dev/v1alpha1
    controller: true
    kind: PostgresCluster
    name: shop
    uid: 13fed0d3-fba9-48b2-b5cd-36ae693d339f
  uid: ea4d6c64-1549-4050-9efb-054965786fc4
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      trueup.dev/component: database
      trueup.dev/postgres-cluster: shop
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  annotations:
    trueup.dev/intent: ced71ad9b4e6d24e
  labels:
    trueup.dev/postgres-cluster: shop
  managedFields:
  - apiVersion: policy/v1
    fieldsType: FieldsV1
    fieldsV1:
      "f:metadata":
        "f:annotations":
          "f:trueup.dev/intent": {}
        "f:labels":
          "f:trueup.dev/postgres-cluster": {}
        "f:ownerReferences":
          "k:{\"uid\":\"13fed0d3-fba9-48b2-b5cd-36ae693d339f\"}": {}
      "f:spec":
        "f:maxUnavailable": {}
        "f:selector": {}
    manager: trueup
    operation: Apply
    time: "2026-12-29T23:51:22Z"
  name: shop-pgbouncer
  namespace: released-postgres
  ownerReferences:
  - apiVersion: trueup.dev/v1alpha1
    controller: true
    kind: PostgresCluster
    name: shop
    uid: 13fed0d3-fba9-48b2-b5cd-36ae693d339f
  uid: 45a24f5d-4db3-4d46-8e1e-a4857ac590f4
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      trueup.dev/component: pgbouncer
      trueup.dev/postgres-cluster: shop
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  annotations:
    trueup.dev/intent: 409c5076ff264352
  labels:
    trueup.dev/postgres-cluster: shop
  managedFields:
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      "f:metadata":
        "f:annotations":
          "f:trueup.dev/intent": {}
        "f:labels":
          "f:trueup.dev/postgres-cluster": {}
        "f:ownerReferences":
          "k:{\"uid\":\"13fed0d3-fba9-48b2-b5cd-36ae693d339f\"}": {}
      "f:spec":
        "f:podManagementPolicy": {}
        "f:replicas": {}
        "f:selector": {}
        "f:serviceName": {}
        "f:template":
          "f:metadata":
            "f:annotations": {}
            "f:labels":
              "f:trueup.dev/component": {}
              "f:trueup.dev/instance-set": {}
              "f:trueup.dev/patroni": {}
              "f:trueup.dev/postgres-cluster": {}
          "f:spec":
            "f:containers":
              "k:{\"name\":\"database\"}":
                ".": {}
                "f:command": {}
                "f:env":
                  "k:{\"name\":\"API_PASSWORD\"}":
                    ".": {}
                    "f:name": {}
                    "f:valueFrom":
                      "f:secretKeyRef": {}
                  "k:{\"name\":\"PATRONI_CONFIGURATION\"}":
                    ".": {}
                    "f:name": {}
                    "f:value": {}
                  "k:{\"name\":\"PGHOST\"}":
                    ".": {}
                    "f:name": {}
                    "f:value": {}
                  "k:{\"name\":\"POD_IP\"}":
                    ".": {}
                    "f:name": {}
                    "f:valueFrom":
                      "f:fieldRef": {}
                  "k:{\"name\":\"POD_NAME\"}":
                    ".": {}
                    "f:name": {}
                    "f:valueFrom":
                      "f:fieldRef": {}
                "f:image": {}
                "f:imagePullPolicy": {}
                "f:livenessProbe":
                  "f:failureThreshold": {}
                  "f:httpGet":
                    "f:path": {}
                    "f:port": {}
                    "f:scheme": {}
                  "f:initialDelaySeconds": {}
                  "f:timeoutSeconds": {}
                "f:name": {}
                "f:ports":
                  "k:{\"containerPort\":5432,\"protocol\":\"TCP\"}":
                    ".": {}
                    "f:containerPort": {}
                    "f:name": {}
                  "k:{\"containerPort\":8008,\"protocol\":\"TCP\"}":
                    ".": {}
                    "f:containerPort": {}
                    "f:name": {}
                "f:readinessProbe":
                  "f:httpGet":
                    "f:path": {}
                    "f:port": {}
                    "f:scheme": {}
                  "f:periodSeconds": {}
                  "f:timeoutSeconds": {}
                "f:resources": {}
                "f:securityContext":
                  "f:allowPrivilegeEscalation": {}
                  "f:capabilities":
                    "f:drop": {}
                  "f:readOnlyRootFilesystem": {}
                "f:terminationMessagePolicy": {}
                "f:volumeMounts":
                  "k:{\"mountPath\":\"/dev/shm\"}":
                    ".": {}
                    "f:mountPath": {}
                    "f:name": {}
                  "k:{\"mountPath\":\"/etc/trueup/keys\"}":
                    ".": {}
                    "f:mountPath": {}
                    "f:name": {}
                  "k:{\"mountPath\":\"/pgdata\"}":
                    ".": {}
                    "f:mountPath": {}
                    "f:name": {}
                  "k:{\"mountPath\":\"/tmp\"}":
                    ".": {}
                    "f:mountPath": {}
                    "f:name": {}
            "f:enableServiceLinks": {}
            "f:securityContext":
              "f:fsGroup": {}
              "f:fsGroupChangePolicy": {}
              "f:runAsNonRoot": {}
              "f:seccompProfile":
                "f:type": {}
            "f:serviceAccountName": {}
            "f:terminationGracePeriodSeconds": {}
            "f:tolerations": {}
            "f:topologySpreadConstraints":
              "k:{\"topologyKey\":\"kubernetes.io/hostname\",\"whenUnsatisfiable\":\"ScheduleAnyway\"}":
                ".": {}
                "f:labelSelector": {}
                "f:maxSkew": {}
                "f:topologyKey": {}
                "f:whenUnsatisfiable": {}
            "f:volumes":
              "k:{\"name\":\"keys\"}":
                ".": {}
                "f:name": {}
                "f:secret":
                  "f:defaultMode": {}
                  "f:items": {}
                  "f:secretName": {}
              "k:{\"name\":\"shm\"}":
                ".": {}
                "f:emptyDir":
                  "f:medium": {}
                "f:name": {}
              "k:{\"name\":\"tmp\"}":
                ".": {}
                "f:emptyDir": {}
                "f:name": {}
        "f:updateStrategy":
          "f:type": {}
        "f:volumeClaimTemplates": {}
    manager: trueup
    operation: Apply
    time: "2026-12-29T23:51:22Z"
  name: shop-main
  namespace: released-postgres
  ownerReferences:
  - apiVersion: trueup.dev/v1alpha1
    controller: true
    kind: PostgresCluster
    name: shop
    uid: 13fed0d3-fba9-48b2-b5cd-36ae693d339f
  uid: 5d7980e5-8962-4152-addf-c35ac6a288bb
spec:
  persistentVolumeClaimRetentionPolicy:
    whenDeleted: Retain
    whenScaled: Retain
  podManagementPolicy: Parallel
  replicas: 2
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      trueup.dev/component: database
      trueup.dev/instance-set: main
      trueup.dev/postgres-cluster: shop
  serviceName: shop-pods
  template:
    metadata:
      labels:
        trueup.dev/component: database
        trueup.dev/instance-set: main
        trueup.dev/patroni: shop-ha
        trueup.dev/postgres-cluster: shop
    spec:
      containers:
      - command:
        - sh
        - -c
        - |-
          postgres --version | grep -q '(PostgreSQL) 17[^0-9]' || { echo 'the image has no PostgreSQL 17, which postgresVersion names' >&2; exit 1; }
          if [ -d /pgdata/data ]; then chmod 0700 /pgdata/data; fi
          exec patroni
        env:
        - name: POD_NAME
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: metadata.name
        - name: POD_IP
          valueFrom:
            fieldRef:
              apiVersion: v1
              fieldPath: status.podIP
        - name: API_PASSWORD
          valueFrom:
            secretKeyRef:
              key: password
              name: shop-system
        - name: PATRONI_CONFIGURATION
          value: "{\"bootstrap\":{\"dcs\":{},\"initdb\":[\"data-checksums\",{\"encoding\":\"UTF8\"}],\"post_bootstrap\":\"psql -X -c 'CREATE ROLE _trueup SUPERUSER LOGIN' -d\"},\"ctl\":{\"cacert\":\"/etc/trueup/keys/ca.crt\",\"certfile\":\"/etc/trueup/keys/replicator.crt\",\"insecure\":true,\"keyfile\":\"/etc/trueup/keys/replicator.key\"},\"kubernetes\":{\"labels\":{},\"leader_label_value\":\"primary\",\"namespace\":\"released-postgres\",\"role_label\":\"trueup.dev/role\",\"scope_label\":\"trueup.dev/patroni\"},\"name\":\"$(POD_NAME)\",\"postgresql\":{\"authentication\":{\"replication\":{\"sslcert\":\"/etc/trueup/keys/replicator.crt\",\"sslkey\":\"/etc/trueup/keys/replicator.key\",\"sslmode\":\"verify-ca\",\"sslrootcert\":\"/etc/trueup/keys/ca.crt\",\"username\":\"_trueup_replicator\"},\"rewind\":{\"sslcert\":\"/etc/trueup/keys/replicator.crt\",\"sslkey\":\"/etc/trueup/keys/replicator.key\",\"sslmode\":\"verify-ca\",\"sslrootcert\":\"/etc/trueup/keys/ca.crt\",\"username\":\"_trueup_replicator\"},\"superuser\":{\"username\":\"postgres\"}},\"basebackup\":[{\"checkpoint\":\"fast\"}],\"connect_address\":\"$(POD_IP):5432\",\"data_dir\":\"/pgdata/data\",\"listen\":\"0.0.0.0:5432\",\"pgpass\":\"/tmp/pgpass\",\"use_unix_socket\":true},\"restapi\":{\"authentication\":{\"password\":\"$(API_PASSWORD)\",\"username\":\"_trueup\"},\"certfile\":\"/etc/trueup/keys/server.crt\",\"connect_address\":\"$(POD_IP):8008\",\"keyfile\":\"/etc/trueup/keys/server.key\",\"listen\":\"0.0.0.0:8008\"},\"scope\":\"shop-ha\",\"watchdog\":{\"mode\":\"off\"}}"
        - name: PGHOST
          value: /tmp
        image: lab.local/postgres:1
        imagePullPolicy: Never
        livenessProbe:
          failureThreshold: 6
          httpGet:
            path: /liveness
            port: 8008
            scheme: HTTPS
          initialDelaySeconds: 60
          periodSeconds: 10
          successThreshold: 1
          timeoutSeconds: 5
        name: database
        ports:
        - containerPort: 5432
          name: postgres
          protocol: TCP
        - containerPort: 8008
          name: patroni
          protocol: TCP
        readinessProbe:
          failureThreshold: 3
          httpGet:
            path: /readiness
            port: 8008
            scheme: HTTPS
          periodSeconds: 2
          successThreshold: 1
          timeoutSeconds: 5
        resources: {}
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /pgdata
          name: pgdata
        - mountPath: /tmp
          name: tmp
        - mountPath: /dev/shm
          name: shm
        - mountPath: /etc/trueup/keys
          name: keys
      dnsPolicy: ClusterFirst
      enableServiceLinks: false
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext:
        fsGroup: 26
        fsGroupChangePolicy: OnRootMismatch
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      serviceAccount: shop-instance
      serviceAccountName: shop-instance
      terminationGracePeriodSeconds: 300
      topologySpreadConstraints:
      - labelSelector:
          matchLabels:
            trueup.dev/component: database
            trueup.dev/postgres-cluster: shop
        maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
      volumes:
      - emptyDir: {}
        name: tmp
      - emptyDir:
          medium: Memory
        name: shm
      - name: keys
        secret:
          defaultMode: 288
          items:
          - key: ca.crt
            path: ca.crt
          - key: server.crt
            path: server.crt
          - key: server.key
            path: server.key
          - key: replicator.crt
            path: replicator.crt
          - key: replicator.key
            path: replicator.key
          secretName: shop-system
  updateStrategy:
    type: OnDelete
  volumeClaimTemplates:
  - apiVersion: v1
    kind: PersistentVolumeClaim
    metadata:
      name: pgdata
    spec:
      accessModes:
      - ReadWriteOnce
      resources:
        requests:
          storage: 1Gi
      volumeMode: Filesystem
    status:
      phase: Pending
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    deployment.kubernetes.io/revision: "1"
    trueup.dev/intent: cfcd5620e53d74d0
  labels:
    trueup.dev/postgres-cluster: shop
  managedFields:
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      "f:metadata":
        "f:annotations":
          "f:trueup.dev/intent": {}
        "f:labels":
          "f:trueup.dev/postgres-cluster": {}
        "f:ownerReferences":
          "k:{\"uid\":\"13fed0d3-fba9-48b2-b5cd-36ae693d339f\"}": {}
      "f:spec":
        "f:replicas": {}
        "f:selector": {}
        "f:strategy":
          "f:rollingUpdate":
            "f:maxSurge": {}
            "f:maxUnavailable": {}
          "f:type": {}
        "f:template":
          "f:metadata":
            "f:annotations":
              "f:trueup.dev/keys": {}
              "f:trueup.dev/pgbouncer-ini": {}
            "f:labels":
              "f:trueup.dev/component": {}
              "f:trueup.dev/postgres-cluster": {}
          "f:spec":
            "f:automountServiceAccountToken": {}
            "f:containers":
              "k:{\"name\":\"pgbouncer\"}":
                ".": {}
                "f:command": {}
                "f:image": {}
                "f:imagePullPolicy": {}
                "f:lifecycle":
                  "f:preStop":
                    "f:exec":
                      "f:command": {}
                "f:name": {}
                "f:ports":
                  "k:{\"containerPort\":5432,\"protocol\":\"TCP\"}":
                    ".": {}
                    "f:containerPort": {}
                    "f:name": {}
                "f:readinessProbe":
                  "f:periodSeconds": {}
                  "f:tcpSocket":
                    "f:port": {}
                "f:resources": {}
                "f:securityContext":
                  "f:allowPrivilegeEscalation": {}
                  "f:capabilities":
                    "f:drop": {}
                  "f:readOnlyRootFilesystem": {}
                "f:terminationMessagePolicy": {}
                "f:volumeMounts":
                  "k:{\"mountPath\":\"/etc/trueup/keys\"}":
                    ".": {}
                    "f:mountPath": {}
                    "f:name": {}
                  "k:{\"mountPath\":\"/etc/trueup/pgbouncer\"}":
                    ".": {}
                    "f:mountPath": {}
                    "f:name": {}
            "f:enableServiceLinks": {}
            "f:securityContext":
              "f:fsGroup": {}
              "f:fsGroupChangePolicy": {}
              "f:runAsNonRoot": {}
              "f:seccompProfile":
                "f:type": {}
            "f:terminationGracePeriodSeconds": {}
            "f:tolerations": {}
            "f:topologySpreadConstraints":
              "k:{\"topologyKey\":\"kubernetes.io/hostname\",\"whenUnsatisfiable\":\"ScheduleAnyway\"}":
                ".": {}
                "f:labelSelector": {}
                "f:maxSkew": {}
                "f:topologyKey": {}
                "f:whenUnsatisfiable": {}
            "f:volumes":
              "k:{\"name\":\"configuration\"}":
                ".": {}
                "f:downwardAPI":
                  "f:items": {}
                "f:name": {}
              "k:{\"name\":\"keys\"}":
                ".": {}
                "f:name": {}
                "f:secret":
                  "f:defaultMode": {}
                  "f:items": {}
                  "f:secretName": {}
    manager: trueup
    operation: Apply
    time: "2026-12-29T23:51:22Z"
  name: shop-pgbouncer
  namespace: released-postgres
  ownerReferences:
  - apiVersion: trueup.dev/v1alpha1
    controller: true
    kind: PostgresCluster
    name: shop
    uid: 13fed0d3-fba9-48b2-b5cd-36ae693d339f
  uid: 5ef65e81-a8fc-40e5-a896-1e5dfff7cc1d
spec:
  progressDeadlineSeconds: 600
  replicas: 1
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      trueup.dev/component: pgbouncer
      trueup.dev/postgres-cluster: shop
  strategy:
    rollingUpdate:
      maxSurge: 100%
      maxUnavailable: 0
    type: RollingUpdate
  template:
    metadata:
      annotations:
        trueup.dev/keys: bb0c4c54-560f-47a1-9147-797d2b56871e
        trueup.dev/pgbouncer-ini: |
          [databases]
          * = host=shop-primary port=5432

          [pgbouncer]
          admin_users = _trueup
          auth_dbname = postgres
          auth_file = /etc/trueup/keys/users.txt
          auth_query = SELECT name, verifier FROM _trueup.login($1)
          auth_type = scram-sha-256
          auth_user = _trueup_pooler
          client_tls_ca_file = /etc/trueup/keys/ca.crt
          client_tls_cert_file = /etc/trueup/keys/pooler.crt
          client_tls_key_file = /etc/trueup/keys/pooler.key
          client_tls_sslmode = require
          ignore_startup_parameters = extra_float_digits
          listen_addr = 0.0.0.0
          listen_port = 5432
          max_client_conn = 1000
          pool_mode = transaction
          server_login_retry = 1
          server_tls_ca_file = /etc/trueup/keys/ca.crt
          server_tls_cert_file = /etc/trueup/keys/pooler.crt
          server_tls_key_file = /etc/trueup/keys/pooler.key
          server_tls_sslmode = verify-full
          unix_socket_dir = 
      labels:
        trueup.dev/component: pgbouncer
        trueup.dev/postgres-cluster: shop
    spec:
      automountServiceAccountToken: false
      containers:
      - command:
        - pgbouncer
        - /etc/trueup/pgbouncer/pgbouncer.ini
        image: lab.local/postgres:1
        imagePullPolicy: Never
        lifecycle:
          preStop:
            exec:
              command:
              - sh
              - -c
              - |-
                sleep 3; waited=3
                while [ $waited -lt 300 ] && grep -Eq ':1538 [0-9A-F:]+ 01 ' /proc/net/tcp; do sleep 1; waited=$((waited + 1)); done
                kill -INT 1; sleep 30
        name: pgbouncer
        ports:
        - containerPort: 5432
          name: postgres
          protocol: TCP
        readinessProbe:
          failureThreshold: 3
          periodSeconds: 2
          successThreshold: 1
          tcpSocket:
            port: 5432
          timeoutSeconds: 1
        resources: {}
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /etc/trueup/pgbouncer
          name: configuration
        - mountPath: /etc/trueup/keys
          name: keys
      dnsPolicy: ClusterFirst
      enableServiceLinks: false
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext:
        fsGroup: 26
        fsGroupChangePolicy: OnRootMismatch
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      terminationGracePeriodSeconds: 330
      topologySpreadConstraints:
      - labelSelector:
          matchLabels:
            trueup.dev/component: pgbouncer
            trueup.dev/postgres-cluster: shop
        maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: ScheduleAnyway
      volumes:
      - downwardAPI:
          defaultMode: 420
          items:
          - fieldRef:
              apiVersion: v1
              fieldPath: metadata.annotations['trueup.dev/pgbouncer-ini']
            path: pgbouncer.ini
        name: configuration
      - name: keys
        secret:
          defaultMode: 288
          items:
          - key: ca.crt
            path: ca.crt
          - key: pooler.crt
            path: pooler.crt
          - key: pooler.key
            path: pooler.key
          - key: users.txt
            path: users.txt
          secretName: shop-system
---
apiVersion: v1
kind: Pod
metadata:
  labels:
    controller-revision-hash: shop-main-9449f78cb
  name: shop-main-0
  uid: 322bade4-1e36-4174-90d4-e05bc7292af0
---
apiVersion: v1
kind: Pod
metadata:
  labels:
    controller-revision-hash: shop-main-9449f78cb
  name: shop-main-1
  uid: 5204384a-998c-4bf4-b6f0-623a5ac59ee1
