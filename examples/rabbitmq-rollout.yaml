# RabbitMQ with quorum queues. The operator needs rbac.exec. Apply this, and then run `trueup adopt sts/rabbitmq`.
apiVersion: trueup.dev/v1alpha1
kind: StatefulRollout
metadata: {name: rabbitmq}
spec:
  statefulSets: [rabbitmq]
  driver:
    exec:
      showReason: true
      timeout: 1m
      # Fails while some queue or stream would lose its quorum without this node. It also holds until the last
      # replacement's queues are back.
      gate: {command: [rabbitmq-queues, check_if_node_is_quorum_critical]}
      # Moves its leaders and its clients to the other nodes.
      drain: {command: [rabbitmq-upgrade, drain]}
      undo: {command: [rabbitmq-upgrade, revive]}
      verify: {command: [rabbitmq-diagnostics, check_port_listener, "5672"]}
