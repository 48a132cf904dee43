# Statuses in the shapes that operators write, for the generic rule alone. The field names, states and condition types
# are from the named project's API source; the objects and their verdicts are model-labelled. Each row is a verdict and
# a status at generation 2, which may bring a `spec`. Conditions are written as `Type=Status/Reason@generation~age`.

# Databases
postgresql: # zalando/postgres-operator
  - Ready: {PostgresClusterStatus: Running}
  - Progressing: {PostgresClusterStatus: Updating}
  - Failed: {PostgresClusterStatus: CreateFailed}
MongoDBCommunity: # mongodb/mongodb-kubernetes-operator
  - Ready: {spec: {members: 3, version: 6.0.5}, phase: Running, currentMongoDBMembers: 3, currentStatefulSetReplicas: 3, version: 6.0.5}
  - Progressing: {spec: {members: 3, version: 7.0.2}, phase: Running, currentMongoDBMembers: 3, version: 6.0.5}
  - Progressing: {phase: Pending}
  - Failed: {phase: Failed}
RedisCluster: # OT-CONTAINER-KIT/redis-operator
  - Ready: {state: Ready, reason: RedisCluster is ready, readyLeaderReplicas: 3, readyFollowerReplicas: 3}
  - Progressing: {state: Bootstrap, readyLeaderReplicas: 3, readyFollowerReplicas: 3}
  - Progressing: {state: Resharding}
CassandraDatacenter: # k8ssandra/cass-operator
  - Ready: {cassandraOperatorProgress: Ready, conditions: Ready=True Healthy=True Valid=True Stopped=False ReplacingNodes=False}
  - Progressing: {cassandraOperatorProgress: Updating, conditions: Ready=True Healthy=True}
  - Progressing: {conditions: Ready=True ReplacingNodes=True}
  - Progressing: {conditions: Ready=True RequiresUpdate=True}
  - Progressing: {conditions: Ready=True RollingRestart=True}
  - Held: {conditions: Ready=False Stopped=True}
  - Failed: {conditions: Ready=True Valid=False}
ZookeeperCluster: # pravega/zookeeper-operator
  - Ready: {spec: {replicas: 3}, replicas: 3, readyReplicas: 3, currentVersion: 0.2.15, conditions: PodsReady=True Upgrading=False Error=False}
  - Progressing: {currentVersion: 0.2.14, targetVersion: 0.2.15, conditions: PodsReady=True Upgrading=False}
  - Failed: {conditions: PodsReady=False Upgrading=False Error=True/UpgradeFailed}
CrdbCluster: # cockroachdb/cockroach-operator
  - Ready: {clusterStatus: Finished, operatorActions: [{type: Initialize, status: Finished}], conditions: Initialized=True CrdbVersionChecked=True CertificateGenerated=True}
  - Progressing: {clusterStatus: Starting, conditions: Initialized=False}
  - Failed: {clusterStatus: Failed, conditions: Initialized=True}
ScyllaCluster: # scylladb/scylla-operator
  - Ready: {members: 3, readyMembers: 3, racks: {a: {members: 3, readyMembers: 3, updatedMembers: 3, stale: false}}, conditions: Available=True Progressing=False Degraded=False}
  - Ready: {members: 3, readyMembers: 3}
  - Progressing: {racks: {a: {members: 3, readyMembers: 3, updatedMembers: 1}}, conditions: Available=True}
  - Progressing: {racks: {a: {members: 3, readyMembers: 3, stale: true}}, conditions: Available=True}
  - Progressing: {racks: {a: {conditions: MemberLeaving=True}}, conditions: Available=True}
SolrCloud: # apache/solr-operator
  - Ready: {spec: {replicas: 2}, replicas: 2, readyReplicas: 2, upToDateNodes: 2, backupRestoreReady: false}
  - Progressing: {spec: {replicas: 2}, replicas: 2, readyReplicas: 2, upToDateNodes: 1}
  - Progressing: {replicas: 2, readyReplicas: 2, version: '9.4', targetVersion: '9.5'}
PerconaServerMongoDB: # percona/percona-server-mongodb-operator
  - Ready: {state: ready, replsets: {rs0: {size: 3, ready: 3, status: ready}}, conditions: ClusterInitializing=True~90 Error=True/ErrorReconcile~60 RSReady=True~10}
  - Ready: {state: ready, conditions: initializing=True~90 error=True~60 ready=True~10}
  - Progressing: {spec: {replsets: [{name: rs0}, {name: rs1}]}, state: ready, replsets: {rs0: {size: 3, ready: 3, status: ready}}}
  - Failed: {state: error, conditions: ready=True~90 error=True~10}
InnoDBCluster: # mysql/mysql-operator
  - Ready: {spec: {instances: 3}, cluster: {status: ONLINE, onlineInstances: 3}}
  - Progressing: {cluster: {status: ONLINE_PARTIAL, onlineInstances: 2}}
  - Progressing: {cluster: {status: NO_QUORUM}}
  - Unknown: {cluster: {status: ONLINE_UNCERTAIN}}
  - Failed: {cluster: {status: INVALID}}
Dragonfly: # dragonflydb/dragonfly-operator
  - Ready: {phase: Ready}
  - Progressing: {phase: ResourcesCreated}
  - Progressing: {phase: ready, isRollingUpdate: true}
