#!/usr/bin/env bash
# The first pods found the cluster. A later one waits until somebody has put it on the list of members.
set -euo pipefail
scheme=${ETCD_LISTEN_CLIENT_URLS%%:*} password=$ETCD_ROOT_PASSWORD peer=http://$HOSTNAME.$DOMAIN:2380
unset ETCD_ROOT_PASSWORD
export ETCD_NAME=$HOSTNAME ETCD_DATA_DIR=/data/etcd ETCD_LOG_LEVEL=warn ETCD_LISTEN_METRICS_URLS=http://0.0.0.0:2381
export ETCD_ADVERTISE_CLIENT_URLS=$scheme://$HOSTNAME.$DOMAIN:2379
export ETCD_LISTEN_PEER_URLS=http://0.0.0.0:2380 ETCD_INITIAL_ADVERTISE_PEER_URLS=$peer
[[ -z $BUSY ]] || export ETCD_ELECTION_TIMEOUT=10000 ETCD_HEARTBEAT_INTERVAL=200

ctl() { etcdctl --endpoints "$scheme://$SET-0.$DOMAIN:2379" ${TLS:+--cacert /certificates/ca.crt} "$@"; }
as_root() { ctl --user "root:$password" "$@"; }

turn_on_authentication() {
    until ctl endpoint health; do sleep 0.5; done
    ctl user add "root:$password" && ctl user grant-role root root && ctl auth enable
}

members=()
if ((${HOSTNAME##*-} < FOUNDERS)); then
    [[ $HOSTNAME != "$SET-0" || -e $ETCD_DATA_DIR ]] || turn_on_authentication &
    for ((n = 0; n < FOUNDERS; n++)); do members+=("$SET-$n=http://$SET-$n.$DOMAIN:2380"); done
else
    trap exit TERM
    until list=$(as_root member list) && [[ $list == *"$peer"* ]]; do sleep 1; done
    # What is left on the volume is of a member that was removed, and can never rejoin.
    [[ $list != *"unstarted, , $peer"* ]] || rm -rf "$ETCD_DATA_DIR"
    mapfile -t members < <(grep -o 'http://[^,]*:2380' <<<"$list" | sed -E 's|http://([^.]*).*|\1=&|')
    export ETCD_INITIAL_CLUSTER_STATE=existing
fi
ETCD_INITIAL_CLUSTER=$(IFS=, && echo "${members[*]}") exec etcd
