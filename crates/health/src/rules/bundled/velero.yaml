# Velero, pkg/apis/velero/v1: backup_types.go at 0ae48a1, restore_types.go at 0afaa70, schedule_types.go at 059b613,
# backupstoragelocation_types.go at 0017553 and volume_snapshot_location.go at 1675943.

# A phase such as FinalizingPartiallyFailed has yet to end, but can only end badly.
- apiVersion: velero.io/v1
  kind: [Backup, Restore]
  failed: status.?phase.orValue('').matches('Failed|Cancel')
  current: status.?phase.orValue('') == 'Completed'
  reason: &phase status.?phase.orValue('')
  message: &account >-
    [spec.?paused.orValue(false) ? 'spec.paused is set' : 'phase is ' + status.?phase.orValue('not set yet'),
     status.?failureReason.orValue(''), status.?message.orValue(''),
     status.?phase.orValue('') == 'FailedValidation' ? status.?validationErrors.orValue([]).join('; ') : '',
     status.?errors.orValue(0) > 0 ? 'its log has ' + string(status.errors) + ' errors' : ''
    ].filter(part, part != '').join('; ')

- apiVersion: velero.io/v1
  kind: Schedule
  held: spec.?paused.orValue(false)
  failed: status.?phase.orValue('') == 'FailedValidation'
  current: status.?phase.orValue('') == 'Enabled'
  reason: "spec.?paused.orValue(false) ? 'Paused' : status.?phase.orValue('')"
  message: *account

# A location that is unavailable is tried again.
- apiVersion: velero.io/v1
  kind: BackupStorageLocation
  current: status.?phase.orValue('') == 'Available'
  reason: *phase
  message: *account

# Its definition has a phase, which Velero does not write.
- apiVersion: velero.io/v1
  kind: VolumeSnapshotLocation
  when: "!has(status.phase)"
  current: true
  message: "'it exists, and its kind has no progress to report'"
