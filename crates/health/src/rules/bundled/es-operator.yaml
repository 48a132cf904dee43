# Zalando's es-operator: pkg/apis/zalando.org/v1/types.go at 2895705.

# Zalando's status only repeats the count that it asked for, so the StatefulSet is the evidence.
- apiVersion: zalando.org/v1
  kind: ElasticsearchDataSet
  when: "!status.?conditions.orValue([]).exists(c, c.type == 'Ready')"
  unknown: >-
    ownedWorkloads == 0 && status.?observedGeneration.orValue(0) == metadata.?generation.orValue(0)
    && status.?replicas.orValue(0) == spec.?replicas.orValue(status.?replicas.orValue(0))
  current: >-
    ownedWorkloads > 0 && has(status.observedGeneration)
    && (spec.?scaling.?enabled.orValue(false) || !has(spec.replicas) || status.?replicas.orValue(0) == spec.replicas)
  message: >-
    'its StatefulSet is sized for ' + string(status.?replicas.orValue(0)) + ' pods'
    + (ownedWorkloads == 0 ? ', but is not at hand, and the status cannot tell whether they run' : '')