Milvus: # milvus-io/milvus-operator
  - Ready: {status: Healthy, componentsDeployStatus: {proxy: {generation: 7, status: {observedGeneration: 7, replicas: 1, readyReplicas: 1}}}, conditions: EtcdReady=True MilvusReady=True MilvusUpdated=True}
  - Progressing: {status: Healthy, conditions: MilvusReady=True MilvusUpdated=False/MilvusComponentsUpdating}
  - Held: {status: Stopped, conditions: MilvusReady=False/MilvusStopped}
# Brokers and streams
KafkaCluster: # banzaicloud/koperator
  - Ready: {state: ClusterRunning, cruiseControlTopicStatus: CruiseControlTopicReady, brokersState: {'0': {configurationState: ConfigInSync, rackAwarenessState: Configured}}}
  - Progressing: {state: ClusterRunning, brokersState: {'0': {configurationState: ConfigOutOfSync}}}
  - Progressing: {state: ClusterRollingUpgrading}
Stream: # nats-io/nack
  - Ready: {observedGeneration: 2, conditions: Ready=True/Created}
  - Ready: {observedGeneration: 2, conditions: Ready=True/Reconciling}
  - Progressing: {observedGeneration: 2, conditions: Ready=False/Errored}
FlinkDeployment: # apache/flink-kubernetes-operator
  - Ready: {lifecycleState: STABLE, jobManagerDeploymentStatus: READY, jobStatus: {state: RUNNING}, reconciliationStatus: {state: DEPLOYED}}
  - Progressing: {lifecycleState: DEPLOYED, jobManagerDeploymentStatus: DEPLOYED_NOT_READY}
  - Progressing: {lifecycleState: STABLE, jobManagerDeploymentStatus: READY, jobStatus: {state: RESTARTING}}
  - Held: {lifecycleState: SUSPENDED, jobManagerDeploymentStatus: MISSING, jobStatus: {state: FINISHED}}
  - Failed: {lifecycleState: ROLLED_BACK, jobManagerDeploymentStatus: READY, jobStatus: {state: RUNNING}}
Integration: # apache/camel-k
  - Ready: {phase: Running, replicas: 1, conditions: Ready=True/DeploymentReady KnativeServiceAvailable=False/KnativeServiceNotAvailable CronJobAvailable=False/CronJobNotAvailableReason}
  - Progressing: {phase: Building Kit, conditions: IntegrationPlatformAvailable=True}
  - Progressing: {phase: Initialization, conditions: IntegrationPlatformAvailable=True}
  - Failed: {phase: Error, conditions: Ready=False/Error}
# Machine learning and batch
PyTorchJob: # kubeflow/training-operator
  - Ready: {replicaStatuses: {Worker: {succeeded: 2, failed: 1}}, conditions: Created=True~90 Restarting=True~60 Running=False/PyTorchJobRunning Succeeded=True~10}
  - Progressing: {conditions: Created=True Running=True/PyTorchJobRunning}
  - Held: {conditions: Created=True Suspended=True}
  - Failed: {conditions: Created=True Running=False Failed=True}
RayCluster: # ray-project/kuberay
  - Ready: {state: ready, desiredWorkerReplicas: 2, readyWorkerReplicas: 2, maxWorkerReplicas: 9, conditions: HeadPodReady=True RayClusterProvisioned=True RayClusterSuspended=False}
  - Progressing: {state: ready, desiredWorkerReplicas: 4, readyWorkerReplicas: 2, conditions: HeadPodReady=True RayClusterProvisioned=True}
  - Progressing: {state: ready, conditions: HeadPodReady=True RayClusterSuspending=True}
InferenceService: # kserve/kserve
  - Ready: {modelStatus: {transitionStatus: UpToDate, states: {activeModelState: Loaded}, lastFailureInfo: {reason: ModelLoadFailed}}, conditions: Ready=True PredictorReady=True Stopped=False}
  - Progressing: {modelStatus: {transitionStatus: InProgress}, conditions: Ready=True}
  - Progressing: {modelStatus: {transitionStatus: BlockedByFailedLoad}, conditions: Ready=True}
  - Progressing: {conditions: Ready=True LatestDeploymentReady=False}
  - Progressing: {components: {predictor: {latestCreatedRevision: p-2, latestReadyRevision: p-1}}, conditions: Ready=True}
  - Failed: {modelStatus: {transitionStatus: InvalidSpec}, conditions: Ready=False}
JobSet: # kubernetes-sigs/jobset
  - Ready: {terminalState: Completed, replicatedJobsStatus: [{name: a, ready: 0, succeeded: 1}], conditions: Completed=True/AllJobsCompleted}
  - Progressing: {replicatedJobsStatus: [{name: a, ready: 1, active: 1}], conditions: StartupPolicyCompleted=True}
  - Failed: {terminalState: Failed, conditions: Failed=True/ReachedMaxRestarts}
LocalQueue: # kubernetes-sigs/kueue
  - Ready: {pendingWorkloads: 4, admittedWorkloads: 1, conditions: Active=True/Ready}
  - Progressing: {conditions: Active=False/ClusterQueueDoesNotExist}
  - Held: {conditions: Active=False/Stopped}
