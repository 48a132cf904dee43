# Argo

# Elsewhere Degraded can heal. A Rollout's is final until someone acts.
- apiVersion: argoproj.io/v1alpha1
  kind: Rollout
  when: status.?phase.orValue('') == 'Degraded'
  failed: true
  current: false
  available: status.?availableReplicas.orValue(0) > 0
  message: status.?message.orValue('it is degraded')

# An Application's status embeds those of its resources and of its past operations.
- apiVersion: argoproj.io/v1alpha1
  kind: Application
  when: status.?health.?status.hasValue()
  held: status.health.status == 'Suspended'
  inProgress: status.?operationState.?phase.orValue('') == 'Running'
  failed: status.health.status == 'Degraded'
  current: status.health.status == 'Healthy' && status.?sync.?status.orValue('') == 'Synced'
  message: "'health is ' + status.health.status + '; sync is ' + status.?sync.?status.orValue('Unknown')"

# Configuration whose definition declares a status that, by default, nothing writes.
- apiVersion: argoproj.io/v1alpha1
  kind: AppProject
  current: true
  message: "'it exists, and its kind has no progress to report'"
