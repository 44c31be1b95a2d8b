target_sources += files('compose.c', 'stream.c')
