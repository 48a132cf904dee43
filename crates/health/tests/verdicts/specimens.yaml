# For the property tests: the kinds that recorded.jsonl lacks, each with every field that its rule reads.
# Each list is an object to judge, and then its evidence. Times are around the recording's.

- - apiVersion: v1
    kind: Namespace
    metadata: {name: db}
    status: {phase: Terminating, conditions: [{type: NamespaceContentRemaining, status: 'True', message: pods are left}]}
- - apiVersion: v1
    kind: Node
    metadata: {name: n}
    spec: {unschedulable: true}
    status: {conditions: [&ready {type: Ready, status: 'True', lastTransitionTime: &then '2026-12-25T12:34:00Z'},
                          {type: DiskPressure, status: 'False'}]}
- - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: caches.example.com}
    status: {conditions: [{type: NamesAccepted, status: 'True'}, {type: Established, status: 'True'}]}
- - {apiVersion: apiregistration.k8s.io/v1, kind: APIService, status: {conditions: [{type: Available, status: 'True'}]}}
- - apiVersion: certificates.k8s.io/v1
    kind: CertificateSigningRequest
    status: {certificate: LS0t, conditions: [{type: Approved, status: 'True'}]}
- - {apiVersion: v1, kind: ConfigMap, metadata: {name: c, deletionTimestamp: *then, finalizers: [a/b]}}
- - apiVersion: v1
    kind: Service
    metadata: {name: lb, namespace: db, uid: lb}
    spec: {type: LoadBalancer}
    status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}
  - apiVersion: events.k8s.io/v1
    kind: Event
    metadata: {name: lb.1, namespace: db}
    type: Warning
    reason: SyncLoadBalancerFailed
    note: no address is left
    regarding: {kind: Service, name: lb, namespace: db, uid: lb}
    eventTime: *then
    series: {lastObservedTime: *then}
- - {apiVersion: networking.k8s.io/v1, kind: Ingress, status: {loadBalancer: {ingress: [{hostname: a.example}]}}}
- - apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: data, namespace: db}
    spec: {storageClassName: local, resources: {requests: {storage: 2Gi}}}
    status:
      phase: Bound
      capacity: {storage: 1000M}
      allocatedResourceStatuses: {storage: NodeResizePending}
      conditions: [{type: Resizing, status: 'False'}]
  - {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: local}, volumeBindingMode: WaitForFirstConsumer}
- - {apiVersion: v1, kind: PersistentVolume, spec: {persistentVolumeReclaimPolicy: Retain}, status: {phase: Released}}
- - {apiVersion: storage.k8s.io/v1, kind: VolumeAttachment, status: {attached: false, attachError: {message: busy}}}
- - apiVersion: batch/v1
    kind: CronJob
    spec: {suspend: false}
    status: {active: [], lastScheduleTime: *then, lastSuccessfulTime: *then}
- - apiVersion: v1
    kind: ReplicationController
    metadata: {name: rc, generation: 1}
    spec: {replicas: 2}
    status:
      observedGeneration: 1
      replicas: 1
      availableReplicas: 1
      terminatingReplicas: 1
      conditions: [{type: ReplicaFailure, status: 'True', reason: FailedCreate, lastTransitionTime: *then,
                    message: 'pods "rc-x" is forbidden: exceeded quota'}]
- - apiVersion: autoscaling/v1
    kind: HorizontalPodAutoscaler
    metadata: {annotations: {autoscaling.alpha.kubernetes.io/conditions: '[{"type": "AbleToScale", "status": "True"}]'}}

# A rollout in mid-step, and the set that it claims.
- - &rollout
    apiVersion: trueup.dev/v1alpha1
    kind: StatefulRollout
    metadata: {name: pg, namespace: db, uid: rollout, generation: 2, annotations: {trueup.dev/retry: '1'}}
    spec: {statefulSets: [pg], partition: 1}
    status: &rolling
      observedGeneration: 2
      statefulSets: [{name: pg, uid: set, generation: 2, updateRevision: new}]
      journal: {retry: '1', steps: [{pod: pg-2, uid: gone, phase: Removed}]}
      conditions:
        - {type: Ready, status: 'False', reason: WaitingForPod, observedGeneration: 2,
           message: 1 of 2 pods updated; pod pg-2 is not available}
        - {type: Stalled, status: 'False', observedGeneration: 2}
  - &set
    apiVersion: apps/v1
    kind: StatefulSet
    metadata:
      {name: pg, namespace: db, uid: set, generation: 2, labels: {app: pg}, ownerReferences: [{kind: Cache, name: pg, uid: cache}]}
    spec:
      replicas: 2
      ordinals: {start: 1}
      minReadySeconds: 5
      selector: {matchLabels: {app: pg}}
      updateStrategy: {type: OnDelete}
    status: {observedGeneration: 2, updateRevision: new, replicas: 2, readyReplicas: 2, updatedReplicas: 1}
  - &pod
    apiVersion: v1
    kind: Pod
    metadata:
      name: pg-2
      namespace: db
      uid: pod
      generation: 1
      labels: {app: pg, controller-revision-hash: new}
      ownerReferences: [{kind: StatefulSet, name: pg, uid: set}]
    status:
      phase: Running
      observedGeneration: 1
      conditions: [*ready, {type: PodResizePending, status: 'True', reason: Deferred}]
      containerStatuses:
        - name: app
          ready: true
          restartCount: 1
          state: {running: {startedAt: '2026-12-25T12:35:30Z'}}
          lastState: {terminated: {exitCode: 1, startedAt: '2026-12-25T12:35:00Z', finishedAt: '2026-12-25T12:35:20Z'}}
