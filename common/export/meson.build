common_sources += files('folded.c')
