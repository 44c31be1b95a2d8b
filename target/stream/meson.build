target_sources += files('compose.c', 'python-trace.c', 'stream.c')
