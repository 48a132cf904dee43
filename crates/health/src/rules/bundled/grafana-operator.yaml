# The Grafana Operator, version 5: controllers/controller_shared.go at 00ebd92 and grafana_controller.go at 00d5f99, and
# a later copy of the latter whose commit is not known.

# Dashboards, data sources, folders and alerting each have a condition such as DashboardSynchronized, which is left as
# it was when a later spec is refused. Early versions have only a hash of what they sent. A spec also counts as invalid
# while a ConfigMap or Secret that it names is absent.
- apiVersion: grafana.integreatly.org/v1beta1
  observedGeneration: >-
    [status.?conditions.orValue([]).map(c, c.?observedGeneration.orValue(0))]
      .map(seen, metadata.?generation.orValue(0) in seen ? metadata.?generation.orValue(0) : (seen + [0])[0])[0]
  held: &suspended spec.?suspend.orValue(false)
  failed: >-
    ['InvalidSpec', 'NotificationPolicyLoopDetected'].exists(name, status.isTrue(name)
      && status.condition(name).observedGeneration in [0, metadata.?generation.orValue(0)]
      && !status.condition(name).message.contains('not found'))
  current: >-
    !status.?NoMatchingInstances.orValue(false)
    && !['NoMatchingInstance', 'NoMatchingFolder', 'InvalidSpec'].exists(name, status.isTrue(name))
    && (size(status.?conditions.orValue([])) > 0
        ? status.conditions.exists(c, c.type.endsWith('Synchronized') && c.status == 'True'
            && c.?observedGeneration.orValue(0) in [0, metadata.?generation.orValue(0)])
        : has(status.hash) && !has(status.lastMessage))
  message: >-
    spec.?suspend.orValue(false) ? 'spec.suspend is set'
    : (status.?conditions.orValue([]).filter(c, (c.status == 'True') != c.type.endsWith('Synchronized'))
         .map(c, c.type + ': ' + c.?message.orValue(''))
       + (status.?NoMatchingInstances.orValue(false) ? ['no Grafana matches its instanceSelector'] : [])
       + [status.?lastMessage].unwrapOpt()
       + status.?conditions.orValue([]).map(c, c.?message.orValue(c.type + ' is ' + c.status))
       + [has(status.hash) ? 'it was sent to Grafana' : 'the operator has not applied it yet'])[0]

# A stage that has failed is tried again.
- apiVersion: grafana.integreatly.org/v1beta1
  kind: Grafana
  observedGeneration: status.condition('GrafanaReady').observedGeneration
  held: *suspended
  current: status.?stage.orValue('') == 'complete' && status.?stageStatus.orValue('') == 'success'
  message: >-
    spec.?suspend.orValue(false) ? 'spec.suspend is set'
    : !has(status.stage) ? 'the operator has not reconciled it yet'
    : ['stage ' + status.stage, status.?stageStatus.orValue(''), status.?lastMessage.orValue('')]
        .filter(part, part != '').join(': ')
