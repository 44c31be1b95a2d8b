#!/bin/sh
# Runs in a guest, for test-quota.c. Each argument names a scene as VERSION-BACKEND-HOW[-rival],
# with all those of v2 first. A scene leaves NAME.bpfrep, and its cgroup's cpu.stat as NAME.stat.
set -e
top=/sys/fs/cgroup
mounted=''

mount_cgroups() {
    [ "$mounted" != "$1" ] || return 0
    if [ -n "$mounted" ]; then
        echo -cpu >$top/cgroup.subtree_control
        umount $top
    fi
    if [ "$1" = v2 ]; then
        mount -t cgroup2 none $top
        echo +cpu >$top/cgroup.subtree_control
    else
        # v2 lets go of the controller a little later.
        until mount -t cgroup -o cpu,cpuacct none $top 2>/dev/null; do sleep 0.1; done
    fi
    mounted=$1
}

# Usage: limit FOLDER MICROSECONDS  In each 100 ms.
limit() {
    if [ "$mounted" = v2 ]; then
        echo "$2 100000" >"$1/cpu.max"
    else
        echo "$2" >"$1/cpu.cfs_quota_us"
    fi
}

# Usage: attach OPTION VALUE  Lets the waiting actor go once it is being recorded.
attach() {
    $profile "$@" &
    collector=$!
    until [ -s "$name.bpfrep" ]; do sleep 0.1; done
    touch "$name.go"
    wait "$actor"
    kill -INT $collector 2>/dev/null || true
    wait $collector
}

play() {
    group=$top/$name
    profile="bpfcollect profile -F 99 --backend $backend -o $name"
    work='actor name=limited sleep=250 spin=200'
    enter="echo \$\$ >$group/leaf/cgroup.procs; exec"
    mkdir -p "$group/leaf"
    limit "$group" 20000
    case $how in
    launch) $profile sh -c "$enter $work" ;;
    pair) $profile sh -c "for cpu in 1 2; do taskset \$cpu sh -c '$enter $work' & done; wait" ;;
    roomy) limit "$group" 400000 && $profile sh -c "$enter $work" ;;
    pid | cgroup)
        sh -c "$enter actor name=limited mark=$name.pid sleep-until=$name.go spin=200" &
        actor=$!
        actor "sleep-until=$name.pid"
        if [ "$how" = pid ]; then attach --pid $actor; else attach --cgroup "$group"; fi
        ;;
    crowd) $profile sh -c "$enter sh -c '$work & $work & $work & $work; wait'" ;;
    inside | below)
        # From below, the quota is above the top of the collector's cgroup namespace.
        home=$group
        [ "$how" = inside ] || { home=$group/leaf && echo +cpu >"$group/cgroup.subtree_control"; }
        # The collector shares the quota, so the count is taken around the work alone.
        sh -c "echo \$\$ >$home/cgroup.procs; exec full-unshare --cgroup --mount sh -ec '
            mkdir $name; mount --bind $group $name
            umount $top; mount -t cgroup2 none $top
            $profile sh -c \"sleep 0.25; cat $name/cpu.stat >$name.before; $work
                cat $name/cpu.stat >$name.stat\"'"
        rmdir "$name"
        ;;
    esac
    [ -e "$name.stat" ] || cat "$group/cpu.stat" >"$name.stat"
    rmdir "$group/leaf" "$group"
}

# Reading the kernel's names would take most of the time.
sysctl -qw kernel.kptr_restrict=2

for name; do
    IFS=- read -r version backend how rival <<EOF
$name
EOF
    mount_cgroups "$version"
    rivals=''
    for cpu in ${rival:+$(seq "$(nproc)")}; do
        taskset $((1 << (cpu - 1))) actor "sleep-until=$name.bpfrep" spin-until=never &
        rivals="$rivals $!"
    done
    play
    # On a slow machine one may have reached the end of its life.
    for pid in $rivals; do kill "$pid" || true; done
done
