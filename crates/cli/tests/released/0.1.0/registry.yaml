apiVersion: operator.kyma-project.io/v1alpha1
kind: DockerRegistry
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"operator.kyma-project.io/v1alpha1","kind":"DockerRegistry","metadata":{"annotations":{},"name":"default","namespace":"released-registry"},"spec":{}}
  creationTimestamp: "2026-12-29T23:51:27Z"
  finalizers:
  - dockerregistry-operator.kyma-project.io/deletion-hook
  generation: 1
  managedFields:
  - apiVersion: operator.kyma-project.io/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      "f:metadata":
        "f:annotations":
          ".": {}
          "f:kubectl.kubernetes.io/last-applied-configuration": {}
      "f:spec": {}
    manager: kubectl-client-side-apply
    operation: Update
    time: "2026-12-29T23:51:27Z"
  - apiVersion: operator.kyma-project.io/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      "f:metadata":
        "f:finalizers":
          ".": {}
          "v:\"dockerregistry-operator.kyma-project.io/deletion-hook\"": {}
    manager: trueup
    operation: Update
    time: "2026-12-29T23:51:27Z"
  - apiVersion: operator.kyma-project.io/v1alpha1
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
          "k:{\"type\":\"Configured\"}":
            ".": {}
            "f:lastTransitionTime": {}
            "f:message": {}
            "f:observedGeneration": {}
            "f:reason": {}
            "f:status": {}
            "f:type": {}
          "k:{\"type\":\"Installed\"}":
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
        "f:currentRevision": {}
        "f:deleteEnabled": {}
        "f:externalAccess":
          "f:enabled": {}
        "f:internalAccess":
          "f:enabled": {}
          "f:pullAddress": {}
          "f:pushAddress": {}
          "f:secretName": {}
        "f:observedGeneration": {}
        "f:served": {}
        "f:state": {}
        "f:storage": {}
        "f:updateRevision": {}
    manager: trueup
    operation: Update
    subresource: status
    time: "2026-12-29T23:51:32Z"
  name: default
  namespace: released-registry
  resourceVersion: "755"
  uid: cf225468-51c7-44ab-9120-55162cbba255
spec: {}
status:
  conditions:
  - lastTransitionTime: "2026-12-29T23:51:32Z"
    message: DockerRegistry installed
    observedGeneration: 1
    reason: Installed
    status: "True"
    type: Ready
  - lastTransitionTime: "2026-12-29T23:51:30Z"
    message: ""
    observedGeneration: 1
    reason: Serving
    status: "True"
    type: Available
  - lastTransitionTime: "2026-12-29T23:51:32Z"
    message: ""
    observedGeneration: 1
    reason: NotReconciling
    status: "False"
    type: Reconciling
  - lastTransitionTime: "2026-12-29T23:51:27Z"
    message: ""
    observedGeneration: 1
    reason: NotStalled
    status: "False"
    type: Stalled
  - lastTransitionTime: "2026-12-29T23:51:27Z"
    message: Configuration ready
    observedGeneration: 1
    reason: Configured
    status: "True"
    type: Configured
  - lastTransitionTime: "2026-12-29T23:51:32Z"
    message: DockerRegistry installed
    observedGeneration: 1
    reason: Installed
    status: "True"
    type: Installed
  currentRevision: dockerregistry-f3bc9fc72aa67aca6436
  deleteEnabled: "False"
  externalAccess:
    enabled: "False"
  internalAccess:
    enabled: "True"
    pullAddress: localhost:30011
    pushAddress: dockerregistry.released-registry.svc.cluster.local:5000
    secretName: dockerregistry-config
  observedGeneration: 1
  served: "True"
  state: Ready
  storage: filesystem
  updateRevision: dockerregistry-f3bc9fc72aa67aca6436
---
apiVersion: v1
data:
  .dockerconfigjson: >-
    eyJhdXRocyI6eyJkb2NrZXJyZWdpc3RyeS5yZWxlYXNlZC1yZWdpc3RyeS5zdmMuY2x1c3Rlci5sb2NhbDo1MDAwIjp7ImF1dGgiOiJPVEV5Wm1JeVpUazNNV1kxWkdGak9UbGhaV1E2WW1OaVptWmlNek5qWlROaU5EUXpZbU5pTURrNFpUVTROREF6Tnpnd1lUWTNZbVEwWmpRell6RXpOalUxTm1OaCJ9LCJsb2NhbGhvc3Q6MzAwMTEiOnsiYXV0aCI6Ik9URXlabUl5WlRrM01XWTFaR0ZqT1RsaFpXUTZZbU5pWm1aaU16TmpaVE5pTkRRelltTmlNRGs0WlRVNE5EQXpOemd3WVRZM1ltUTBaalF6WXpFek5qVTFObU5oIn19fQ==
  password: YmNiZmZiMzNjZTNiNDQzYmNiMDk4ZTU4NDAzNzgwYTY3YmQ0ZjQzYzEzNjU1NmNh
  pullRegAddr: bG9jYWxob3N0OjMwMDEx
  pushRegAddr: ZG9ja2VycmVnaXN0cnkucmVsZWFzZWQtcmVnaXN0cnkuc3ZjLmNsdXN0ZXIubG9jYWw6NTAwMA==
  username: OTEyZmIyZTk3MWY1ZGFjOTlhZWQ=
