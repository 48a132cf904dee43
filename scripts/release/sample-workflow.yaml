# A use of the Action with each of its inputs, for actionlint to check against action.yml. It is never run.
name: Deploy
on: workflow_dispatch
permissions: {contents: read}
jobs:
  deploy:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
      - run: kubectl apply -n shop -f deploy/
      - id: gate
        uses: ./
        with:
          files: deploy/
          namespace: shop
          timeout: 20m
          logs: true
          args: |
            --exclude=secrets
            --settle=30s
      - if: failure() && steps.gate.outputs.exit-code == '1'
        run: kubectl rollout undo -n shop deploy/api
      - uses: ./
        with:
          resources: deploy sts
          selector: app=web
          context: production
          version: 1.2.3
          download-url: https://mirror.example.com/trueup
      - uses: ./
        with:
          release: shop
