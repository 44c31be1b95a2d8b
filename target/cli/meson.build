target_sources += files(
  'export-file.c',
  'export.c',
  'options.c',
  'query.c',
  'stats-json.c',
  'stats-table.c',
  'stats-text.c',
  'stats-waits.c',
  'stats.c',
)
