# shellcheck shell=bash disable=SC2034 # tests/lab/run reads these variables.
# Debian 12's own kernel, Linux 6.1, on x86-64.

architecture=amd64
# The package that depends on the current kernel. The cloud kernels have no 9p.
kernel_package=linux-image-amd64
modules=(virtio_pci 9pnet_virtio 9p)
qemu=(qemu-system-x86_64 -machine q35 -cpu max)
console=ttyS0
# With two CPUs, an emulated x86 guest sometimes hangs as BPF programs attach or detach.
cpus=1
