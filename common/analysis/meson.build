common_sources += files(
  'call-tree.c',
  'functions.c',
  'matches.c',
  'meanwhile.c',
  'paths.c',
  'recipe.c',
  'samples.c',
  'selection.c',
  'stalls.c',
  'thread-times.c',
  'waits.c',
)
