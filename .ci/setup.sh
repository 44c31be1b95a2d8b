# shellcheck shell=bash
# Set-up steps shared by quickstart, tests/run and .ci/run. Source it from the checkout's root.

# Debian puts bpftool in /usr/sbin, which is not on a user's PATH.
export PATH=$PATH:/usr/sbin:/sbin

step() {
    printf '\n== %s\n' "$*" >&2
}

die() {
    printf '%s: %s\n' "${0##*/}" "$1" >&2
    shift
    (($# == 0)) || printf '  %s\n' "$@" >&2
    exit 1
}

as_root() {
    if ((EUID == 0)); then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        die "this needs root, and sudo is not installed: $*" "run $0 as root"
    fi
}

is_installed() {
    dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null | grep -qx installed
}

# Usage: install_packages LIST...  Installs what is missing of .ci/packages/LIST.txt.
install_packages() {
    [[ -z ${BC_SKIP_PACKAGES:-} ]] || return 0
    local list package missing=()
    for list; do
        while read -r package; do
            is_installed "$package" || missing+=("$package")
        done < <(grep '^[a-z]' ".ci/packages/$list.txt")
    done
    ((${#missing[@]})) || return 0

    grep -qx 'ID=debian' /etc/os-release 2>/dev/null ||
        die "cannot install packages: this is not Debian" \
            "install this distribution's equivalents of: ${missing[*]}" \
            "then run: BC_SKIP_PACKAGES=1 $0"

    step "Installing ${missing[*]}"
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300
        -o Acquire::Retries=3 -o Dpkg::Use-Pty=0)
    # One unreachable source fails the update, though Debian's own lists may have arrived.
    as_root "${apt[@]}" update || echo "Going on with the package lists at hand." >&2
    as_root "${apt[@]}" install --yes --no-install-recommends "${missing[@]}" ||
        die "cannot install the packages" "see the messages above, then run $0 again"
}

# Usage: build FOLDER [MESON_OPTION...]  Sets the folder up with those options, and builds it.
build() {
    local folder=$1
    shift
    if [[ -f $folder/build.ninja ]]; then
        meson configure "$folder" "$@" || return
    else
        meson setup "$folder" "$@" || return
    fi
    ninja -C "$folder"
}
