# shellcheck shell=bash disable=SC2034 # tests/lab/run reads these variables.
# Debian 11's kernel, Linux 5.10, on x86-64: the oldest verifier to be had.

# shellcheck source=tests/lab/guests/debian-12-amd64.sh
source "$(dirname "${BASH_SOURCE[0]}")/debian-12-amd64.sh"
suite=bullseye
