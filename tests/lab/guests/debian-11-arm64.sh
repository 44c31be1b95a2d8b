# shellcheck shell=bash disable=SC2034 # tests/lab/run reads these variables.
# Debian 11's kernel, Linux 5.10, on ARM64.

# shellcheck source=tests/lab/guests/debian-12-arm64.sh
source "$(dirname "${BASH_SOURCE[0]}")/debian-12-arm64.sh"
suite=bullseye
