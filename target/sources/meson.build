target_sources += files('pair.c', 'refusal.c', 'source.c')
subdir('bpf')
subdir('perf')
subdir('user')
