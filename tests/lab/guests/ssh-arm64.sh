# shellcheck shell=bash disable=SC2034 # tests/lab/run reads these variables.
# Debian 12 on ARM64, with sshd and sudo. tests/lab/ssh/boot starts them.

# shellcheck source=tests/lab/guests/debian-12-arm64.sh
source "$(dirname "${BASH_SOURCE[0]}")/debian-12-arm64.sh"
modules+=(virtio_blk crc32c_generic ext4 virtio_net)
disk_packages=(openssh-server sudo)
# Emulation is faster without pointer authentication.
qemu=(qemu-system-aarch64 -machine virt -cpu cortex-a72)
# Both ends of a link must agree on how long it has been silent.
counts_instructions=false
