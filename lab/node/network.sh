# shellcheck shell=bash
# A machine's network. Sourced by `init`. No route leads out, so nothing in the cluster can reach another computer.
#
# Node N of several has the address 10.88.0.1N on the control plane's bridge, and its pods 10.88.N.0/24.

address_of() { echo "10.88.0.1$1"; } # NUMBER
mac_of() { echo "02:00:00:00:00:1$1"; }
BRIDGE_MAC=02:00:00:00:00:01

add_bridge() { # PREFIX_LENGTH
    ip link add cni0 address $BRIDGE_MAC type bridge
    ip address add "$CONTROL_PLANE/$1" dev cni0
    ip link set cni0 up
    ip route add 10.96.0.0/16 dev cni0
}

configure_pods() { # SUBNET ROUTES
    mkdir -p /run/cni
    cat >/run/cni/bridge.conflist <<JSON
{"cniVersion": "1.0.0", "name": "lab", "plugins": [{
  "type": "bridge", "bridge": "cni0", "isGateway": true, "hairpinMode": true,
  "ipam": {"type": "host-local", "subnet": "$1", "routes": [$2]}}]}
JSON
}

# Neighbours are fixed, since a failed ARP request would tell the sender that a node is gone. Clouds tell nobody.
# A packet that reaches a node as it starts can make an entry first.
route_to_nodes() { # DEVICE [OWN_NUMBER]
    for other in $(seq "$NODES"); do
        [[ $other != "${2:-}" ]] || continue
        ip neighbour replace "$(address_of "$other")" lladdr "$(mac_of "$other")" dev "$1" nud permanent
        ip route add "10.88.$other.0/24" via "$(address_of "$other")"
    done
}

wire_alone() {
    add_bridge 16
    configure_pods 10.88.0.0/16 '{"dst": "10.96.0.0/16"}'
}

wire_control_plane() {
    add_bridge 24
    route_to_nodes cni0
    # The bridge stands for a switch, so the control plane's firewall must not see what passes between nodes.
    local filtering=/proc/sys/net/bridge/bridge-nf-call-iptables
    [[ ! -e $filtering ]] || echo 0 >$filtering
}

wire_node() { # NUMBER
    # `lab` plugs this in from outside.
    retry ip link set "end-$1" name eth0 address "$(mac_of "$1")" up
    ip address add "$(address_of "$1")/24" dev eth0
    ip neighbour replace "$CONTROL_PLANE" lladdr $BRIDGE_MAC dev eth0 nud permanent
    ip route add 10.96.0.0/16 dev eth0
    route_to_nodes eth0 "$1"
    echo 1 >/proc/sys/net/ipv4/ip_forward
    configure_pods "10.88.$1.0/24" '{"dst": "10.88.0.0/16"}, {"dst": "10.96.0.0/16"}'
}
