apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: synced, generation: 2}
status: {conditions: [{type: Ready, status: 'True', reason: SecretSynced}], syncedResourceVersion: 2-0a1b}
expect: Ready
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: synced-by-an-older-version, generation: 2}
status: {conditions: [{type: Ready, status: 'True', reason: SecretSynced}]}
expect: Ready
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: written-once, generation: 2}
spec: {refreshPolicy: CreatedOnce}
status: {conditions: [{type: Ready, status: 'True', reason: SecretSynced}], syncedResourceVersion: 1-0a1b}
expect: Ready
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: new, generation: 2}
expect: Progressing
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: edited, generation: 2}
status: {conditions: [{type: Ready, status: 'True', reason: SecretSynced}], syncedResourceVersion: 1-0a1b}
expect: Progressing
says: stale
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: edit-names-no-key, generation: 2}
status:
  conditions: [{type: Ready, status: 'False', reason: SecretSyncedError, message: could not get the data}]
  syncedResourceVersion: 1-0a1b
expect: Progressing
says: could not get
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: nothing-to-merge-into, generation: 2}
status:
  conditions: [{type: Ready, status: 'True', reason: SecretMissing, message: the Secret will not be created}]
  syncedResourceVersion: 2-0a1b
expect: Progressing
says: not be created
---
apiVersion: external-secrets.io/v1alpha1
kind: PushSecret
metadata: {name: edited, generation: 2}
status: {conditions: [{type: Ready, status: 'True', reason: Synced}], syncedResourceVersion: 1-0a1b}
expect: Progressing
says: stale
---
apiVersion: external-secrets.io/v1
kind: SecretStore
metadata: {name: valid, generation: 2}
status: {conditions: [{type: Ready, status: 'True', reason: Valid}], capabilities: ReadWrite}
expect: Ready
---
apiVersion: external-secrets.io/v1beta1
kind: ClusterSecretStore
metadata: {name: no-credentials, generation: 2}
status: {conditions: [{type: Ready, status: 'False', reason: InvalidProviderConfig, message: unable to create client}]}
expect: Progressing
says: unable to create client
---
apiVersion: external-secrets.io/v1
kind: ClusterExternalSecret
metadata: {name: provisioned, generation: 2}
status: {conditions: [{type: Ready, status: 'True'}], provisionedNamespaces: [shop]}
expect: Ready
---
apiVersion: external-secrets.io/v1
kind: ClusterExternalSecret
metadata: {name: one-namespace-failed, generation: 2}
status: {conditions: [{type: Ready, status: 'False'}], failedNamespaces: [{namespace: shop, reason: it already exists}]}
expect: Progressing
says: 'shop: it already exists'
---
apiVersion: generators.external-secrets.io/v1alpha1
kind: Password
metadata: {name: exists, generation: 2}
expect: Ready
