# shellcheck shell=bash disable=SC2034 # tests/lab/run reads these variables.
# Linux 5.10 with the options of a Jetson under JetPack 6: BPF, but neither BTF nor kprobes.

# shellcheck source=tests/lab/guests/jetpack-5.sh
source "$(dirname "${BASH_SOURCE[0]}")/jetpack-5.sh"
kernel_configs+=(bpf.config)
