#!/usr/bin/env bash
# Somebody has to initialise it, and unseal it or store its key.
set -euo pipefail
scheme=${VAULT_ADDR%%:*} listener='tls_disable = true'
[[ -z $TLS ]] || listener=$'tls_cert_file = "/certificates/tls.crt"\ntls_key_file = "/certificates/tls.key"'
cat >/tmp/vault.hcl <<HCL
disable_mlock = true
api_addr = "$scheme://$HOSTNAME.$DOMAIN:8200"
cluster_addr = "https://$HOSTNAME.$DOMAIN:8201"
listener "tcp" {
address = "0.0.0.0:8200"
$listener
}
storage "raft" {
path = "/data"
node_id = "$HOSTNAME"
$(for ((n = 0; n < FOUNDERS; n++)); do
    printf 'retry_join {\nleader_api_addr = "%s"\n%s\n}\n' "$scheme://$SET-$n.$DOMAIN:8200" "${TLS:+leader_ca_cert_file = \"$VAULT_CACERT\"}"
done)
}
HCL
# It must get the key only once: a server that is unsealed again while it joins can never step down.
until [[ -e /passwords/unseal-key ]] && vault operator unseal "$(cat /passwords/unseal-key)"; do sleep 1; done &
exec vault server -config /tmp/vault.hcl
