#!/usr/bin/env bash
# usage: valkey.sh server | sentinel | fail-over | cluster | is-ok
set -euo pipefail
host=$HOSTNAME.$DOMAIN
password=$(cat "${VALKEY_PASSWORD_FILE:-$REDIS_PASSWORD_FILE}")
export REDISCLI_AUTH=$password

cli() { timeout 10 "$PROGRAM-cli" -t 1 ${TLS:+--tls --cacert /certificates/ca.crt --cert /certificates/tls.crt --key /certificates/tls.key} "$@"; }
primary_by() { cli -h "$1" -p 26379 sentinel get-master-addr-by-name mymaster 2>/dev/null | grep -F "$DOMAIN"; } # HOST
others() { for ((n = 0; n < FOUNDERS; n++)); do [[ $SET-$n == "$HOSTNAME" ]] || echo "$SET-$n.$DOMAIN"; done; }
until_known() { until getent hosts "$1" >/dev/null; do sleep 0.5; done; } # HOST

# By another pod's Sentinel, or else by what ours has saved.
primary() {
    for other in $(others); do primary_by "$other" && return; done
    grep -s '^sentinel monitor' /data/sentinel.conf | cut -d' ' -f4 | grep . || echo "$SET-0.$DOMAIN"
}

settings() { # PORT
    echo "requirepass $password"
    [[ -n $TLS ]] || { echo "port $1" && return; }
    printf '%s\n' "port 0" "tls-port $1" "tls-replication yes" "tls-cluster yes" "tls-ca-cert-file /certificates/ca.crt" \
        "tls-cert-file /certificates/tls.crt" "tls-key-file /certificates/tls.key"
}

serve() { # SETTING...
    { settings 6379 && printf '%s\n' "masterauth $password" "dir /data" "appendonly yes" "$@"; } >/tmp/server.conf
    exec "$PROGRAM-server" /tmp/server.conf
}

found_cluster() {
    local nodes=()
    for node in "$host" $(others); do
        until cli -h "$node" ping >/dev/null 2>&1; do sleep 0.5; done
        nodes+=("$(getent hosts "$node" | cut -d' ' -f1):6379")
    done
    cli --cluster create "${nodes[@]}" --cluster-replicas 1 --cluster-yes
}

case $1 in
    server)
        primary=$(primary)
        serve "replica-announce-ip $host" "$([[ $primary == "$host" ]] || echo "replicaof $primary 6379")"
        ;;
    sentinel)
        primary=$(primary)
        until_known "$primary"
        [[ -e /data/sentinel.conf ]] || {
            settings 26379
            printf 'sentinel %s\n' "resolve-hostnames yes" "announce-hostnames yes" "announce-ip $host" \
                "monitor mymaster $primary 6379 2" "auth-pass mymaster $password" \
                "down-after-milliseconds mymaster $((${BUSY:+6 * }10000))" "failover-timeout mymaster 20000"
        } >/data/sentinel.conf
        exec "$PROGRAM-server" /data/sentinel.conf --sentinel
        ;;
    fail-over)
        [[ $(primary_by localhost) == "$host" ]] || exit 0
        for _ in {1..100}; do
            cli -p 26379 sentinel failover mymaster
            [[ $(primary) == "$host" ]] || break
            sleep 0.1
        done
        ;;
    cluster)
        [[ $HOSTNAME != "$SET-0" || -e /data/nodes.conf ]] || found_cluster &
        serve "cluster-enabled yes" "cluster-announce-hostname $host" "cluster-preferred-endpoint-type hostname"
        ;;
    is-ok) [[ $(cli cluster info) == *cluster_state:ok* ]] ;;
esac