kind: Secret
metadata:
  labels:
    app: docker-registry
    dockerregistry.kyma-project.io/config: credentials
    release: dockerregistry
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      "f:data":
        ".": {}
        "f:.dockerconfigjson": {}
        "f:password": {}
        "f:pullRegAddr": {}
        "f:pushRegAddr": {}
        "f:username": {}
      "f:metadata":
        "f:labels":
          ".": {}
          "f:app": {}
          "f:dockerregistry.kyma-project.io/config": {}
          "f:release": {}
        "f:ownerReferences":
          ".": {}
          "k:{\"uid\":\"cf225468-51c7-44ab-9120-55162cbba255\"}": {}
      "f:type": {}
    manager: trueup
    operation: Update
    time: "2026-12-29T23:51:32Z"
  name: dockerregistry-config
  namespace: released-registry
  ownerReferences:
  - apiVersion: operator.kyma-project.io/v1alpha1
    controller: true
    kind: DockerRegistry
    name: default
    uid: cf225468-51c7-44ab-9120-55162cbba255
  uid: b73b67c1-e5ff-439c-8453-2ed8a59d651f
type: kubernetes.io/dockerconfigjson
---
apiVersion: v1
data:
  config.yml: >-
    ewogICJhdXRoIjogewogICAgImh0cGFzc3dkIjogewogICAgICAicGF0aCI6ICIvZXRjL2Rpc3RyaWJ1dGlvbi9odHBhc3N3ZCIsCiAgICAgICJyZWFsbSI6ICJSZWdpc3RyeSBSZWFsbSIKICAgIH0KICB9LAogICJoZWFsdGgiOiB7CiAgICAic3RvcmFnZWRyaXZlciI6IHsKICAgICAgImVuYWJsZWQiOiB0cnVlLAogICAgICAiaW50ZXJ2YWwiOiAiNXMiLAogICAgICAidGhyZXNob2xkIjogMgogICAgfQogIH0sCiAgImh0dHAiOiB7CiAgICAiYWRkciI6ICI6NTAwMCIsCiAgICAiZGVidWciOiB7CiAgICAgICJhZGRyIjogIjo1MDAxIiwKICAgICAgInByb21ldGhldXMiOiB7CiAgICAgICAgImVuYWJsZWQiOiB0cnVlLAogICAgICAgICJwYXRoIjogIi9tZXRyaWNzIgogICAgICB9CiAgICB9LAogICAgImRyYWludGltZW91dCI6ICIyMHMiLAogICAgImhlYWRlcnMiOiB7CiAgICAgICJYLUNvbnRlbnQtVHlwZS1PcHRpb25zIjogWwogICAgICAgICJub3NuaWZmIgogICAgICBdCiAgICB9LAogICAgInNlY3JldCI6ICI5MjhmYzllNWE0MDAzNWE4NGI2MmQyMmExNjBhNTY0YjRmNmY3NDRmZGVjZWUzNDRmYzBkODg3ZGY2NDQiCiAgfSwKICAibG9nIjogewogICAgImFjY2Vzc2xvZyI6IHsKICAgICAgImRpc2FibGVkIjogdHJ1ZQogICAgfSwKICAgICJmaWVsZHMiOiB7CiAgICAgICJzZXJ2aWNlIjogInJlZ2lzdHJ5IgogICAgfSwKICAgICJmb3JtYXR0ZXIiOiAianNvbiIsCiAgICAibGV2ZWwiOiAiaW5mbyIKICB9LAogICJzdG9yYWdlIjogewogICAgImNhY2hlIjogewogICAgICAiYmxvYmRlc2NyaXB0b3IiOiAiaW5tZW1vcnkiCiAgICB9LAogICAgImRlbGV0ZSI6IHsKICAgICAgImVuYWJsZWQiOiBmYWxzZQogICAgfSwKICAgICJmaWxlc3lzdGVtIjogewogICAgICAicm9vdGRpcmVjdG9yeSI6ICIvdmFyL2xpYi9yZWdpc3RyeSIKICAgIH0KICB9LAogICJ2ZXJzaW9uIjogIjAuMSIKfQo=
  htpasswd: >-
    OTEyZmIyZTk3MWY1ZGFjOTlhZWQ6JDJ5JDA1JC5zS3dvV1hoVkJlVXZVc1lLenJhOE94VmFpckVHSTcvbW9LU25SWEUva0NPOUsvb3RiTExPCg==
  revision.json: >-
    eyJjbGFpbSI6ImRvY2tlcnJlZ2lzdHJ5IiwiZGVwbG95bWVudCI6eyJtaW5SZWFkeVNlY29uZHMiOjIsInBhdXNlZCI6bnVsbCwicmVwbGljYXMiOjEsInJldmlzaW9uSGlzdG9yeUxpbWl0IjoxLCJzZWxlY3RvciI6eyJtYXRjaExhYmVscyI6eyJhcHAiOiJkb2NrZXItcmVnaXN0cnkiLCJyZWxlYXNlIjoiZG9ja2VycmVnaXN0cnkifX0sInN0cmF0ZWd5Ijp7InJvbGxpbmdVcGRhdGUiOm51bGwsInR5cGUiOiJSZWNyZWF0ZSJ9LCJ0ZW1wbGF0ZSI6eyJtZXRhZGF0YSI6eyJsYWJlbHMiOnsiYXBwIjoiZG9ja2VyLXJlZ2lzdHJ5IiwicmVsZWFzZSI6ImRvY2tlcnJlZ2lzdHJ5Iiwic2lkZWNhci5pc3Rpby5pby9pbmplY3QiOiJmYWxzZSJ9fSwic3BlYyI6eyJhdXRvbW91bnRTZXJ2aWNlQWNjb3VudFRva2VuIjpmYWxzZSwiY29udGFpbmVycyI6W3siYXJncyI6bnVsbCwiY29tbWFuZCI6WyJyZWdpc3RyeSIsInNlcnZlIiwiL2V0Yy9kaXN0cmlidXRpb24vY29uZmlnLnltbCJdLCJlbnYiOlt7Im5hbWUiOiJPVEVMX1RSQUNFU19FWFBPUlRFUiIsInZhbHVlIjoibm9uZSJ9XSwiZW52RnJvbSI6bnVsbCwiaW1hZ2UiOiJsYWIubG9jYWwvcmVnaXN0cnk6MSIsImxpZmVjeWNsZSI6bnVsbCwibGl2ZW5lc3NQcm9iZSI6eyJ0Y3BTb2NrZXQiOnsicG9ydCI6NTAwMH0sInRpbWVvdXRTZWNvbmRzIjozfSwibmFtZSI6ImRvY2tlci1yZWdpc3RyeSIsInBvcnRzIjpbeyJjb250YWluZXJQb3J0Ijo1MDAwLCJuYW1lIjoicmVnaXN0cnkifSx7ImNvbnRhaW5lclBvcnQiOjUwMDEsIm5hbWUiOiJtZXRyaWNzIn1dLCJyZWFkaW5lc3NQcm9iZSI6eyJodHRwR2V0Ijp7InBhdGgiOiIvIiwicG9ydCI6NTAwMH0sImluaXRpYWxEZWxheVNlY29uZHMiOm51bGwsInBlcmlvZFNlY29uZHMiOjIsInRpbWVvdXRTZWNvbmRzIjozfSwicmVzb3VyY2VzIjp7ImxpbWl0cyI6eyJjcHUiOiI0MDBtIiwibWVtb3J5IjoiODAwTWkifSwicmVxdWVzdHMiOnsiY3B1IjoiMTBtIiwibWVtb3J5IjoiMzAwTWkifX0sInNlY3VyaXR5Q29udGV4dCI6eyJhbGxvd1ByaXZpbGVnZUVzY2FsYXRpb24iOmZhbHNlLCJjYXBhYmlsaXRpZXMiOnsiZHJvcCI6WyJBTEwiXX0sInJlYWRPbmx5Um9vdEZpbGVzeXN0ZW0iOnRydWV9LCJ2b2x1bWVNb3VudHMiOlt7Im1vdW50UGF0aCI6Ii9ldGMvZGlzdHJpYnV0aW9uIiwibmFtZSI6ImNvbmZpZyIsInJlYWRPbmx5Ijp0cnVlfSx7Im1vdW50UGF0aCI6Ii92YXIvbGliL3JlZ2lzdHJ5IiwibmFtZSI6ImRhdGEifV19XSwiZW5hYmxlU2VydmljZUxpbmtzIjpmYWxzZSwiaW5pdENvbnRhaW5lcnMiOm51bGwsInByaW9yaXR5Q2xhc3NOYW1lIjpudWxsLCJzZWN1cml0eUNvbnRleHQiOnsiZnNHcm91cCI6MTAwMCwiZnNHcm91cENoYW5nZVBvbGljeSI6Ik9uUm9vdE1pc21hdGNoIiwicnVuQXNHcm91cCI6MTAwMCwicnVuQXNOb25Sb290Ijp0cnVlLCJydW5Bc1VzZXIiOjEwMDAsInNlY2NvbXBQcm9maWxlIjp7InR5cGUiOiJSdW50aW1lRGVmYXVsdCJ9fSwidm9sdW1lcyI6W3sibmFtZSI6ImNvbmZpZyIsInNlY3JldCI6eyJpdGVtcyI6W3sia2V5IjoiY29uZmlnLnltbCIsInBhdGgiOiJjb25maWcueW1sIn0seyJrZXkiOiJodHBhc3N3ZCIsInBhdGgiOiJodHBhc3N3ZCJ9XSwic2VjcmV0TmFtZSI6IiJ9fSx7Im5hbWUiOiJkYXRhIiwicGVyc2lzdGVudFZvbHVtZUNsYWltIjp7ImNsYWltTmFtZSI6ImRvY2tlcnJlZ2lzdHJ5In19XX19fSwiZmlsZXMiOnsiY29uZmlnLnltbCI6IntcbiAgXCJhdXRoXCI6IHtcbiAgICBcImh0cGFzc3dkXCI6IHtcbiAgICAgIFwicGF0aFwiOiBcIi9ldGMvZGlzdHJpYnV0aW9uL2h0cGFzc3dkXCIsXG4gICAgICBcInJlYWxtXCI6IFwiUmVnaXN0cnkgUmVhbG1cIlxuICAgIH1cbiAgfSxcbiAgXCJoZWFsdGhcIjoge1xuICAgIFwic3RvcmFnZWRyaXZlclwiOiB7XG4gICAgICBcImVuYWJsZWRcIjogdHJ1ZSxcbiAgICAgIFwiaW50ZXJ2YWxcIjogXCI1c1wiLFxuICAgICAgXCJ0aHJlc2hvbGRcIjogMlxuICAgIH1cbiAgfSxcbiAgXCJodHRwXCI6IHtcbiAgICBcImFkZHJcIjogXCI6NTAwMFwiLFxuICAgIFwiZGVidWdcIjoge1xuICAgICAgXCJhZGRyXCI6IFwiOjUwMDFcIixcbiAgICAgIFwicHJvbWV0aGV1c1wiOiB7XG4gICAgICAgIFwiZW5hYmxlZFwiOiB0cnVlLFxuICAgICAgICBcInBhdGhcIjogXCIvbWV0cmljc1wiXG4gICAgICB9XG4gICAgfSxcbiAgICBcImRyYWludGltZW91dFwiOiBcIjIwc1wiLFxuICAgIFwiaGVhZGVyc1wiOiB7XG4gICAgICBcIlgtQ29udGVudC1UeXBlLU9wdGlvbnNcIjogW1xuICAgICAgICBcIm5vc25pZmZcIlxuICAgICAgXVxuICAgIH0sXG4gICAgXCJzZWNyZXRcIjogXCI5MjhmYzllNWE0MDAzNWE4NGI2MmQyMmExNjBhNTY0YjRmNmY3NDRmZGVjZWUzNDRmYzBkODg3ZGY2NDRcIlxuICB9LFxuICBcImxvZ1wiOiB7XG4gICAgXCJhY2Nlc3Nsb2dcIjoge1xuICAgICAgXCJkaXNhYmxlZFwiOiB0cnVlXG4gICAgfSxcbiAgICBcImZpZWxkc1wiOiB7XG4gICAgICBcInNlcnZpY2VcIjogXCJyZWdpc3RyeVwiXG4gICAgfSxcbiAgICBcImZvcm1hdHRlclwiOiBcImpzb25cIixcbiAgICBcImxldmVsXCI6IFwiaW5mb1wiXG4gIH0sXG4gIFwic3RvcmFnZVwiOiB7XG4gICAgXCJjYWNoZVwiOiB7XG4gICAgICBcImJsb2JkZXNjcmlwdG9yXCI6IFwiaW5tZW1vcnlcIlxuICAgIH0sXG4gICAgXCJkZWxldGVcIjoge1xuICAgICAgXCJlbmFibGVkXCI6IGZhbHNlXG4gICAgfSxcbiAgICBcImZpbGVzeXN0ZW1cIjoge1xuICAgICAgXCJyb290ZGlyZWN0b3J5XCI6IFwiL3Zhci9saWIvcmVnaXN0cnlcIlxuICAgIH1cbiAgfSxcbiAgXCJ2ZXJzaW9uXCI6IFwiMC4xXCJcbn1cbiIsImh0cGFzc3dkIjoiOTEyZmIyZTk3MWY1ZGFjOTlhZWQ6JDJ5JDA1JC5zS3dvV1hoVkJlVXZVc1lLenJhOE94VmFpckVHSTcvbW9LU25SWEUva0NPOUsvb3RiTExPXG4ifSwiaWRlbnRpdHkiOnsiaHR0cFNlY3JldCI6IjkyOGZjOWU1YTQwMDM1YTg0YjYyZDIyYTE2MGE1NjRiNGY2Zjc0NGZkZWNlZTM0NGZjMGQ4ODdkZjY0NCIsInBhc3N3b3JkIjoiYmNiZmZiMzNjZTNiNDQzYmNiMDk4ZTU4NDAzNzgwYTY3YmQ0ZjQzYzEzNjU1NmNhIiwidXNlcm5hbWUiOiI5MTJmYjJlOTcxZjVkYWM5OWFlZCJ9LCJwdWJsaWNDb25maWciOiJ7XG4gIFwiYXV0aFwiOiB7XG4gICAgXCJodHBhc3N3ZFwiOiB7XG4gICAgICBcInBhdGhcIjogXCIvZXRjL2Rpc3RyaWJ1dGlvbi9odHBhc3N3ZFwiLFxuICAgICAgXCJyZWFsbVwiOiBcIlJlZ2lzdHJ5IFJlYWxtXCJcbiAgICB9XG4gIH0sXG4gIFwiaGVhbHRoXCI6IHtcbiAgICBcInN0b3JhZ2Vkcml2ZXJcIjoge1xuICAgICAgXCJlbmFibGVkXCI6IHRydWUsXG4gICAgICBcImludGVydmFsXCI6IFwiNXNcIixcbiAgICAgIFwidGhyZXNob2xkXCI6IDJcbiAgICB9XG4gIH0sXG4gIFwiaHR0cFwiOiB7XG4gICAgXCJhZGRyXCI6IFwiOjUwMDBcIixcbiAgICBcImRlYnVnXCI6IHtcbiAgICAgIFwiYWRkclwiOiBcIjo1MDAxXCIsXG4gICAgICBcInByb21ldGhldXNcIjoge1xuICAgICAgICBcImVuYWJsZWRcIjogdHJ1ZSxcbiAgICAgICAgXCJwYXRoXCI6IFwiL21ldHJpY3NcIlxuICAgICAgfVxuICAgIH0sXG4gICAgXCJkcmFpbnRpbWVvdXRcIjogXCIyMHNcIixcbiAgICBcImhlYWRlcnNcIjoge1xuICAgICAgXCJYLUNvbnRlbnQtVHlwZS1PcHRpb25zXCI6IFtcbiAgICAgICAgXCJub3NuaWZmXCJcbiAgICAgIF1cbiAgICB9XG4gIH0sXG4gIFwibG9nXCI6IHtcbiAgICBcImFjY2Vzc2xvZ1wiOiB7XG4gICAgICBcImRpc2FibGVkXCI6IHRydWVcbiAgICB9LFxuICAgIFwiZmllbGRzXCI6IHtcbiAgICAgIFwic2VydmljZVwiOiBcInJlZ2lzdHJ5XCJcbiAgICB9LFxuICAgIFwiZm9ybWF0dGVyXCI6IFwianNvblwiLFxuICAgIFwibGV2ZWxcIjogXCJpbmZvXCJcbiAgfSxcbiAgXCJzdG9yYWdlXCI6IHtcbiAgICBcImNhY2hlXCI6IHtcbiAgICAgIFwiYmxvYmRlc2NyaXB0b3JcIjogXCJpbm1lbW9yeVwiXG4gICAgfSxcbiAgICBcImRlbGV0ZVwiOiB7XG4gICAgICBcImVuYWJsZWRcIjogZmFsc2VcbiAgICB9LFxuICAgIFwiZmlsZXN5c3RlbVwiOiB7XG4gICAgICBcInJvb3RkaXJlY3RvcnlcIjogXCIvdmFyL2xpYi9yZWdpc3RyeVwiXG4gICAgfVxuICB9LFxuICBcInZlcnNpb25cIjogXCIwLjFcIlxufVxuIiwic3RvcmFnZSI6eyJkZWxldGVFbmFibGVkIjoiRmFsc2UiLCJzdG9yYWdlIjoiZmlsZXN5c3RlbSJ9fQ==
