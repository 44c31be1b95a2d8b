# shellcheck shell=bash disable=SC2034 # tests/lab/run reads these variables.
# Linux 5.10 with the options of a Jetson under JetPack 4 or 5: it has no bpf() at all.

# shellcheck source=tests/lab/guests/debian-12-arm64.sh
source "$(dirname "${BASH_SOURCE[0]}")/debian-12-arm64.sh"
suite=bullseye
kernel_package='' modules=()
kernel_source=linux-source-5.10
kernel_configs=(jetson.config)
