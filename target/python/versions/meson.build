target_sources += files(
  'build.c',
  'dynamic-symbols.c',
  'gil-waits.c',
  'instructions.c',
  'interpreter.c',
  'layouts.c',
  'line-table.c',
  'machine-code.c',
)
