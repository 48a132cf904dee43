#!/usr/bin/env bash
# Somebody has to initialise and unseal it.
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
if [[ -e /passwords/unseal-key ]]; then
    until vault operator unseal "$(cat /passwords/unseal-key)" 2>&1 | grep 'Sealed *false'; do sleep 1; done &
fi
exec vault server -config /tmp/vault.hcl