# Delivery
TaskRun: # tektoncd/pipeline
  - Ready: {retriesStatus: [{conditions: Succeeded=False/Failed}], conditions: Succeeded=True/Succeeded}
  - Progressing: {retriesStatus: [{conditions: Succeeded=False/Failed}], conditions: Succeeded=Unknown/ToBeRetried}
  - Failed: {conditions: Succeeded=False/TaskRunTimeout}
App: # carvel-dev/kapp-controller
  - Ready: {observedGeneration: 2, friendlyDescription: Reconcile succeeded, conditions: ReconcileSucceeded=True}
  - Progressing: {conditions: Reconciling=True}
  - Failed: {conditions: ReconcileFailed=True}
GitRepo: # rancher/fleet
  - Ready: {readyClusters: 2, desiredReadyClusters: 2, display: {readyBundleDeployments: 2/2}, conditions: Ready=True Stalled=False}
  - Progressing: {readyClusters: 1, desiredReadyClusters: 2, conditions: Ready=True}
  - Progressing: {display: {state: GitUpdating}, conditions: Ready=True}
  - Progressing: {resourceErrors: [no such kind], conditions: Ready=True}
Plan: # rancher/system-upgrade-controller
  - Ready: {conditions: LatestResolved=True Validated=True Complete=True}
  - Progressing: {conditions: LatestResolved=True Validated=True Complete=False/SyncJob}
  - Unknown: {conditions: LatestResolved=True Validated=True}
Application: # kubevela/kubevela
  - Ready: {status: running, services: [{name: a, healthy: true}], workflow: {status: succeeded, suspend: false, finished: true}, conditions: Parsed=True Ready=True}
  - Progressing: {status: runningWorkflow, conditions: Parsed=True Render=True}
  - Progressing: {status: running, services: [{name: a, healthy: false}], conditions: Ready=True}
  - Failed: {status: workflowTerminated}
RunnerDeployment: # actions/actions-runner-controller
  - Ready: {desiredReplicas: 2, replicas: 2, readyReplicas: 2, availableReplicas: 2, updatedReplicas: 2}
  - Progressing: {desiredReplicas: 2, replicas: 2, readyReplicas: 0, updatedReplicas: 2}
TestRun: # grafana/k6-operator
  - Ready: {stage: finished, conditions: TestRunRunning=False CloudTestRun=False CloudTestRunAborted=False TeardownExecuted=False}
  - Progressing: {stage: started, conditions: TestRunRunning=True/TestRunRunningTrue}
  - Progressing: {stage: created}
  - Failed: {stage: error}
ResourceGraphDefinition: # kubernetes-sigs/kro
  - Ready: {state: Active, conditions: Ready=True GraphAccepted=True KindReady=True}
  - Failed: {state: Inactive, conditions: Ready=False GraphAccepted=False/InvalidResourceGraph}
Nginx: # operator-framework/operator-sdk, for any Helm-based operator
  - Ready: {conditions: Initialized=True Deployed=True/InstallSuccessful}
  - Progressing: {conditions: Initialized=True Deployed=True/InstallSuccessful Irreconcilable=True/ReconcileError}
  - Failed: {conditions: Initialized=True Deployed=True ReleaseFailed=True/UpgradeError}
GroupSync: # redhat-cop/operator-utils, for any operator built on it
  - Ready: {conditions: ReconcileError=True@1 ReconcileSuccess=True@2}
  - Ready: {conditions: ReconcileError=True@2~60 ReconcileSuccess=True@2~10}
  - Failed: {conditions: ReconcileSuccess=True@2~60 ReconcileError=True@2~10}
# Identity, secrets and policy
Keycloak: # keycloak/keycloak
  - Ready: {instances: 2, conditions: Ready=True HasErrors=False RollingUpdate=False RecreateUpdateUsed=True}
  - Progressing: {conditions: Ready=True HasErrors=False RollingUpdate=True}
  - Failed: {conditions: Ready=False HasErrors=True}
VaultStaticSecret: # hashicorp/vault-secrets-operator
  - Ready: {lastGeneration: 2, conditions: SecretSynced=True Ready=True}
  - Progressing: {lastGeneration: 1, conditions: SecretSynced=True Ready=True}
  - Progressing: {lastGeneration: 2, conditions: SecretSynced=False Ready=True}
K8sRequiredLabels: # open-policy-agent/gatekeeper
  - Ready: {totalViolations: 3, byPod: [{id: a, enforced: true, observedGeneration: 2}, {id: b, enforced: true, observedGeneration: 2}]}
  - Progressing: {byPod: [{id: a, enforced: true, observedGeneration: 2}, {id: b, enforced: true, observedGeneration: 1}]}
  - Progressing: {byPod: [{id: a, enforced: true}, {id: b, errors: [{code: x, message: bad match}]}]}
ConstraintTemplate: # open-policy-agent/gatekeeper
  - Ready: {created: true, byPod: [{id: a, observedGeneration: 2}]}
  - Progressing: {created: true, byPod: [{id: a, observedGeneration: 1}]}
  - Progressing: {created: true, byPod: [{id: a, errors: [{message: rego_parse_error}]}]}
