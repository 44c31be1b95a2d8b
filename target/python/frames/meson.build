target_sources += files('code-table.c', 'reader.c', 'snapshot.c')
