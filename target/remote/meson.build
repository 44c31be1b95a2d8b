target_sources += files('collectors.c')