Policy: # open-cluster-management-io/governance-policy-propagator
  - Ready: {compliant: Compliant, status: [{clustername: a, compliant: Compliant}]}
  - Progressing: {compliant: NonCompliant}
  - Progressing: {compliant: Pending}
# Networks
HTTPProxy: # projectcontour/contour
  - Ready: {currentStatus: valid, conditions: Valid=True/Valid@2}
  - Failed: {currentStatus: invalid, conditions: Valid=False/ErrorPresent@2}
TigeraStatus: # tigera/operator
  - Ready: {conditions: Available=True/AllObjectsAvailable Degraded=False Progressing=False}
  - Progressing: {conditions: Available=False Degraded=True/PodFailure Progressing=False}
ApisixRoute: # apache/apisix-ingress-controller
  - Ready: {conditions: ResourcesAvailable=True/ResourcesSynced@2}
  - Progressing: {conditions: ResourcesAvailable=False/ResourceSyncAborted@2}
DNSEndpoint: # kubernetes-sigs/external-dns
  - Ready: {conditions: Accepted=True Ready=True}
  - Progressing: {conditions: Accepted=True Ready=True PartiallyInvalid=True/Invalid}
  - Progressing: {conditions: Accepted=Unknown/Pending}
# Storage and backups
Volume: # longhorn/longhorn-manager
  - Ready: {state: attached, robustness: healthy, shareState: '', restoreRequired: false, conditions: Scheduled=True Restore=False TooManySnapshots=False}
  - Progressing: {state: attached, robustness: degraded, conditions: Scheduled=True}
  - Progressing: {state: attached, robustness: healthy, expansionRequired: true}
  - Progressing: {state: attached, conditions: Scheduled=False/ReplicaSchedulingFailure}
ReplicationSource: # backube/volsync
  - Ready: {latestMoverStatus: {result: Successful}, conditions: Synchronizing=False/WaitingForSchedule}
  - Progressing: {latestMoverStatus: {result: Successful}, conditions: Synchronizing=True/SyncInProgress}
  - Progressing: {conditions: Synchronizing=False/Error}
ActionSet: # kanisterio/kanister
  - Ready: {state: complete}
  - Progressing: {state: running}
  - Failed: {state: failed, error: {message: no profile}}
# Observability and scaling
Flow: # kube-logging/logging-operator
  - Ready: {active: true}
  - Progressing: {active: false}
  - Progressing: {active: true, problems: ['dangling local output reference: a'], problemsCount: 1}
VerticalPodAutoscaler: # kubernetes/autoscaler
  - Ready: {conditions: RecommendationProvided=True LowConfidence=True}
  - Progressing: {conditions: RecommendationProvided=False NoPodsMatched=True}
  - Failed: {conditions: RecommendationProvided=False ConfigUnsupported=True}
# Clusters and clouds
ClusterOperator: # openshift/api
  - Ready: {conditions: Available=True Progressing=False Degraded=False Upgradeable=False/UnsupportedConfig}
  - Progressing: {conditions: Available=True Progressing=True Degraded=False}
MachineConfigPool: # openshift/api
  - Ready: {machineCount: 3, readyMachineCount: 3, updatedMachineCount: 3, degradedMachineCount: 0, conditions: Updated=True Updating=False Degraded=False}
  - Progressing: {machineCount: 3, readyMachineCount: 2, updatedMachineCount: 3, conditions: Updated=True Updating=False}
KubeletConfig: # openshift/api
  - Ready: {conditions: Failure=True~60 Success=True~10}
  - Failed: {conditions: Success=True~60 Failure=True~10}
ManagedCluster: # open-cluster-management-io/api
  - Ready: {conditions: HubAcceptedManagedCluster=True ManagedClusterJoined=True ManagedClusterConditionAvailable=True}
  - Progressing: {conditions: HubAcceptedManagedCluster=True ManagedClusterConditionAvailable=Unknown/ManagedClusterLeaseUpdateStopped}
BareMetalHost: # metal3-io/baremetal-operator
  - Ready: {operationalStatus: OK, errorMessage: '', provisioning: {state: provisioned}, conditions: Ready=True Provisioned=True AvailableForProvisioning=False/NotAvailable}
  - Progressing: {operationalStatus: OK, provisioning: {state: inspecting}}
  - Failed: {operationalStatus: error, errorMessage: no BMC}
ServiceInstance: # SAP/sap-btp-service-operator
  - Ready: {ready: 'True', conditions: Succeeded=True/Created Ready=True/Provisioned}
  - Progressing: {conditions: Succeeded=False/UpdateInProgress Ready=True/Provisioned}
  - Failed: {conditions: Succeeded=False/UpdateFailed Failed=True Ready=True/Provisioned}
ResourceGroup: # Azure/azure-service-operator
  - Ready: {properties: {provisioningState: Succeeded}, conditions: Ready=True/Succeeded@2}
  - Progressing: {conditions: Ready=False/Reconciling@2}
# Others
StackSet: # zalando-incubator/stackset-controller
  - Ready: {stacks: 2, readyStacks: 2, stacksWithTraffic: 1}
  - Progressing: {stacks: 2, readyStacks: 1, stacksWithTraffic: 1}
