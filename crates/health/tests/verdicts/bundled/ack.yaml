apiVersion: s3.services.k8s.aws/v1alpha1
kind: Bucket
metadata: {name: synced}
status:
  conditions:
  - {type: ACK.ResourceSynced, status: 'True', message: Resource synced successfully}
  - {type: Ready, status: 'True'}
expect: Ready
---
apiVersion: s3.services.k8s.aws/v1alpha1
kind: Bucket
metadata: {name: new}
expect: Progressing
---
apiVersion: s3.services.k8s.aws/v1alpha1
kind: Bucket
metadata: {name: terminal}
status:
  conditions:
  - {type: ACK.Terminal, status: 'True', message: InvalidBucketName}
  - {type: ACK.ResourceSynced, status: 'False'}
expect: Failed
says: InvalidBucketName
---
apiVersion: s3.services.k8s.aws/v1alpha1
kind: Bucket
metadata: {name: terminal-but-synced-by-an-older-controller}
status:
  conditions:
  - {type: ACK.Terminal, status: 'True', message: Resource already exists}
  - {type: ACK.ResourceSynced, status: 'True'}
expect: Failed
says: already exists
---
apiVersion: s3.services.k8s.aws/v1alpha1
kind: Bucket
metadata: {name: terminal-error-cleared}
status:
  conditions:
  - {type: ACK.Terminal, status: 'False'}
  - {type: ACK.Recoverable, status: 'False'}
  - {type: ACK.ResourceSynced, status: 'True'}
expect: Ready
---
apiVersion: s3.services.k8s.aws/v1alpha1
kind: Bucket
metadata: {name: denied}
status:
  conditions:
  - {type: ACK.Recoverable, status: 'True', message: AccessDenied}
  - {type: ACK.ResourceSynced, status: Unknown}
expect: Progressing
says: AccessDenied
---
apiVersion: rds.services.k8s.aws/v1alpha1
kind: DBInstance
metadata: {name: creating}
status:
  dbInstanceStatus: creating
  conditions: [{type: ACK.ResourceSynced, status: 'False', message: Resource not synced}]
expect: Progressing
says: not synced
---
apiVersion: rds.services.k8s.aws/v1alpha1
kind: DBInstance
metadata: {name: reference-not-synced}
status:
  conditions:
  - type: ACK.ReferencesResolved
    status: Unknown
    reason: DBSubnetGroup is not synced yet
    message: Reference resolution failed
expect: Progressing
says: DBSubnetGroup
---
apiVersion: rds.services.k8s.aws/v1alpha1
kind: DBInstance
metadata: {name: reference-is-terminal}
status: {conditions: [{type: ACK.ReferencesResolved, status: 'False', message: Reference resolution failed}]}
expect: Failed
---
apiVersion: rds.services.k8s.aws/v1alpha1
kind: DBInstance
metadata: {name: immutable-field-edited}
status:
  conditions:
  - {type: ACK.Advisory, status: 'True', message: 'Immutable Spec fields have been modified : AvailabilityZone'}
  - {type: ACK.ResourceSynced, status: 'True'}
expect: Failed
says: AvailabilityZone
---
apiVersion: rds.services.k8s.aws/v1alpha1
kind: DBInstance
metadata: {name: late-initialization}
status: {conditions: [{type: ACK.LateInitialized, status: 'False'}, {type: ACK.ResourceSynced, status: 'True'}]}
expect: Progressing
---
apiVersion: services.k8s.aws/v1alpha1
kind: AdoptedResource
metadata: {name: adopted}
status: {conditions: [{type: ACK.Adopted, status: 'True'}]}
expect: Ready
---
apiVersion: services.k8s.aws/v1alpha1
kind: AdoptedResource
metadata: {name: nothing-to-adopt}
status: {conditions: [{type: ACK.Adopted, status: 'False', message: resource not found}]}
expect: Progressing
says: not found
---
apiVersion: services.k8s.aws/v1alpha1
kind: FieldExport
metadata: {name: exported}
status: {conditions: []}
expect: Ready
---
apiVersion: services.k8s.aws/v1alpha1
kind: FieldExport
metadata: {name: source-not-synced}
expect: Progressing
---
apiVersion: services.k8s.aws/v1alpha1
kind: FieldExport
metadata: {name: bad-path}
status: {conditions: [{type: ACK.Terminal, status: 'True', message: invalid path}]}
expect: Failed
says: invalid path
