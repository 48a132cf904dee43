# shellcheck shell=bash
# The cluster's machines, and the ways to break one. Sourced by `lab`.
#
# A machine is a process tree with its own namespaces, cgroup and disk. The one named `lab` has the control plane.

nodes() { if ((NODES == 1)); then echo lab; else seq -f node-%g "$NODES"; fi; }

need_node() { # NODE
    ((NODES > 1)) || die "the only node is also the control plane; start the cluster with LAB_NODES=3"
    nodes | grep -qxF -- "$1" || die "no node '$1'; there are $(nodes | xargs)"
}

init_pid() { [[ -s $STATE/$1.pid ]] && pgrep -P "$(cat "$STATE/$1.pid")" -f '^bash /lab/init'; } # MACHINE
is_on() { init_pid "$1" >/dev/null; }

inside() { # MACHINE COMMAND...
    local pid
    pid=$(init_pid "$1") || die "$1 is not running"
    nsenter -t "$pid" -m -n -p -u -C env PATH=/opt/tools/bin:/usr/sbin:/usr/bin "${@:2}"
}

kubectl() { inside lab kubectl --kubeconfig /state/system.kubeconfig "$@"; }

power_on() { # MACHINE
    local cgroup pid deadline=$((SECONDS + 120))
    cgroup=$(cat "$STATE/cgroup")/$1
    mkdir -p "$cgroup"
    (
        echo "$BASHPID" >"$cgroup/cgroup.procs"
        echo "$BASHPID" >"$STATE/$1.pid"
        exec setsid unshare --net --mount --pid --uts --ipc --cgroup --fork --kill-child \
            bash "$HERE/node/enter" "$1" "$NODES" "$CACHE/node" "$TOOLS" "$STATE" "$HERE/node"
    ) </dev/null >>"$STATE/log/$1.log" 2>&1 &
    pid=$!
    disown
    [[ $1 == lab ]] || plug_in "$1"
    until is_on "$1" && inside "$1" test -e /run/started; do
        if ((SECONDS > deadline)) || ! kill -0 "$pid" 2>/dev/null; then
            tail -n 5 "$STATE"/log/*.log | cut -c-300 >&2
            die "$1 did not start; above is the end of each log in $STATE/log"
        fi
        sleep 0.3
    done
}

plug_in() { # NODE
    local end=end-${1#node-}
    wait_for 30 "$1 to start" is_on "$1"
    # The kernel can take a while to remove the cable of a machine that was killed.
    inside lab ip link delete "$1" 2>/dev/null || true
    inside lab ip link add "$1" up master cni0 type veth peer name "$end"
    # Only a process outside both machines can name the one to the other.
    nsenter -t "$(init_pid lab)" -n "$CACHE/node/usr/bin/busybox" ip link set "$end" netns "$(init_pid "$1")"
}

end_cgroup() { # PATH
    [[ -d $1 ]] || return 0
    echo 1 >"$1/cgroup.kill"
    wait_for 30 "its processes to end" grep -q 'populated 0' "$1/cgroup.events"
    find "$1" -depth -type d -exec rmdir {} +
}

signal_kubelet() { inside "$1" sh -c "kill -$2 \$(cat /run/kubelet.pid)"; } # NODE SIGNAL

# The link keeps its carrier, so neither side is told.
cut_node() { if is_on "$1"; then inside lab ip link set "$1" nomaster; fi; }

freeze_node() { signal_kubelet "$1" STOP; }

# The network goes first, or the kernel would reset each connection as its process dies.
kill_node() {
    cut_node "$1"
    end_cgroup "$(cat "$STATE/cgroup")/$1"
}

heal_node() {
    if is_on "$1"; then
        inside lab ip link set "$1" master cni0
        signal_kubelet "$1" CONT
    else
        power_on "$1"
    fi
}
