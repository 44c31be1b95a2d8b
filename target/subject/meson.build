target_sources += files('account.c', 'attach.c', 'cgroup.c', 'hierarchies.c', 'launch.c', 'listing.c', 'memory.c',
  'procfs.c', 'reaper.c', 'sleeper.c')
