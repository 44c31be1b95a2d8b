common_sources += files('export-file.c', 'folded.c')
