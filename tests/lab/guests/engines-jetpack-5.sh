# shellcheck shell=bash disable=SC2034 # tests/lab/run reads these variables.
# The ARM64 kernel without bpf(), with Debian 11 and its Docker and LXC.

# shellcheck source=tests/lab/guests/jetpack-5.sh
source "$(dirname "${BASH_SOURCE[0]}")/jetpack-5.sh"
disk_packages=(docker.io lxc uidmap)
memory_mib=2048
idles_in_real_time=on
