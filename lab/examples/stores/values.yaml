# valkey or redis, with Sentinel; valkey-cluster; mongodb; etcd; vault; or rabbitmq. Each needs `lab load` of its image,
# which is valkey for the first three.
store: valkey
# valkey-cluster has twice as many, as each shard has a replica.
replicas: 3
tag: "1"
# Any change of this rolls the pods.
edition: "0"
password: example
tls: true
# Longer election timeouts and quicker shutdowns, for a machine that is busy with other tests.
busy: false
updateStrategy:
  type: RollingUpdate
