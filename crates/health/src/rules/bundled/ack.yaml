# AWS Controllers for Kubernetes. runtime: apis/core/v1alpha1/conditions.go at 0e3ba69, pkg/condition/condition.go at
# 0c92499, and pkg/runtime/{reconciler,field_export_reconciler}.go at 00ef713 and 042adaf.

# Older controllers call a resource synced when its error is terminal, or when they ignore an edit of an immutable
# field. A reference is False, not Unknown, only if its target is terminal. `reason` holds an error's text, not a word.
- &resource
  apiVersion: "*.services.k8s.aws/v1alpha1"
  failed: >-
    status.isTrue('ACK.Terminal') || status.isFalse('ACK.ReferencesResolved')
    || status.isTrue('ACK.Advisory') && status.condition('ACK.Advisory').message.startsWith('Immutable')
  current: >-
    (status.isTrue('ACK.ResourceSynced') || status.isTrue('Ready')) && !status.isTrue('ACK.Recoverable')
    && ['Ready', 'ACK.ResourceSynced', 'ACK.ReferencesResolved', 'ACK.LateInitialized']
         .all(name, status.condition(name).status in ['', 'True'])
  reason: >-
    status.isTrue('ACK.Terminal') ? 'Terminal' : status.isTrue('ACK.Recoverable') ? 'Recoverable'
    : status.condition('ACK.ReferencesResolved').status in ['False', 'Unknown'] ? 'ReferencesNotResolved'
    : status.isTrue('ACK.Advisory') ? 'Advisory'
    : status.isTrue('ACK.ResourceSynced') ? 'ResourceSynced' : 'ResourceNotSynced'
  message: >-
    ((['ACK.Terminal', 'ACK.Recoverable', 'ACK.Advisory'].filter(name, status.isTrue(name))
      + ['ACK.ReferencesResolved', 'ACK.LateInitialized']
          .filter(name, status.condition(name).status in ['False', 'Unknown'])
      + ['ACK.ResourceSynced', 'Ready'].filter(name, status.condition(name).status != '')
     ).map(name, status.condition(name))
      .map(c, [c.type + ' is ' + c.status, c.message, c.reason].filter(part, part != '').join(': '))
     + [has(status.conditions) ? 'no error is reported' : 'its controller has not synced it yet'])[0]

- apiVersion: services.k8s.aws/v1alpha1
  kind: AdoptedResource
  current: status.isTrue('ACK.Adopted')
  message: "status.isTrue('ACK.Adopted') ? 'it is adopted' : status.condition('ACK.Adopted').message"

# An export that has worked leaves an empty list of conditions.
- <<: *resource
  apiVersion: services.k8s.aws/v1alpha1
  kind: FieldExport
  current: has(status.conditions) && size(status.conditions) == 0
  reason: "status.isTrue('ACK.Terminal') ? 'Terminal' : ''"
