# Argo Rollouts, API v1alpha1: utils/rollout/rolloututil.go at 02f04b1, rollout/pause.go at 04f7dad.

# Degraded is final until someone acts. A Deployment that lends its template has a generation of its own. Before 1.0
# there is no phase, and the same is worked out from conditions, counts and hashes.
- apiVersion: argoproj.io/v1alpha1
  kind: Rollout
  held: spec.?paused.orValue(false) && status.?phase.orValue('') != 'Degraded'
  inProgress: >-
    has(spec.workloadRef) && has(status.workloadObservedGeneration) && status.workloadObservedGeneration
      != metadata.?annotations[?'rollout.argoproj.io/workload-generation'].orValue(status.workloadObservedGeneration)
  failed: >-
    has(status.phase) ? status.phase == 'Degraded'
    : status.isTrue('InvalidSpec') || status.condition('Progressing').reason in ['RolloutAborted', 'ProgressDeadlineExceeded']
  current: >-
    has(status.phase) ? status.phase == 'Healthy'
    : has(status.currentPodHash) && size(status.?pauseConditions.orValue([])) == 0
      && [status.?updatedReplicas.orValue(0), status.?availableReplicas.orValue(0)].all(n, n >= spec.?replicas.orValue(1))
      && (spec.?strategy.?blueGreen.hasValue()
          ? status.?blueGreen.?activeSelector.orValue('') == status.currentPodHash
            && status.?stableRS.orValue(status.currentPodHash) == status.currentPodHash
          : status.?stableRS.orValue(status.?canary.?stableRS.orValue('')) == status.currentPodHash
            && status.?replicas.orValue(0) == status.?updatedReplicas.orValue(0))
  available: status.?availableReplicas.orValue(0) > 0
  message: >-
    [spec.?paused.orValue(false) ? 'spec.paused is set' : '',
     has(spec.workloadRef) && status.?workloadObservedGeneration.orValue('')
       != metadata.?annotations[?'rollout.argoproj.io/workload-generation'].orValue('')
       ? 'the status is for an earlier generation of ' + spec.workloadRef.name : '',
     status.?message.orValue(has(status.phase) ? ''
       : status.condition(status.isTrue('InvalidSpec') ? 'InvalidSpec' : 'Progressing').message),
     string(status.?updatedReplicas.orValue(0)) + ' of ' + string(spec.?replicas.orValue(1)) + ' replicas updated, '
       + string(status.?availableReplicas.orValue(0)) + ' available'
    ].filter(part, part != '').join('; ')

# A pause that has a duration ends by itself. Any other waits for a promotion, unless a newer spec has replaced it.
- apiVersion: argoproj.io/v1alpha1
  kind: Rollout
  when: >-
    status.?phase.orValue('Paused') == 'Paused'
    && !(string(status.?observedGeneration.orValue('')).matches('^[0-9]{1,6}$')
         && int(status.observedGeneration) < metadata.?generation.orValue(0))
    && status.?pauseConditions.orValue([]).exists(p,
         p.reason == 'CanaryPauseStep' ? !spec.?strategy.?canary.?steps[?status.?currentStepIndex.orValue(0)].?pause.?duration.hasValue()
         : p.reason == 'BlueGreenPause' ? !spec.?strategy.?blueGreen.?autoPromotionEnabled.orValue(true)
         : true)
  held: true
  current: false
  available: status.?availableReplicas.orValue(0) > 0
  reason: status.pauseConditions[0].reason
  message: "'it waits to be promoted: kubectl argo rollouts promote ' + metadata.name"

# These run once. An inconclusive run has ended too, and not in success.
- apiVersion: argoproj.io/v1alpha1
  kind: [AnalysisRun, Experiment]
  failed: status.?phase.orValue('') in ['Failed', 'Error', 'Inconclusive']
  current: status.?phase.orValue('') == 'Successful'
  reason: status.?phase.orValue('')
  message: "'phase is ' + status.?phase.orValue('not set') + (has(status.message) ? ': ' + status.message : '')"

# Templates have no status.
- apiVersion: argoproj.io/v1alpha1
  kind: [AnalysisTemplate, ClusterAnalysisTemplate]
  current: true
  message: "'it exists, and its kind has no progress to report'"
