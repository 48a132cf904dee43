apiVersion: snapshot.storage.k8s.io/v1
kind: VolumeSnapshot
metadata: {name: taken}
status: {readyToUse: true, boundVolumeSnapshotContentName: content-1}
expect: Ready
---
apiVersion: snapshot.storage.k8s.io/v1
kind: VolumeSnapshot
metadata: {name: new}
expect: Progressing
---
apiVersion: snapshot.storage.k8s.io/v1
kind: VolumeSnapshot
metadata: {name: error-is-retried}
status: {readyToUse: false, error: {message: the driver timed out}}
expect: Progressing
says: timed out
---
apiVersion: snapshot.storage.k8s.io/v1
kind: VolumeSnapshotContent
metadata: {name: uploading}
status: {readyToUse: false, snapshotHandle: snap-1}
expect: Progressing
---
apiVersion: snapshot.storage.k8s.io/v1
kind: VolumeSnapshotClass
metadata: {name: class}
expect: Ready
---
apiVersion: groupsnapshot.storage.k8s.io/v1beta1
kind: VolumeGroupSnapshot
metadata: {name: group-taken}
status: {readyToUse: true}
expect: Ready
---
apiVersion: groupsnapshot.storage.k8s.io/v1beta1
kind: VolumeGroupSnapshot
metadata: {name: group-being-taken}
status: {readyToUse: false}
expect: Progressing
---
apiVersion: groupsnapshot.storage.k8s.io/v1beta1
kind: VolumeGroupSnapshotClass
metadata: {name: group-class}
expect: Ready
