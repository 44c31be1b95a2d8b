target_sources += files(
  'options.c',
)
