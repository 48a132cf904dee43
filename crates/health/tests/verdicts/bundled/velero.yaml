apiVersion: velero.io/v1
kind: Backup
metadata: {name: completed-with-warnings}
status: {phase: Completed, warnings: 2, validationErrors: null}
expect: Ready
---
apiVersion: velero.io/v1
kind: Backup
metadata: {name: new}
expect: Progressing
---
apiVersion: velero.io/v1
kind: Backup
metadata: {name: uploading}
status: {phase: WaitingForPluginOperations}
expect: Progressing
---
apiVersion: velero.io/v1
kind: Backup
metadata: {name: will-end-badly}
status: {phase: FinalizingPartiallyFailed, errors: 3}
expect: Failed
says: 3 errors
---
apiVersion: velero.io/v1
kind: Backup
metadata: {name: refused}
status: {phase: FailedValidation, validationErrors: [no such location]}
expect: Failed
says: no such location
---
apiVersion: velero.io/v1
kind: Restore
metadata: {name: restored}
status: {phase: Completed}
expect: Ready
---
apiVersion: velero.io/v1
kind: Restore
metadata: {name: server-restarted}
status: {phase: Failed, failureReason: the server restarted}
expect: Failed
says: restarted
---
apiVersion: velero.io/v1
kind: Schedule
metadata: {name: enabled}
status: {phase: Enabled}
expect: Ready
---
apiVersion: velero.io/v1
kind: Schedule
metadata: {name: not-validated-yet}
status: {phase: New}
expect: Progressing
---
apiVersion: velero.io/v1
kind: Schedule
metadata: {name: paused}
spec: {paused: true}
status: {phase: Enabled}
expect: Held
---
apiVersion: velero.io/v1
kind: Schedule
metadata: {name: bad-schedule}
status: {phase: FailedValidation, validationErrors: [invalid schedule]}
expect: Failed
says: invalid schedule
---
apiVersion: velero.io/v1
kind: BackupStorageLocation
metadata: {name: available}
status: {phase: Available}
expect: Ready
---
apiVersion: velero.io/v1
kind: BackupStorageLocation
metadata: {name: unavailable}
status: {phase: Unavailable, message: NoSuchBucket}
expect: Progressing
says: NoSuchBucket
---
apiVersion: velero.io/v1
kind: VolumeSnapshotLocation
metadata: {name: snapshot-location}
spec: {provider: aws}
expect: Ready
