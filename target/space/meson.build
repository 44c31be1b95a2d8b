target_sources += files('address-space.c', 'mapped-file.c', 'modules.c', 'trampolines.c')
