# shellcheck shell=bash disable=SC2154 # The guest's file sets the variables that are read here.
# Makes what a guest boots from: Debian's kernel, and an initramfs with busybox and our programs.

# Shortens its input to a part of a name in the cache, so that a changed recipe is made afresh.
digest() {
    sha256sum | cut -c 1-12
}

# Usage: cached PATH MAKER  Unless the path exists, calls MAKER with a path to make in its stead.
cached() {
    {
        flock 9
        [[ ! -e $1 ]] || return 0
        echo "lab: making $1" >&2
        rm -rf "$1.partial"
        "$2" "$1.partial"
        mv "$1.partial" "$1"
    } 9>"$1.lock"
}

# Usage: download FOLDER SUITE PACKAGE...  An empty suite is this machine's own.
download() {
    [[ -z $2 ]] || choose_suite "$1" "$2"
    unpack_packages "$architecture" "$1" "${@:3}" >"$scratch/apt.log" 2>&1 ||
        fail "cannot download ${*:3}:" "$(cat "$scratch/apt.log")"
}

# Usage: copy_module PACKAGES ROOT NAME  Copies a kernel module after those that it depends on,
# and lists it in the guest's /etc/modules in that order.
copy_module() {
    local file dependency copy=$2/modules/$3.ko
    file=$(find "$1" \( -name "$3.ko" -o -name "$3.ko.xz" \) -print -quit)
    [[ -n $file && ! -e $copy ]] || return 0 # built in, or already copied
    xz --decompress --force --stdout "$file" >"$copy"
    for dependency in $(tr '\0' '\n' <"$copy" | sed -n 's/^depends=//p' | tr , ' '); do
        copy_module "$1" "$2" "$dependency"
    done
    echo "$3" >>"$2/etc/modules"
}

# Usage: make_base FOLDER  Leaves FOLDER/root, and FOLDER/kernel if the guest has one of Debian's.
make_base() {
    local packages=$scratch/packages module
    download "$packages" "${suite:-}" ${kernel_package:+"$kernel_package"} busybox-static
    mkdir -p "$1"/root/{bin,etc,modules}
    touch "$1/root/etc/modules"
    find "$packages" -path '*/bin/busybox' -exec cp {} "$1/root/bin/" ';'
    [[ -n $kernel_package ]] || return 0
    unpack_kernel "$packages"/boot/vmlinuz-* >"$1/kernel" || fail "cannot unpack the kernel"
    for module in "${modules[@]}"; do
        copy_module "$packages" "$1/root" "$module"
    done
}

# Sets `base`, and `kernel` to the image that QEMU boots.
prepare_base() {
    base=$cache/$guest-$(echo "${suite:-} $kernel_package ${modules[*]}" | digest)
    cached "$base" make_base
    kernel=$base/kernel
    [[ -z $kernel_package ]] || return 0
    kernel=$cache/$kernel_source-$(wanted_options | digest)
    cached "$kernel" make_kernel
}

# Usage: add_libraries ROOT FILE...  Copies the shared libraries that the files load.
add_libraries() {
    { ldd "${@:2}" 2>/dev/null || true; } | sed -n 's|^\t[^/]*\(/[^ ]*\) (0x.*|\1|p' | sort -u |
        xargs -r cp --dereference --parents --target-directory="$1"
}

# Usage: add_program ROOT PROGRAM  Puts a file, or a program on PATH, in the guest's /usr/bin.
add_program() {
    local file
    file=$(type -P "$2") || fail "there is no program '$2'"
    install -D --target-directory="$1/usr/bin" "$file"
    add_libraries "$1" "$file"
}

sudo_packages=(sudo libc6 libcap-ng0 libaudit1 libpam0g libpam-modules libselinux1
    libpcre2-8-0 zlib1g)

# Usage: make_foreign_sudo FOLDER
make_foreign_sudo() {
    download "$1" '' "${sudo_packages[@]}"
    (cd "$1" && rm -r etc usr/sbin usr/share usr/lib/*/gconv)
    find "$1" -name 'pam_*.so' ! -name pam_permit.so -delete
}

# Usage: add_sudo ROOT  Lets the guest's `user` run anything through sudo. That is this machine's
# where it can be, so that it shares its libraries with the other programs.
add_sudo() {
    local foreign plugins=(/usr/libexec/sudo/sudoers.so /lib/*/security/pam_permit.so)
    if [[ $architecture == "$(dpkg --print-architecture)" ]]; then
        add_program "$1" sudo
        cp --parents --target-directory="$1" "${plugins[@]}"
        add_libraries "$1" "${plugins[@]}"
    else
        foreign=$cache/sudo-$architecture-$(echo "${sudo_packages[*]}" | digest)
        cached "$foreign" make_foreign_sudo
        cp -R "$foreign/." "$1"
    fi
    mkdir -p "$1/etc/pam.d"
    printf '%s required pam_permit.so\n' auth account session >"$1/etc/pam.d/other"
    printf '%s\n' 'Defaults use_pty, !fqdn' 'ALL ALL=(ALL:ALL) NOPASSWD: ALL' >"$1/etc/sudoers"
}

# Usage: pack_initramfs ROOT FILE
pack_initramfs() {
    chmod -R go=u-w "$1"
    (cd "$1" && find . -print0 | cpio --quiet --null --create --format=newc --owner=0:0) >"$2"
}
