#!/usr/bin/env bash
set -euo pipefail
rm -f ~/.erlang.cookie
(umask 077 && echo "$RABBITMQ_PASSWORD" >~/.erlang.cookie)
{
    printf '%s\n' "default_user = user" "default_pass = $RABBITMQ_PASSWORD" "log.console = true" "log.file = false" \
        "cluster_formation.peer_discovery_backend = classic_config"
    for ((n = 0; n < FOUNDERS; n++)); do
        until getent hosts "$SET-$n.$DOMAIN" >/dev/null || [[ -e /data/mnesia ]]; do sleep 0.5; done
        echo "cluster_formation.classic_config.nodes.$n = rabbit@$SET-$n.$DOMAIN"
    done
} >/tmp/rabbitmq.conf
export RABBITMQ_CONFIG_FILE=/tmp/rabbitmq.conf RABBITMQ_MNESIA_BASE=/data/mnesia RABBITMQ_LOG_BASE=/tmp
export RABBITMQ_ENABLED_PLUGINS_FILE=/tmp/plugins
exec rabbitmq-server
