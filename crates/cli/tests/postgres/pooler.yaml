# PgBouncer in front of lab/examples/patroni.yaml.
apiVersion: v1
kind: Secret
metadata: {name: superuser}
stringData:
  username: postgres
  password: example
  users.txt: '"postgres" "example"'
  pgbouncer.ini: |
    [databases]
    * = host=pg
    [pgbouncer]
    listen_addr = 0.0.0.0
    listen_port = 5432
    unix_socket_dir =
    pool_mode = transaction
    server_login_retry = 1
    query_wait_timeout = 0
    auth_type = scram-sha-256
    auth_file = /etc/pooler/users.txt
    admin_users = postgres
---
apiVersion: v1
kind: Service
metadata: {name: pooler}
spec:
  selector: {app: pooler}
  ports: [{port: 5432}]
---
apiVersion: v1
kind: Pod
metadata:
  name: pooler
  labels: {app: pooler}
spec:
  terminationGracePeriodSeconds: 1
  containers:
    - name: pgbouncer
      image: lab.local/postgres:1
      command: [pgbouncer, /etc/pooler/pgbouncer.ini]
      readinessProbe: {tcpSocket: {port: 5432}, periodSeconds: 2}
      volumeMounts: [{name: config, mountPath: /etc/pooler}]
  volumes: [{name: config, secret: {secretName: superuser}}]
