target_sources += files('connection.c', 'folder.c', 'listener.c', 'message.c', 'registry.c')
