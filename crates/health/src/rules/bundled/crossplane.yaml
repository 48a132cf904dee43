# Crossplane: conditions.go of apis/pkg/v1, apis/apiextensions/v1 and apis/ops/v1alpha1 at 0a16180,
# pkg/manager/reconciler.go at 016c620. crossplane-runtime's condition.go at bab993d, and upjet's conditions.go at
# 113c292.

# A managed resource's Ready says that the external one is usable, and the other conditions that it matches the spec.
# Errors are retried without end, but two need a person: a creation whose result was lost, and an edit that takes a
# replacement.
- &managed
  apiVersion: "*.crossplane.io/v1"
  when: has(spec.forProvider) || has(spec.providerConfigRef)
  held: metadata.?annotations[?'crossplane.io/paused'].orValue('') == 'true' || spec.?managementPolicies.orValue(['*']) == []
  observedGeneration: >-
    status.condition('Synced').observedGeneration > 0 ? status.condition('Synced').observedGeneration
    : status.?observedGeneration.orValue(0)
  failed: >-
    status.isFalse('Synced') && ['cannot determine creation result', 'requires replacing it']
      .exists(words, status.condition('Synced').message.contains(words))
  current: >-
    status.isTrue('Ready') && !['Synced', 'AsyncOperation', 'LastAsyncOperation'].exists(t, status.isFalse(t))
    && !(status.condition('UpToDate').reason in ['UpdateRequested', 'UpdateFailed'])
  available: status.isTrue('Ready')
  reason: >-
    ['Synced', 'LastAsyncOperation', 'AsyncOperation'].filter(t, status.isFalse(t)).map(t, status.condition(t).reason)[?0].orValue('')
  message: >-
    metadata.?annotations[?'crossplane.io/paused'].orValue('') == 'true' ? 'the annotation crossplane.io/paused is set'
    : ['Synced', 'LastAsyncOperation', 'AsyncOperation', 'UpToDate', 'Ready'].filter(t, status.isFalse(t) || t == 'Ready' && status.isTrue(t))
      .map(t, t + ' is ' + status.condition(t).status + ': '
        + (status.condition(t).message != '' ? status.condition(t).message : status.condition(t).reason)).join('; ')
- {<<: *managed, apiVersion: "*.upbound.io/v1"}

# A package's conditions are those of the image in `currentIdentifier`. Pulls and runtimes are retried.
- apiVersion: pkg.crossplane.io/v1
  kind: [Provider, Configuration, Function]
  held: >-
    metadata.?annotations[?'crossplane.io/paused'].orValue('') == 'true'
    || spec.?revisionActivationPolicy.orValue('') == 'Manual' && status.condition('Installed').reason == 'InactivePackageRevision'
  observedGeneration: status.condition('Installed').observedGeneration
  current: >-
    status.isTrue('Installed') && status.isTrue('Healthy')
    && (!has(status.currentIdentifier) || status.currentIdentifier == spec.?package.orValue(status.currentIdentifier))
  reason: "['Installed', 'Healthy'].filter(t, status.isFalse(t)).map(t, status.condition(t).reason)[?0].orValue('')"
  message: >-
    metadata.?annotations[?'crossplane.io/paused'].orValue('') == 'true' ? 'the annotation crossplane.io/paused is set'
    : [!status.isTrue('Installed') ? 'it is not installed'
       : status.?currentIdentifier.orValue('it') + ' is installed' + (status.isTrue('Healthy') ? '' : ', but not healthy'),
       status.condition(status.isTrue('Installed') ? 'Healthy' : 'Installed').message].filter(part, part != '').join(': ')

# A definition that names a claim must be offered as well as established.
- apiVersion: apiextensions.crossplane.io/v1
  kind: CompositeResourceDefinition
  observedGeneration: status.condition('Established').observedGeneration
  current: status.isTrue('Established') && (!has(spec.claimNames) || status.isTrue('Offered'))
  message: >-
    !status.isTrue('Established') ? 'its kind is not established yet; its Events say why'
    : has(spec.claimNames) && !status.isTrue('Offered') ? 'its claim is not offered yet; its Events say why' : 'its kind is served'

# Only newer versions check a revision's pipeline, and they do so again when a function changes.
- apiVersion: apiextensions.crossplane.io/v1
  kind: CompositionRevision
  inProgress: status.isFalse('ValidPipeline')
  current: true
  message: "status.isFalse('ValidPipeline') ? status.condition('ValidPipeline').message : 'it exists, and nothing objects to it'"

# These make Operations, and are done once they are set to. The generic rule reads an Operation's Succeeded.
- apiVersion: ops.crossplane.io/v1alpha1
  kind: [CronOperation, WatchOperation]
  held: metadata.?annotations[?'crossplane.io/paused'].orValue('') == 'true'
  observedGeneration: "status.condition(kind == 'CronOperation' ? 'Scheduling' : 'Watching').observedGeneration"
  failed: status.condition('Scheduling').reason == 'ScheduleInvalid'
  current: (status.isTrue('Scheduling') || status.isTrue('Watching')) && !status.isFalse('Synced')
  reason: "status.condition(kind == 'CronOperation' ? 'Scheduling' : 'Watching').reason"
  message: "['Scheduling', 'Watching', 'Synced'].map(t, status.condition(t).message).filter(part, part != '').join('; ')"

# Configuration has no status, or only a count of its users. Where it has conditions, the generic rule reads them.
- &configuration
  apiVersion: "*.crossplane.io/v1"
  kind: [ProviderConfig, ClusterProviderConfig, ProviderConfigUsage, ClusterProviderConfigUsage, StoreConfig]
  when: size(status.?conditions.orValue([])) == 0
  current: true
  message: "'it exists, and its kind has no progress to report'"
- {<<: *configuration, apiVersion: "*.upbound.io/v1"}
- {<<: *configuration, apiVersion: apiextensions.crossplane.io/v1, kind: [Composition, EnvironmentConfig]}
- {<<: *configuration, apiVersion: pkg.crossplane.io/v1, kind: [DeploymentRuntimeConfig, ControllerConfig, ImageConfig]}
