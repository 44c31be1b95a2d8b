target_sources += files('choice.c')
