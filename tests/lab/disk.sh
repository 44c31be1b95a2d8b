# shellcheck shell=bash disable=SC2154 # The guest's file sets the variables that are read here.
# Makes a root disk for a guest that needs more than busybox: its `disk_packages` and all that they
# depend on. They are unpacked and not configured, which needs neither root nor emulation.

# Usage: download_with_dependencies FOLDER PACKAGE...  Leaves them in FOLDER/apt/archives.
download_with_dependencies() {
    [[ -z ${suite:-} ]] || choose_suite "$1" "$suite"
    mkdir -p "$1"/apt/{lists,archives}/partial
    foreign_apt "$architecture" "$1" apt-get update || true
    foreign_apt "$architecture" "$1" apt-get install --download-only --no-install-recommends \
        -o Debug::NoLocking=true "${@:2}"
}

# Usage: unpack_with_dependencies ROOT PACKAGE...
unpack_with_dependencies() {
    local packages=$scratch/disk-packages name
    download_with_dependencies "$packages" "${@:2}" >"$scratch/apt.log" 2>&1 ||
        fail "cannot download ${*:2}:" "$(cat "$scratch/apt.log")"
    for name in bin sbin lib lib64; do
        mkdir -p "$1/usr/$name"
        ln -s "usr/$name" "$1/$name"
    done
    for name in "$packages"/apt/archives/*.deb; do
        dpkg-deb --fsys-tarfile "$name" | tar -x -C "$1" --keep-directory-symlink \
            --exclude=./usr/share/{doc,man,locale}
    done
    rm -rf "$packages"
}

# Usage: make_disk FILE
make_disk() {
    unpack_with_dependencies "$scratch/disk" '?essential' "${disk_packages[@]}"
    mke2fs -q -t ext4 -d "$scratch/disk" "$1" 4G >&2
    rm -rf "$scratch/disk"
}

# Sets `disk` to the guest's image, or to nothing. A guest's writes to it are thrown away.
prepare_disk() {
    disk=''
    ((${#disk_packages[@]})) || return 0
    disk=$cache/disk-$architecture-$(echo "${suite:-} ${disk_packages[*]}" | digest)
    cached "$disk" make_disk
}
