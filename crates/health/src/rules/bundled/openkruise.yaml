# OpenKruise. kruise: pkg/controller/cloneset/cloneset_status.go at 0447009;
# apis/apps/v1alpha1/{daemonset,broadcastjob,imagepulljob,sidecarset,advancedcronjob}_types.go at 1fd9212, 0ddcf27,
# 0d11dd2, 0c45705 and 04b6175; apis/policy/v1alpha1 at 05007ec. rollouts: api/v1beta1/rollout_types.go at 0bb61f3 and
# pkg/controller/rollout/rollout_status.go at 082e0a5.
#
# As with a built-in StatefulSet, a workload that has finished its partition is Ready, unless a Rollout is moving the
# partition. A partition is the number or the percentage, rounded up, of pods that stay old.

- apiVersion: apps.kruise.io/v1beta1
  kind: [CloneSet, StatefulSet]
  held: >-
    spec.?updateStrategy.?paused.orValue(false) || spec.?updateStrategy.?rollingUpdate.?paused.orValue(false)
    || spec.?updateStrategy.?type.orValue('') == 'OnDelete'
       && status.?updatedReplicas.orValue(0) < status.?replicas.orValue(0)
       && status.?readyReplicas.orValue(0) == spec.?replicas.orValue(1)
       && status.?observedGeneration.orValue(0) == metadata.?generation.orValue(0)
  failed: status.condition('Progressing').reason == 'ProgressDeadlineExceeded'
  current: >-
    has(status.observedGeneration) && !('rollouts.kruise.io/in-progressing' in metadata.?annotations.orValue({}))
    && ([status.?replicas.orValue(0), status.?readyReplicas.orValue(0)] + [status.?availableReplicas].unwrapOpt())
         .all(count, count == spec.?replicas.orValue(1))
    && [string(spec.?updateStrategy.?rollingUpdate.?partition.orValue(spec.?updateStrategy.?partition.orValue(0)))]
         .map(p, p.endsWith('%') ? (int(p.replace('%', '')) * spec.?replicas.orValue(1) + 99) / 100 : int(p))
         .all(old, status.?updatedReplicas.orValue(0)
                   >= status.?expectedUpdatedReplicas.orValue(spec.?replicas.orValue(1) - old))
  available: &serves status.?readyReplicas.orValue(0) > 0
  message: &replicas >-
    ([spec.?updateStrategy.?paused.orValue(false) || spec.?updateStrategy.?rollingUpdate.?paused.orValue(false)
        ? 'its update is paused' : '',
      spec.?updateStrategy.?type.orValue('') == 'OnDelete' ? 'its strategy is OnDelete' : '',
      'rollouts.kruise.io/in-progressing' in metadata.?annotations.orValue({}) ? 'a Rollout is under way' : '',
      string(status.?updatedReplicas.orValue(0)) + ' of ' + string(spec.?replicas.orValue(status.?replicas.orValue(1)))
        + ' pods updated',
      string(status.?readyReplicas.orValue(0)) + ' ready']
     + status.?conditions.orValue([]).filter(c, (c.status == 'True') == c.type.contains('Fail'))
         .map(c, c.?message.orValue(''))
    ).filter(part, part != '').join('; ')

- apiVersion: apps.kruise.io/v1alpha1
  kind: UnitedDeployment
  current: >-
    has(status.observedGeneration) && !status.isTrue('SubsetFailure')
    && [status.?replicas.orValue(0), status.?readyReplicas.orValue(0)]
         .all(count, count == spec.?replicas.orValue(status.?replicas.orValue(0)))
    && [spec.?updateStrategy.?manualUpdate.?partitions.orValue({})].all(old,
         status.?updatedReplicas.orValue(0) + old.map(subset, old[subset]).sum() >= status.?replicas.orValue(0))
  available: *serves
  message: *replicas

- apiVersion: apps.kruise.io/v1alpha1
  kind: DaemonSet
  held: >-
    spec.?updateStrategy.?rollingUpdate.?paused.orValue(false)
    || spec.?updateStrategy.?type.orValue('') == 'OnDelete'
       && status.?updatedNumberScheduled.orValue(0) < status.?desiredNumberScheduled.orValue(0)
       && status.?numberAvailable.orValue(0) == status.desiredNumberScheduled
       && status.?observedGeneration.orValue(0) == metadata.?generation.orValue(0)
  current: >-
    has(status.observedGeneration) && !('rollouts.kruise.io/in-progressing' in metadata.?annotations.orValue({}))
    && status.?numberAvailable.orValue(0) >= status.?desiredNumberScheduled.orValue(0)
    && [string(spec.?updateStrategy.?rollingUpdate.?partition.orValue(0))]
         .map(p, !p.endsWith('%') ? int(p)
                 : (int(p.replace('%', '')) * status.?desiredNumberScheduled.orValue(0) + 99) / 100)
         .all(old, status.?updatedNumberScheduled.orValue(0) + old >= status.?desiredNumberScheduled.orValue(0))
  available: status.?numberAvailable.orValue(0) > 0
  message: >-
    (spec.?updateStrategy.?rollingUpdate.?paused.orValue(false) ? 'its update is paused; '
     : spec.?updateStrategy.?type.orValue('') == 'OnDelete' ? 'its strategy is OnDelete; ' : '')
    + string(status.?updatedNumberScheduled.orValue(0)) + ' of ' + string(status.?desiredNumberScheduled.orValue(0))
    + ' pods updated; ' + string(status.?numberAvailable.orValue(0)) + ' available'

