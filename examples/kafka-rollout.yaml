# UNTESTED: no Kafka server was at hand. It is for brokers whose controllers have a StatefulSet of their own, and it
# doesn't guard the controllers' quorum. The operator needs rbac.exec. Apply this, and then run
# `trueup adopt sts/kafka-broker`. With authentication, add --command-config to both commands.
apiVersion: trueup.dev/v1alpha1
kind: StatefulRollout
metadata: {name: kafka-broker}
spec:
  statefulSets: [kafka-broker]
  # A broker can take long to catch up.
  progressDeadline: 1h
  driver:
    exec:
      showReason: true
      timeout: 1m
      # No partition may lack a replica, or be left below min.insync.replicas. The tool exits with 0 either way, and so
      # needs a shell. There is no drain, as a broker hands over its leaders on SIGTERM.
      gate:
        command:
          - sh
          - -ec
          - |
            for fault in under-replicated at-min-isr; do
              found=$(kafka-topics.sh --bootstrap-server localhost:9092 --describe --$fault-partitions)
              [ -z "$found" ] || { echo "$found"; exit 1; }
            done
      verify:
        command:
          - sh
          - -ec
          - |
            found=$(kafka-topics.sh --bootstrap-server localhost:9092 --describe --under-replicated-partitions)
            [ -z "$found" ] || { echo "$found"; exit 1; }
