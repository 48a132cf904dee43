# RabbitMQ, API v1beta1: cluster-operator's rabbitmqcluster_controller.go at 0183e91, reconcile_scale_down.go at
# 0c21813, all_replicas_ready.go at 34988bc, and a copy of the first whose commit is not known for the pause label.
# messaging-topology-operator's topology_controller.go at 62f01be.

# Topology objects are declared again after an error, unless the cluster does not admit their namespace. The generation
# moves only on success, so an error is the better message.
- apiVersion: rabbitmq.com/v1beta1
  observedGeneration: "status.isTrue('Ready') ? status.?observedGeneration.orValue(0) : 0"
  failed: status.isFalse('Ready') && status.condition('Ready').message.contains('not allowed to reference')
  current: status.isTrue('Ready')

# A cluster has no Ready, and NoWarnings is only advice. It cannot be scaled down. That refusal lingers after the count
# is put back, until the next reconciliation ends.
- apiVersion: rabbitmq.com/v1beta1
  kind: RabbitmqCluster
  held: metadata.?labels[?'rabbitmq.com/pauseReconciliation'].orValue('') == 'true'
  observedGeneration: "status.isFalse('ReconcileSuccess') ? 0 : status.?observedGeneration.orValue(0)"
  failed: >-
    status.isFalse('ReconcileSuccess') && status.condition('ReconcileSuccess').reason == 'UnsupportedOperation'
    && !status.condition('ReconcileSuccess').message.contains('from ' + string(spec.?replicas.orValue(1)) + ' nodes')
  current: >-
    spec.?replicas.orValue(1) == 0 ? status.isTrue('ReconcileSuccess')
    : status.isTrue('AllReplicasReady') && status.isTrue('ClusterAvailable')
      && status.condition('ReconcileSuccess').status in ['', 'True']
  available: status.isTrue('ClusterAvailable')
  reason: >-
    ['ReconcileSuccess', 'AllReplicasReady'].filter(t, status.isFalse(t)).map(t, status.condition(t).reason)[?0].orValue('')
  message: >-
    metadata.?labels[?'rabbitmq.com/pauseReconciliation'].orValue('') == 'true' ? 'its reconciliation is paused'
    : ['ReconcileSuccess', 'AllReplicasReady', 'ClusterAvailable'].filter(t, !status.isTrue(t))
        .map(t, status.condition(t).message).filter(part, part != '')[?0]
        .orValue(status.isTrue('AllReplicasReady') ? 'all its pods are ready' : 'its pods are not ready yet')
