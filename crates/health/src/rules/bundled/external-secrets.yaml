# External Secrets Operator, API v1: externalsecret_types.go at 0126c16, externalsecret_controller.go at dc71c28,
# secretstore/common.go at 03ba183, clusterexternalsecret/util.go at 3b75056.

# `syncedResourceVersion` begins with the generation that was last synced. It stays behind after an error, which is then
# the better message, and for a Secret that is written only once. Ready is also True when there is no Secret at all.
- apiVersion: external-secrets.io/v1
  kind: [ExternalSecret, PushSecret]
  observedGeneration: >-
    status.isTrue('Ready') && status.?syncedResourceVersion.orValue('').contains('-')
      && spec.?refreshPolicy.orValue('') != 'CreatedOnce' && !spec.?target.?immutable.orValue(false)
    ? status.syncedResourceVersion.split('-')[0] : '0'
  current: status.isTrue('Ready') && !(status.condition('Ready').reason in ['SecretMissing', 'SecretDeleted'])
  reason: status.condition('Ready').reason
  message: status.condition('Ready').message

# A store is validated again and again, so no error is final.
- apiVersion: external-secrets.io/v1
  kind: [SecretStore, ClusterSecretStore]
  current: status.isTrue('Ready')

# These only make an object in each namespace. Older versions leave Ready=True beside a namespace that failed.
- apiVersion: external-secrets.io/v1
  kind: [ClusterExternalSecret, ClusterPushSecret]
  current: status.isTrue('Ready') && size(status.?failedNamespaces.orValue([])) == 0
  message: "status.?failedNamespaces.orValue([]).map(f, f.namespace + ': ' + f.?reason.orValue('it failed')).join('; ')"

# A generator is only read when an ExternalSecret uses it.
- apiVersion: generators.external-secrets.io/v1alpha1
  when: size(status.?conditions.orValue([])) == 0
  current: true
  message: "'it exists, and its kind has no progress to report'"
