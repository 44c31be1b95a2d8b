common_sources += files('error.c', 'intern.c', 'quantity.c')
