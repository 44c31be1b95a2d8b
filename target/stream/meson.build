target_sources += files('stream.c')