kind: Secret
metadata:
  labels:
    app: docker-registry
    release: dockerregistry
    trueup.dev/registry-revision: dockerregistry-f3bc9fc72aa67aca6436
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      "f:data":
        ".": {}
        "f:config.yml": {}
        "f:htpasswd": {}
        "f:revision.json": {}
      "f:metadata":
        "f:labels":
          ".": {}
          "f:app": {}
          "f:release": {}
          "f:trueup.dev/registry-revision": {}
        "f:ownerReferences":
          ".": {}
          "k:{\"uid\":\"cf225468-51c7-44ab-9120-55162cbba255\"}": {}
      "f:type": {}
    manager: trueup
    operation: Update
    time: "2026-12-29T23:51:27Z"
  name: dockerregistry-f3bc9fc72aa67aca6436
  namespace: released-registry
  ownerReferences:
  - apiVersion: operator.kyma-project.io/v1alpha1
    controller: true
    kind: DockerRegistry
    name: default
    uid: cf225468-51c7-44ab-9120-55162cbba255
  uid: 336422f2-5f18-40eb-8f0b-cb7acd38b1f6
type: Opaque
---
apiVersion: v1
data:
  config.yml: |
    # What runs, without its secrets. This is only a copy.
    {
      "auth": {
        "htpasswd": {
          "path": "/etc/distribution/htpasswd",
          "realm": "Registry Realm"
        }
      },
      "health": {
        "storagedriver": {
          "enabled": true,
          "interval": "5s",
          "threshold": 2
        }
      },
      "http": {
        "addr": ":5000",
        "debug": {
          "addr": ":5001",
          "prometheus": {
            "enabled": true,
            "path": "/metrics"
          }
        },
        "draintimeout": "20s",
        "headers": {
          "X-Content-Type-Options": [
            "nosniff"
          ]
        }
      },
      "log": {
        "accesslog": {
          "disabled": true
        },
        "fields": {
          "service": "registry"
        },
        "formatter": "json",
        "level": "info"
      },
      "storage": {
        "cache": {
          "blobdescriptor": "inmemory"
        },
        "delete": {
          "enabled": false
        },
        "filesystem": {
          "rootdirectory": "/var/lib/registry"
        }
      },
      "version": "0.1"
    }
