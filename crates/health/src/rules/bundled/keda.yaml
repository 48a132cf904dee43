# KEDA, API v1alpha1: scaledobject_types.go at 01ee1d3, condition_types.go at 247900e, scaledobject_controller.go at
# 00015cc, pkg/fallback/fallback.go at 0581ff7. HPAActive is from the tests of pkg/scaling/executor, in a later copy
# whose commit is not known.

# Ready stays True while a trigger fails and a fixed count stands in. Fallback and `health` are no longer updated once
# spec.fallback is gone. Active only says whether there is work. A target or a credential may yet arrive.
- apiVersion: keda.sh/v1alpha1
  kind: [ScaledObject, ScaledJob]
  held: >-
    status.isTrue('Paused') || metadata.?annotations[?'autoscaling.keda.sh/paused-replicas'].hasValue()
    || metadata.?annotations[?'autoscaling.keda.sh/paused'].orValue('') == 'true'
  failed: status.isFalse('Ready') && status.condition('Ready').message.contains('Replica Counts specification')
  current: >-
    status.isTrue('Ready') && !status.isFalse('HPAActive')
    && !(has(spec.fallback) && (status.isTrue('Fallback') || status.?externalMetricNames.orValue([])
           .exists(metric, status.?health[?metric].?status.orValue('') == 'Failing')))
  reason: "has(spec.fallback) && status.isTrue('Fallback') ? status.condition('Fallback').reason : ''"
  message: >-
    status.isTrue('Paused') || metadata.?annotations[?'autoscaling.keda.sh/paused-replicas'].hasValue()
      || metadata.?annotations[?'autoscaling.keda.sh/paused'].orValue('') == 'true' ? 'an annotation has paused its scaling'
    : ([has(spec.fallback) && status.isTrue('Fallback') ? status.condition('Fallback').message : '',
        status.isFalse('HPAActive') ? status.condition('HPAActive').message : '']
       + status.?externalMetricNames.orValue([])
         .filter(metric, has(spec.fallback) && status.?health[?metric].?status.orValue('') == 'Failing').map(metric, metric + ' is failing')
      ).filter(part, part != '').join('; ')

# Their status only lists who uses them.
- apiVersion: keda.sh/v1alpha1
  kind: [TriggerAuthentication, ClusterTriggerAuthentication]
  current: true
  message: "'it exists, and its kind has no progress to report'"
