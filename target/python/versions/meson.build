target_sources += files('interpreter.c')
