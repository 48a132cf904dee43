# The CSI external-snapshotter: client/apis/volumesnapshot/v1/types.go at 0626673, and
# client/apis/volumegroupsnapshot/v1beta1/types.go at 2c63f95.

# No error is final: the controller retries until the snapshot is taken.
- &snapshot
  apiVersion: snapshot.storage.k8s.io/v1
  kind: [VolumeSnapshot, VolumeSnapshotContent]
  current: status.?readyToUse.orValue(false)
  reason: "status.?readyToUse.orValue(false) ? 'ReadyToUse' : has(status.error) ? 'SnapshotError' : 'NotReadyToUse'"
  message: >-
    status.?readyToUse.orValue(false) ? 'it is ready to use' : status.?error.?message.orValue('it is not ready to use')
- <<: *snapshot
  apiVersion: groupsnapshot.storage.k8s.io/v1beta1
  kind: [VolumeGroupSnapshot, VolumeGroupSnapshotContent]

- &class
  apiVersion: snapshot.storage.k8s.io/v1
  kind: VolumeSnapshotClass
  current: true
  message: "'it exists, and its kind has no progress to report'"
- {<<: *class, apiVersion: groupsnapshot.storage.k8s.io/v1beta1, kind: VolumeGroupSnapshotClass}