- - *set
  - <<: *rollout
    spec: {selector: {matchExpressions: [{key: app, operator: In, values: [pg]}]}}
  - *pod
- - {apiVersion: trueup.dev/v1alpha1, kind: PostgresCluster, metadata: {name: pg, namespace: db, generation: 2}, status: *rolling}

# The generic rule.
- - apiVersion: example.com/v1
    kind: Cache
    metadata: {name: pg, namespace: db, uid: cache, generation: 2, annotations: {example.com/paused: 'false'}}
    spec: {replicas: 2, shards: 2, suspend: false}
    status:
      observedGeneration: '2'
      phase: Running
      health: green
      replicas: 4
      readyReplicas: 4
      conditions: [*ready, {type: Synced, status: 'True', observedGeneration: 2, severity: Info}]
      parents: [{state: Active, conditions: [{type: Accepted, status: 'True', observedGeneration: 2}]}]
  - *set
- - {apiVersion: example.com/v1, kind: Setting, metadata: {name: s}}
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: settings.example.com}
    spec:
      group: example.com
      names: {kind: Setting}
      versions: [{name: v1, subresources: {}, schema: {openAPIV3Schema: {properties: {}}}}]

# The bundled rules.
- - apiVersion: pgv2.percona.com/v2
    kind: PerconaPGCluster
    spec: {instances: [{replicas: 2}, {}], proxy: {pgBouncer: {replicas: 2}}}
    status: {state: ready, postgres: {ready: 3}, pgbouncer: {ready: 2}, conditions: [*ready]}
- - apiVersion: postgres-operator.crunchydata.com/v1
    kind: PostgresCluster
    spec: {instances: [{name: a, replicas: 2}], proxy: {pgBouncer: {}}}
    status:
      instances: [{name: a, replicas: 2, readyReplicas: 2, updatedReplicas: 2}]
      conditions: [{type: ProxyAvailable, status: 'False'}, {type: PersistentVolumeResizing, status: 'True'}]
- - apiVersion: postgresql.cnpg.io/v1
    kind: Cluster
    spec: {instances: 3, imageName: pg}
    status: {phase: Cluster in healthy state, instances: 3, readyInstances: 3, currentPrimary: a, targetPrimary: a,
             conditions: [*ready]}
- - apiVersion: operator.kyma-project.io/v1alpha1
    kind: DockerRegistry
    status: {state: Warning, served: 'True', conditions: [{type: Installed, status: 'False'}, {type: Configured, status: 'False'}]}
- - {apiVersion: zalando.org/v1, kind: ElasticsearchDataSet, spec: {replicas: 3}, status: {observedGeneration: 2, replicas: 3}}
- - {apiVersion: argoproj.io/v1alpha1, kind: Rollout, status: {phase: Degraded, availableReplicas: 1, message: aborted}}
- - {apiVersion: argoproj.io/v1alpha1, kind: Application, status: {health: {status: Healthy}, sync: {status: Synced}}}
- - {apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, spec: {type: oci}}
- - apiVersion: v1
    kind: Pod
    metadata: {name: probed, namespace: db}
    spec:
      terminationGracePeriodSeconds: 5
      containers:
        - {name: app, image: 'app:1', resources: &resources {limits: {cpu: 100m, memory: 1Gi}},
           startupProbe: {tcpSocket: {port: 80}, periodSeconds: 2, failureThreshold: 9},
           livenessProbe: {httpGet: {path: /, port: http}, initialDelaySeconds: 5, periodSeconds: 10, timeoutSeconds: 2,
                           failureThreshold: 3}}
    status:
      phase: Running
      conditions: [*ready]
      containerStatuses:
        - {name: app, image: 'app:1', resources: *resources, ready: true, started: true, restartCount: 2,
           state: {running: {startedAt: '2026-12-25T12:35:20Z'}},
           lastState: {terminated: {exitCode: 137, startedAt: '2026-12-25T12:34:40Z', finishedAt: '2026-12-25T12:35:19Z'}}}
  - {apiVersion: v1, kind: Event, metadata: {name: probed.1, namespace: db}, type: Warning, reason: Unhealthy, count: 6,
     message: 'Liveness probe failed: dial tcp', firstTimestamp: *then, lastTimestamp: '2026-12-25T12:35:30Z',
     involvedObject: {kind: Pod, name: probed, fieldPath: 'spec.containers{app}'}}