Stack: # zalando-incubator/stackset-controller
  - Ready: {replicas: 3, readyReplicas: 3, updatedReplicas: 3, desiredReplicas: 3, prescalingStatus: {active: false}}
  - Progressing: {replicas: 3, readyReplicas: 1, updatedReplicas: 3, desiredReplicas: 3, prescalingStatus: {active: false}}
HotBackup: # hazelcast/hazelcast-platform-operator
  - Ready: {state: Success}
  - Progressing: {state: NotStarted}
  - Failed: {state: Failure}
MySQLCluster: # cybozu-go/moco
  - Ready: {spec: {replicas: 3}, syncedReplicas: 3, reconcileInfo: {generation: 2}, conditions: Initialized=True Available=True Healthy=True ReconcileSuccess=True}
  - Progressing: {spec: {replicas: 3}, syncedReplicas: 3, reconcileInfo: {generation: 1}, conditions: Initialized=True Available=True Healthy=True}
  - Progressing: {spec: {replicas: 3}, syncedReplicas: 2, errantReplicas: 1, conditions: Available=True Healthy=False}
StarRocksCluster: # StarRocks/starrocks-kubernetes-operator
  - Ready: {phase: running, starRocksFeStatus: {phase: running}, starRocksBeStatus: {phase: running}}
  - Progressing: {phase: reconciling, starRocksFeStatus: {phase: running}, starRocksBeStatus: {phase: reconciling}}
  - Failed: {phase: failed, starRocksFeStatus: {phase: failed}}
RisingWave: # risingwavelabs/risingwave-operator
  - Ready: {componentReplicas: {meta: {target: 1, running: 1}}, conditions: Running=True}
  - Progressing: {componentReplicas: {meta: {target: 1, running: 0}}, conditions: Initializing=True Running=False}
  - Progressing: {conditions: Running=True Upgrading=True}
TemporalCluster: # alexandrevilain/temporal-operator
  - Ready: {conditions: ReconcileError=True/LastReconcileCycleFailed@2~90 ReconcileSuccess=True/LastReconcileCycleSucceded@2~60 Ready=True/ServicesReady@2~10}
  - Progressing: {conditions: ReconcileSuccess=True/LastReconcileCycleSucceded@2 Ready=False/ServicesNotReady@2}
  - Held: {conditions: Ready=True/ServicesReady Upgrading=False/UpgradePaused}
  - Progressing: {conditions: Ready=True/ServicesReady Upgrading=False/UpgradeFailed}
TrinoCluster: # stackabletech/operator-rs, for any Stackable operator
  - Ready: {conditions: Available=True ReconciliationPaused=False Stopped=False}
  - Progressing: {conditions: Available=False ReconciliationPaused=False Stopped=False}
  - Held: {conditions: Available=True ReconciliationPaused=False Stopped=True}
LinstorCluster: # piraeusdatastore/piraeus-operator
  - Ready: {conditions: Applied=True/AsExpected@2 Available=True/AsExpected@2 Configured=True/AsExpected@2}
  - Progressing: {conditions: Applied=True/AsExpected@2 Available=True/AsExpected@2 Configured=Unknown/NotObserved@2}
  - Progressing: {conditions: Applied=True/AsExpected@2 Available=False/Error@2}
AlluxioRuntime: # fluid-cloudnative/fluid
  - Ready: {masterPhase: Ready, workerPhase: Ready, fusePhase: Ready, desiredWorkerNumberScheduled: 2, workerNumberReady: 2, desiredFuseNumberScheduled: 0, fuseNumberReady: 0, conditions: MasterReady=True WorkersReady=True}
  - Progressing: {masterPhase: Ready, workerPhase: PartialReady, desiredWorkerNumberScheduled: 2, workerNumberReady: 1, conditions: MasterReady=True WorkersReady=True}
MetalLB: # metallb/metallb-operator
  - Ready: {conditions: Available=True/Available Upgradeable=True/Upgradeable Progressing=False/Progressing Degraded=False/Degraded}
  - Progressing: {conditions: Available=False/Available Upgradeable=False Progressing=True Degraded=False}
Build: # shipwright-io/build
  - Ready: {registered: 'True', reason: Succeeded, message: all validations succeeded}
  - Progressing: {registered: 'False', reason: BuildStrategyNotFound}
AdmissionPolicy: # kubewarden/kubewarden-controller
  - Ready: {policyStatus: active, mode: protect, conditions: PolicyActive=True PolicyServerConfigurationUpToDate=True PolicyUniquelyReachable=True}
  - Progressing: {policyStatus: scheduled, conditions: PolicyActive=False}
  - Progressing: {policyStatus: unscheduled}
  - Progressing: {policyStatus: active, conditions: PolicyActive=True PolicyUniquelyReachable=False}
Job: # volcano-sh/apis
  - Ready: {state: {phase: Completed}, minAvailable: 2, succeeded: 2, conditions: [{status: Pending}, {status: Running}, {status: Completed}]}
  - Progressing: {state: {phase: Running}, minAvailable: 2, running: 2}
  - Failed: {state: {phase: Aborted}}
