# Config Connector, the code that all its API versions share: pkg/controller/lifecyclehandler/handler.go at 06c53f5, and
# pkg/k8s/constants.go at 0196744.

# Every error is retried, and most can pass: an API is enabled, a permission spreads, a dependency appears. These
# cannot: a Secret without the key, a resource that another namespace manages, and an edit of an immutable field.
# The operator's own kinds have a `healthy` flag instead, which the generic rule reads.
- apiVersion: "*.cnrm.cloud.google.com/v1beta1"
  when: "!has(status.healthy)"
  failed: >-
    status.isFalse('Ready') && (
      status.condition('Ready').reason in ['DependencyInvalid', 'ManagementConflict']
      || status.condition('Ready').message.contains('cannot make changes to immutable field')
      || status.condition('Ready').message.contains('would require recreation'))
  current: status.isTrue('Ready')
  message: "has(status.conditions) ? status.condition('Ready').message : 'its controller has not seen it yet'"
