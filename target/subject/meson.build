target_sources += files('account.c', 'attach.c', 'command-line.c', 'launch.c', 'procfs.c', 'reaper.c', 'sleeper.c')