kind: ConfigMap
metadata:
  labels:
    app: docker-registry
    release: dockerregistry
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      "f:data":
        ".": {}
        "f:config.yml": {}
      "f:metadata":
        "f:labels":
          ".": {}
          "f:app": {}
          "f:release": {}
        "f:ownerReferences":
          ".": {}
          "k:{\"uid\":\"cf225468-51c7-44ab-9120-55162cbba255\"}": {}
    manager: trueup
    operation: Update
    time: "2026-12-29T23:51:32Z"
  name: dockerregistry-config
  namespace: released-registry
  ownerReferences:
  - apiVersion: operator.kyma-project.io/v1alpha1
    controller: true
    kind: DockerRegistry
    name: default
    uid: cf225468-51c7-44ab-9120-55162cbba255
  uid: 9f7e1ecc-3297-4088-868f-333fec3295ec
---
apiVersion: v1
kind: Service
metadata:
  annotations:
    prometheus.io/path: /metrics
    prometheus.io/port: "5001"
    prometheus.io/scrape: "true"
  labels:
    app: docker-registry
    release: dockerregistry
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      "f:metadata":
        "f:annotations":
          ".": {}
          "f:prometheus.io/path": {}
          "f:prometheus.io/port": {}
          "f:prometheus.io/scrape": {}
        "f:labels":
          ".": {}
          "f:app": {}
          "f:release": {}
        "f:ownerReferences":
          ".": {}
          "k:{\"uid\":\"cf225468-51c7-44ab-9120-55162cbba255\"}": {}
      "f:spec":
        "f:internalTrafficPolicy": {}
        "f:ports":
          ".": {}
          "k:{\"port\":5001,\"protocol\":\"TCP\"}":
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
    time: "2026-12-29T23:51:27Z"
  name: docker-registry-metrics-service
  namespace: released-registry
  ownerReferences:
  - apiVersion: operator.kyma-project.io/v1alpha1
    controller: true
    kind: DockerRegistry
    name: default
    uid: cf225468-51c7-44ab-9120-55162cbba255
  uid: 2c5533e3-9bec-44f8-9423-88c0ce89ccd8
