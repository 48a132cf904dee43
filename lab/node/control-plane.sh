# shellcheck shell=bash
# The control plane's keys and components. Sourced by `init`.

make_keys() {
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 365 -subj /CN=lab-ca -keyout ca.key -out ca.crt
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 365 -subj /CN=kube-apiserver \
        -CA ca.crt -CAkey ca.key -keyout server.key -out server.crt -addext basicConstraints=CA:FALSE \
        -addext "subjectAltName=IP:127.0.0.1,IP:$CONTROL_PLANE,IP:10.96.0.1,DNS:kubernetes.default.svc"
    openssl genrsa -out service-accounts.key 2048

    # One kubeconfig per user, so the audit log tells them apart.
    for login in admin@127.0.0.1 "system@$CONTROL_PLANE"; do
        user=${login%@*} host=${login#*@}
        token=$(openssl rand -hex 16)
        echo "$token,$user,$user,system:masters" >>tokens.csv
        config() { kubectl config --kubeconfig "$user.kubeconfig" "$@"; }
        config set-cluster lab --server "https://$host:6443" --certificate-authority ca.crt --embed-certs
        config set-credentials "$user" --token "$token"
        config set-context lab --cluster lab --user "$user"
        config use-context lab
    done
    mv admin.kubeconfig kubeconfig
}

start_control_plane() {
    printf 'nameserver %s\nsearch svc.cluster.local cluster.local\n' "$CONTROL_PLANE" >resolv.conf
    make_keys
    local features=()
    if [[ $(kube-apiserver --help) == *'MutatingAdmissionPolicy=true|false (BETA'* ]]; then
        features=(--feature-gates MutatingAdmissionPolicy=true --runtime-config admissionregistration.k8s.io/v1beta1=true)
    fi
    run etcd etcd --data-dir /run/etcd --unsafe-no-fsync --log-level warn --quota-backend-bytes 4000000000
    run apiserver kube-apiserver --etcd-servers http://127.0.0.1:2379 --advertise-address "$CONTROL_PLANE" \
        --tls-cert-file server.crt --tls-private-key-file server.key --token-auth-file tokens.csv \
        --authorization-mode RBAC --enable-priority-and-fairness=false \
        --service-cluster-ip-range 10.96.0.0/16 \
        --service-account-issuer https://kubernetes.default.svc --service-account-key-file service-accounts.key \
        --service-account-signing-key-file service-accounts.key --kubelet-preferred-address-types InternalIP \
        --audit-policy-file /lab/audit.yaml --audit-log-path log/audit.log --audit-log-maxsize 2000 "${features[@]}"
    retry kubectl get --raw /readyz
    run controller-manager kube-controller-manager --kubeconfig "$KUBECONFIG" --leader-elect=false --secure-port 0 \
        --service-account-private-key-file service-accounts.key --root-ca-file ca.crt --kube-api-qps 500 --kube-api-burst 1000
    run scheduler kube-scheduler --kubeconfig "$KUBECONFIG" --leader-elect=false --secure-port 0
    run coredns coredns -conf /lab/Corefile
    run volumes bash /lab/provision-volumes "$NODES"
}
