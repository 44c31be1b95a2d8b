# shellcheck shell=bash disable=SC2034 # tests/lab/run reads these variables.
# Debian 12's own kernel, Linux 6.1, on ARM64 with pointer authentication.

architecture=arm64
kernel_package=linux-image-arm64
modules=(virtio_pci 9pnet_virtio 9p)
qemu=(qemu-system-aarch64 -machine virt -cpu 'max,pauth-impdef=on,sve=off')
kernel_options='console=ttyAMA0 cryptomgr.notests mitigations=off'
cpus=1

# Usage: unpack_kernel VMLINUZ  Debian does not compress this one.
unpack_kernel() {
    cat "$1"
}