spec:
  internalTrafficPolicy: Cluster
  ipFamilies:
  - IPv4
  ipFamilyPolicy: SingleStack
  ports:
  - name: http
    port: 5001
    protocol: TCP
    targetPort: 5001
  selector:
    app: docker-registry
    release: dockerregistry
  sessionAffinity: None
  type: ClusterIP
---
apiVersion: v1
kind: Service
metadata:
  labels:
    app: docker-registry
    release: dockerregistry
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      "f:metadata":
        "f:labels":
          ".": {}
          "f:app": {}
          "f:release": {}
        "f:ownerReferences":
          ".": {}
          "k:{\"uid\":\"cf225468-51c7-44ab-9120-55162cbba255\"}": {}
      "f:spec":
        "f:externalTrafficPolicy": {}
        "f:internalTrafficPolicy": {}
        "f:ports":
          ".": {}
          "k:{\"port\":5000,\"protocol\":\"TCP\"}":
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
    time: "2026-12-29T23:51:27Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      "f:spec":
        "f:ports":
          "k:{\"port\":5000,\"protocol\":\"TCP\"}":
            "f:nodePort": {}
    manager: kubectl-patch
    operation: Update
    time: "2026-12-29T23:51:32Z"
  name: dockerregistry
  namespace: released-registry
  ownerReferences:
  - apiVersion: operator.kyma-project.io/v1alpha1
    controller: true
    kind: DockerRegistry
    name: default
    uid: cf225468-51c7-44ab-9120-55162cbba255
  uid: 549502da-6912-4f73-8444-6e37a60b45b1
