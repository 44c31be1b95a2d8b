# shellcheck shell=dash
# What the cases of test-visit do inside a guest, as root. Scenes only act and keep what came of it;
# the cases judge that outside. See visit.h.

account=root
mount -t tracefs tracefs /sys/kernel/tracing
# Or else the kernel lowers a sysctl by itself, when the emulated PMU's interrupts are slow.
sysctl -qw kernel.perf_cpu_time_max_percent=0

# Usage: play SCENE ARGUMENT...  Plays it in a folder of its own, from the same settings each time.
play() (
    folder=$(echo "$*" | tr ' ' -)
    mkdir -m 777 "$folder" && cd "$folder" || exit
    sysctl -qw kernel.perf_event_paranoid=2 kernel.kptr_restrict=0 kernel.yama.ptrace_scope=0
    echo "playing $*" >/dev/console
    "$@"
    true
)

# Usage: keep NAME COMMAND  Runs a command line as $account, and keeps its output and exit status.
keep() {
    local name=$1
    shift
    busybox su "$account" -c "PATH=$PATH; $*" >"$name.out" 2>"$name.err"
    echo $? >"$name.status"
}

# Usage: record NAME ARGUMENT...
record() {
    keep "$1" bpfcollect profile -o "$@"
}

# Usage: unpack_root NAME  Makes /roots/NAME of what `run --root NAME` offers, with the files of the
# folder `app` in its /app.
unpack_root() {
    [ ! -d "/roots/$1" ] || return 0
    mkdir -p "/roots/$1"
    tar -C "/roots/$1" -xf "/share/roots/$1.tar"
    cp -R /home/user/app "/roots/$1"
}

# Usage: mount_root NAME  Readies it for chroot, with the collector as /bpfcollect and the scene's
# folder as /scene.
mount_root() {
    unpack_root "$1"
    cp /usr/bin/bpfcollect "/roots/$1"
    for place in proc sys dev; do
        mountpoint -q "/roots/$1/$place" || mount --rbind "/$place" "/roots/$1/$place"
    done
    mkdir -p "/roots/$1/scene"
    mount --bind . "/roots/$1/scene"
}

# Usage: record_in_root ROOT NAME ARGUMENT...  As on a machine that has those packages installed.
record_in_root() {
    local root=$1 name=$2
    shift 2
    mount_root "$root"
    keep "$name" chroot "/roots/$root" /bpfcollect profile -o "/scene/$name" "$@"
    umount "/roots/$root/scene"
}

