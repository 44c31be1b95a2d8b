# shellcheck shell=bash disable=SC2034 # tests/lab/run reads these variables.
# Debian 13 on x86-64, with Docker, Podman and LXC.

# shellcheck source=tests/lab/guests/debian-13-amd64.sh
source "$(dirname "${BASH_SOURCE[0]}")/debian-13-amd64.sh"
modules+=(virtio_blk crc32c_generic ext4 overlay)
disk_packages=(docker.io docker-cli podman crun lxc uidmap)
memory_mib=2048
idles_in_real_time=on
