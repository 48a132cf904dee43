# Argo CD, API v1alpha1: controller/appcontroller.go at 001c227, applicationset_controller.go at 000890f.

# An Application must be healthy and synced. Errors are conditions with no status: a comparison is retried, while a spec
# that its project forbids and an automated sync that gave up are not. Degraded stands unless a sync is on its way.
- apiVersion: argoproj.io/v1alpha1
  kind: Application
  held: >-
    metadata.?annotations[?'argocd.argoproj.io/skip-reconcile'].orValue('') == 'true'
    || !status.?conditions.orValue([]).exists(c, c.type.endsWith('Error'))
       && (status.?health.?status.orValue('') == 'Suspended' && status.?sync.?status.orValue('') == 'Synced'
           || status.?sync.?status.orValue('') == 'OutOfSync' && status.?health.?status.orValue('') != 'Degraded'
              && status.?operationState.?phase.orValue('') != 'Running'
              && !(spec.?syncPolicy.?automated.hasValue() && spec.syncPolicy.automated.?enabled.orValue(true)))
  inProgress: >-
    status.?operationState.?phase.orValue('') in ['Running', 'Terminating']
    || metadata.?annotations[?'argocd.argoproj.io/refresh'].hasValue()
  failed: >-
    status.?conditions.orValue([]).exists(c, c.type in ['InvalidSpecError', 'SyncError'])
    || status.?health.?status.orValue('') == 'Degraded'
       && !(status.?sync.?status.orValue('') == 'OutOfSync' && spec.?syncPolicy.?automated.hasValue())
  current: >-
    status.?health.?status.orValue('') == 'Healthy' && status.?sync.?status.orValue('') == 'Synced'
    && !status.?conditions.orValue([]).exists(c, c.type.endsWith('Error'))
  message: >-
    (['health is ' + status.?health.?status.orValue('Unknown'), 'sync is ' + status.?sync.?status.orValue('Unknown'),
      metadata.?annotations[?'argocd.argoproj.io/skip-reconcile'].orValue('') == 'true' ? 'reconciliation is skipped' : '',
      metadata.?annotations[?'argocd.argoproj.io/refresh'].hasValue() ? 'a refresh is pending' : '',
      status.?sync.?status.orValue('') == 'OutOfSync' && !spec.?syncPolicy.?automated.hasValue() ? 'it is synced by hand' : '',
      status.?operationState.?phase.orValue('') == 'Running' ? status.operationState.?message.orValue('a sync is running') : '',
      status.?resources.orValue([]).filter(r, r.?health.?status.orValue('') == 'Degraded')
        .map(r, r.kind + ' ' + r.name + ': ' + r.health.?message.orValue('Degraded'))[?0].orValue('')]
     + status.?conditions.orValue([]).filter(c, c.type.endsWith('Error')).map(c, c.?message.orValue(c.type))
    ).filter(part, part != '').join('; ')

# A failed sync is history, unless it was of what is wanted now and either left it out of sync or lost a hook.
- apiVersion: argoproj.io/v1alpha1
  kind: Application
  when: >-
    status.?operationState.?phase.orValue('') in ['Failed', 'Error']
    && has(status.operationState.syncResult) && has(status.sync)
    && ['revision', 'revisions'].all(k, status.operationState.syncResult[?k].orValue('') == status.sync[?k].orValue(''))
    && ['source', 'sources'].all(k, status.operationState.syncResult[?k].orValue('') == status.sync.?comparedTo[?k].orValue(''))
    && (status.sync.?status.orValue('') == 'OutOfSync' || status.operationState.syncResult.?resources.orValue([])
          .exists(r, has(r.hookType) && r.?hookPhase.orValue('') in ['Failed', 'Error']))
  failed: true
  current: false
  reason: "'SyncFailed'"
  message: "'the sync of this revision failed: ' + status.operationState.?message.orValue(status.operationState.phase)"

# The status has no generation, but repeats the sources that it compared. The copy drops empty values, so they are
# matched field by field. An invalid spec is never compared.
- apiVersion: argoproj.io/v1alpha1
  kind: Application
  when: >-
    status.?sync.?comparedTo.hasValue() && (has(spec.source) || has(spec.sources))
    && !status.?conditions.orValue([]).exists(c, c.type == 'InvalidSpecError')
    && [[spec, status.sync.comparedTo].map(side,
          (size(side.?sources.orValue([])) > 0 ? side.sources : [side.?source.orValue({})]).map(s, [
            ['repoURL', 'path', 'chart', 'targetRevision'].map(k, s[?k].orValue('')),
            s.?helm.?values.orValue(''), s.?helm.?valueFiles.orValue([]), s.?kustomize.?images.orValue([]),
            s.?helm.?parameters.orValue([]).map(p, [p.?name.orValue(''), p.?value.orValue('')])]))
       ].exists(sides, sides[0] != sides[1])
  current: false
  reason: "'SourcesNotCompared'"
  message: "'the status is stale: it compares other sources than those in the spec'"

# Errors of generators and of the API are retried. The set is not done before the Applications that it lists are.
- apiVersion: argoproj.io/v1alpha1
  kind: ApplicationSet
  failed: >-
    status.isTrue('ErrorOccurred')
    && status.condition('ErrorOccurred').reason in ['RenderTemplateParamsError', 'ApplicationValidationError']
  current: >-
    status.isTrue('ResourcesUpToDate') && !status.isTrue('ErrorOccurred') && !status.isTrue('RolloutProgressing')
    && status.?resources.orValue([]).all(r, r.?health.?status.orValue('Healthy') == 'Healthy' && r.?status.orValue('Synced') == 'Synced')
  reason: "status.isTrue('ErrorOccurred') ? status.condition('ErrorOccurred').reason : ''"
  message: >-
    status.isTrue('ErrorOccurred') ? status.condition('ErrorOccurred').message
    : status.isTrue('RolloutProgressing') ? status.condition('RolloutProgressing').message
    : status.?resources.orValue([])
        .filter(r, r.?health.?status.orValue('Healthy') != 'Healthy' || r.?status.orValue('Synced') != 'Synced')
        .map(r, 'Application ' + r.name + ' is ' + r.?health.?status.orValue('Unknown') + ' and ' + r.?status.orValue('Unknown'))
        [?0].orValue(status.condition('ResourcesUpToDate').message)

# A project's status only lists its tokens.
- apiVersion: argoproj.io/v1alpha1
  kind: AppProject
  current: true
  message: "'it exists, and its kind has no progress to report'"
