# Argo Workflows, API v1alpha1: workflow_phase.go at 041e30f, cron_workflow_types.go at 007e772,
# workflow/cron/operator.go at 00be256.

# A suspended Workflow stays Running. A suspend step waits for a person unless its template gives a duration.
- apiVersion: argoproj.io/v1alpha1
  kind: Workflow
  held: >-
    !(status.?phase.orValue('') in ['Succeeded', 'Failed', 'Error'])
    && (spec.?suspend.orValue(false) || status.?nodes.orValue({}).exists(id,
          status.nodes[id].?type.orValue('') == 'Suspend' && status.nodes[id].?phase.orValue('') == 'Running'
          && status.?storedWorkflowTemplateSpec.orValue(spec).?templates.orValue([]).exists(t,
               t.?name.orValue('') == status.nodes[id].?templateName.orValue('') && !t.?suspend.?duration.hasValue())))
  failed: status.?phase.orValue('') in ['Failed', 'Error']
  current: status.?phase.orValue('') == 'Succeeded'
  message: >-
    'phase is ' + status.?phase.orValue('not set') + (has(status.message) ? ': ' + status.message : '')
    + (spec.?suspend.orValue(false) || status.?nodes.orValue({}).exists(id,
         status.nodes[id].?type.orValue('') == 'Suspend' && status.nodes[id].?phase.orValue('') == 'Running')
       ? '; it is suspended' : '')

# A schedule has no status before its first run. A submission that failed is tried again at the next.
- apiVersion: argoproj.io/v1alpha1
  kind: CronWorkflow
  held: spec.?suspend.orValue(false) && !status.isTrue('SpecError')
  inProgress: status.isTrue('SubmissionError') && !status.isTrue('SpecError')
  failed: status.isTrue('SpecError')
  current: true
  message: >-
    status.isTrue('SpecError') ? status.condition('SpecError').message
    : spec.?suspend.orValue(false) ? 'spec.suspend is set'
    : status.isTrue('SubmissionError') ? status.condition('SubmissionError').message : 'it is scheduled'

# Templates and bindings have no status.
- apiVersion: argoproj.io/v1alpha1
  kind: [WorkflowTemplate, ClusterWorkflowTemplate, WorkflowEventBinding]
  current: true
  message: "'it exists, and its kind has no progress to report'"
