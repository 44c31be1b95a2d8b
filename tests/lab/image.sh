# shellcheck shell=bash disable=SC2154 # The guest's file sets the variables that are read here.
# Makes what a guest boots from: Debian's kernel, and an initramfs with busybox and our programs.

# Usage: copy_module PACKAGES ROOT NAME  Copies a kernel module after those that it depends on,
# and lists it in the guest's /etc/modules in that order.
copy_module() {
    local file dependency
    file=$(find "$1/lib/modules" -name "$3.ko" -print -quit)
    [[ -n $file && ! -e $2/modules/$3.ko ]] || return 0 # built in, or already copied
    for dependency in $(tr '\0' '\n' <"$file" | sed -n 's/^depends=//p' | tr , ' '); do
        copy_module "$1" "$2" "$dependency"
    done
    cp "$file" "$2/modules/"
    echo "$3" >>"$2/etc/modules"
}

# Usage: prepare_base CACHE  Leaves CACHE/kernel and CACHE/root, unless they are there already.
prepare_base() {
    [[ ! -f $1/kernel ]] || return 0
    echo "lab: downloading the kernel for $guest into $1" >&2
    local packages=$scratch/packages base=$1.partial module
    [[ -z ${suite:-} ]] || choose_suite "$packages" "$suite"
    unpack_packages "$architecture" "$packages" "$kernel_package" busybox-static \
        >"$scratch/apt.log" 2>&1 ||
        fail "cannot download $kernel_package:" "$(cat "$scratch/apt.log")"
    rm -rf "$base" "$1"
    mkdir -p "$base"/root/{bin,etc,modules}
    unpack_kernel "$packages"/boot/vmlinuz-* >"$base/kernel" || fail "cannot unpack the kernel"
    cp "$packages/bin/busybox" "$base/root/bin/"
    for module in "${modules[@]}"; do
        copy_module "$packages" "$base/root" "$module"
    done
    mv "$base" "$1"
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

# Usage: add_sudo ROOT  Lets the guest's `user` run anything through this machine's sudo.
add_sudo() {
    local plugins=(/usr/libexec/sudo/sudoers.so /lib/*/security/pam_permit.so)
    add_program "$1" sudo
    cp --parents --target-directory="$1" "${plugins[@]}"
    add_libraries "$1" "${plugins[@]}"
    mkdir -p "$1/etc/pam.d"
    printf '%s required pam_permit.so\n' auth account session >"$1/etc/pam.d/other"
    printf '%s\n' 'Defaults use_pty, !fqdn' 'ALL ALL=(ALL:ALL) NOPASSWD: ALL' >"$1/etc/sudoers"
}

# Usage: pack_initramfs ROOT FILE
pack_initramfs() {
    chmod -R go=u-w "$1"
    (cd "$1" && find . -print0 | cpio --quiet --null --create --format=newc --owner=0:0) >"$2"
}
