apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata: {name: succeeded-after-a-retry, generation: 2}
status: {phase: Succeeded, nodes: {a: {type: Pod, phase: Failed}}}
expect: Ready
---
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata: {name: new, generation: 2}
expect: Progressing
---
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata: {name: running, generation: 2}
status: {phase: Running}
expect: Progressing
---
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata: {name: timed-suspend-step, generation: 2}
spec: {templates: [{name: gate, suspend: {duration: 1m}}]}
status: {phase: Running, nodes: {a: {type: Suspend, phase: Running, templateName: gate}}}
expect: Progressing
---
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata: {name: approval-step, generation: 2}
spec: {templates: [{name: gate, suspend: {}}]}
status: {phase: Running, nodes: {a: {type: Suspend, phase: Running, templateName: gate}}}
expect: Held
says: suspended
---
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata: {name: approval-step-from-a-template, generation: 2}
spec: {workflowTemplateRef: {name: release}}
status:
  phase: Running
  nodes: {a: {type: Suspend, phase: Running, templateName: gate}}
  storedWorkflowTemplateSpec: {templates: [{name: gate, suspend: {}}]}
expect: Held
---
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata: {name: suspended, generation: 2}
spec: {suspend: true}
status: {phase: Running}
expect: Held
---
apiVersion: argoproj.io/v1alpha1
kind: Workflow
metadata: {name: failed, generation: 2}
status: {phase: Failed, message: a child failed, conditions: [{type: Completed, status: 'True'}]}
expect: Failed
says: child failed
---
apiVersion: argoproj.io/v1alpha1
kind: CronWorkflow
metadata: {name: never-run, generation: 2}
expect: Ready
---
apiVersion: argoproj.io/v1alpha1
kind: CronWorkflow
metadata: {name: submission-failed, generation: 2}
status: {conditions: [{type: SubmissionError, status: 'True', message: over quota}]}
expect: Progressing
says: over quota
---
apiVersion: argoproj.io/v1alpha1
kind: CronWorkflow
metadata: {name: suspended, generation: 2}
spec: {suspend: true}
expect: Held
---
apiVersion: argoproj.io/v1alpha1
kind: CronWorkflow
metadata: {name: bad-schedule, generation: 2}
status: {conditions: [{type: SpecError, status: 'True', message: the schedule is malformed}]}
expect: Failed
says: malformed
---
apiVersion: argoproj.io/v1alpha1
kind: WorkflowTemplate
metadata: {name: exists, generation: 2}
expect: Ready
