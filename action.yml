name: trueup wait
description: Wait until what you deployed to Kubernetes is running, or fail early with the cause
branding: {icon: check-circle, color: green}

inputs:
  resources:
    description: >-
      What to wait for, as for `kubectl get`, such as `deploy/api sts/db`. With no resources, files or release, it is
      the namespace's workloads.
  files:
    description: Manifests or folders, one a line, that must be running as they are written.
  release:
    description: A Helm release to wait for.
  selector:
    description: Only objects with these labels, such as `app=web`.
  namespace:
    description: The namespace. The default is the context's.
  context:
    description: The kubeconfig's context. The kubeconfig is $KUBECONFIG or ~/.kube/config.
  timeout:
    description: How long to wait, such as `20m`. The default is 10 minutes.
  logs:
    description: With `true`, print the last log lines of containers that crashed. They may hold secrets.
    default: "false"
  args:
    description: Further arguments, one a line, such as `--exclude=secrets`. No shell reads them, so use no quotes.
  version:
    description: The version of trueup to run. The default is the one on the path, or else the Action's own.
  download-url:
    description: >-
      The address that has `vVERSION/SHA256SUMS` and the archives beside it. The default is the releases of the Action's
      repository. Set it for a mirror, and inside another composite action, where GitHub may name the wrong repository.

outputs:
  exit-code:
    description: 0 for Ready, 1 for Failed, 2 if it could not judge or install, and 3 for a timeout or anything else.
    value: ${{ steps.wait.outputs.exit-code }}

runs:
  using: composite
  steps:
    - id: wait
      shell: bash
      # Inputs go through the environment, since an expression in `run` would become shell code.
      run: bash "$GITHUB_ACTION_PATH/scripts/release/action"
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        INPUT_RESOURCES: ${{ inputs.resources }}
        INPUT_FILES: ${{ inputs.files }}
        INPUT_RELEASE: ${{ inputs.release }}
        INPUT_SELECTOR: ${{ inputs.selector }}
        INPUT_NAMESPACE: ${{ inputs.namespace }}
        INPUT_CONTEXT: ${{ inputs.context }}
        INPUT_TIMEOUT: ${{ inputs.timeout }}
        INPUT_LOGS: ${{ inputs.logs }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_VERSION: ${{ inputs.version }}
        INPUT_DOWNLOAD_URL: ${{ inputs.download-url }}