# Under NotUpdate, a pod gets the new sidecar only when someone replaces it.
- apiVersion: apps.kruise.io/v1alpha1
  kind: SidecarSet
  held: >-
    spec.?updateStrategy.?paused.orValue(false) || spec.?injectionStrategy.?paused.orValue(false)
    || spec.?updateStrategy.?type.orValue('') == 'NotUpdate'
       && status.?updatedPods.orValue(0) < status.?matchedPods.orValue(0)
       && status.?observedGeneration.orValue(0) == metadata.?generation.orValue(0)
  current: >-
    has(status.observedGeneration) && status.?readyPods.orValue(0) >= status.?matchedPods.orValue(0)
    && [string(spec.?updateStrategy.?partition.orValue(0))]
         .map(p, p.endsWith('%') ? (int(p.replace('%', '')) * status.?matchedPods.orValue(0) + 99) / 100 : int(p))
         .all(old, status.?updatedPods.orValue(0) + old >= status.?matchedPods.orValue(0))
  message: >-
    (spec.?updateStrategy.?paused.orValue(false) || spec.?injectionStrategy.?paused.orValue(false) ? 'it is paused; '
     : spec.?updateStrategy.?type.orValue('') == 'NotUpdate' ? 'its strategy is NotUpdate; ' : '')
    + string(status.?updatedPods.orValue(0)) + ' of ' + string(status.?matchedPods.orValue(0)) + ' pods updated; '
    + string(status.?readyPods.orValue(0)) + ' ready'

# A job completes even if some nodes failed. One whose policy is Never stays open for new nodes, so it never completes.
- apiVersion: apps.kruise.io/v1alpha1
  kind: [BroadcastJob, ImagePullJob]
  held: spec.?paused.orValue(false) || status.?phase.orValue('') == 'paused'
  failed: >-
    status.?phase.orValue('') == 'failed' || status.?failed.orValue(0) > 0 && (
      has(status.completionTime) || status.?phase.orValue('') == 'completed'
      || kind == 'BroadcastJob' && status.failed + status.?succeeded.orValue(0) >= status.?desired.orValue(0))
  current: >-
    has(status.completionTime) || status.?phase.orValue('') == 'completed'
    || spec.?completionPolicy.?type.orValue('') == 'Never'
       && status.?desired.orValue(0) > 0 && status.?succeeded.orValue(0) >= status.desired
  message: >-
    ([spec.?paused.orValue(false) || status.?phase.orValue('') == 'paused' ? 'it is paused' : '',
      string(status.?succeeded.orValue(0)) + ' of ' + string(status.?desired.orValue(0)) + ' nodes succeeded',
      status.?failed.orValue(0) > 0 ? string(status.failed) + ' failed' : '', status.condition('Failed').message]
     + status.?failedNodes.orValue([])
    ).filter(part, part != '').join('; ')

- apiVersion: apps.kruise.io/v1alpha1
  kind: AdvancedCronJob
  held: spec.?paused.orValue(false)
  current: true
  message: "spec.?paused.orValue(false) ? 'spec.paused is set' : 'it is scheduled'"

- apiVersion: apps.kruise.io/v1alpha1
  kind: [WorkloadSpread, PodProbeMarker, PersistentPodState]
  current: has(status.observedGeneration)
  message: "has(status.observedGeneration) ? 'its controller has seen it' : 'its controller has not seen it yet'"

- apiVersion: policy.kruise.io/v1alpha1
  kind: PodUnavailableBudget
  current: has(status.observedGeneration) && status.?currentAvailable.orValue(0) >= status.?desiredAvailable.orValue(0)
  message: >-
    string(status.?currentAvailable.orValue(0)) + ' pods are available, and '
    + string(status.?desiredAvailable.orValue(0)) + ' are needed'

# A step that pauses for no set time waits for approval. A release that was cancelled ends Healthy, but not Succeeded.
# The workload is judged too, as a referent.
- apiVersion: rollouts.kruise.io/v1beta1
  kind: Rollout
  held: >-
    spec.?disabled.orValue(false) || spec.?strategy.?paused.orValue(false)
    || status.?phase.orValue('') == 'Progressing' && status.condition('Progressing').reason in ['', 'InRolling']
       && [status.?canaryStatus, status.?blueGreenStatus].unwrapOpt().exists(s,
            s.?currentStepState.orValue('') == 'StepPaused'
            && !spec.?strategy.?canary.?steps.orValue(spec.?strategy.?blueGreen.?steps.orValue([]))
                  [?(s.?currentStepIndex.orValue(0) - 1)].?pause.?duration.hasValue())
  failed: status.?phase.orValue('') == 'Healthy' && status.isFalse('Succeeded')
  current: status.?phase.orValue('') == 'Healthy' && !status.isTrue('Progressing')
  message: >-
    [spec.?disabled.orValue(false) ? 'spec.disabled is set'
       : spec.?strategy.?paused.orValue(false) ? 'it is paused' : '',
     status.isFalse('Succeeded') ? 'the release was cancelled' : 'phase is ' + status.?phase.orValue('not set yet'),
     status.?message.orValue('')
    ].filter(part, part != '').join('; ')
