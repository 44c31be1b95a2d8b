# shellcheck shell=bash disable=SC2034 # tests/lab/run reads these variables.
# Debian 13's kernel, Linux 6.12, on x86-64.

# shellcheck source=tests/lab/guests/debian-12-amd64.sh
source "$(dirname "${BASH_SOURCE[0]}")/debian-12-amd64.sh"
suite=trixie

# This one is compressed with zstd, which is quick enough in emulation.
unpack_kernel() {
    cat "$1"
}
