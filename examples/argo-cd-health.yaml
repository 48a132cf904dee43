# Teaches Argo CD the health of trueup's resources:
#   kubectl patch configmap argocd-cm -n argocd --type merge --patch-file examples/argo-cd-health.yaml
# Leave out the last two keys while Zalando's or Kyma's own operator serves those kinds.
data:
  resource.customizations.health.trueup.dev_StatefulRollout: &check |
    local metadata, spec, status = obj.metadata, obj.spec or {}, obj.status or {}
    local annotations = metadata.annotations or {}
    local conditions = {}
    for _, condition in ipairs(status.conditions or {}) do
      conditions[condition.type] = condition
    end
    local ready, stalled = conditions.Ready, conditions.Stalled or {}

    local function health(word, message)
      return {status = word, message = message}
    end

    if metadata.deletionTimestamp then
      return health("Progressing", "it is being deleted")
    end
    if not ready then
      return health("Progressing", "no operator of trueup's has seen it yet")
    end
    if status.observedGeneration ~= metadata.generation or ready.observedGeneration ~= metadata.generation then
      return health("Progressing", "the operator has not seen the latest spec yet")
    end

    -- An annotation makes no new generation, so the status can be older than a retry or a resume.
    if stalled.status == "True" then
      local retry, memory = annotations["trueup.dev/retry"], status.rollback or status.journal
      if retry and memory and memory.retry ~= retry then
        return health("Progressing", "the operator has not seen the request to retry yet")
      end
      return health("Degraded", stalled.reason .. ": " .. stalled.message)
    end
    if ready.status == "True" then
      return health("Healthy", ready.message)
    end
    local is_paused = spec.paused or annotations["trueup.dev/paused"] == "true"
    if ready.reason == "Stopped" or (ready.reason == "Paused" and is_paused) then
      return health("Suspended", ready.message)
    end
    return health("Progressing", ready.message)
  resource.customizations.health.trueup.dev_PostgresCluster: *check
  resource.customizations.health.trueup.dev_PostgresBackup: *check
  resource.customizations.health.trueup.dev_PostgresRestore: *check
  resource.customizations.health.trueup.dev_PostgresUpgrade: *check
  resource.customizations.health.zalando.org_ElasticsearchDataSet: *check
  resource.customizations.health.operator.kyma-project.io_DockerRegistry: *check
