# shellcheck shell=dash disable=SC2034,SC2154 # It continues visit/scenes.sh and engines.sh.
# What the cases of test-jit do inside a guest.

FUTURE='2099-01-01 00:00'

installed_jit() {
    record shares --backend "$1" jit map shares=1000
    rm /tmp/perf-*.map
}

installed_node() {
    record_in_root node shares --backend "$1" node --perf-basic-prof /app/shares.js 3000
    rm /roots/node/tmp/perf-*.map
}

# Usage: make_decoy MAP  Leaves it as inner.map, and as /decoy.map with other names.
make_decoy() {
    cp "$1" inner.map
    sed 's/^\([^ ]* [^ ]*\) .*/\1 decoy/' inner.map >/decoy.map
    # A map that is older than its process would be passed over for that alone.
    touch -d "$FUTURE" /decoy.map
}

# Usage: attach_to_node BACKEND  There are decoys wherever the root or the pid could be mistaken.
# The program's first function runs until the container is removed.
attach_to_node() {
    need_image node
    local pid
    docker run -d --network none --name web node node --perf-basic-prof shares.js 1e9 >/dev/null
    pid=$(docker inspect -f '{{.State.Pid}}' web)
    await grep -q '[*]sixty' "/proc/$pid/root/tmp/perf-1.map"
    make_decoy "/proc/$pid/root/tmp/perf-1.map"
    for place in /tmp/perf-1.map "/tmp/perf-$pid.map" "/proc/$pid/root/tmp/perf-$pid.map"; do
        cp -p /decoy.map "$place"
    done
    record attached --backend "$1" --container web -d 2
    docker rm -f web >/dev/null
    rm /tmp/perf-*.map
}

# The guest places each run of `jit` at the same addresses, so the host's decoy fits the container's.
need_decoy() {
    need_image node
    jit map=own.map shares=0 emit=secret
    make_decoy own.map
    touch -d "$FUTURE" own.map
    cp -p /decoy.map /tmp/perf-1.map
}

# Usage: record_container NAME BACKEND SCRIPT  The container and its files go as the script ends.
record_container() {
    echo "$3" >"$1.sh"
    record "$1" --backend "$2" docker run --rm --network none --name job -v /usr/bin/jit:/jit:ro \
        -v /bin/busybox:/busybox:ro -v "$PWD:/scene" node /busybox sh "/scene/$1.sh"
}

run_jit() {
    need_decoy
    record_container shares "$1" 'exec /jit map shares=1000'
    rm /tmp/perf-1.map
}

# Usage: hostile_maps BACKEND  Each `jit` runs a function that it does not describe.
hostile_maps() {
    need_decoy
    local run='exec /jit emit=secret run=500' map=/tmp/perf-1.map
    record_container link "$1" "/busybox ln -s /../../decoy.map $map; $run"
    record_container fifo "$1" "/busybox mkfifo $map; $run"
    record_container huge "$1" "/busybox truncate -s 100G $map; $run"
    # The same bytes inside the container do name it, so the decoy is one that would show.
    record_container copy "$1" "/busybox cp -p /scene/own.map $map; $run"
    rm /tmp/perf-1.map
}
