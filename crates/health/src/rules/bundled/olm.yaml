# The Operator Lifecycle Manager. api: pkg/operators/{v1,v1alpha1} at 149a621. operator-lifecycle-manager:
# pkg/controller/operators/catalog/subscription/state.go at 00402eb, and a copy of
# pkg/controller/operators/olm/operator.go whose commit is not known. operator-controller:
# internal/operator-controller/controllers/common_controller.go at 01d8b30.

# Manual approval with a startingCSV pins a version: once that is installed, the offer of a later one holds nothing up.
# Nor does a finished plan that has been deleted. Resolution also fails while a catalog is starting. The installed
# ClusterServiceVersion is judged too, as a referent.
- apiVersion: operators.coreos.com/v1alpha1
  kind: Subscription
  held: >-
    status.isTrue('InstallPlanPending') && status.condition('InstallPlanPending').reason == 'RequiresApproval'
    && !(has(spec.startingCSV) && spec.startingCSV == status.?installedCSV.orValue(''))
  failed: >-
    status.isTrue('InstallPlanFailed') || status.isTrue('BundleUnpackFailed')
    || status.?state.orValue('') == 'UpgradeFailed'
    || status.isTrue('ResolutionFailed') && status.condition('ResolutionFailed').reason == 'ConstraintsNotSatisfiable'
       && !status.isTrue('CatalogSourcesUnhealthy')
  current: >-
    status.?installedCSV.orValue('') != ''
    && !['CatalogSourcesUnhealthy', 'ResolutionFailed', 'BundleUnpacking'].exists(name, status.isTrue(name))
    && (status.isTrue('InstallPlanPending') ? status.condition('InstallPlanPending').reason == 'RequiresApproval'
        : status.?state.orValue('') == 'AtLatestKnown'
          && status.?currentCSV.orValue(status.installedCSV) == status.installedCSV)
  available: status.?installedCSV.orValue('') != ''
  reason: >-
    (['InstallPlanFailed', 'BundleUnpackFailed', 'CatalogSourcesUnhealthy', 'ResolutionFailed', 'InstallPlanPending']
       .filter(name, status.isTrue(name)) + [status.?state.orValue('')])[0]
  message: >-
    ([has(status.installedCSV) ? status.installedCSV + ' is installed' : 'nothing is installed']
     + (status.?currentCSV.orValue('') in ['', status.?installedCSV.orValue('')]
        ? [] : [status.currentCSV + ' is next'])
     + status.?conditions.orValue([]).filter(c, c.status == 'True')
         .map(c, c.type + ': ' + c.?message.orValue(c.?reason.orValue('')))
    ).join('; ')

- apiVersion: operators.coreos.com/v1alpha1
  kind: InstallPlan
  held: status.?phase.orValue('') == 'RequiresApproval' && !spec.?approved.orValue(false)
  failed: status.?phase.orValue('') == 'Failed'
  current: status.?phase.orValue('') == 'Complete'
  reason: status.?phase.orValue('')
  message: >-
    (['phase is ' + status.?phase.orValue('not set yet')]
     + status.?conditions.orValue([]).filter(c, c.?status.orValue('') == 'False').map(c, c.?message.orValue(''))
    ).filter(part, part != '').join('; ')

# Its conditions are a log of past phases. After the failures listed here, OLM starts again by itself.
- apiVersion: operators.coreos.com/v1alpha1
  kind: ClusterServiceVersion
  failed: >-
    status.?phase.orValue('') == 'Failed' && !(status.?reason.orValue('') in ['ComponentUnhealthy',
      'InstallComponentFailed', 'APIServiceResourceIssue', 'RequirementsNotMet', 'NoOperatorGroup'])
  current: status.?phase.orValue('') == 'Succeeded'
  reason: status.?reason.orValue('')
  message: "'phase is ' + status.?phase.orValue('not set yet') + (has(status.message) ? ': ' + status.message : '')"

# The old registry stays connected while a new one fails to start. A bad polling interval does no harm.
- apiVersion: operators.coreos.com/v1alpha1
  kind: CatalogSource
  failed: status.?reason.orValue('') == 'SpecInvalidError'
  current: >-
    status.?connectionState.?lastObservedState.orValue('') == 'READY'
    && !(status.?reason.orValue('') in ['RegistryServerError', 'ConfigMapError'])
  reason: status.?reason.orValue('')
  message: >-
    'its connection is ' + status.?connectionState.?lastObservedState.orValue('not made yet')
    + (has(status.message) ? '; ' + status.message : '')

# Its conditions are all problems.
- apiVersion: operators.coreos.com/v1
  kind: OperatorGroup
  failed: status.isTrue('MultipleOperatorGroup')
  current: >-
    (has(status.namespaces) || has(status.lastUpdated)) && !status.isTrue('OperatorGroupServiceAccount')
    && (size(spec.?targetNamespaces.orValue([])) == 0
        || sets.equivalent(spec.targetNamespaces, status.?namespaces.orValue([])))
  message: >-
    (status.?conditions.orValue([]).filter(c, c.status == 'True').map(c, c.?message.orValue(c.type))
     + [status.?namespaces.orValue([]) == [''] ? 'it covers all namespaces'
        : 'it covers [' + status.?namespaces.orValue([]).join(', ') + ']'])[0]

# In version 1, Progressing stays True when all is done, and its reason tells. Installed may be of the previous bundle.
- apiVersion: olm.operatorframework.io/v1
  kind: [ClusterExtension, ClusterCatalog]
  observedGeneration: status.condition('Progressing').observedGeneration
  held: spec.?availabilityMode.orValue('') == 'Unavailable'
  failed: status.isFalse('Progressing') && status.condition('Progressing').reason != 'Succeeded'
  current: >-
    (status.isTrue('Installed') || status.isTrue('Serving')) && !status.isFalse('Available')
    && status.condition('Progressing').reason in ['', 'Succeeded']
  available: (status.isTrue('Installed') || status.isTrue('Serving')) && !status.isFalse('Available')
  reason: >-
    status.condition(status.isFalse('Available') ? 'Available' : 'Progressing').reason
  message: >-
    spec.?availabilityMode.orValue('') == 'Unavailable' ? 'spec.availabilityMode is Unavailable'
    : ['Progressing', 'Available', 'Installed', 'Serving'].map(name, status.condition(name))
        .filter(c, c.status != '').map(c, c.type + ': ' + (c.message == '' ? c.reason : c.message)).join('; ')
