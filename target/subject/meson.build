target_sources += files('account.c', 'attach.c', 'cgroup.c', 'command-line.c', 'hierarchies.c', 'launch.c', 'listing.c', 'procfs.c', 'reaper.c', 'sleeper.c')
