apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: healthy, generation: 2}
status: {phase: Healthy}
expect: Ready
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: degraded, generation: 2}
status: {phase: Degraded}
expect: Failed
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: healthy-after-a-failed-sync, generation: 2}
status: {health: {status: Healthy}, sync: {status: Synced}, operationState: {phase: Failed}}
expect: Ready
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: out-of-sync, generation: 2}
status: {health: {status: Healthy}, sync: {status: OutOfSync}, operationState: {phase: Failed}}
expect: Progressing
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: syncing, generation: 2}
status: {health: {status: Healthy}, sync: {status: Synced}, operationState: {phase: Running}}
expect: Progressing
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: suspended, generation: 2}
status: {health: {status: Suspended}, sync: {status: Synced}, operationState: {phase: Failed}}
expect: Held
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: degraded, generation: 2}
status: {health: {status: Degraded}, sync: {status: Synced}, operationState: {phase: Failed}}
expect: Failed
---
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: exists, generation: 2}
expect: Ready
