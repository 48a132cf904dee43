#!/usr/bin/env bash
set -euo pipefail
(umask 077 && base64 <<<"$MONGODB_ROOT_PASSWORD" >/tmp/key)
[[ -e /data/WiredTiger ]] || export IS_NEW=yes
python3 /scripts/mongodb.py &
read -ra flags <<<"${MONGODB_EXTRA_FLAGS:-} ${BUSY:+--setParameter shutdownTimeoutMillisForSignaledShutdown=1000}"
exec mongod --replSet "$MONGODB_REPLICA_SET_NAME" --keyFile /tmp/key --dbpath /data --bind_ip_all --quiet \
    --wiredTigerCacheSizeGB 0.25 --oplogSize 64 --setParameter diagnosticDataCollectionEnabled=false "${flags[@]}"