PostgreSQL: # aiven/aiven-operator
  - Ready: {state: RUNNING, conditions: Initialized=True/Created Running=True/CheckRunning}
  - Progressing: {state: REBUILDING, conditions: Initialized=True Running=Unknown/Created}
  - Progressing: {state: RUNNING, conditions: Initialized=True Running=True/CheckRunning Error=Unknown/CreateOrUpdate}
SeccompProfile: # kubernetes-sigs/security-profiles-operator
  - Ready: {status: Installed}
  - Progressing: {status: Partial}
  - Held: {status: Disabled}
ServiceNetworkEndpointGroup: # kubernetes/ingress-gce
  - Ready: {conditions: Initialized=True Synced=True}
  - Progressing: {conditions: Initialized=True Synced=False}
CredentialsRequest: # openshift/cloud-credential-operator
  - Ready: {provisioned: true, lastSyncGeneration: 2, conditions: CredentialsProvisionFailure=False}
  - Progressing: {provisioned: true, lastSyncGeneration: 1}
  - Progressing: {provisioned: false, conditions: InsufficientCloudCreds=True}
SubnamespaceAnchor: # kubernetes-sigs/hierarchical-namespaces
  - Ready: {status: Ok}
  - Progressing: {status: Missing}
  - Failed: {status: Forbidden}
DevWorkspace: # devfile/api
  - Ready: {phase: Running, conditions: Ready=True RoutingReady=True}
  - Progressing: {phase: Starting, conditions: ComponentsReady=True}
  - Failed: {phase: Failed, conditions: FailedStart=True}
OAuth2Client: # ory/hydra-maester
  - Ready: {observedGeneration: 2, reconciliationError: {}, conditions: Ready=True}
  - Progressing: {observedGeneration: 2, reconciliationError: {statusCode: INVALID_SECRET, description: no such key}, conditions: Ready=False}
LokiStack: # grafana/loki
  - Ready: {conditions: Pending=False/PendingComponents Ready=True/ReadyComponents Warning=True/StorageNeedsSchemaUpdate}
  - Progressing: {conditions: Pending=True/PendingComponents Ready=False/ReadyComponents}
  - Progressing: {conditions: Degraded=True/ZoneAwareNodesMissing}
  - Failed: {conditions: Failed=True/FailedComponents Ready=False/ReadyComponents}
TempoStack: # grafana/tempo-operator
  - Ready: {tempoVersion: 2.4.1, conditions: Pending=False/PendingComponents Failed=False/FailedComponents Ready=True/Ready}
  - Progressing: {conditions: Pending=True/PendingComponents}
  - Failed: {conditions: Pending=False/PendingComponents Failed=True/FailedComponents}
ClusterPolicy: # NVIDIA/gpu-operator
  - Ready: {state: ready, namespace: gpu, conditions: Ready=True/Reconciled Error=False/Ready}
  - Progressing: {state: notReady, namespace: gpu, conditions: Ready=False/Error Error=True/OperandNotReady}
  - Progressing: {state: ignored}
OnePasswordItem: # 1Password/onepassword-operator
  - Ready: {conditions: Ready=True}
  - Progressing: {conditions: Ready=False}
Backup: # k8up-io/k8up
  - Ready: {started: true, finished: true, conditions: PreBackupPodReady=True/NoPreBackupPodsFound Progressing=False/Finished Completed=True/Succeeded}
  - Progressing: {started: true, conditions: Ready=True/Ready Progressing=True/Started}
  - Progressing: {conditions: PreBackupPodReady=Unknown/Waiting}
  - Failed: {started: true, finished: true, conditions: Progressing=False/Finished Completed=True/Failed}
Check: # k8up-io/k8up
  - Ready: {started: true, finished: true, conditions: Progressing=False/Finished Completed=True/Succeeded}
  - Progressing: {started: true, conditions: Ready=True/Ready Progressing=True/Started}
PodChaos: # chaos-mesh/chaos-mesh, version 1
  - Ready: {scheduler: {}, experiment: {phase: Finished, duration: 30s}}
TenantControlPlane: # clastix/kamaji
  - Ready: {controlPlaneEndpoint: 'a:6443', addons: {coreDNS: {enabled: false}}, kubernetesResources: {version: {version: v1.30.2, status: Ready}, deployment: {observedGeneration: 5, replicas: 2, readyReplicas: 2, updatedReplicas: 2, conditions: Available=True/MinimumReplicasAvailable Progressing=True/NewReplicaSetAvailable}}}
  - Progressing: {kubernetesResources: {version: {status: Provisioning}, deployment: {name: '', selector: ''}}}
  - Progressing: {kubernetesResources: {version: {version: v1.30.2, status: Upgrading}, deployment: {replicas: 2, readyReplicas: 2, conditions: Available=True}}}
Tenant: # projectcapsule/capsule
  - Ready: {state: Active, size: 2, namespaces: [a, b]}
  - Ready: {state: Active, size: 0}
  - Held: {state: Cordoned, size: 2}
