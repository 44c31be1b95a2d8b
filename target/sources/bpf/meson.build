target_sources += bpf_skeletons
target_sources += files(
  'bpf-cgroups.c',
  'bpf-errors.c',
  'bpf-records.c',
  'bpf-rings.c',
  'bpf-source.c',
  'kernel-layout.c',
  'kernel-memory.c',
  'kernel-release.c',
  'mapping-source.c',
  'timers.c',
)
target_deps += libbpf_dep
