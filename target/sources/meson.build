target_sources += files('pair.c', 'python-table.c', 'refusal.c', 'source.c')
subdir('bpf')
subdir('perf')
subdir('user')
