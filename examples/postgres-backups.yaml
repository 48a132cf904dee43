# A cluster with encrypted backups in S3, which are tried every week. If its namespace is lost, the Secret and this
# manifest bring the data back. Needs what examples/postgres-cluster.yaml does, and a bucket.
#
#   kubectl create secret generic shop-s3 --from-file s3.conf
#
# s3.conf has these lines. Keep a copy elsewhere: without the passphrase, no backup can be read.
#
#   [global]
#   repo1-s3-key=...
#   repo1-s3-key-secret=...
#   repo1-cipher-pass=...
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
  users:
    - {name: app, databases: [shop], owner: true}
  metrics: {enabled: true}
  backups:
    pgbackrest:
      repos:
        - name: repo1
          s3: {bucket: example-backups, endpoint: s3.eu-west-1.amazonaws.com, region: eu-west-1}
          schedules: {full: "0 1 * * 0", differential: "0 1 * * 1-6"}
      configuration:
        - secret: {name: shop-s3}
      global:
        repo1-cipher-type: aes-256-cbc
        repo1-retention-full: "4"
    drill:
      schedule: "0 4 * * 0"
  dataSource:
    postgresCluster: {repoName: repo1}
    orEmpty: true
