common_sources += files(
  'call-tree.c',
  'functions.c',
  'meanwhile.c',
  'paths.c',
  'samples.c',
  'selection.c',
  'stalls.c',
  'thread-times.c',
  'waits.c',
)
