target_sources += files('refusal.c', 'source.c')
subdir('bpf')
subdir('perf')
subdir('user')