spec:
  externalTrafficPolicy: Cluster
  internalTrafficPolicy: Cluster
  ipFamilies:
  - IPv4
  ipFamilyPolicy: SingleStack
  ports:
  - name: http-registry
    nodePort: 30011
    port: 5000
    protocol: TCP
    targetPort: 5000
  selector:
    app: docker-registry
    release: dockerregistry
  sessionAffinity: None
  type: NodePort
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  labels:
    app: docker-registry
    release: dockerregistry
  managedFields:
  - apiVersion: networking.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      "f:metadata":
        "f:labels":
          ".": {}
          "f:app": {}
          "f:release": {}
        "f:ownerReferences":
          ".": {}
          "k:{\"uid\":\"cf225468-51c7-44ab-9120-55162cbba255\"}": {}
      "f:spec":
        "f:ingress": {}
        "f:podSelector": {}
        "f:policyTypes": {}
    manager: trueup
    operation: Update
    time: "2026-12-29T23:51:27Z"
  name: kyma-project.io--dockerregistry-allow-metrics-policy
  namespace: released-registry
  ownerReferences:
  - apiVersion: operator.kyma-project.io/v1alpha1
    controller: true
    kind: DockerRegistry
    name: default
    uid: cf225468-51c7-44ab-9120-55162cbba255
  uid: 86db7d61-49ab-4620-bf38-ffced3e342ab