facts() {
    keep facts 'uname -r; call-bpf
        ls -d /sys/kernel/btf/vmlinux /sys/bus/event_source/devices/* /proc/sys/kernel/yama/* \
            /sys/kernel/tracing/events/sched/*
        grep -h -e " register_kprobe$" -e ^Features -e ^Seccomp: \
            /proc/kallsyms /proc/cpuinfo /proc/self/status'
}

tour_on() {
    record tour --backend "$1" tour 6
}

shares_on() {
    record shares --backend "$1" shares
}

count_pmu_interrupts() {
    awk '/arm-pmu/ { count = $2 } END { print count + 0 }' /proc/interrupts
}

cycles_on() {
    before=$(count_pmu_interrupts)
    record shares --backend "$1" --event cycles shares
    keep pmu_interrupts echo $(($(count_pmu_interrupts) - before))
}

hard_shapes() {
    record large shapes large-frames 300
    record handler shapes in-handler
    record signal_stack shapes in-handler below
    record moving shapes moving-frames
    record vdso shapes in-vdso
}

empty_root() {
    mkdir /empty
    cp /usr/bin/bpfcollect /usr/bin/tour /empty
    keep size stat -c %s /empty/bpfcollect
    keep without_proc chroot /empty /bpfcollect profile -o without_proc /tour 1
    mkdir /empty/proc
    mount -t proc proc /empty/proc
    keep with_proc chroot /empty /bpfcollect profile -o with_proc /tour 1
    cp /empty/*.bpfrep .
}

answers() {
    record arm64 tour 1
    cp ../format-1.bpfrep x86.bpfrep
    for report in arm64 x86; do
        keep $report-stats bpfcollect stats -r waits --format json $report.bpfrep
        keep $report-cpu bpfcollect export --type folded $report.bpfrep
        keep $report-wait bpfcollect export --type folded --weight wait $report.bpfrep
    done
}

# Leaves out ns_last_pid, which counts processes.
list_sysctls() {
    find /proc/sys/kernel /proc/sys/net/core -type f -perm -600 ! -name ns_last_pid |
        xargs grep -s ''
}

# A process of $account's that is no relation of the collector's, and gives way to it.
start_bystander() {
    keep bystander 'tour 1000 & echo $!'
    bystander=$(cat bystander.out)
    renice 19 -p "$bystander"
}

# Usage: apply_fixes FILE  Runs each different command that a status offers, as "fix-" and its MD5.
apply_fixes() {
    grep -B 1 '"fix_kind": "rerun"' "$1" | sed -n 's/^ *"fix": "\(.*\)",$/\1/p' | sort -u >fixes
    while read -r fix; do
        keep "fix-$(printf %s "$fix" | md5sum | cut -c 1-32)" "$fix" </dev/null
    done <fixes
}

# What status predicts, and then each kind of recording that it speaks of.
predict_and_record() {
    list_sysctls >before
    keep status bpfcollect status --format json
    record launch tour 2
    start_bystander
    record attach --pid "$bystander" -d 0.4 --event cycles
    record everything --system-wide -d 0.3
    kill "$bystander"
    list_sysctls >after
    keep sysctls 'grep paranoid before && diff before after'
    apply_fixes status.out
}

# Usage: paranoid LEVEL ACCOUNT, and so on.
paranoid() {
    sysctl -qw "kernel.perf_event_paranoid=$1"
    account=$2
    predict_and_record
}

kptr_restrict() {
    sysctl -qw kernel.kptr_restrict=2
    paranoid "$@"
}

yama() {
    sysctl -qw kernel.yama.ptrace_scope=1
    paranoid "$@"
}

# Usage: pids_named NAME  Fails where there is none.
pids_named() {
    grep -slx "$1" /proc/[0-9]*/comm | cut -d / -f 3 | grep .
}

# Usage: await_samples REPORT THREAD  Gives up after two minutes.
await_samples() {
    for _ in $(seq 120); do
        bpfcollect export --type folded "$1.bpfrep" 2>/dev/null | grep -q "^$2;.*main" && return
        sleep 1
    done
}

# Usage: record_session NAME THREAD [OPTION...]
record_session() {
    local report=$1 thread=$2
    shift 2
    keep "$report-start" bpfcollect start -o "$report" "$@"
    await_samples "$report" "$thread"
    keep "$report" bpfcollect stop
}

# Usage: session BACKEND ACCOUNT  Yama lets a user trace only what descends from the tracer.
session() {
    sysctl -qw kernel.yama.ptrace_scope=1
    account=$2
    keep launch bpfcollect launch --backend "$1" -w false -s none -t opengl tour 1000
    record_session sampled tour -s process-tree
    keep states 'bpfcollect start -o states && sleep 1 && bpfcollect stop'
    pids_named tour >pid
    record stranger --backend "$1" --pid "$(cat pid)" -d 0.1
    keep interrupted-start bpfcollect start -x true -s process-tree -o interrupted
    await_samples interrupted tour
    kill -INT "$(cat pid)"
    keep interrupted bpfcollect stop
}

# Usage: client_session ENGINE exec|run  It is started before its launch, and then twice more.
client_session() {
    need "$1"
    local place="$1-web"
    [ "$2" = exec ] || place="--rm --network none --name $1-job red"
    keep first-start bpfcollect start -o first
    keep launch bpfcollect launch -w false "$1" "$2" "$place" /app/a steady "$2-visitor"
    await_samples first "$2-visitor"
    keep first bpfcollect stop
    record_session second "$2-visitor"
    record_session third "$2-visitor" --backend perf
    keep shutdown bpfcollect shutdown --kill sigkill
    pids_named "$2-visitor" | xargs -r kill -KILL
}

# Usage: late_client_session ENGINE  Nothing records while the container is made.
late_client_session() {
    need "$1"
    keep launch bpfcollect launch -w false "$1" run --rm --network none --name late red \
        /app/a steady latecomer
    await pids_named latecomer
    record_session late latecomer
    "$1" rm -f late
    keep shutdown bpfcollect shutdown
}
