common_sources += files(
  'catalog.c',
  'chunk.c',
  'identify.c',
  'reader.c',
  'schema.c',
  'sink.c',
  'summary.c',
  'table.c',
  'writer.c',
)
common_deps += dependency('libdeflate')
