# shellcheck shell=dash disable=SC2034,SC2154 # It continues visit/scenes.sh.
# What the cases of test-engines do inside a guest. An engine starts when a scene first needs it.
#
# The images red and tan hold that program as /app/a, and no shell. The host has sky there.

mkdir -p /app /images/red/app /images/tan/app /dev/shm /var/tmp
mount -t tmpfs tmpfs /dev/shm
cp /usr/bin/sky /app/a
cp /usr/bin/red /images/red/app/a
cp /usr/bin/tan /images/tan/app/a

# QEMU translates a program afresh at each new address, and the engines' programs are large.
sysctl -qw kernel.randomize_va_space=0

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

# Usage: run_only ENGINE  Stops the steady programs of the other engines, which slow emulation.
run_only() {
    local pid
    for pid in $(pidof a); do
        if grep -q "$(echo "$1" | sed s/podman/libpod/)" "/proc/$pid/cgroup"; then
            kill -CONT "$pid"
        else
            kill -STOP "$pid"
        fi
    done
}

# Usage: need ENGINE  It has the containers ENGINE-web, of red, and ENGINE-other, of tan.
need() {
    run_only "$1"
    [ ! -e "/tmp/$1-web.id" ] || return 0
    "start_$1"
    for image in red tan; do
        tar -C "/images/$image" -c . | "$1" import - "$image" >/dev/null 2>&1
    done
    start "$1" "$1-web" red steady resident
    start "$1" "$1-other" tan steady bystander
}

# Usage: need_image ROOT  Docker runs, and has that root as an image of the same name.
need_image() {
    [ -e /tmp/dockerd.log ] || start_docker
    [ ! -d "/roots/$1" ] || return 0
    unpack_root "$1"
    tar -C "/roots/$1" -c . | docker import -c 'WORKDIR /app' - "$1" >/dev/null
}