EMQX: # emqx/emqx-operator
  - Ready: {coreNodes: [{node: a, node_status: running}], coreNodesStatus: {replicas: 1, readyReplicas: 1, currentRevision: a, updateRevision: a}, conditions: Ready=True/Ready~10 Available=True/Available~11 CoreNodesReady=True/CoreNodesReady~12 CoreNodesProgressing=True/CreateNewStatefulSet~60 Initialized=True~61}
  - Progressing: {coreNodesStatus: {replicas: 3, readyReplicas: 1}, conditions: CoreNodesProgressing=True/CreateNewStatefulSet~60 Initialized=True~61}
  - Progressing: {coreNodesStatus: {replicas: 3, readyReplicas: 3}, conditions: ReplicantNodesProgressing=True~5 CoreNodesReady=True~12 CoreNodesProgressing=True~60}
AWX: # operator-framework/ansible-operator-plugins, for any Ansible-based operator; ansible/awx-operator#2016
  - Ready: {version: 24.4.0, conditions: Failure=False Running=True/Successful Successful=True/Successful}
  - Progressing: {conditions: Failure=False Running=True/Running Successful=False}
  - Failed: {conditions: Failure=True/Failed Running=False/Running Successful=False}
AnsibleJob: # ansible/awx-resource-operator#3
  - Ready: {statusAnsibleJob: {status: successful}, conditions: Running=True/Successful}
  - Progressing: {statusAnsibleJob: {status: pending}, conditions: Running=True/Successful}
Connector: # tailscale/tailscale
  - Ready: {isExitNode: false, subnetRoutes: 10.0.0.0/8, conditions: ConnectorReady=True/ConnectorCreated@2}
  - Progressing: {isExitNode: false, conditions: ConnectorReady=False/ConnectorCreationFailed@2}
  - Progressing: {conditions: ConnectorReady=True/ConnectorCreated@1}
SriovNetworkNodeState: # k8snetworkplumbingwg/sriov-network-operator
  - Ready: {syncStatus: Succeeded, interfaces: [{name: a, totalvfs: 8}]}
  - Progressing: {syncStatus: InProgress}
  - Failed: {syncStatus: Failed, lastSyncError: cannot allocate memory}
SopsSecret: # isindir/sops-secrets-operator
  - Ready: {message: Healthy}
  - Progressing: {message: Decryption error}
ArangoDeployment: # arangodb/kube-arangodb
  - Ready: {phase: Running, members: {single: [{id: a, phase: Created, conditions: Ready=True Terminated=False}]}, conditions: Ready=True UpToDate=True BackupInProgress=False LicenseSet=True}
  - Progressing: {phase: Running, conditions: Ready=True UpToDate=False UpgradeInProgress=True}
InfisicalSecret: # Infisical/infisical
  - Ready: {conditions: [{type: secrets.infisical.com/ReadyToSyncSecrets, status: 'True', reason: OK}, {type: secrets.infisical.com/LoadedInfisicalToken, status: 'True', reason: OK}, {type: secrets.infisical.com/AutoRedeployReady, status: 'True', reason: OK}]}
  - Progressing: {conditions: [{type: secrets.infisical.com/ReadyToSyncSecrets, status: 'False', reason: Error}, {type: secrets.infisical.com/LoadedInfisicalToken, status: 'True', reason: OK}]}
PulsarTopic: # streamnative/pulsar-resources-operator
  - Ready: {observedGeneration: 2, conditions: Ready=True/Reconciled@2}
  - Progressing: {observedGeneration: 1, conditions: Ready=True/Reconciled@1}
  - Progressing: {observedGeneration: 2, conditions: Ready=False/ReconcileError@2}
ChaosResult: # litmuschaos/chaos-operator
  - Ready: {experimentStatus: {phase: Completed, verdict: Pass}, history: {passedRuns: 1, failedRuns: 2}}
  - Progressing: {experimentStatus: {phase: Running, verdict: Awaited}}
  - Failed: {experimentStatus: {phase: Completed, verdict: Fail}}
  - Held: {experimentStatus: {phase: Stopped, verdict: Stopped}}
ClusterSummary: # projectsveltos/addon-controller
  - Ready: {dependencies: no dependencies, featureSummaries: [{featureID: Helm, status: Provisioned}], helmReleaseSummaries: [{releaseName: a, status: Managing}]}
  - Progressing: {featureSummaries: [{featureID: Helm, status: Provisioned}, {featureID: Resources, status: Provisioning}]}
  - Progressing: {featureSummaries: [{featureID: Helm, status: Failed, failureMessage: no such chart}]}
TidbCluster: # pingcap/tidb-operator#2011, #2621 and #567
  - Ready: {tikv: {phase: Normal, synced: true, stores: {'1': {state: Up}}, tombstoneStores: {'4': {state: Tombstone}}, statefulSet: {observedGeneration: 13, replicas: 3, readyReplicas: 3, updatedReplicas: 3}}, conditions: Ready=True/Ready}
  - Progressing: {tikv: {phase: Upgrade, synced: true, statefulSet: {replicas: 3, readyReplicas: 3, updatedReplicas: 1}}, conditions: Ready=False/StatefulSetNotUpToDate}
  - Ready: {pd: {phase: Normal, synced: true, statefulSet: {replicas: 3, readyReplicas: 3}}, tikv: {phase: Normal, synced: true, statefulSet: {observedGeneration: 13, replicas: 3, readyReplicas: 3}}}
  - Progressing: {pd: {phase: Normal, synced: true}, tikv: {phase: Upgrade, synced: true, statefulSet: {replicas: 4, readyReplicas: 3}}}
