# shellcheck shell=dash disable=SC2034,SC2154 # It continues visit/scenes.sh.
# What the cases of test-engines do inside a guest. An engine starts when a scene first needs it.
#
# The images red and tan hold that program as /app/a, and no shell. The host has sky there.

mkdir -p /app /images/red/app /images/tan/app /dev/shm /var/tmp
mount -t tmpfs tmpfs /dev/shm
cp /usr/bin/sky /app/a
cp /usr/bin/red /images/red/app/a
cp /usr/bin/tan /images/tan/app/a

# A Jetson under JetPack 4 or 5 has cgroup v1.
if [ "$(call-bpf)" = 'no bpf()' ]; then
    mount -t tmpfs tmpfs /sys/fs/cgroup
    for controller in cpu,cpuacct cpuset memory pids devices freezer perf_event; do
        mkdir "/sys/fs/cgroup/$controller"
        mount -t cgroup -o "$controller" cgroup "/sys/fs/cgroup/$controller"
    done
else
    mount -t cgroup2 cgroup2 /sys/fs/cgroup
fi

# Usage: await COMMAND...  Gives up after two minutes.
await() {
    for _ in $(seq 120); do
        "$@" >/dev/null 2>&1 && return
        sleep 1
    done
    echo "gave up waiting for: $*" >&2
    return 1
}

start_docker() {
    dockerd --iptables=false --ip6tables=false --bridge=none >/tmp/dockerd.log 2>&1 &
    await grep -q 'API listen' /tmp/dockerd.log
}

start_podman() {
    mkdir -p /etc/containers
    printf '%s\n' '[engine]' 'cgroup_manager = "cgroupfs"' 'events_logger = "file"' \
        >/etc/containers/containers.conf
}

# Usage: start ENGINE NAME IMAGE ARGUMENT...  Starts a container that stays.
start() {
    "$1" run -d --network none --name "$2" "$3" /app/a "$4" "$5" >"/tmp/$2.id"
}

# Usage: need ENGINE  It has the containers ENGINE-web, of red, and ENGINE-other, of tan.
need() {
    [ ! -e "/tmp/$1-web.id" ] || return 0
    "start_$1"
    for image in red tan; do
        tar -C "/images/$image" -c . | "$1" import - "$image" >/dev/null 2>&1
    done
    start "$1" "$1-web" red steady resident
    start "$1" "$1-other" tan steady bystander
}

# Its root is uid 100000.
need_lxc() {
    [ ! -d /var/lib/lxc/box ] || return 0
    mkdir -p /var/lib/lxc/box /run/lxc /images/box/proc /images/box/dev /images/box/sys
    cp -R /images/red/. /usr/bin/bpfcollect /usr/bin/tour /images/box
    chown -R 100000:100000 /images/box
    echo root:100000:65536 | tee /etc/subuid >/etc/subgid
    printf '%s\n' 'lxc.rootfs.path = dir:/images/box' 'lxc.net.0.type = empty' \
        'lxc.idmap = u 0 100000 65536' 'lxc.idmap = g 0 100000 65536' \
        'lxc.mount.auto = proc:mixed sys:ro' 'lxc.apparmor.profile = unchanged' \
        'lxc.environment = container=lxc' 'lxc.init.cmd = /app/a steady resident' \
        >/var/lib/lxc/box/config
    lxc-start -n box
}

# Usage: through_exec ENGINE BACKEND. Another program enters another container at the same moment.
through_exec() {
    need "$1"
    "$1" exec "$1-other" /app/a once rival 1500 0 >/dev/null &
    record long --backend "$2" "$1" exec "$1-web" /app/a once visitor 300 7
    wait $!
    record brief --backend "$2" "$1" container exec -e A=b "$1-web" /app/a once visitor 5 0
}

# Usage: through_run ENGINE BACKEND. Another container starts at the same moment.
through_run() {
    need "$1"
    "$1" run --rm --network none tan /app/a once rival 1500 0 >/dev/null &
    record long --backend "$2" "$1" run --rm --network none --name job red /app/a once visitor 300 7
    wait $!
    record brief --backend "$2" "$1" --log-level error container run --rm --network none \
        --name job --cidfile mine red /app/a once visitor 5 0
    keep leftovers 'ls /tmp'
}

through_attach() {
    need_lxc
    record long --backend "$1" lxc-attach -n box -- /app/a once visitor 300 7
    record brief --backend "$1" lxc-attach box -- /app/a once visitor 5 0
}

# The user may reach the engine, as a member of its group could.
without_privileges() {
    need docker
    chmod 666 /var/run/docker.sock
    account=user
    record client docker exec docker-web /app/a once visitor 50 7
    record container --container docker-web -d 1
}

# Usage: by_name ENGINE BACKEND
by_name() {
    local name=box
    if [ "$1" = lxc ]; then need_lxc; else need "$1" && name=$1-web; fi
    record named --backend "$2" --container "$name" -d 2
    keep statuses "grep -h -e ^Name -e ^NStgid /proc/[0-9]*/status; true"
    record unknown --container nonesuch
    [ "$1" = lxc ] || record prefix --backend "$2" --container "$(cut -c 1-7 "/tmp/$name.id")" -d 2
}

# Usage: until_removed BACKEND. The recording has no duration, and ends with the container.
until_removed() {
    need docker
    start docker nest red brood chick
    record nest --backend "$1" --container nest &
    await test -s nest.bpfrep
    sleep 3
    docker rm -f nest
    wait $!
}

# Usage: three_programs BACKEND. Each has its own /app/a, and the containers go during the capture.
three_programs() {
    need docker
    /app/a steady on-host &
    local on_host=$!
    start docker early red brood in-early
    cat >acts <<ACTS
docker run -d --network none --name late tan /app/a brood in-late
sleep 3
docker rm -f early late
ACTS
    record all --backend "$1" --system-wide -F 499 sh acts
    kill "$on_host"
}

# The collector has a pid namespace of its own, with two more inside it.
nested_pids() {
    cat >acts <<ACTS
unshare --pid --fork red once first 300 0 &
unshare --pid --fork tan once second 300 0
wait
ACTS
    keep nested unshare --pid --fork --mount-proc bpfcollect profile -o nested --backend "$1" sh acts
}

# Usage: inside ROW LEVEL  What status predicts in that row of the permissions table, and a report.
inside() {
    sysctl -qw "kernel.perf_event_paranoid=$2"
    local engine=${1%%_*} options='' enter
    case ${1#*_} in
    perfmon) options='--cap-add PERFMON' ;;
    bpf) options='--cap-add PERFMON --cap-add BPF' ;;
    admin) options='--cap-add SYS_ADMIN' ;;
    privileged) options=--privileged ;;
    esac
    if [ "$engine" = lxc ]; then
        need_lxc
        enter='lxc-attach -n box --'
    else
        need "$engine"
        # shellcheck disable=SC2086 # The options are words.
        [ -e "/tmp/$1.id" ] || "$engine" run -d --network none --name "$1" $options \
            -v /usr/bin/bpfcollect:/bpfcollect:ro -v /usr/bin/tour:/tour:ro red \
            /app/a idle idler >"/tmp/$1.id"
        enter="$engine exec $1"
    fi
    keep status "$enter /bpfcollect status -e --format json"
    keep launch "$enter /bpfcollect profile -o - /tour 3 >launch.bpfrep"
    keep paranoid cat /proc/sys/kernel/perf_event_paranoid
}