spec:
  ingress:
  - from:
    - namespaceSelector: {}
      podSelector:
        matchLabels:
          app.kubernetes.io/instance: rma
    - namespaceSelector: {}
      podSelector:
        matchLabels:
          networking.kyma-project.io/metrics-scraping: allowed
    ports:
    - port: 5001
      protocol: TCP
  podSelector:
    matchLabels:
      app: docker-registry
      release: dockerregistry
  policyTypes:
  - Ingress
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  labels:
    app: docker-registry
    release: dockerregistry
  managedFields:
  - apiVersion: networking.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      "f:metadata":
        "f:labels":
          ".": {}
          "f:app": {}
          "f:release": {}
        "f:ownerReferences":
          ".": {}
          "k:{\"uid\":\"cf225468-51c7-44ab-9120-55162cbba255\"}": {}
      "f:spec":
        "f:ingress": {}
        "f:podSelector": {}
        "f:policyTypes": {}
    manager: trueup
    operation: Update
    time: "2026-12-29T23:51:27Z"
  name: kyma-project.io--dockerregistry-allow-registry-api
  namespace: released-registry
  ownerReferences:
  - apiVersion: operator.kyma-project.io/v1alpha1
    controller: true
    kind: DockerRegistry
    name: default
    uid: cf225468-51c7-44ab-9120-55162cbba255
  uid: 07b08f42-a339-4f16-963d-24949f55ae7e
spec:
  ingress:
  - ports:
    - port: 5000
      protocol: TCP
  podSelector:
    matchLabels:
      app: docker-registry
      release: dockerregistry
  policyTypes:
  - Ingress
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  labels:
    app: docker-registry
    release: dockerregistry
  managedFields:
  - apiVersion: networking.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      "f:metadata":
        "f:labels":
          ".": {}
          "f:app": {}
          "f:release": {}
        "f:ownerReferences":
          ".": {}
          "k:{\"uid\":\"cf225468-51c7-44ab-9120-55162cbba255\"}": {}
      "f:spec":
        "f:egress": {}
        "f:podSelector": {}
        "f:policyTypes": {}
    manager: trueup
    operation: Update
    time: "2026-12-29T23:51:27Z"
  name: kyma-project.io--dockerregistry-allow-to-dns
  namespace: released-registry
  ownerReferences:
  - apiVersion: operator.kyma-project.io/v1alpha1
    controller: true
    kind: DockerRegistry
    name: default
    uid: cf225468-51c7-44ab-9120-55162cbba255
  uid: cbd0f039-4601-4163-9879-c455c8cbffb8