# Its root is uid 100000.
need_lxc() {
    run_only lxc
    [ ! -d /var/lib/lxc/box ] || return 0
    mkdir -p /var/lib/lxc/box /run/lxc /images/box/proc /images/box/dev /images/box/sys /images/box/tmp
    cp -R /images/red/. /usr/bin/bpfcollect /usr/bin/tour /bin/busybox /images/box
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
    record client docker exec docker-web /app/a once visitor 50 7 '2>&1'
    record creator docker run --rm --network none red /app/a once visitor 50 7 '2>&1'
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

# Usage: equipped ENGINE OPTION... red COMMAND...  Runs a container that has our programs in its
# root, and starts in the scene's folder.
equipped() {
    local engine=$1
    shift
    "$engine" run --network none -v /usr/bin/bpfcollect:/bpfcollect:ro -v /usr/bin/tour:/tour:ro \
        -v /bin/busybox:/busybox:ro -v "$PWD:/scene" -w /scene "$@"
}

# Usage: attach WHERE HOW  Records for 2 s a process that runs in a container.
attach() {
    need docker
    local options='--backend user' rights='' before
    [ "$2" = user ] || options='--event cycles' rights='--cap-add SYS_ADMIN'
    before=$(count_pmu_interrupts)
    if [ "$1" = host ]; then
        record attached "$options" -d 2 --pid "$(docker inspect -f '{{.State.Pid}}' docker-web)"
    else
        # shellcheck disable=SC2086 # The rights are words.
        equipped docker -d --name visited $rights red /app/a steady resident >/dev/null
        keep attached docker exec visited /bpfcollect profile -o attached "$options" -d 2 --pid 1
        docker rm -f visited >/dev/null
    fi
    keep pmu_interrupts echo $(($(count_pmu_interrupts) - before))
}

# Usage: under_quota BACKEND  The program is always ready to run, and may for 20 ms in each 100.
under_quota() {
    need docker
    local id stat
    id=$(docker run -d --network none --name capped --cpus 0.2 red /app/a once limited 100000 0)
    stat=$(find /sys/fs/cgroup -path "*/$id/cpu.stat")
    record capped --backend "$1" -F 99 --container capped -d 6 &
    await test -s capped.bpfrep
    keep before cat "$stat"
    sleep 4
    keep after cat "$stat"
    wait $!
    docker rm -f capped >/dev/null
}

# Usage: swapped_files BACKEND  Each program's file is replaced as it ends, or while it runs: by a
# link to a program that only the host has, by a FIFO, and by 100 GB.
swapped_files() {
    need docker
    cat >acts <<'ACTS'
link() { /busybox ln -s /../../usr/bin/sky "$1"; }
fifo() { /busybox mkfifo "$1"; }
huge() { /busybox truncate -s 100G "$1"; }
for swap in link fifo huge; do
    /busybox cp /app/a /app/brief-$swap
    /busybox cp /app/a /app/$swap
    /app/$swap steady $swap &
    /app/brief-$swap once brief 5 0
    /busybox rm /app/brief-$swap
    $swap /app/brief-$swap
    until /busybox grep -q $swap /proc/$!/comm; do /busybox sleep 0.1; done
    /busybox rm /app/$swap
    $swap /app/$swap
done
/busybox touch swapped
wait
ACTS
    record during --backend "$1" docker run --rm --network none --name swapper \
        -v /bin/busybox:/busybox:ro -v "$PWD:/scene" -w /scene red /busybox sh acts &
    await test -e swapped
    record after --backend "$1" --container swapper -d 2
    docker kill swapper >/dev/null
    wait $!
}

# Usage: woken_from_container BACKEND  A program on the host reads what a container writes.
woken_from_container() {
    need docker
    mkfifo bell
    equipped docker -d --name belfry red \
        /busybox sh -c 'while /busybox sleep 0.3; do echo; done >bell' >/dev/null
    record listener --backend "$1" busybox head -n 5 bell
    docker rm -f belfry >/dev/null
    rm bell
}

# Usage: in_lxc  Plays the script on standard input in the container, among the functions below.
in_lxc() {
    need_lxc
    mkdir -m 777 /images/box/tmp/scene
    {
        cat <<'PRELUDE'
cd /tmp/scene
keep() { name=$1; shift; "$@" >$name.out 2>$name.err; echo $? >$name.status; }
PRELUDE
        cat
    } >/images/box/acts
    timeout 300 lxc-attach -n box -- /busybox sh /acts
    mv /images/box/tmp/scene/* .
    rmdir /images/box/tmp/scene
}

# Usage: start_and_stop PARANOID
start_and_stop() {
    sysctl -qw "kernel.perf_event_paranoid=$1"
    in_lxc <<'ACTS'
keep uid_map /busybox cat /proc/self/uid_map
keep launch /bpfcollect launch -w false -s none -t opengl /app/a steady app
for report in first second; do
    [ $report = first ] || sampling='-s process-tree'
    keep start-$report /bpfcollect start -o $report $sampling
    /busybox sleep 2
    keep $report /bpfcollect stop
done
keep sessions /bpfcollect sessions list
keep shutdown /bpfcollect shutdown
ACTS
}

# Usage: stop_on_exit PARANOID
stop_on_exit() {
    sysctl -qw "kernel.perf_event_paranoid=$1"
    in_lxc <<'ACTS'
keep launch /bpfcollect launch -w false -t opengl /app/a steady app
keep interrupted /bpfcollect start -x true -o interrupted
/busybox sleep 2
kill -INT $(/bpfcollect sessions list --format json | /busybox sed -n 's/.*"pid": \([0-9]*\).*/\1/p')
while /bpfcollect sessions list 2>&1 | /busybox grep -q default; do /busybox sleep 0.2; done
ACTS
}

# Before Linux 5.16 the usual limit is too small. Applies the line that status quotes.
more_locked_memory() {
    local config=/var/lib/lxc/box/config
    echo 'keep limited /bpfcollect status --format json' | in_lxc
    cp $config /tmp/config
    # shellcheck disable=SC2016 # The backquotes are text.
    sed -n 's/.*"fix": "add `\(lxc[^`]*\)`.*/\1/p' limited.out >>$config
    lxc-stop -k -n box && lxc-start -n box
    echo 'keep raised /bpfcollect status --format json' | in_lxc
    cp /tmp/config $config
    lxc-stop -k -n box && lxc-start -n box
}

# Usage: sample_rights ENGINE PARANOID OPTIONS  Leaves here what status predicts in a container with
# those options, and a report. Many fixes lead to the same options, which are run only once.
sample_rights() {
    local kept
    kept=/tmp/rights/$1-$2-$(echo "$3" | tr ' ' '\n' | sort -u | tr -cd 'A-Za-z')
    # shellcheck disable=SC2086 # The options are words.
    [ -d "$kept" ] || (mkdir -p "$kept" && cd "$kept" &&
        equipped "$1" --rm $3 red /busybox sh -c "$(predict_and_tour)")
    cp "$kept"/* .
}

predict_and_tour() {
    cat <<'ACTS'
/bpfcollect status -e --format json >status.out 2>status.err; echo $? >status.status
/bpfcollect profile -o launch /tour 3 >launch.out 2>launch.err; echo $? >launch.status
ACTS
}

# Usage: inside ROW PARANOID  That row of the permissions table. Each fix that status offers is then
# applied, in a folder named "fix-" and its MD5.
inside() {
    sysctl -qw "kernel.perf_event_paranoid=$2"
    local engine=${1%%_*} options='' fix folder
    case ${1#*_} in
    perfmon) options='--cap-add PERFMON' ;;
    bpf) options='--cap-add PERFMON --cap-add BPF' ;;
    admin) options='--cap-add SYS_ADMIN' ;;
    privileged) options=--privileged ;;
    esac
    if [ "$engine" = lxc ]; then
        predict_and_tour | in_lxc
        record_lxc_from_host
    else
        need "$engine"
        run_only nobody
        sample_rights "$engine" "$2" "$options"
    fi
    grep -B 1 '"fix_kind": "engine_options"' status.out |
        sed -n 's/^ *"fix": "\(.*\)",$/\1/p' | sort -u >fixes
    while read -r fix; do
        folder=fix-$(printf %s "$fix" | md5sum | cut -c 1-32)
        (mkdir "$folder" && cd "$folder" && sample_rights "$engine" "$2" "$options $fix" </dev/null)
    done <fixes
    keep paranoid cat /proc/sys/kernel/perf_event_paranoid
}

# No option helps in a user namespace, so status advises this.
record_lxc_from_host() {
    bpfcollect profile -o from_host --container box >from_host.out 2>from_host.err &
    await test -s from_host.bpfrep
    lxc-attach -n box -- /tour 3
    kill $!
    wait $!
    echo $? >from_host.status
}
