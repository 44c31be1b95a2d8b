target_sources += files('cpu-watch.c', 'perf-event.c', 'ring.c', 'side-band.c')
