# Kyma's docker-registry: components/operator/api/v1alpha1/dockerregistry_types.go at 06fbeb8.

# In Kyma's states, Warning means that the user has something to fix, and that the spec is not what runs.
- apiVersion: operator.kyma-project.io/v1alpha1
  kind: DockerRegistry
  when: has(status.state) && !status.?conditions.orValue([]).exists(c, c.type == 'Ready')
  failed: status.state in ['Error', 'Warning']
  current: >-
    status.state == 'Ready' && status.?served.orValue('True') == 'True'
    && status.?conditions.orValue([]).all(c, !(c.type in ['Installed', 'Configured']) || c.status == 'True')
  message: >-
    (['state is ' + status.state] + status.?conditions.orValue([])
      .filter(c, (c.status == 'True') == (c.type == 'DeploymentFailure')).map(c, c.?message.orValue(c.type))).join('; ')