spec:
  egress:
  - ports:
    - port: 53
      protocol: UDP
    - port: 53
      protocol: TCP
    - port: 8053
      protocol: UDP
    - port: 8053
      protocol: TCP
  podSelector:
    matchLabels:
      app: docker-registry
      release: dockerregistry
  policyTypes:
  - Egress
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  labels:
    app: docker-registry
    release: dockerregistry
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      "f:metadata":
        "f:labels":
          ".": {}
          "f:app": {}
          "f:release": {}
      "f:spec":
        "f:accessModes": {}
        "f:resources":
          "f:requests":
            ".": {}
            "f:storage": {}
        "f:volumeMode": {}
    manager: trueup
    operation: Update
    time: "2026-12-29T23:51:27Z"
  name: dockerregistry
  namespace: released-registry
  uid: 1e6a2f60-b8d4-4484-9a91-da2e302b2259
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 20Gi
  storageClassName: standard
  volumeMode: Filesystem
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    deployment.kubernetes.io/revision: "1"
    trueup.dev/registry-revision: dockerregistry-f3bc9fc72aa67aca6436
  labels:
    app: docker-registry
    release: dockerregistry
  managedFields:
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      "f:metadata":
        "f:annotations":
          ".": {}
          "f:trueup.dev/registry-revision": {}
        "f:labels":
          ".": {}
          "f:app": {}
          "f:release": {}
        "f:ownerReferences":
          ".": {}
          "k:{\"uid\":\"cf225468-51c7-44ab-9120-55162cbba255\"}": {}
      "f:spec":
        "f:minReadySeconds": {}
        "f:progressDeadlineSeconds": {}
        "f:replicas": {}
        "f:revisionHistoryLimit": {}
        "f:selector": {}
        "f:strategy":
          "f:type": {}
        "f:template":
          "f:metadata":
            "f:labels":
              ".": {}
              "f:app": {}
              "f:release": {}
              "f:sidecar.istio.io/inject": {}
          "f:spec":
            "f:automountServiceAccountToken": {}
            "f:containers":
              "k:{\"name\":\"docker-registry\"}":
                ".": {}
                "f:command": {}
                "f:env":
                  ".": {}
                  "k:{\"name\":\"OTEL_TRACES_EXPORTER\"}":
                    ".": {}
                    "f:name": {}
                    "f:value": {}
                "f:image": {}
                "f:imagePullPolicy": {}
                "f:livenessProbe":
                  ".": {}
                  "f:failureThreshold": {}
                  "f:periodSeconds": {}
                  "f:successThreshold": {}
                  "f:tcpSocket":
                    ".": {}
                    "f:port": {}
                  "f:timeoutSeconds": {}
                "f:name": {}
                "f:ports":
                  ".": {}
                  "k:{\"containerPort\":5000,\"protocol\":\"TCP\"}":
                    ".": {}
                    "f:containerPort": {}
                    "f:name": {}
                    "f:protocol": {}
                  "k:{\"containerPort\":5001,\"protocol\":\"TCP\"}":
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
                "f:resources":
                  ".": {}
                  "f:limits":
                    ".": {}
                    "f:cpu": {}
                    "f:memory": {}
                  "f:requests":
                    ".": {}
                    "f:cpu": {}
                    "f:memory": {}
                "f:securityContext":
                  ".": {}
                  "f:allowPrivilegeEscalation": {}
                  "f:capabilities":
                    ".": {}
                    "f:drop": {}
                  "f:readOnlyRootFilesystem": {}
                "f:terminationMessagePath": {}
                "f:terminationMessagePolicy": {}
                "f:volumeMounts":
                  ".": {}
                  "k:{\"mountPath\":\"/etc/distribution\"}":
                    ".": {}
                    "f:mountPath": {}
                    "f:name": {}
                    "f:readOnly": {}
                  "k:{\"mountPath\":\"/var/lib/registry\"}":
                    ".": {}
                    "f:mountPath": {}
                    "f:name": {}
            "f:dnsPolicy": {}
            "f:enableServiceLinks": {}
            "f:restartPolicy": {}
            "f:schedulerName": {}
            "f:securityContext":
              ".": {}
              "f:fsGroup": {}
              "f:fsGroupChangePolicy": {}
              "f:runAsGroup": {}
              "f:runAsNonRoot": {}
              "f:runAsUser": {}
              "f:seccompProfile":
                ".": {}
                "f:type": {}
            "f:terminationGracePeriodSeconds": {}
            "f:volumes":
              ".": {}
              "k:{\"name\":\"config\"}":
                ".": {}
                "f:name": {}
                "f:secret":
                  ".": {}
                  "f:defaultMode": {}
                  "f:items": {}
                  "f:secretName": {}
              "k:{\"name\":\"data\"}":
                ".": {}
                "f:name": {}
                "f:persistentVolumeClaim":
                  ".": {}
                  "f:claimName": {}
    manager: trueup
    operation: Update
    time: "2026-12-29T23:51:27Z"
  name: dockerregistry
  namespace: released-registry
  ownerReferences:
  - apiVersion: operator.kyma-project.io/v1alpha1
    controller: true
    kind: DockerRegistry
    name: default
    uid: cf225468-51c7-44ab-9120-55162cbba255
  uid: 2cad061b-2397-4cc7-a20f-388298ef6292
spec:
  minReadySeconds: 2
  progressDeadlineSeconds: 600
  replicas: 1
  revisionHistoryLimit: 1
  selector:
    matchLabels:
      app: docker-registry
      release: dockerregistry
  strategy:
    type: Recreate
  template:
    metadata:
      labels:
        app: docker-registry
        release: dockerregistry
        sidecar.istio.io/inject: "false"
    spec:
      automountServiceAccountToken: false
      containers:
      - command:
        - registry
        - serve
        - /etc/distribution/config.yml
        env:
        - name: OTEL_TRACES_EXPORTER
          value: none
        image: lab.local/registry:1
        imagePullPolicy: IfNotPresent
        livenessProbe:
          failureThreshold: 3
          periodSeconds: 10
          successThreshold: 1
          tcpSocket:
            port: 5000
          timeoutSeconds: 3
        name: docker-registry
        ports:
        - containerPort: 5000
          name: registry
          protocol: TCP
        - containerPort: 5001
          name: metrics
          protocol: TCP
        readinessProbe:
          failureThreshold: 3
          httpGet:
            path: /
            port: 5000
            scheme: HTTP
          periodSeconds: 2
          successThreshold: 1
          timeoutSeconds: 3
        resources:
          limits:
            cpu: 400m
            memory: 800Mi
          requests:
            cpu: 10m
            memory: 300Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
        volumeMounts:
        - mountPath: /etc/distribution
          name: config
          readOnly: true
        - mountPath: /var/lib/registry
          name: data
      dnsPolicy: ClusterFirst
      enableServiceLinks: false
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext:
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        runAsGroup: 1000
        runAsNonRoot: true
        runAsUser: 1000
        seccompProfile:
          type: RuntimeDefault
      terminationGracePeriodSeconds: 30
      volumes:
      - name: config
        secret:
          defaultMode: 420
          items:
          - key: config.yml
            path: config.yml
          - key: htpasswd
            path: htpasswd
          secretName: dockerregistry-f3bc9fc72aa67aca6436
      - name: data
        persistentVolumeClaim:
          claimName: dockerregistry
