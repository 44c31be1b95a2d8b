common_sources += files(
  'call-tree.c',
  'samples.c',
  'selection.c',
  'thread-times.c',
)
