target_sources += files(
  'arrival.c',
  'census.c',
  'client-line.c',
  'client-query.c',
  'client.c',
  'container.c',
  'json-walk.c',
  'residents.c',
  'state-files.c',
)
