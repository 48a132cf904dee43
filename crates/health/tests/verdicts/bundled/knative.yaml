apiVersion: serving.knative.dev/v1
kind: Service
metadata: {name: serving, generation: 2}
status:
  observedGeneration: 2
  latestCreatedRevisionName: web-2
  latestReadyRevisionName: web-2
  conditions: [{type: Ready, status: 'True'}]
expect: Ready
---
apiVersion: serving.knative.dev/v1
kind: Service
metadata: {name: new, generation: 1}
expect: Progressing
---
apiVersion: serving.knative.dev/v1
kind: Service
metadata: {name: edited, generation: 3}
status: {observedGeneration: 2, conditions: [{type: Ready, status: 'True'}]}
expect: Progressing
says: stale
---
apiVersion: serving.knative.dev/v1
kind: Service
metadata: {name: latest-revision-not-ready, generation: 2}
status:
  observedGeneration: 2
  latestCreatedRevisionName: web-2
  latestReadyRevisionName: web-1
  conditions: [{type: Ready, status: 'True'}]
expect: Progressing
says: web-2 is not ready
---
apiVersion: serving.knative.dev/v1
kind: Service
metadata: {name: first-revision-failed}
status:
  conditions:
  - {type: ConfigurationsReady, status: 'False', reason: RevisionFailed, message: Unable to fetch image}
  - {type: Ready, status: 'False', reason: RevisionMissing, message: no ready Revision}
expect: Failed
says: Unable to fetch image
---
apiVersion: serving.knative.dev/v1
kind: Service
metadata: {name: route-still-sees-the-failed-revision}
status:
  conditions:
  - {type: ConfigurationsReady, status: Unknown}
  - {type: RoutesReady, status: 'False', reason: RevisionMissing, message: no ready Revision}
  - {type: Ready, status: 'False', reason: RevisionMissing, message: no ready Revision}
expect: Progressing
---
apiVersion: serving.knative.dev/v1
kind: Service
metadata: {name: waiting-for-a-node}
status:
  conditions:
  - {type: ConfigurationsReady, status: 'False', reason: RevisionFailed, message: 0/3 nodes are available}
  - {type: Ready, status: 'False', reason: RevisionMissing}
expect: Progressing
says: nodes are available
---
apiVersion: serving.knative.dev/v1
kind: Configuration
metadata: {name: revision-failed}
status: {conditions: [{type: Ready, status: 'False', reason: RevisionFailed, message: exit 1}]}
expect: Failed
says: exit 1
---
apiVersion: serving.knative.dev/v1
kind: Revision
metadata: {name: scaled-to-zero}
status:
  actualReplicas: 0
  desiredReplicas: 0
  conditions: [{type: Active, status: 'False', reason: NoTraffic}, {type: Ready, status: 'True'}]
expect: Ready
---
apiVersion: serving.knative.dev/v1
kind: Revision
metadata: {name: past-its-deadline}
status:
  conditions:
  - {type: Ready, status: 'False', reason: ProgressDeadlineExceeded, message: Initial scale was never achieved}
expect: Failed
says: never achieved
---
apiVersion: serving.knative.dev/v1
kind: Revision
metadata: {name: unschedulable}
status: {conditions: [{type: Ready, status: 'False', reason: Unschedulable}]}
expect: Progressing
---
apiVersion: serving.knative.dev/v1
kind: Route
metadata: {name: target-not-created-yet}
status:
  conditions:
  - {type: Ready, status: 'False', reason: RevisionMissing, message: Revision "web-2" referenced in traffic not found.}
expect: Progressing
says: not found
---
apiVersion: serving.knative.dev/v1
kind: Route
metadata: {name: target-failed}
status:
  conditions:
  - {type: Ready, status: 'False', reason: RevisionMissing, message: Revision "web-2" failed to become ready.}
expect: Failed
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata: {name: subscribed}
status:
  conditions:
  - {type: DeadLetterSinkResolved, status: 'True', reason: DeadLetterSinkNotConfigured}
  - {type: Ready, status: 'True'}
expect: Ready
---
apiVersion: eventing.knative.dev/v1
kind: Trigger
metadata: {name: broker-not-created-yet}
status:
  conditions: [{type: Ready, status: 'False', reason: BrokerDoesNotExist, message: Broker "main" does not exist}]
expect: Progressing
says: does not exist
---
apiVersion: sources.knative.dev/v1
kind: PingSource
metadata: {name: edited-source, generation: 2}
status: {observedGeneration: 1, conditions: [{type: Ready, status: 'True'}]}
expect: Progressing
says: stale
---
apiVersion: operator.knative.dev/v1beta1
kind: KnativeServing
metadata: {name: installed}
status: {conditions: [{type: Ready, status: 'True'}]}
expect: Ready
---
apiVersion: operator.knative.dev/v1beta1
kind: KnativeServing
metadata: {name: install-is-retried}
status:
  conditions:
  - {type: InstallSucceeded, status: 'False', reason: Error}
  - {type: Ready, status: 'False', reason: Error, message: Install failed}
expect: Progressing
says: Install failed
---
apiVersion: operator.knative.dev/v1beta1
kind: KnativeEventing
metadata: {name: skips-a-version}
status:
  conditions:
  - {type: VersionMigrationEligible, status: 'False', reason: Error, message: Version migration is not eligible}
  - {type: Ready, status: 'False', reason: NotReady, message: Waiting on deployments}
expect: Failed
says: not eligible
