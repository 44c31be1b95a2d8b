# shellcheck shell=bash disable=SC2034 # tests/lab/run reads these variables.
# Debian 12's own kernel, Linux 6.1, on x86-64.

architecture=amd64
# The package that depends on the current kernel. The cloud kernels have no 9p.
kernel_package=linux-image-amd64
modules=(virtio_pci 9pnet_virtio 9p)
qemu=(qemu-system-x86_64 -machine q35)
# On a busy machine the timer check fails falsely. The other two save seconds of emulation.
kernel_options='console=ttyS0 no_timer_check cryptomgr.notests mitigations=off'
# With two CPUs, an emulated x86 guest sometimes hangs as BPF programs attach or detach.
cpus=1

# Usage: unpack_kernel VMLINUZ  Writes the image for QEMU's -kernel. Decompressing it here, once,
# is far cheaper than in emulation at each boot. Its payload starts at the first xz signature.
unpack_kernel() {
    local offset
    offset=$(LC_ALL=C grep -abom 1 $'\xfd7zXZ' "$1" | LC_ALL=C sed -n '1s/:.*//p')
    xz --decompress --single-stream < <(tail -c "+$((offset + 1))" "$1")
}
