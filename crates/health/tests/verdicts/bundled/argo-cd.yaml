apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: healthy, generation: 2}
status:
  health: {status: Healthy}
  sync: {status: Synced}
  conditions: [{type: OrphanedResourceWarning, message: one orphan}]
expect: Ready
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: compared-copy-drops-empty-values, generation: 2}
spec:
  source: {chart: web, path: '', targetRevision: 1.0.0, helm: {parameters: [{name: tag, value: a, forceString: false}]}}
status:
  health: {status: Healthy}
  sync:
    status: Synced
    comparedTo: {source: {chart: web, targetRevision: 1.0.0, helm: {parameters: [{name: tag, value: a}]}}}
expect: Ready
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: failed-sync-of-an-earlier-revision, generation: 2}
status:
  health: {status: Healthy}
  sync: {status: Synced, revision: b}
  operationState: {phase: Failed, syncResult: {revision: a, resources: [{hookType: PostSync, hookPhase: Failed}]}}
expect: Ready
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: failed-sync-since-made-good, generation: 2}
status:
  health: {status: Healthy}
  sync: {status: Synced, revision: a}
  operationState: {phase: Failed, syncResult: {revision: a, resources: [{hookPhase: Failed}]}}
expect: Ready
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: new, generation: 2}
spec: {source: {chart: web}}
expect: Progressing
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: version-edited, generation: 2}
spec: {source: {chart: web, targetRevision: 2.0.0, helm: {parameters: [{name: tag, value: a}]}}}
status:
  health: {status: Healthy}
  sync:
    status: Synced
    comparedTo: {source: {chart: web, targetRevision: 1.0.0, helm: {parameters: [{name: tag, value: a}]}}}
expect: Progressing
says: stale
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: parameter-edited, generation: 2}
spec: {source: {chart: web, targetRevision: 1.0.0, helm: {parameters: [{name: tag, value: b}]}}}
status:
  health: {status: Healthy}
  sync:
    status: Synced
    comparedTo: {source: {chart: web, targetRevision: 1.0.0, helm: {parameters: [{name: tag, value: a}]}}}
expect: Progressing
says: stale
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: source-added, generation: 2}
spec: {sources: [{path: a}, {path: b}]}
status: {health: {status: Healthy}, sync: {status: Synced, comparedTo: {source: {repoURL: ''}, sources: [{path: a}]}}}
expect: Progressing
says: stale
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: refresh-pending, generation: 2, annotations: {argocd.argoproj.io/refresh: normal}}
status: {health: {status: Healthy}, sync: {status: Synced}}
expect: Progressing
says: refresh
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: hook-running, generation: 2}
status:
  health: {status: Healthy}
  sync: {status: Synced}
  operationState: {phase: Running, message: waiting for a hook}
expect: Progressing
says: waiting for a hook
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: out-of-sync, generation: 2}
spec: {syncPolicy: {automated: {}}}
status: {health: {status: Healthy}, sync: {status: OutOfSync}}
expect: Progressing
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: fix-on-its-way, generation: 2}
spec: {syncPolicy: {automated: {}}}
status: {health: {status: Degraded}, sync: {status: OutOfSync}}
expect: Progressing
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: comparison-failed, generation: 2}
status:
  health: {status: Healthy}
  sync: {status: Synced}
  conditions: [{type: ComparisonError, message: no route to host}]
expect: Progressing
says: no route to host
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: synced-by-hand, generation: 2}
status: {health: {status: Healthy}, sync: {status: OutOfSync}}
expect: Held
says: by hand
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: suspended, generation: 2}
status: {health: {status: Suspended}, sync: {status: Synced}}
expect: Held
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: skipped, generation: 2, annotations: {argocd.argoproj.io/skip-reconcile: 'true'}}
status: {health: {status: Healthy}, sync: {status: Synced}}
expect: Held
says: skipped
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: degraded, generation: 2}
status:
  health: {status: Degraded}
  sync: {status: Synced}
  resources: [{kind: Deployment, name: web, health: {status: Degraded, message: past its deadline}}]
expect: Failed
says: 'Deployment web: past its deadline'
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: forbidden-by-its-project, generation: 2}
spec: {source: {chart: other}}
status:
  health: {status: Healthy}
  sync:
    status: Synced
    comparedTo: {source: {chart: web, targetRevision: 1.0.0, helm: {parameters: [{name: tag, value: a}]}}}
  conditions: [{type: InvalidSpecError, message: the repository is not permitted}]
expect: Failed
says: not permitted
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: automated-sync-gave-up, generation: 2}
spec: {syncPolicy: {automated: {}}}
status:
  health: {status: Healthy}
  sync: {status: OutOfSync}
  conditions: [{type: SyncError, message: a field is immutable}]
expect: Failed
says: immutable
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: manual-sync-failed, generation: 2}
status:
  health: {status: Healthy}
  sync: {status: OutOfSync, revision: a}
  operationState: {phase: Failed, message: a field is immutable, syncResult: {revision: a}}
expect: Failed
says: immutable
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: hook-failed, generation: 2}
status:
  health: {status: Healthy}
  sync: {status: Synced, revision: a}
  operationState:
    phase: Failed
    message: the smoke test failed
    syncResult: {revision: a, resources: [{hookType: PostSync, hookPhase: Failed}]}
expect: Failed
says: smoke test
---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: generated, generation: 2}
status:
  conditions:
  - {type: ErrorOccurred, status: 'False', reason: ApplicationSetUpToDate}
  - {type: ResourcesUpToDate, status: 'True', reason: ApplicationSetUpToDate}
  resources: [{name: east, status: Synced, health: {status: Healthy}}]
expect: Ready
---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: new, generation: 2}
expect: Progressing
---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: rolling, generation: 2}
status:
  conditions:
  - {type: ErrorOccurred, status: 'False', reason: ApplicationSetUpToDate}
  - {type: ResourcesUpToDate, status: 'True', reason: ApplicationSetUpToDate}
  - {type: RolloutProgressing, status: 'True', reason: ApplicationSetModified, message: step 1}
expect: Progressing
says: step 1
---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: application-not-healthy, generation: 2}
status:
  conditions:
  - {type: ErrorOccurred, status: 'False', reason: ApplicationSetUpToDate}
  - {type: ResourcesUpToDate, status: 'True', reason: ApplicationSetUpToDate}
  resources: [{name: east, status: Synced, health: {status: Degraded}}]
expect: Progressing
says: Application east is Degraded
---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: generator-failed, generation: 2}
status:
  conditions:
  - {type: ErrorOccurred, status: 'True', reason: ApplicationGenerationFromParamsError, message: rate limited}
expect: Progressing
says: rate limited
---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: bad-template, generation: 2}
status: {conditions: [{type: ErrorOccurred, status: 'True', reason: RenderTemplateParamsError, message: no such key}]}
expect: Failed
says: no such key
---
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: has-tokens, generation: 2}
status: {jwtTokensByRole: {ci: {}}}
expect: Ready
