# shellcheck shell=dash
# What the cases of test-cgroup do inside a guest, as root. Each leaves r.bpfrep in its folder.

top=/sys/fs/cgroup
mount -t tmpfs cgroups $top
# Reading the kernel's names would take most of the time.
sysctl -qw kernel.kptr_restrict=2

# Usage: play SCENE LAYOUT BACKEND  The layout is v2, or one of these two, which must come after it:
#   v1    the cgroup is in the hierarchy of perf_event
#   pids  it is in another, and there is none with its path for perf_event
play() {
    echo "playing $*" >/dev/console
    [ -d "$top/$2" ] || case $2 in
    # Until some controller is switched on, new cgroups lack even that of perf_event.
    v2) mount_at v2 -t cgroup2 && echo +memory >$top/v2/cgroup.subtree_control ;;
    v1) mount_at v1 -t cgroup -o perf_event ;;
    pids) mount_at pids -t cgroup -o pids ;;
    esac
    box=$top/$2/box layout=$2 backend=$3 wrapper=''
    mkdir "$1-$2-$3" && (cd "$1-$2-$3" && "$1")
}

mount_at() {
    local folder="$top/$1"
    shift
    mkdir "$folder" && mount "$@" none "$folder"
}

# It gives up in the end, so that one scene's failure does not cost the files of all.
await() {
    local tries=1500
    until [ -e "$1" ] || [ $((tries -= 1)) = 0 ]; do sleep 0.02; done
}

# Usage: inside FOLDER COMMAND...
inside() {
    # shellcheck disable=SC2016 # For the inner shell.
    sh -c 'echo 0 >"$0/cgroup.procs" && exec "$@"' "$@"
}

# The collector is started through the command in $wrapper, if any.
record() {
    case $backend in
    pair) $wrapper confine perf_event_open=EPERM -- bpfcollect profile -o r "$@" ;;
    *) $wrapper bpfcollect profile -o r --backend "$backend" "$@" ;;
    esac 2>messages
    echo $? >status
}

await_recording() {
    until [ -s r.bpfrep ] || [ -e status ]; do sleep 0.05; done
}

# Ends the recording, once the last member has gone.
remove_box() {
    until rmdir "$box" 2>/dev/null; do sleep 0.02; done
    wait
}

members() {
    mkdir -p "$box/inner" "$box-2"
    inside "$box" actor name=old mark=old sleep-until=go spin=100 &
    local old=$!
    inside "$box" actor name=sleeper mark=sleeper sleep=50000 &
    inside "$box" actor name=leaver mark=leaver sleep-until=left spin=100 &
    local leaver=$!
    enter fork "$box" go &
    local elder=$!
    await old && await sleeper && await leaver

    record --cgroup "$box" &
    await_recording
    cat leaver >"$box-2/cgroup.procs"
    touch go
    wait $old
    inside "$box-2" actor name=bystander spin=30
    inside "$box" actor name=brief spin=5
    enter move "$box"
    [ "$layout" != v2 ] || enter clone "$box"
    mkdir "$box/inner/new"
    inside "$box/inner/new" actor name=nested sleep=100 spin=100
    sleep 0.3
    touch left
    wait $leaver

    kill "$(cat sleeper)" $elder
    while [ -d "$box" ]; do
        rmdir "$box/inner/new" "$box/inner" "$box" 2>/dev/null || sleep 0.02
    done
    wait
    rmdir "$box-2"
}

# Each process has a thread called "helper". Under v1, that of "split" is outside the cgroup.
threads() {
    mkdir "$box"
    for name in elder split; do
        inside "$box" actor name=$name helper=over mark=$name sleep-until=go spin=100 \
            mark=$name-done sleep-until=over &
        await $name
        kill -STOP "$(cat $name)"
    done
    for task in "/proc/$(cat split)/task/"*; do
        [ "$layout" = v2 ] || [ "${task##*/}" = "$(cat split)" ] || echo "${task##*/}" >"$box/../tasks"
    done

    record --cgroup "$box" &
    await_recording
    kill -CONT "$(cat elder)" "$(cat split)"
    actor name=bystander helper=over sleep-until=over &
    taskset "$(nproc)" actor name=mover helper=over mark=mover sleep-until=go spin=100 \
        mark=mover-done sleep-until=over &
    inside "$box" actor name=younger sleep-until=go helper=over spin=100 mark=younger-done \
        sleep-until=over &
    await mover
    cat mover >"$box/cgroup.procs"
    sleep 0.3
    touch go
    for name in elder split mover younger; do await $name-done; done
    touch over
    remove_box
}

