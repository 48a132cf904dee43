# Elastic Cloud on Kubernetes: elasticsearch/v1/status.go at 0954820, common/status.go at 0529d50, common/unmanaged.go
# at 0d80df8, beat/common/health.go at 27a7276, logstash_types.go at 005d417, stackconfigpolicy_types.go at 0cc3373.

# The phase is about the operator's work, and the health about the shards. One node can never place a replica, so yellow
# is as far as it gets. `version` is the oldest that runs.
- apiVersion: elasticsearch.k8s.elastic.co/v1
  kind: Elasticsearch
  held: &unmanaged metadata.?annotations[?'eck.k8s.elastic.co/managed'].orValue('') == 'false'
  failed: status.?phase.orValue('') in ['Invalid', 'Stalled']
  current: >-
    status.?phase.orValue('') == 'Ready' && !status.isFalse('ReconciliationComplete')
    && (status.?health.orValue('') == 'green' || status.?health.orValue('') == 'yellow' && status.?availableNodes.orValue(0) == 1)
    && status.?availableNodes.orValue(0) >= spec.?nodeSets.orValue([]).map(set, set.?count.orValue(0)).sum()
    && (!has(status.version) || status.version == spec.?version.orValue(status.version))
  available: status.?health.orValue('') in ['green', 'yellow']
  message: >-
    ([metadata.?annotations[?'eck.k8s.elastic.co/managed'].orValue('') == 'false' ? 'it is not managed' : '',
      'phase is ' + status.?phase.orValue('not set'), 'health is ' + status.?health.orValue('unknown'),
      string(status.?availableNodes.orValue(0)) + ' of '
        + string(spec.?nodeSets.orValue([]).map(set, set.?count.orValue(0)).sum()) + ' nodes available',
      has(status.version) ? 'version ' + status.version + ' runs' : '',
      status.isFalse('ReconciliationComplete') ? status.condition('ReconciliationComplete').message : '']
     + status.?inProgressOperations.?downscale.?nodes.orValue([]).map(node, node.?explanation.orValue(''))
    ).filter(part, part != '').join('; ')

# For a Deployment, green only means that enough pods are available, of whatever version. Older Logstashes have no
# health. An association with another resource is retried.
- apiVersion: "*.k8s.elastic.co/v1"
  kind: [Kibana, ApmServer, EnterpriseSearch, ElasticMapsServer, Beat, Agent, Logstash]
  held: *unmanaged
  current: >-
    (has(status.health) ? status.health == 'green' : kind == 'Logstash' && has(status.expectedNodes))
    && status.?availableNodes.orValue(0) >= spec.?count.orValue(status.?expectedNodes.orValue(0))
    && (!has(status.version) || status.version == spec.?version.orValue(status.version))
    && !status.exists(field, field.endsWith('ssociationStatus') && status[field] in ['Pending', 'Failed'])
  available: status.?availableNodes.orValue(0) > 0
  message: >-
    ([metadata.?annotations[?'eck.k8s.elastic.co/managed'].orValue('') == 'false' ? 'it is not managed' : '',
      has(status.health) ? 'health is ' + status.health : '',
      string(status.?availableNodes.orValue(0)) + ' of '
        + string(spec.?count.orValue(status.?expectedNodes.orValue(0))) + ' pods available',
      has(status.version) ? 'version ' + status.version + ' runs' : '']
     + ['associationStatus', 'elasticsearchAssociationStatus', 'kibanaAssociationStatus', 'fleetServerAssociationStatus']
         .filter(field, status[?field].orValue('') in ['Pending', 'Failed']).map(field, field + ' is ' + status[field])
    ).filter(part, part != '').join('; ')

# The phase is the worst among the resources that it configures, and their errors are in `details`.
- apiVersion: stackconfigpolicy.k8s.elastic.co/v1alpha1
  kind: StackConfigPolicy
  failed: status.?phase.orValue('') in ['Invalid', 'Conflict']
  current: status.?phase.orValue('') == 'Ready' && status.?ready.orValue(0) == status.?resources.orValue(0)
  message: >-
    (['phase is ' + status.?phase.orValue('not set'), status.?readyCount.orValue('0/0') + ' resources configured']
     + ['elasticsearch', 'kibana'].map(k, status.?details[?k].orValue({}))
         .map(each, each.map(name, each[name].?error.?message.orValue('')).filter(error, error != '').join('; '))
    ).filter(part, part != '').join('; ')
