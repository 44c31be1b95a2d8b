# shellcheck shell=bash disable=SC2034 # tests/lab/run reads these variables.
# The ARM64 kernel without bpf(), with Debian 11 and its Docker, sshd and sudo.

# shellcheck source=tests/lab/guests/jetpack-5.sh
source "$(dirname "${BASH_SOURCE[0]}")/jetpack-5.sh"
disk_packages=(docker.io openssh-server sudo)
memory_mib=2048
counts_instructions=false
roots+=(python3.9 python3.11)