OpenSearchCluster: # opensearch-project/opensearch-k8s-operator#384, #655 and #1269
  - Ready: {phase: RUNNING, health: green, availableNodes: 8, initialized: true, version: 2.3.0, componentsStatus: [{}, {}]}
  - Progressing: {phase: RUNNING, health: green, initialized: true, componentsStatus: [{component: Upgrader, status: Upgrading}]}
  - Progressing: {phase: RUNNING, health: red, initialized: true}
Cluster: # apecloud/kubeblocks
  - Ready: {observedGeneration: 2, phase: Running, components: {db: {phase: Running}}}
  - Progressing: {observedGeneration: 2, phase: Updating, components: {db: {phase: Updating}}}
  - Progressing: {observedGeneration: 2, phase: Abnormal, components: {db: {phase: Failed}, proxy: {phase: Running}}}
  - Held: {observedGeneration: 2, phase: Stopped}
DynaKube: # Dynatrace/dynatrace-operator
  - Ready: {phase: Running}
  - Progressing: {phase: Deploying}
  - Failed: {phase: Error}
Standalone: # splunk/splunk-operator
  - Ready: {spec: {replicas: 1}, phase: Ready, replicas: 1, readyReplicas: 1}
  - Progressing: {spec: {replicas: 2}, phase: ScalingUp, replicas: 2, readyReplicas: 1}
  - Failed: {phase: Error, replicas: 1, readyReplicas: 0}
VirtualServer: # nginx/kubernetes-ingress
  - Ready: {state: Valid, reason: AddedOrUpdated}
  - Progressing: {state: Warning, reason: AddedOrUpdatedWithWarning}
  - Failed: {state: Invalid, reason: Rejected}
ComplianceScan: # ComplianceAsCode/compliance-operator
  - Ready: {phase: DONE, result: COMPLIANT}
  - Progressing: {phase: RUNNING, result: NOT-AVAILABLE}
  - Progressing: {phase: RUNNING}
  - Failed: {phase: DONE, result: ERROR}
NifiCluster: # konpyutaika/nifikop
  - Ready: {state: ClusterRunning, nodesState: {'1': {configurationState: ConfigInSync}}}
  - Progressing: {state: ClusterRollingUpgrading, nodesState: {'1': {configurationState: ConfigOutOfSync}}}
Infinispan: # infinispan/infinispan-operator
  - Ready: {conditions: PreliminaryChecksPassed=True WellFormed=True GracefulShutdown=False}
  - Progressing: {conditions: PreliminaryChecksPassed=True WellFormed=False}
  - Held: {conditions: PreliminaryChecksPassed=True WellFormed=False GracefulShutdown=True Stopping=False}
SeldonDeployment: # SeldonIO/seldon-core
  - Ready: {state: Available, replicas: 1, deploymentStatus: {a: {replicas: 1, availableReplicas: 1}}}
  - Progressing: {state: Creating, deploymentStatus: {a: {replicas: 1}}}
  - Failed: {state: Failed}
GameServer: # googleforgames/agones
  - Ready: {state: Ready}
  - Ready: {state: Allocated}
  - Ready: {state: Reserved}
  - Progressing: {state: Scheduled}
  - Progressing: {state: Unhealthy}
Experiment: # kubeflow/katib
  - Ready: {trials: 12, trialsSucceeded: 12, conditions: Created=True Running=False/ExperimentRunning Succeeded=True/ExperimentMaxTrialsReached}
  - Progressing: {trials: 3, trialsRunning: 3, conditions: Created=True Running=True/ExperimentRunning}
  - Failed: {conditions: Created=True Running=False Failed=True/ExperimentFailed}
Terraform: # flux-iac/tofu-controller
  - Ready: {observedGeneration: 2, conditions: Ready=True/NoDrift Plan=False/TerraformPlannedNoChanges Apply=True/TerraformAppliedSucceed Output=True/TerraformOutputsWritten}
  - Progressing: {observedGeneration: 2, conditions: Ready=Unknown/TerraformPlannedWithChanges Plan=True/TerraformPlannedWithChanges}
  - Progressing: {observedGeneration: 2, conditions: Ready=False/TFExecApplyFailed Apply=False/TFExecApplyFailed}
Gateway: # submariner-io/submariner
  - Ready: {haStatus: active, statusFailure: '', connections: [{status: connected}]}
  - Ready: {haStatus: passive, statusFailure: '', connections: []}
  - Progressing: {haStatus: active, connections: [{status: connected}, {status: error}]}
  - Progressing: {haStatus: active, statusFailure: cannot start the cable driver, connections: []}
Promotion: # akuity/kargo
  - Ready: {phase: Succeeded}
  - Progressing: {phase: Running, currentStep: 2}
  - Failed: {phase: Errored}
RestoreSession: # stashed/stash
  - Ready: {phase: Succeeded}
  - Progressing: {phase: Running}
DataProtectionApplication: # openshift/oadp-operator
  - Ready: {conditions: Reconciled=True/Complete VeleroReady=True/DeploymentReady NonAdminReady=True/ComponentDisabled}
  - Progressing: {conditions: Reconciled=True/Complete VeleroReady=True/DeploymentReady NonAdminReady=False/DeploymentNotReady}
