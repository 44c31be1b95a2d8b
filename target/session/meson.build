target_sources += files('background.c', 'connection.c', 'folder.c', 'listener.c', 'message.c', 'registry.c')
