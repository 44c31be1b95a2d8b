common_sources += files('command-line.c', 'error.c', 'intern.c', 'quantity.c')
common_sources += files('file-copy.c', 'json-writer.c', 'safe-text.c')
