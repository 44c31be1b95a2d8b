# shellcheck shell=dash disable=SC2154 # The client sets the variables that are read here.
# What a target's `sh` reads from ssh: it finds or fetches the collector, and runs it.
#
# The client sets the variables, whose prefix keeps them apart from the login's own, and ends with
# one line, `main; exit`. After that it sends only what is asked for, so the shell never takes the
# collector's bytes for commands.

say() {
    printf '\n%s %s\n' "$bc_mark" "$1"
}

# Runs "$1 FOLDER" until it succeeds.
try_each_folder() {
    if [ -n "$bc_cache" ]; then
        case $bc_cache in
        \~/*) "$1" "$HOME/${bc_cache#??}" ;;
        /*) "$1" "$bc_cache" ;;
        *) "$1" "$PWD/$bc_cache" ;;
        esac
        return
    fi
    "$1" "${XDG_CACHE_HOME:-$HOME/.cache}/bpfcollect" ||
        "$1" "/var/tmp/bpfcollect-$bc_uid" ||
        "$1" "${TMPDIR:-/tmp}/bpfcollect-$bc_uid" ||
        { [ -n "$XDG_RUNTIME_DIR" ] && "$1" "$XDG_RUNTIME_DIR/bpfcollect"; } ||
        "$1" "/dev/shm/bpfcollect-$bc_uid"
}

# Whoever else could write there could have a program run as this user, or as root.
is_private() {
    if [ ! -L "$1" ] && [ -O "$1" ]; then
        case $(ls -ld "$1") in d????-??-*) return 0 ;; esac
    fi
    echo "$1: it is a link, or another user may write there"
    return 1
}

# Returns 2 where there is no program to tell.
compare() {
    case $({ sha256sum <"$1" || md5sum <"$1"; } 2>/dev/null) in
    "$bc_sha256"* | "$bc_md5"*) return 0 ;;
    '') return 2 ;;
    esac
    return 1
}

has_collector() {
    bc_file=$1/$bc_name
    [ -f "$bc_file" ] && is_private "$1" && compare "$bc_file" && "$bc_file" --version
} >/dev/null 2>&1

# Finds a read-only or noexec folder before the copy is sent.
can_run() {
    printf '#!/bin/sh\n' >"$1" && chmod 700 "$1" && "$1"
}

has_head() {
    [ "$(echo xx | head -c 1)" = x ]
}

# All that is sent is read, even onto a full disk.
receive() {
    say copy
    head -c "$bc_bytes" | { cat >"$1" || { cat >/dev/null && false; }; } || return
    compare "$1"
    [ $? != 1 ] && [ "$(wc -c <"$1")" -eq "$bc_bytes" ] && return
    echo "$1: the copy arrived damaged"
    return 1
}

takes_collector() {
    bc_file=$1/$bc_name
    (umask 077 && mkdir -p "$1") && is_private "$1" || return
    trap 'rm -f "$bc_file.$$"; exit 1' HUP PIPE TERM
    can_run "$bc_file.$$" && receive "$bc_file.$$" && mv -f "$bc_file.$$" "$bc_file" && return
    rm -f "$bc_file.$$" 2>/dev/null
    rmdir "$1" 2>/dev/null
    return 1
}

main() {
    exec 2>&1
    bc_uid=$(id -u)
    if ! try_each_folder has_collector && ! { has_head && try_each_folder takes_collector; }; then
        say nowhere
        return
    fi
    if [ -n "$bc_wants_root" ] && [ "$bc_uid" != 0 ]; then
        say sudo
        # This shell stays, since it has the login's environment.
        sudo -S -p "$bc_prompt" -- "$bc_file" serve "$$"
    else
        say start
        exec "$bc_file" serve
    fi
}
