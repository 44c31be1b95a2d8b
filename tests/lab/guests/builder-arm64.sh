# shellcheck shell=bash disable=SC2034,SC2154 # tests/lab/run reads these, and sets `lab`.
# Debian 12 on ARM64, with the packages that build the collector.

# shellcheck source=tests/lab/guests/debian-12-arm64.sh
source "$(dirname "${BASH_SOURCE[0]}")/debian-12-arm64.sh"
modules+=(virtio_blk crc32c_generic ext4)
mapfile -t disk_packages < <(grep '^[a-z]' "$lab/../../.ci/packages/build.txt" | grep -v gtk)
memory_mib=2048
cpus=2