# A member's child moves out at once, as a login does, and so is in no reading of the members.
deserter() {
    mkdir "$box" "$box-2"
    # shellcheck disable=SC2016 # For the inner shell.
    inside "$box" sh -c 'actor mark=ready sleep-until=go
        (echo 0 >"$0/cgroup.procs"; exec actor name=deserter sleep=1000 spin=100); true' "$box-2" &
    local parent=$!
    await ready
    record --cgroup "$box" &
    await_recording
    touch go
    wait $parent
    remove_box
    rmdir "$box-2"
}

# Usage: secluded NAME STEP...  An actor that is pid 1, and whose file only it can see.
secluded() {
    # shellcheck disable=SC2016 # For the inner shell.
    inside "$box" unshare -p -m -f --mount-proc sh -c 'mount -t tmpfs none /run &&
        cp /usr/bin/actor "/run/$0" && exec "/run/$0" "$@"' "$@"
}

namespaces() {
    mkdir "$box"
    secluded old mark=old sleep-until=go spin=100 &
    local old=$!
    await old
    record --cgroup "$box" &
    await_recording
    touch go
    wait $old
    secluded new sleep=300 spin=100
    remove_box
}

# As a terminal does, this signals the collector's whole process group.
interrupted() {
    mkdir "$box"
    inside "$box" actor name=member mark=member sleep-until=go spin=100 mark=spun \
        sleep-until=over mark=survived &
    await member
    # shellcheck disable=SC2016 # For that script.
    echo 'echo $$ >group; exec "$@"' >lead
    wrapper="$wrapper setsid sh lead"
    record --cgroup "$box" &
    await_recording
    touch go
    await spun
    kill -INT "-$(cat group)"
    await status
    cp "/proc/$(cat member)/status" member-status
    touch over
    remove_box
}

# The same, with the collector in the cgroup that it records.
within() {
    wrapper="inside $box"
    interrupted
}

# The collector's pid namespace hides one of two members.
blinkered() {
    mkdir "$box"
    inside "$box" actor name=hidden mark=hidden spin-until=over &
    await hidden
    kill -STOP "$(cat hidden)"
    # shellcheck disable=SC2016 # For that script.
    echo '(echo 0 >"$1/cgroup.procs"; exec actor name=seen mark=seen sleep-until=go spin=100 mark=over) &
        shift; actor sleep-until=seen; "$@"' >lead
    wrapper="unshare -p -m -f --mount-proc sh lead $box"
    record --cgroup "$box" &
    await_recording
    kill -CONT "$(cat hidden)"
    touch go
    await over
    remove_box
}

# The cgroup is named by its path, is empty at first, and only samples are of it alone.
empty() {
    mkdir "$box"
    record --cgroup /box --cpuctxsw system-wide &
    await_recording
    actor name=bystander spin=30
    inside "$box" actor name=late spin=50
    rmdir "$box"
    wait
}

# A user records their own process in a cgroup that outlasts the recording.
unprivileged() {
    mkdir "$box"
    chmod 777 .
    sysctl -qw kernel.perf_event_paranoid=2
    inside "$box" su user -c 'exec actor name=own mark=ready sleep-until=go spin=100' &
    await ready
    su user -c "bpfcollect profile -o r --cgroup $box -d 1 2>messages; echo \$? >status" &
    await_recording
    touch go
    wait
    rmdir "$box"
}

# As `docker exec`: the newcomer is no child of the command.
newcomers() {
    mkdir "$box"
    inside "$box" sh -c 'actor name=resident mark=ready sleep-until=go spin=30
        actor name=offspring sleep=60 spin=30' &
    local resident=$!
    await ready
    add-cgroup "$backend" exec "$box" actor name=client mark=go sleep-until=over 2>messages &
    local collector=$!
    await go
    inside "$box" sh -c 'sleep 0.1; actor name=newcomer spin=100; true'
    wait $resident
    touch over
    wait $collector
    echo $? >status
    rmdir "$box"
}

# As `docker run` or `podman run`: the cgroup is made later, and a child of the command enters too.
later() {
    # shellcheck disable=SC2016 # For the inner shell.
    add-cgroup "$backend" run "$box" sh -c 'actor mark=go sleep-until=added
        echo 0 >"$0/cgroup.procs"; actor name=child spin=100 sleep-until=over' "$box" 2>messages &
    local collector=$!
    await go
    mkdir "$box"
    inside "$box" actor name=first mark=made sleep-until=added spin=100
    actor name=bystander spin=30
    inside "$box" actor name=second sleep=100 spin=100
    touch over
    wait $collector
    echo $? >status
    rmdir "$box"
}

mistakes() {
    mkdir -p "$box/inner"
    for path in "$box/outer" /box/outer "$box/cgroup.procs" $top . /../box; do
        bpfcollect profile -o r -d 1 --cgroup "$path" 2>>messages
        echo $? >status
    done
    rmdir "$box/inner" "$box"
}
