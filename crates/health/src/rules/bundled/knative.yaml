# Knative. serving: pkg/apis/serving/v1/{revision,service,route}_lifecycle.go at 05b7ca7, 08fe96c and 0d747a1, and
# pkg/reconciler/{configuration,revision} at 0697d08 and 0217cb3. eventing: pkg/apis/eventing/v1/trigger_lifecycle.go at
# 06a4aff, and that of the v1 Broker, Subscription and PingSource and the v1beta2 EventType at 13e5137, 138a83d, 15f886c
# and 05c9aa3. operator: pkg/apis/operator/v1beta1/knativeserving_lifecycle.go at 0f96935.

# Ready sums up every condition that counts. In Eventing it is False whenever a Broker or a sink has yet to appear.
- apiVersion: "*.knative.dev/v1"
  when: has(status.conditions)
  current: status.isTrue('Ready')
  message: >-
    status.condition('Ready').message != '' ? status.condition('Ready').message
    : status.isTrue('Ready') ? 'Ready is True' : 'it is not ready yet'

# Serving's Ready is Unknown while it works, and False once it has given up. Two things that it calls failures can
# pass: a pod that waits for a node, and a Route's view of the last revision while the next is being deployed.
- apiVersion: serving.knative.dev/v1
  kind: [Service, Configuration, Revision, Route]
  failed: >-
    status.isFalse('Ready')
    && !status.conditions.exists(c, c.?reason.orValue('') == 'Unschedulable'
                                    || c.?message.orValue('').contains('nodes are available'))
    && (kind == 'Revision' || status.conditions.exists(c, c.status == 'False' && (
          c.?reason.orValue('') in ['RevisionFailed', 'RevisionNameTaken', 'NotOwned', 'CertificateNotOwned']
          || c.?reason.orValue('') == 'RevisionMissing' && !c.?message.orValue('').endsWith('not found.')
             && status.condition('ConfigurationsReady').status != 'Unknown')))
  current: >-
    status.isTrue('Ready')
    && status.?latestReadyRevisionName.orValue('') == status.?latestCreatedRevisionName.orValue('')
  available: status.isTrue('Ready') || status.isTrue('RoutesReady')
  # When a Service's first revision fails, Ready may tell only of the Route.
  message: >-
    status.isFalse('ConfigurationsReady') ? status.condition('ConfigurationsReady').message
    : !status.isTrue('Ready') && status.condition('Ready').message != '' ? status.condition('Ready').message
    : status.?latestReadyRevisionName.orValue('') != status.?latestCreatedRevisionName.orValue('')
      ? 'revision ' + status.?latestCreatedRevisionName.orValue('') + ' is not ready'
    : status.isTrue('Ready') ? 'Ready is True' : 'it is being deployed'

# The operator retries a failed installation, but refuses to skip a minor version.
- apiVersion: operator.knative.dev/v1beta1
  kind: [KnativeServing, KnativeEventing]
  failed: status.isFalse('VersionMigrationEligible')
  current: status.isTrue('Ready')
  message: >-
    (['VersionMigrationEligible', 'Ready'].map(name, status.condition(name).message).filter(text, text != '')
     + [status.isTrue('Ready') ? 'it is installed' : 'it is being installed'])[0]
