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

# The folder for what the tests download and keep.
lab_cache() {
    realpath -m "${BC_LAB_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/bpfcollect-lab}"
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
    configure "$@" && ninja -C "$1"
}

# The same, without building.
configure() {
    local folder=$1
    shift
    if [[ -f $folder/build.ninja ]]; then
        meson configure "$folder" "$@"
    else
        meson setup "$folder" "$@"
    fi
}

# Usage: foreign_apt ARCH FOLDER PROGRAM ARGUMENT...  Runs apt-get or apt-cache for an architecture
# with its state in the folder, so that it needs no root and changes nothing on the machine.
foreign_apt() {
    local sources=()
    [[ ! -f $2/apt/sources.list ]] ||
        sources=(-o "Dir::Etc::SourceList=$2/apt/sources.list" -o Dir::Etc::SourceParts=/dev/null)
    "$3" -qq "${sources[@]}" -o "Dir::State::Lists=$2/apt/lists" -o "Dir::Cache=$2/apt" \
        -o Dir::State::Status=/dev/null -o Acquire::Languages=none -o Acquire::Retries=3 \
        -o "APT::Architecture=$1" -o "APT::Architectures=$1" -o "APT::Sandbox::User=$(id -un)" \
        "${@:4}"
}

# Usage: choose_suite FOLDER SUITE  Makes unpack_packages take that release of Debian, from this
# machine's own mirror.
choose_suite() {
    local mirror
    # shellcheck disable=SC2016 # apt expands it.
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
    mkdir -p "$1/apt"
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $2 main" \
        >"$1/apt/sources.list"
}

# Usage: unpack_packages ARCH FOLDER PACKAGE...  Unpacks just those packages into the folder, whose
# path is absolute. A linux-image-* package stands for the kernel that it depends on.
unpack_packages() (
    mkdir -p "$2/apt/lists/partial" && cd "$2" || exit
    # An unreachable source matters only if the download then fails.
    foreign_apt "$1" "$2" apt-get update || true
    local package packages=()
    for package in "${@:3}"; do
        [[ $package != linux-image-* ]] ||
            package=$(foreign_apt "$1" "$2" apt-cache depends "$package" |
                awk '/Depends: linux-image/ { print $2; exit }')
        packages+=("$package")
    done
    foreign_apt "$1" "$2" apt-get download "${packages[@]}" || exit
    for package in ./*.deb; do
        dpkg-deb --extract "$package" . || exit
    done
    rm -rf apt ./*.deb
)

# For the tests of --ssh. Installing the package would open the machine to logins.
unpack_sshd() {
    [[ -z ${BC_SKIP_PACKAGES:-} && ! -x /usr/sbin/sshd && ! -x build-sshd/usr/sbin/sshd ]] || return 0
    step "Unpacking Debian's sshd into build-sshd"
    unpack_packages "$(dpkg --print-architecture)" "$PWD/build-sshd" openssh-server ||
        die "cannot download openssh-server" "see the messages above, then run $0 again"
}
