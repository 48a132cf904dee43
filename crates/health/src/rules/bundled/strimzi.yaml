# Strimzi: StatusUtils.java at 058ec52, KafkaRebalanceState.java at 4c400c8, KafkaNodePoolStatus.java at 06214cf,
# TopicOperatorException.java at 15e56dc, ResourceAnnotations.java at 024cdf0. The warnings about storage and scaling
# down are from copies of the cluster operator whose commit is not known.

# An error is NotReady=True with an exception's name for its reason, or for a topic Ready=False. All are retried, but an
# invalid spec stays so, unless it only lacks a Secret. Beside Ready=True, a warning may say that an edit was left out.
- apiVersion: kafka.strimzi.io/v1beta2
  held: >-
    metadata.?annotations[?'strimzi.io/pause-reconciliation'].orValue('') == 'true'
    || kind == 'KafkaTopic' && metadata.?annotations[?'strimzi.io/managed'].orValue('') == 'false'
  failed: >-
    status.isTrue('NotReady') && status.condition('NotReady').reason == 'InvalidResourceException'
      && !status.condition('NotReady').message.lowerAscii().contains('secret')
    || status.isFalse('Ready') && status.condition('Ready').reason in ['NotSupported', 'ResourceConflict']
    || status.?conditions.orValue([]).exists(c, c.?message.orValue('').contains('storage changes will be ignored'))
  current: >-
    status.isTrue('Ready') && !status.isTrue('NotReady') && !has(status.replicasChange)
    && !status.?conditions.orValue([]).exists(c, c.?reason.orValue('') == 'ScaleDownPreventionCheck')
    && ([status.?connectorStatus.orValue({})] + status.?connectors.orValue([]))
         .all(c, ([c.?connector.orValue({})] + c.?tasks.orValue([]))
           .all(part, !(part.?state.orValue('') in ['FAILED', 'UNASSIGNED', 'RESTARTING'])))
  reason: "status.isTrue('NotReady') ? status.condition('NotReady').reason : ''"
  message: >-
    metadata.?annotations[?'strimzi.io/pause-reconciliation'].orValue('') == 'true' ? 'its reconciliation is paused'
    : metadata.?annotations[?'strimzi.io/managed'].orValue('') == 'false' ? 'it is not managed'
    : (status.?conditions.orValue([]).map(c, c.?message.orValue(''))
       + [has(status.replicasChange) ? 'the change of replicas is ' + status.replicasChange.?state.orValue('pending') : '']
       + ([status.?connectorStatus.orValue({})] + status.?connectors.orValue([]))
         .filter(c, ([c.?connector.orValue({})] + c.?tasks.orValue([])).exists(part, part.?state.orValue('RUNNING') != 'RUNNING'))
         .map(c, 'connector ' + c.?name.orValue('') + ' has parts that are not running')
      ).filter(part, part != '').join('; ')

# Kafka Connect leaves a connector or task failed unless autoRestart is on, and older operators say Ready all the same.
# The trace may quote the configuration, so it is not shown.
- apiVersion: kafka.strimzi.io/v1beta2
  kind: KafkaConnector
  when: >-
    metadata.?annotations[?'strimzi.io/pause-reconciliation'].orValue('') != 'true'
    && (spec.?pause.orValue(false) || spec.?state.orValue('running') != 'running'
        || ([status.?connectorStatus.?connector.orValue({})] + status.?connectorStatus.?tasks.orValue([]))
             .exists(part, part.?state.orValue('') == 'FAILED'))
  held: spec.?pause.orValue(false) || spec.?state.orValue('running') != 'running'
  failed: "!(has(spec.autoRestart) && spec.autoRestart.?enabled.orValue(true))"
  current: false
  message: >-
    spec.?pause.orValue(false) || spec.?state.orValue('running') != 'running' ? 'its spec says not to run'
    : (status.connectorStatus.?tasks.orValue([]).filter(t, t.?state.orValue('') == 'FAILED').map(t, 'task ' + string(t.id))
       + ['the connector'])[0] + ' has failed; the trace is in status.connectorStatus'

# A pool has no Ready of its own. Its status is written as its Kafka is reconciled, and its errors are the Kafka's.
- apiVersion: kafka.strimzi.io/v1beta2
  kind: KafkaNodePool
  current: >-
    has(status.observedGeneration) && !status.isTrue('NotReady')
    && status.?replicas.orValue(0) == spec.?replicas.orValue(0)
  message: "string(status.?replicas.orValue(0)) + ' of ' + string(spec.?replicas.orValue(0)) + ' nodes; its Kafka reports on their health'"

# The state is the type of the one condition that is True. A proposal waits for approval, and an error for a refresh.
- apiVersion: kafka.strimzi.io/v1beta2
  kind: KafkaRebalance
  held: >-
    status.isTrue('ReconciliationPaused') || status.isTrue('Stopped')
    || status.isTrue('ProposalReady') && !metadata.?annotations[?'strimzi.io/rebalance'].hasValue()
       && metadata.?annotations[?'strimzi.io/rebalance-auto-approval'].orValue('') != 'true'
  inProgress: metadata.?annotations[?'strimzi.io/rebalance'].orValue('') == 'refresh'
  failed: status.isTrue('NotReady')
  current: status.isTrue('Ready')
  message: >-
    status.isTrue('ProposalReady') ? 'its proposal is ready; the annotation strimzi.io/rebalance=approve starts it'
    : status.?conditions.orValue([]).map(c, c.type + (has(c.message) ? ': ' + c.message : '')).join('; ')

# A template for automatic rebalancing is never run itself.
- apiVersion: kafka.strimzi.io/v1beta2
  kind: KafkaRebalance
  when: metadata.?annotations[?'strimzi.io/rebalance-template'].orValue('') == 'true'
  ignoreObservedGeneration: true
  current: true
  message: "'it is a template, and has no progress to report'"
