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

# Usage: make_disk FILE
make_disk() {
    local packages=$scratch/disk-packages root=$scratch/disk name
    download_with_dependencies "$packages" '?essential' "${disk_packages[@]}" \
        >"$scratch/apt.log" 2>&1 ||
        fail "cannot download ${disk_packages[*]}:" "$(cat "$scratch/apt.log")"
    for name in bin sbin lib; do
        mkdir -p "$root/usr/$name"
        ln -s "usr/$name" "$root/$name"
    done
    for name in "$packages"/apt/archives/*.deb; do
        dpkg-deb --fsys-tarfile "$name" | tar -x -C "$root" --keep-directory-symlink \
            --exclude=./usr/share/{doc,man,locale}
    done
    mke2fs -q -t ext4 -d "$root" "$1" 4G >&2
    rm -rf "$packages" "$root"
}

# Sets `disk` to the guest's image, or to nothing. A guest's writes to it are thrown away.
prepare_disk() {
    disk=''
    ((${#disk_packages[@]})) || return 0
    disk=$cache/disk-$architecture-$(echo "${suite:-} ${disk_packages[*]}" | digest)
    cached "$disk" make_disk
}
