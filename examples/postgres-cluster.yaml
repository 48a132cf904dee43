# A primary, two replicas and two poolers. Needs `trueup operator --controllers postgres`, and an image built from
# examples/postgres-image. The application finds all it needs to connect in the Secret shop-pguser-app.
apiVersion: trueup.dev/v1alpha1
kind: PostgresCluster
metadata:
  name: shop
spec:
  image: example.com/postgres:17
  postgresVersion: 17
  instances:
    - name: main
      replicas: 3
      dataVolumeClaimSpec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 10Gi}}
      resources:
        requests: {cpu: 100m, memory: 256Mi}
  users:
    - {name: app, databases: [shop]}
  patroni:
    dynamicConfiguration:
      postgresql:
        parameters: {max_connections: 200}
  proxy:
    pgBouncer:
      replicas: 2
