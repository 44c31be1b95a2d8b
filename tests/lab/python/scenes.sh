# shellcheck shell=dash disable=SC2034,SC2154 # It continues visit/scenes.sh and engines.sh.
# What the cases of test-python do inside a guest.

# Usage: installed VERSION BACKEND
installed() {
    record_in_root "python$1" app --backend "$2" python3 /app/app.py 2000
    record_in_root "python$1" contend --backend "$2" python3 /app/contend.py 1200
}

# The image has Python 3.11 as /usr/bin/python3, and the host 3.13 or 3.9, as its Debian has.
need_two_pythons() {
    need_image python3.11
    local version=3.9
    [ "$(uname -m)" != x86_64 ] || version=3.13
    unpack_root "python$version"
    cp "/roots/python$version/usr/bin/python3" /usr/bin
    find "/roots/python$version" -name libexpat.so.1 -exec cp -L {} /usr/lib \;
    keep host_version python3 -V
}

# Usage: with_collector OPTION... python3.11 COMMAND...  Runs a container to which only the
# collector's file and the scene's folder are added. Nothing else in it can be written.
with_collector() {
    docker run --network none --read-only -v /usr/bin/bpfcollect:/bpfcollect:ro -v "$PWD:/scene" "$@"
}

privileged() {
    need_two_pythons
    sysctl -qw kernel.perf_event_paranoid=4
    with_collector -d --name mighty --privileged python3.11 \
        python3 -c 'import os; os.read(os.pipe()[0], 1)' >/dev/null
    list_sysctls >before
    keep status docker exec mighty /bpfcollect status -e --format json
    keep app docker exec mighty /bpfcollect profile -o /scene/app python3 -c "'import app'" 2000
    list_sysctls >after
    keep sysctls 'grep paranoid before && diff before after'
    docker rm -f mighty >/dev/null
}

has_done_a_round() {
    docker logs "$1" | grep -q ';ten '
}

# Usage: attach_to_python host|inside BACKEND EVENT  Only `user` inside has a default container.
attach_to_python() {
    need_two_pythons
    local options="--backend $2 -d 8" rights=''
    [ "$3" != cycles ] || options="$options --event cycles"
    [ "$1" = host ] || [ "$2" = user ] || rights='--cap-add SYS_ADMIN'
    if [ "$1" = host ]; then
        docker run -d --name busy --network none --read-only python3.11 python3 app.py 1e9
    else
        # shellcheck disable=SC2086 # The rights are words.
        with_collector -d --name busy $rights python3.11 python3 app.py 1e9
    fi >/dev/null
    await has_done_a_round busy
    if [ "$1" = host ]; then
        record app "$options" --pid "$(docker inspect -f '{{.State.Pid}}' busy)"
    else
        keep app docker exec busy /bpfcollect profile -o /scene/app "$options" --pid 1
    fi
    keep told docker logs busy
    keep state "docker inspect -f '{{.State.Status}}' busy"
    docker rm -f busy >/dev/null
}
